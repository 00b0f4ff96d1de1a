// One stream, in full.

import { classColour } from "../shared/colours.js";
import { download, h, meter, panel, render, setText, show } from "../shared/dom.js";
import { watch } from "../shared/link.js";
import { notices } from "../shared/notices.js";
import { isStale, state } from "../shared/store.js";
import { clock, count } from "../shared/words.js";
import { pictureButton } from "../stage/picture.js";
import { Stage } from "../stage/stage.js";
import { predictionsCsv } from "./csv.js";
import { Timeline, classRows, eventRows } from "./timeline.js";
import { attentionPill, signal, tags, verdict } from "./verdict.js";

function layerButtons(stage) {
  return Object.entries({ scanpath: "Scanpath", heat: "Heat map", zones: "Zones" }).map(([key, text]) => {
    function onclick({ target }) {
      stage.layers = { ...stage.layers, [key]: !stage.layers[key] };
      target.ariaPressed = stage.layers[key];
    }
    return h("button.toggle", { onclick, "aria-pressed": "true" }, text);
  });
}

function reasonsFor(label, words, mismatch) {
  if (mismatch) return h("p.notice", {}, `This stream ${mismatch}.`);
  if (!words.length) return h("p.muted", {}, "When there is a label, the patterns of gaze that speak for it show here.");
  const item = ({ text, count, weight }) =>
    h("li", {}, h("span", {}, text), h("span.muted", { title: "How often it came lately" }, `${count}×`), meter(weight / words[0].weight, classColour(label)));
  return h("ol.words", {}, words.map(item));
}

function dwellOf(dwell, event, ago) {
  const step = dwell?.steps > 1 ? `, step ${dwell.step} of ${dwell.steps}` : "";
  return [
    h("span", {}, h("b", {}, "Dwell: "), dwell ? dwell.zone + step : "none"),
    meter(dwell?.progress ?? 0, "var(--accent)"),
    h("span", {}, event ? ["Last command ", h("b", {}, event.name), `, ${ago} ago`] : "No command yet"),
  ];
}

function facts({ precision_deg: precision, late, duplicates, dropped }) {
  const faults = Object.entries({ late, duplicate: duplicates, dropped }).filter(([, n]) => n);
  return [precision && `Precision ${precision.toFixed(2)}°`, ...faults.map(([what, n]) => `${n} ${what}`)].filter(Boolean).join(" · ");
}

export function streamView(name) {
  const [stage, picture, errors] = [new Stage(), pictureButton(), notices(name)];
  const events = new Timeline("Labels, alerts and commands over time", eventRows);
  const shares = new Timeline("Each class’s probability over time", classRows);
  const parts = [tags(name), verdict(), signal(), attentionPill()];
  const [marks, said, health, attention] = parts.map((part) => part.element);
  const [why, words, dwell, more] = [h("span"), h("div"), h(".dwell"), h("p.muted.small")];
  const current = () => state.streams.get(name);
  const save = () => download(`${name.replace(/[^\p{L}\p{N}_-]+/gu, "_")}-predictions.csv`, predictionsCsv(current().predictions), "text/csv");
  const csv = h("button", { onclick: save }, "Download CSV");
  const kept = h("span.muted.small");
  const missing = h("p.panel.muted", {}, "No stream has this name now. It will show here when it sends gaze.");
  const body = h(
    ".stream.full",
    {},
    h("section.panel.view", {}, h(".toolbar", {}, layerButtons(stage), h("span.gap"), picture.element), stage.element, dwell, events.element),
    h(".side", {}, h("section.panel.now", {}, h("footer", {}, said, attention), h("footer", {}, health, more)), panel("Probability", shares.element), panel(why, words)),
  );
  watch(name);

  function update(now) {
    const stream = current();
    show(body, stream);
    show(missing, !stream);
    errors.update(now);
    csv.disabled = !stream?.predictions.length;
    if (!stream) return;
    for (const part of [...parts, stage, picture, events, shares]) part.update(stream, now);
    const live = !isStale(stream, now);
    const { label: given, reason } = stream.prediction ?? {};
    const label = live && (given || reason === "unsure") && stream.words?.about;
    const found = label ? stream.words.words : [];
    setText(why, label ? `${given === label ? "Why" : "What speaks for"} “${label}”` : "Why");
    render(words, [found, stream.detail?.mismatch], () => reasonsFor(label, found, stream.detail?.mismatch));
    const event = stream.events.at(-1);
    const look = [live && stream.dwell?.progress ? stream.dwell : null, event, event && clock((now - event.at) / 1000)];
    render(dwell, look, () => dwellOf(...look));
    show(dwell, state.setup.commands.length);
    setText(more, stream.health ? facts(stream.health) : "");
    setText(kept, count(stream.predictions.length, "prediction"));
  }

  const heading = h(".heading.crumbs", {}, h("a", { href: "#/" }, "Streams"), h("span.muted", {}, "/"), h("h1", {}, name), marks, h("span.gap"), kept, csv);
  return { element: h("div", {}, heading, errors.element, missing, body), update, draw: (now) => stage.draw(current(), now) };
}
