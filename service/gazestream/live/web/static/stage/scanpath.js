// Fixations as circles whose area is their duration, joined by saccades. Older ones fade.

import { circle, strokeLegibly } from "../shared/canvas.js";
import { classPaint, paint } from "../shared/colours.js";

/**
 * `place` turns a position into pixels. A fixation of one second has the radius `unit`.
 * On a picture the lines do not fade, as a faint one would be lost in it.
 */
export function drawScanpath(context, fixations, place, unit, onPicture = false) {
  const points = fixations.map(({ x, y }) => place(x, y));
  const strength = (i) => 0.2 + 0.8 * (1 - (fixations.length - 1 - i) / Math.max(fixations.length, 8)) ** 1.5;
  context.lineWidth = Math.max(unit / 24, onPicture ? 2 : 1);
  context.strokeStyle = paint("muted");
  points.slice(1).forEach((point, i) => {
    context.globalAlpha = onPicture ? 1 : 0.8 * strength(i);
    context.beginPath();
    context.moveTo(...points[i]);
    context.lineTo(...point);
    strokeLegibly(context, paint("well"));
  });
  fixations.forEach(({ start, end, label }, i) => {
    circle(context, ...points[i], unit * Math.sqrt(Math.min(Math.max(end - start, 0.03), 3)));
    context.fillStyle = context.strokeStyle = classPaint(label);
    context.globalAlpha = 0.7 * strength(i);
    context.fill();
    context.globalAlpha = onPicture ? 1 : strength(i);
    strokeLegibly(context, paint("well"));
  });
  context.globalAlpha = 1;
}
