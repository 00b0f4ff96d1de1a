// One stream's last two minutes: labels, alerts and commands, or each class's probability.

import { Canvas, circle, fitted } from "../shared/canvas.js";
import { classPaint, paint, theme } from "../shared/colours.js";
import { state } from "../shared/store.js";
import { alertNames, clock, percent } from "../shared/words.js";
import { SPAN_MS, drawLabels, held, runs } from "./bands.js";

const ROW = 1.75; // rem

function writeInside(context, text, left, right, middle, colour) {
  if (context.measureText(text).width + 10 > right - left) return;
  context.fillStyle = colour;
  context.fillText(text, left + 5, middle);
}

function inkOn(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 105 ? "#000" : "#fff";
}

function labelRow(context, { spans, xOf }, top, height) {
  const labels = runs(spans, ({ label }) => label);
  drawLabels(context, labels, xOf, top, height);
  for (const { start, end, value } of labels.filter(({ value }) => value !== null)) {
    writeInside(context, value, xOf(start), xOf(end), top + height / 2, inkOn(classPaint(value)));
  }
}

function alertRow(context, { stream, from, now, xOf }, top, height) {
  const nameOf = ({ state, alerts }) => alertNames(alerts) || state;
  for (const { start, end, value } of runs(held(stream.attentions, from, now), nameOf)) {
    const quiet = { attentive: "good", unknown: "none" }[value];
    const inset = quiet ? 0.42 * height : 0;
    context.fillStyle = paint(quiet ?? "bad");
    context.fillRect(xOf(start), top + inset, Math.max(xOf(end) - xOf(start) - 1, 2), height - 2 * inset);
    if (!quiet) writeInside(context, value, xOf(start), xOf(end), top + height / 2, paint("panel"));
  }
}

function commandRow(context, { stream, from, now, xOf }, top, height) {
  const events = stream.events.filter(({ at }) => at > from);
  events.forEach(({ at, name }, i) => {
    context.fillStyle = paint("ink");
    circle(context, xOf(at), top + height / 2, height / 5);
    context.fill();
    const right = xOf(events[i + 1]?.at ?? now + SPAN_MS / 20);
    writeInside(context, name, xOf(at) + height / 8, right, top + height / 2, paint("ink"));
  });
}

const classRow = (name) => (context, { spans, from, now, xOf }, top, height) => {
  const area = new Path2D();
  const bottom = top + height;
  spans.forEach(({ start, end, message }, i) => {
    if (spans[i - 1]?.end !== start) area.moveTo(xOf(start), bottom);
    const y = bottom - height * (message.probabilities[name] ?? 0);
    area.lineTo(xOf(start), y);
    if (spans[i + 1]?.start === end) return;
    area.lineTo(xOf(end), y);
    area.lineTo(xOf(end), bottom);
  });
  context.fillStyle = classPaint(name);
  context.globalAlpha = 0.1;
  context.fillRect(xOf(from), top, xOf(now) - xOf(from), height);
  context.globalAlpha = 1;
  context.fill(area);
};

export function eventRows() {
  const { watches, commands } = state.setup;
  const rows = { Label: labelRow, Alerts: watches && alertRow, Commands: commands.length && commandRow };
  return Object.entries(rows).filter(([, draw]) => draw).map(([title, draw]) => ({ title, draw, height: ROW }));
}

export function classRows({ prediction }) {
  const { classes } = state.setup.model;
  const height = Math.min(Math.max(13 / classes.length, 1.4), 4);
  return classes.map((name) => ({ title: name, draw: classRow(name), height, name, share: prediction?.probabilities[name] }));
}

export class Timeline {
  #canvas;
  #rowsOf;

  constructor(label, rowsOf) {
    this.#canvas = new Canvas({ role: "img", "aria-label": label });
    this.#rowsOf = rowsOf;
    this.element = this.#canvas.element;
  }

  update(stream, now) {
    const [canvas, rows] = [this.#canvas, this.#rowsOf(stream)];
    this.element.style.height = `${rows.reduce((sum, row) => sum + row.height, 1.5)}rem`;
    if (stream.left) now = stream.heard;
    const context = canvas.begin(stream, Math.floor(now / 250), theme.version);
    if (!context) return;
    const { width, height, rem } = canvas;
    const [left, right] = [6.3 * rem, width - 2.8 * rem];
    // The axis starts short, so that a stream that was just opened is not a sliver.
    const age = now - (stream.predictions[0]?.at ?? now);
    const span = Math.min(Math.max(age, 20_000), SPAN_MS);
    const step = [5000, 10_000, 20_000, 30_000].find((ms) => (ms / span) * (right - left) > 4 * rem) ?? 60_000;
    const from = now - span;
    const xOf = (at) => left + ((at - from) / span) * (right - left);
    const scene = { stream, from, now, xOf, spans: held(stream.predictions, from, now) };

    Object.assign(context, { font: canvas.font(0.75), textBaseline: "middle", textAlign: "center" });
    for (let ago = 0; ago <= span; ago += step) {
      context.fillStyle = paint("line");
      context.fillRect(Math.round(xOf(now - ago)), 0, 1, height - 1.4 * rem);
      context.fillStyle = paint("muted");
      context.fillText(ago ? `−${clock(ago / 1000)}` : stream.left ? "end" : "now", xOf(now - ago), height - 0.5 * rem);
    }
    let top = 0;
    for (const { title, draw, height, name, share } of rows) {
      const middle = top + (height * rem) / 2;
      Object.assign(context, { font: canvas.font(0.85, name ? 400 : 600), fillStyle: paint("ink"), textAlign: "right" });
      if (share !== undefined) context.fillText(percent(share), width, middle);
      context.textAlign = "left";
      context.fillText(fitted(context, title, left - 1.3 * rem), name ? rem : 0, middle);
      if (name) {
        context.fillStyle = classPaint(name);
        circle(context, 0.33 * rem, middle, 0.3 * rem);
        context.fill();
      }
      context.font = canvas.font(0.75, 600);
      draw(context, scene, top + 0.15 * rem, (height - 0.3) * rem);
      top += height * rem;
    }
  }
}
