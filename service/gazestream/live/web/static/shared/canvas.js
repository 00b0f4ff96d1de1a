// A canvas that stays sharp at any size, and is drawn in CSS pixels.

import { h } from "./dom.js";

const canvases = new WeakMap();
const sizes = new ResizeObserver((entries) => {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  for (const { target, contentRect: { width, height } } of entries) {
    if (target.isConnected) Object.assign(canvases.get(target), { width, height, rem });
    else sizes.unobserve(target);
  }
});
const FONT = getComputedStyle(document.documentElement).fontFamily;

export class Canvas {
  width = 0;
  height = 0;
  rem = 16;
  #key = [];

  constructor(attributes = { "aria-hidden": "true" }) {
    this.element = h("canvas", attributes);
    canvases.set(this.element, this);
    sizes.observe(this.element);
  }

  /** A cleared context, or null if neither the size nor anything in `key` has changed. */
  begin(...key) {
    key.push(this.width, this.height, devicePixelRatio);
    if (!this.width || key.every((part, i) => part === this.#key[i])) return null;
    this.#key = key;
    const { element } = this;
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (element.width !== width || element.height !== height) Object.assign(element, { width, height });
    const context = element.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    return Object.assign(context, { globalAlpha: 1, lineJoin: "round", lineCap: "round" });
  }

  font(size, weight = 400) {
    return `${weight} ${size * this.rem}px ${FONT}`;
  }
}

export function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** The text, cut short with an ellipsis if it is wider than `room`. */
export function fitted(context, text, room) {
  const letters = [...text];
  while (letters.length > 1 && context.measureText(text).width > room) {
    letters.pop();
    text = `${letters.join("")}…`;
  }
  return text;
}

/** Stroke the path over a wider line of `rim`, so that one of the two shows on any picture. */
export function strokeLegibly(context, rim) {
  context.save();
  context.strokeStyle = rim;
  context.lineWidth += 3;
  context.stroke();
  context.restore();
  context.stroke();
}
