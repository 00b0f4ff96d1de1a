// One run over time: labels, alerts and commands, or each class's probability.

import { Canvas, circle, fitted } from "../shared/canvas.js";
import { classPaint, paint, theme } from "../shared/colours.js";
import { classesOf, state } from "../shared/store.js";
import { clock, percent } from "../shared/words.js";
import { drawAttention, drawLabels, held, runs } from "./bands.js";
import { rulesDecide } from "./judgement.js";

const ROW = 1.75; // rem
const RECENT_MS = 120_000;
const STEPS_MS = [5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600].map((seconds) => 1000 * seconds);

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

function alertRow(context, { history, from, now, xOf }, top, height) {
  for (const { start, end, value } of drawAttention(context, held(history.states, from, now), xOf, top, height)) {
    const text = fitted(context, value, Math.max(xOf(end) - xOf(start) - 10, 50));
    writeInside(context, text, xOf(start), xOf(end), top + height / 2, paint("panel"));
  }
}

function commandRow(context, { history, from, now, xOf }, top, height) {
  const events = history.commands.filter(({ at }) => at > from);
  events.forEach(({ at, name }, i) => {
    context.fillStyle = paint("ink");
    circle(context, xOf(at), top + height / 2, height / 5);
    context.fill();
    const right = xOf(events[i + 1]?.at ?? now + (now - from) / 20);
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

export function eventRows(run) {
  const rows = {
    Label: !rulesDecide(run) && labelRow,
    Attention: (state.setup.watches || run.attention) && alertRow,
    Commands: (state.setup.commands.length || run.event) && commandRow,
  };
  return Object.entries(rows).filter(([, draw]) => draw).map(([title, draw]) => ({ title, draw, height: ROW }));
}

export function classRows(run) {
  const classes = classesOf(run).length ? classesOf(run) : state.setup.model.classes;
  const height = Math.min(Math.max(13 / classes.length, 1.4), 4);
  return classes.map((name) => ({ title: name, draw: classRow(name), height, name, share: run.prediction?.probabilities[name] }));
}

export class Timeline {
  #canvas;
  #rowsOf;

  constructor(label, rowsOf) {
    this.#canvas = new Canvas({ role: "img", "aria-label": label });
    this.#rowsOf = rowsOf;
    this.element = this.#canvas.element;
  }

  /** The last two minutes, or the `whole` run. */
  update(run, now, whole) {
    const [canvas, rows, { history }] = [this.#canvas, this.#rowsOf(run), run];
    this.element.style.height = `${rows.reduce((sum, row) => sum + row.height, 1.5)}rem`;
    if (run.left) now = run.heard;
    const context = canvas.begin(run, history, whole, Math.floor(now / 250), theme.version);
    if (!context || !history) return;
    const { width, height, rem } = canvas;
    const [left, right] = [7 * rem, width - 2.8 * rem];
    // The axis starts short, so that a stream that has just begun is not a sliver.
    const span = Math.min(Math.max(now - history.from, 20_000), whole ? Infinity : RECENT_MS);
    const step = STEPS_MS.find((ms) => (ms / span) * (right - left) > 4.5 * rem) ?? span;
    const from = now - span;
    const xOf = (at) => left + ((at - from) / span) * (right - left);
    const scene = { history, from, now, xOf, spans: held(history.points, from, now) };

    Object.assign(context, { font: canvas.font(0.75), textBaseline: "middle", textAlign: "center" });
    for (let ago = 0; ago <= span; ago += step) {
      context.fillStyle = paint("line");
      context.fillRect(Math.round(xOf(now - ago)), 0, 1, height - 1.4 * rem);
      context.fillStyle = paint("muted");
      context.fillText(ago ? `−${clock(ago / 1000)}` : run.left ? "end" : "now", xOf(now - ago), height - 0.5 * rem);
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
