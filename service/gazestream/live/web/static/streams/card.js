// One run in the overview.

import { Canvas } from "../shared/canvas.js";
import { classColour, paint } from "../shared/colours.js";
import { h, meter, render, setText, show } from "../shared/dom.js";
import { dismiss } from "../shared/link.js";
import { isStale, ranked } from "../shared/store.js";
import { count, timeOfDay } from "../shared/words.js";
import { drawScanpath } from "../stage/scanpath.js";
import { drawAttention, drawLabels, held, runs } from "./bands.js";
import { rulesDecide } from "./judgement.js";
import { csvLink, runLink } from "./links.js";
import { attentionPill, signal, tags, verdict } from "./verdict.js";

const STRIP_MS = 60_000;
const COMMAND_MS = 3000;

/** What a card of a run that is over offers. */
const actions = (run) => [
  h("span.why.muted.small", {}, `${count(run.predictions, "prediction")} from ${timeOfDay(1000 * run.began)}`),
  h("span.actions", {}, csvLink(run, "predictions", "CSV"), h("button", { onclick: () => dismiss(run) }, "Dismiss")),
];

export function card(run) {
  const element = h("article.card");
  const parts = [tags(run.name), verdict(element), signal(), attentionPill()];
  const [marks, said, health, attention] = parts.map((part) => part.element);
  const [canvas, command] = [new Canvas(), h("span.pill.command", { hidden: true })];
  const [link, likeliest, footer] = [h("a", {}, run.name), h("ul.likeliest"), h("footer")];
  const glimpse = h(".glimpse", {}, canvas.element, command);
  element.append(h(".title", {}, h("h2", { title: run.name }, link), marks), glimpse, said, likeliest, footer);

  function draw(now) {
    const context = canvas.begin(now);
    if (!context) return;
    const { width, height, rem } = canvas;
    const strip = Math.min(0.45 * rem, height);
    if (height > 3 * rem) {
      const place = (x, y) => [x * width, y * (height - strip)];
      const fixations = run.fixations.slice(-14).map((fixation) => (rulesDecide(run) ? { ...fixation, label: null } : fixation));
      drawScanpath(context, fixations, place, width / 20);
      Object.assign(context, { font: canvas.font(0.85), fillStyle: paint("muted"), textAlign: "center" });
      if (!fixations.length) context.fillText("No fixations to show", width / 2, height / 2);
    }
    const from = now - STRIP_MS;
    const xOf = (at) => ((at - from) / STRIP_MS) * (width + 1);
    if (rulesDecide(run)) drawAttention(context, held(run.states, from, now), xOf, height - strip, strip);
    else drawLabels(context, runs(held(run.labels, from, now), ({ label }) => label), xOf, height - strip, strip);
  }

  function update(now) {
    const [stale, { event }] = [isStale(run, now), run];
    for (const part of parts) part.update(run, now);
    if (link.hash !== runLink(run)) link.href = runLink(run);
    render(footer, run.left, () => (run.left ? actions(run) : [health, attention]));
    element.classList.toggle("stale", stale);
    show(glimpse, !element.closest(".past"));
    show(command, event && now - event.at < COMMAND_MS);
    setText(command, event ? `Command: ${event.name}` : "");
    const judging = ["labelled", "plain"].includes(element.dataset.tone) && !stale && !rulesDecide(run);
    const top = judging && element.closest(".few") ? ranked(run.prediction).slice(0, 3) : [];
    const rows = top.map(([name, share]) => [name, share.toFixed(2), classColour(name)]);
    render(likeliest, rows, () => rows.map(([name, share, colour]) => h("li", {}, h("span", {}, name), meter(share, colour))));
    draw(now);
  }

  return { element, update, updated: -Infinity, visible: true };
}
