// The controls, each drawn on its zone.

import { fill, h, setText } from "../shared/dom.js";
import { bounds } from "../stage/shapes.js";
import { ICONS } from "./icons.js";

const percent = (fraction) => `${100 * fraction}%`;
let tiles = new Map();

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function outline({ rect, polygon }) {
  const corners = polygon ?? [[0, 1], [2, 1], [2, 3], [0, 3]].map(([x, y]) => [rect[x], rect[y]]);
  const [left, top, right, bottom] = bounds(corners);
  return { corners, left, top, width: right - left, height: bottom - top };
}

function tile(zone) {
  const { corners, left, top, width, height } = zone;
  const points = corners.map(([x, y]) => [(x - left) / width, (y - top) / height]).join(" ");
  const element = h(
    ".control",
    { role: "group", "aria-label": zone.name, "data-zone": zone.name, "--size": `min(${100 * width}vw, ${100 * height}vh)` },
    svg("svg", { class: "shape", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true }, svg("polygon", { points })),
    svg(
      "svg",
      { class: "face", viewBox: "-5 -5 34 34", "aria-hidden": true },
      svg("circle", { class: "ring", cx: 12, cy: 12, r: 15.5, pathLength: 1, transform: "rotate(-90 12 12)" }),
      svg("path", { d: ICONS[zone.icon] }),
    ),
    h("span.name", {}, zone.name),
    h("span.state"),
  );
  for (const [key, value] of Object.entries({ left, top, width, height })) element.style[key] = percent(value);
  return element;
}

/** The top and bottom of the highest band across the middle of the screen that holds no control. */
function freeBand(zones) {
  const tops = [0, ...zones.map((zone) => zone.top + zone.height)];
  const bands = tops.map((top) => [top, Math.min(1, ...zones.filter((z) => z.top + z.height > top).map((z) => z.top))]);
  return bands.reduce((best, band) => (band[1] - band[0] > best[1] - best[0] ? band : best));
}

export function drawControls(layout) {
  // Where zones overlap, the smaller one wins, so it goes on top.
  const zones = layout.zones.map((zone) => ({ ...zone, ...outline(zone) }));
  zones.sort((a, b) => b.width * b.height - a.width * a.height);
  tiles = new Map(zones.map((zone) => [zone.name, tile(zone)]));
  fill(document.querySelector("#controls"), [...tiles.values()]);

  const [top, bottom] = freeBand(zones.filter(({ left, width }) => left < 0.77 && left + width > 0.23));
  const board = document.querySelector("#board");
  board.classList.toggle("crowded", (top > 0.31 || bottom < 0.71) && bottom - top > 0.1);
  board.style.setProperty("--free-top", percent(top));
  board.style.setProperty("--free-bottom", percent(1 - bottom));
}

/** `describe` gives for a zone's name its `progress`, its `device` state and its classes. */
export function updateControls(describe) {
  for (const [name, element] of tiles) {
    const { progress, device = "", ...classes } = describe(name);
    Object.assign(classes, { on: device === "on", failed: device.includes("no effect") });
    for (const [key, on] of Object.entries(classes)) element.classList.toggle(key, Boolean(on));
    element.style.setProperty("--progress", progress);
    setText(element.querySelector(".state"), device);
  }
}
