// Zones on the stage: outlines with names, and the fill of a dwell.

import { fitted } from "../shared/canvas.js";
import { paint } from "../shared/colours.js";
import { area, bounds, clamped, corners, isDrawn } from "./shapes.js";

function outline(context, zone, place) {
  context.beginPath();
  for (const corner of corners(zone)) context.lineTo(...place(...corner));
  context.closePath();
}

function box(zone, place) {
  const [left, top, right, bottom] = bounds(corners(zone)).map(clamped);
  return [...place(left, top), ...place(right, bottom)];
}

export function drawZones(context, canvas, zones, place, selected) {
  const { rem } = canvas;
  const size = canvas.width < 30 * rem ? 0.66 : 0.8;
  for (const zone of zones.filter(isDrawn).sort((a, b) => area(b) - area(a))) {
    const chosen = zone === selected;
    outline(context, zone, place);
    context.fillStyle = context.strokeStyle = paint(chosen ? "accent" : "muted");
    context.globalAlpha = chosen ? 0.14 : area(zone) > 0.8 ? 0 : 0.07;
    context.fill();
    context.globalAlpha = chosen ? 1 : 0.75;
    context.lineWidth = chosen ? 2 : 1;
    context.stroke();

    if (!zone.name) continue;
    const [left, top, right] = box(zone, place);
    context.font = canvas.font(size, 600);
    const name = fitted(context, zone.name, Math.max(right - left - rem, 1.5 * rem));
    context.globalAlpha = 0.85;
    context.fillStyle = paint("panel");
    context.beginPath();
    context.roundRect(left + 0.25 * rem, top + 0.25 * rem, context.measureText(name).width + 0.5 * rem, 1.5 * size * rem, 4);
    context.fill();
    context.globalAlpha = 1;
    context.fillStyle = paint(chosen ? "accent" : "ink");
    context.textBaseline = "middle";
    context.fillText(name, left + 0.5 * rem, top + (0.28 + 0.75 * size) * rem);
  }
  context.globalAlpha = 1;
}

/** Fill a zone from the bottom, to the share `progress`. */
export function fillZone(context, zone, place, progress) {
  const [left, top, right, bottom] = box(zone, place);
  context.save();
  outline(context, zone, place);
  context.fillStyle = context.strokeStyle = paint("accent");
  context.lineWidth = 2;
  context.stroke();
  context.clip();
  context.globalAlpha = 0.3;
  context.fillRect(left, bottom, right - left, (top - bottom) * progress);
  context.restore();
}
