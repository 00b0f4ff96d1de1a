// A card for each stream, then those that have ended. With no stream, how to connect one.

import { classColour } from "../shared/colours.js";
import { h, render, setText, show } from "../shared/dom.js";
import { dismiss } from "../shared/link.js";
import { notices } from "../shared/notices.js";
import { classesOf, isStale, state } from "../shared/store.js";
import { byName, count, timeOfDay } from "../shared/words.js";
import { howToConnect } from "./connect.js";
import { DENSE, cardGrid } from "./grid.js";
import { judge, rulesDecide } from "./judgement.js";
import { csvLink, runLink } from "./links.js";
import { workers } from "./workers.js";

/** A tracker that has died keeps its place among the live ones, until it is back or dismissed. */
const isCurrent = (run) => !run.left || (run.status === "lost" && !run.dismissed && state.streams.get(run.name) === run);

function heading(current, now) {
  const live = current.filter((run) => !isStale(run, now));
  const tones = current.map((run) => judge(run, now).tone);
  const [silent, alerts] = [current.length - live.length, tones.filter((tone) => ["alert", "emergency"].includes(tone)).length];
  const troubled = live.filter((run) => judge(run, now).tone === "trouble").length;
  const parts = [count(live.length, "live stream"), alerts && count(alerts, "alert"), troubled && `${troubled} lost or late`, silent && `${silent} silent`];
  return parts.filter(Boolean).join(", ");
}

/** Each label that a card can show, with how many do. */
function tally(live) {
  const labelled = live.filter((run) => !rulesDecide(run));
  const classes = new Set(labelled.flatMap(classesOf));
  return [...classes].map((label) => [label, classColour(label), labelled.filter((run) => run.prediction?.label === label).length]);
}

function pastRuns() {
  const grid = cardGrid((a, b) => b.id - a.id);
  let ended = [];
  const [title, summary, list] = [h("h2"), h("summary"), h("ul")];
  const top = h(".heading", {}, title, h("button", { onclick: () => ended.forEach(dismiss) }, "Dismiss all"));
  const details = h("details", {}, summary, list);
  const line = (run) =>
    h("li", {}, h("a", { href: runLink(run) }, run.name), h("span.muted", {}, `${count(run.predictions, "prediction")} from ${timeOfDay(1000 * run.began)}`), csvLink(run, "predictions", "CSV"));

  function update(past, wanted, now) {
    const dismissed = past.filter((run) => run.dismissed).reverse();
    ended = past.filter((run) => !run.dismissed);
    grid.update(ended, wanted, now);
    setText(title, `${count(ended.length, "past run")}, kept for a day or until the service stops`);
    setText(summary, `${dismissed.length} dismissed`);
    show(top, ended.length);
    show(details, dismissed.length);
    const listed = details.open ? dismissed.filter(wanted) : [];
    render(list, listed.map(runLink), () => listed.map(line));
  }

  return { ...grid, element: h("section.past", {}, top, grid.element, details), update };
}

export function overview() {
  const [grid, past] = [cardGrid((a, b) => byName(a.name, b.name)), pastRuns()];
  const [title, legend, model, errors, cluster] = [h("h1"), h("ul.legend"), h("p.muted"), notices(), workers()];
  const filter = h("input", { type: "search", placeholder: "Find a stream", "aria-label": "Find a stream" });
  const full = h("div", {}, h(".heading", {}, h("div", {}, title, model), legend, filter), grid.element, past.element);
  const help = howToConnect("Waiting for gaze", "No stream is connected. Each one gets a card here as soon as it sends a sample.");

  function describeModel(live, labels) {
    const [{ teach, setup }, byRules] = [state, live.length > 0 && !labels.length && live.some(rulesDecide)];
    const source = setup.tables.length ? "each stream’s own model" : teach?.live ? "the model that you taught" : `the model “${setup.model.name}”`;
    const limit = setup.model.name === "general" && !teach?.live && "It tells apart only the few activities that look alike in every lab. ";
    render(model, [source, byRules, !teach], () => {
      if (byRules) return "Verdicts come from the attention rules.";
      return [`Labels come from ${source}. `, !setup.tables.length && limit, teach && h("a", { href: "#/teach" }, teach.live ? "Change it" : "Teach it your own tasks")];
    });
  }

  function update(now) {
    const runs = [...state.runs.values()];
    const current = runs.filter(isCurrent);
    const live = current.filter((run) => !isStale(run, now));
    const text = runs.length > DENSE ? filter.value.toLowerCase() : "";
    const wanted = ({ name }) => name.toLowerCase().includes(text);
    grid.element.classList.toggle("few", current.length <= 4);
    grid.update(current, wanted, now);
    past.update(runs.filter((run) => !isCurrent(run)), wanted, now);
    setText(title, heading(current, now));
    const labels = tally(live);
    describeModel(live, labels);
    render(legend, labels, () =>
      labels.map(([label, colour, n]) => h(n ? "li.chip" : "li.chip.muted", { "--colour": colour }, label, h("b", {}, n || ""))),
    );
    show(filter, runs.length > DENSE);
    show(full, runs.length);
    show(help.element, !runs.length);
    help.update();
    errors.update(now);
    cluster.update();
  }

  return {
    element: h("div", {}, errors.element, cluster.element, full, help.element),
    update,
    draw: (now) => [grid, past].forEach((part) => part.draw(now)),
    close: () => [grid, past].forEach((part) => part.close()),
  };
}
