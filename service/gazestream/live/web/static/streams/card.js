// One stream in the overview.

import { Canvas } from "../shared/canvas.js";
import { classColour, paint } from "../shared/colours.js";
import { h, meter, render, setText, show } from "../shared/dom.js";
import { isStale, ranked } from "../shared/store.js";
import { streamLink } from "../shared/words.js";
import { drawScanpath } from "../stage/scanpath.js";
import { drawLabels, held, runs } from "./bands.js";
import { attentionPill, signal, tags, verdict } from "./verdict.js";

const STRIP_MS = 60_000;
const COMMAND_MS = 3000;

export function card(stream) {
  const parts = [tags(stream.name), verdict(), signal(), attentionPill()];
  const [marks, said, health, attention] = parts.map((part) => part.element);
  const [canvas, command] = [new Canvas(), h("span.pill.command", { hidden: true })];
  const likeliest = h("ul.likeliest");
  const element = h(
    "a.card",
    { href: streamLink(stream.name) },
    h(".title", {}, h("h2", { title: stream.name }, stream.name), marks),
    h(".glimpse", {}, canvas.element, command),
    said,
    likeliest,
    h("footer", {}, health, attention),
  );

  function draw(now) {
    const context = canvas.begin(now);
    if (!context) return;
    const { width, height, rem } = canvas;
    const strip = Math.min(0.45 * rem, height);
    if (height > 3 * rem) {
      const place = (x, y) => [x * width, y * (height - strip)];
      drawScanpath(context, stream.fixations.slice(-14), place, width / 20);
      Object.assign(context, { font: canvas.font(0.85), fillStyle: paint("muted"), textAlign: "center" });
      if (!stream.fixations.length) context.fillText("No fixations to show", width / 2, height / 2);
    }
    const from = now - STRIP_MS;
    const labels = runs(held(stream.predictions, from, now), ({ label }) => label);
    drawLabels(context, labels, (at) => ((at - from) / STRIP_MS) * (width + 1), height - strip, strip);
  }

  function update(now) {
    const [stale, event] = [isStale(stream, now), stream.events.at(-1)];
    for (const part of parts) part.update(stream, now);
    element.classList.toggle("stale", stale);
    element.classList.toggle("alert", !stale && stream.attention?.state === "distracted");
    show(command, event && now - event.at < COMMAND_MS);
    setText(command, event ? `Command: ${event.name}` : "");
    const top = stale || !element.closest(".few") ? [] : ranked(stream.prediction).slice(0, 3);
    const rows = top.map(([name, share]) => [name, share.toFixed(2), classColour(name)]);
    render(likeliest, rows, () => rows.map(([name, share, colour]) => h("li", {}, h("span", {}, name), meter(share, colour))));
    draw(now);
  }

  return { element, update, stream, updated: -Infinity, visible: true };
}
