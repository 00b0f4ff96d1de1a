// One stream, in full.

import { classColour } from "../shared/colours.js";
import { h, meter, panel, render, setText, show } from "../shared/dom.js";
import { recall, watch } from "../shared/link.js";
import { notices } from "../shared/notices.js";
import { chooseStimulus, isStale, state } from "../shared/store.js";
import { clock, count, percent, timeOfDay } from "../shared/words.js";
import { pictureButton } from "../stage/picture.js";
import { Stage } from "../stage/stage.js";
import { rulesDecide } from "./judgement.js";
import { csvLink, runLink } from "./links.js";
import { Timeline, classRows, eventRows } from "./timeline.js";
import { trials } from "./trials.js";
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

function facts({ precision_deg: precision, lost_total: lost, late, duplicates, dropped }) {
  const faults = Object.entries({ late, duplicate: duplicates, dropped }).filter(([, n]) => n);
  const parts = [precision && `Precision ${precision.toFixed(2)}°`, lost >= 0.005 && `${percent(lost)} lost in all`];
  return [...parts, ...faults.map(([what, n]) => `${n} ${what}`)].filter(Boolean).join(" · ");
}

/** Which gaze the heat map is made of. */
function heatCaption({ heat, stimulus, dropped, history }, now) {
  if (!heat) return "";
  const part = dropped ? `since ${timeOfDay(Date.now() - now + history.from)}; older ones are no longer held` : "of the whole run";
  const where = stimulus ? ` of ${stimulus}` : history.trials.some((trial) => trial.stimulus) ? " outside the stimuli" : "";
  return `Heat map${where}: ${dropped ? "the" : "all"} ${count(heat.fixations, "fixation")} ${part}`;
}

function otherRuns(run) {
  const others = [...state.runs.values()].filter((other) => other.name === run.name && other !== run);
  return others.slice(-8).reverse().map((other) => [runLink(other), timeOfDay(1000 * other.began)]);
}

/** The newest run of a name. */
export const streamView = (name) => view(name, () => state.streams.get(name), "No stream has this name now. It will show here when it sends gaze.");

export const runView = (id) => view(state.runs.get(id)?.name ?? "Past run", () => state.runs.get(id), "The service no longer holds this run.");

function view(name, current, whyMissing) {
  const [stage, picture, errors, study] = [new Stage(), pictureButton(), notices(name), trials()];
  const events = new Timeline("Labels, alerts and commands over time", eventRows);
  const shares = new Timeline("Each class’s probability over time", classRows);
  const status = h("section.panel.now");
  const parts = [tags(name), verdict(status), signal(), attentionPill()];
  const [marks, said, health, attention] = parts.map((part) => part.element);
  const [why, words, dwell, more, caption] = [h("span"), h("div"), h(".dwell"), h("p.muted.small"), h("p.muted.small.caption")];
  const [kept, csv, others, modelTitle] = [h("span.muted.small"), h("span"), h("p.muted.small.others"), h("span")];
  const board = h("a.button", { href: `board?stream=${encodeURIComponent(name)}` }, "Open the board");
  let whole = current()?.left ?? false;
  const wholeRun = h("button.toggle", { onclick: () => (wholeRun.ariaPressed = whole = !whole), "aria-pressed": String(whole) }, "Whole timeline");
  const missing = h("p.panel.muted", {}, whyMissing);
  status.append(h("footer", {}, said, attention), h("footer", {}, health, more));
  const tools = h(".toolbar", {}, layerButtons(stage), h("span.gap"), picture.element);
  const body = h(
    ".stream.full",
    {},
    h("section.panel.view", {}, tools, study.current, stage.element, dwell, h(".spread", {}, caption, wholeRun), events.element),
    h(".side", {}, status, panel(modelTitle, shares.element), h("section.panel", { tabindex: 0 }, h("h2", {}, why), words)),
  );
  watch(name);

  function explain(run, now) {
    const { label: given, reason } = run.prediction ?? {};
    const label = !isStale(run, now) && (given || reason === "unsure") && run.words?.about;
    const found = label ? run.words.words : [];
    setText(modelTitle, rulesDecide(run) ? "The model’s estimate, which raises no alert" : "Probability");
    setText(why, label ? `${given === label && !rulesDecide(run) ? "Why" : "What speaks for"} “${label}”` : "Why");
    render(words, [found, run.detail?.mismatch], () => reasonsFor(label, found, run.detail?.mismatch));
  }

  function update(now) {
    const run = current();
    show(body, run);
    show(missing, !run);
    show(board, state.teach && run && !run.left && state.setup.commands.length); // a cluster has neither
    errors.update(now);
    study.update(run);
    render(csv, run?.id ?? "", () => run && csvLink(run, "predictions", "Download CSV"));
    setText(kept, run ? count(run.predictions, "prediction") + (run.dropped ? `; ${run.dropped.toLocaleString("en")} older ones are no longer held` : "") : "");
    const links = run ? otherRuns(run) : [];
    render(others, links, () => links.length > 0 && ["Other runs of this name:", links.map(([href, text]) => h("a", { href }, text))]);
    if (!run) return;
    recall(run, now);
    for (const part of [...parts, stage, picture]) part.update(run, now);
    for (const timeline of [events, shares]) timeline.update(run, now, whole);
    explain(run, now);
    const { event } = run;
    const look = [!isStale(run, now) && run.dwell?.progress ? run.dwell : null, event, event && clock((now - event.at) / 1000)];
    render(dwell, look, () => dwellOf(...look));
    show(dwell, state.setup.commands.length || event);
    setText(more, run.health ? facts(run.health) : "");
    setText(caption, stage.layers.heat ? heatCaption(run, now) : "");
  }

  const heading = h(".heading.crumbs", {}, h("a", { href: "#/" }, "Streams"), h("span.muted", {}, "/"), h("h1", {}, name), marks, h("span.gap"), kept, board, csv);
  return {
    element: h("div", {}, heading, others, errors.element, missing, body, study.element),
    update,
    draw: (now) => stage.draw(current(), now),
    close: () => current() && chooseStimulus(current(), null),
  };
}
