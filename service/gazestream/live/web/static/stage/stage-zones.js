// Zones on the stage: outlines with names, and the fill of a dwell.

import { fitted, strokeLegibly } from "../shared/canvas.js";
import { paint } from "../shared/colours.js";
import { clamped, isDrawn } from "./shapes.js";

const CROWD = 40; // among more zones than this, a name is drawn only where it fits

function outline(context, view, zone, place) {
  context.beginPath();
  for (const corner of view.outline(zone)) context.lineTo(...place(...corner));
  context.closePath();
}

function box(view, zone, place) {
  const [left, top, right, bottom] = view.box(zone).map(clamped);
  return [...place(left, top), ...place(right, bottom)];
}

export function drawZones(context, canvas, view, zones, place, selected) {
  const { rem } = canvas;
  const size = canvas.width < 30 * rem ? 0.66 : 0.8;
  const largestFirst = zones.filter(isDrawn).map((zone) => [view.area(zone), zone]).sort((a, b) => b[0] - a[0]);
  for (const [area, zone] of largestFirst) {
    const chosen = zone === selected;
    outline(context, view, zone, place);
    context.fillStyle = context.strokeStyle = paint(chosen ? "accent" : "muted");
    context.globalAlpha = chosen ? 0.14 : area > 0.8 ? 0 : 0.07;
    context.fill();
    context.globalAlpha = 1;
    context.lineWidth = chosen ? 2.5 : 1.5;
    strokeLegibly(context, paint("well"));

    const [left, top, right, bottom] = box(view, zone, place);
    if (!zone.name || (zones.length > CROWD && !chosen && bottom - top < 3 * rem)) continue;
    context.font = canvas.font(size, 600);
    const name = fitted(context, zone.name, Math.max(right - left - rem, 1.5 * rem));
    const width = context.measureText(name).width + 0.5 * rem;
    // Only a rectangle is sure to have a top left corner to write in.
    const [x, y] = zone.rect ? [left + 0.25 * rem, top + 0.25 * rem] : [(left + right - width) / 2, (top + bottom - 1.5 * size * rem) / 2];
    context.fillStyle = paint("panel");
    context.beginPath();
    context.roundRect(x, y, width, 1.5 * size * rem, 4);
    context.fill();
    context.fillStyle = paint(chosen ? "accent" : "ink");
    context.textBaseline = "middle";
    context.fillText(name, x + 0.25 * rem, y + (0.03 + 0.75 * size) * rem);
  }
}

/** Fill a zone from the bottom, to the share `progress`. */
export function fillZone(context, view, zone, place, progress) {
  const [left, top, right, bottom] = box(view, zone, place);
  context.save();
  outline(context, view, zone, place);
  context.fillStyle = context.strokeStyle = paint("accent");
  context.lineWidth = 2;
  strokeLegibly(context, paint("well"));
  context.clip();
  context.globalAlpha = 0.3;
  context.fillRect(left, bottom, right - left, (top - bottom) * progress);
  context.restore();
}
