// How well a taught model does on gaze that it was not trained on, and how that was found.

import { classColour } from "../shared/colours.js";
import { h } from "../shared/dom.js";
import { count, isSimulated, percent } from "../shared/words.js";

const FEW = 30;

function method({ held_out: by, people, gap, interval }) {
  if (by === "people") {
    // The interval comes from how people differ. If a few happen to agree, it would claim certainty.
    const telling = people > 3 && interval[1] - interval[0] > 0.01;
    const range = telling ? ` The 95% interval is ${percent(interval[0])} to ${percent(interval[1])}.` : "";
    return ["Held-out people.", ` Each of the ${people} people was tested by a model that had never seen them.${range}`];
  }
  const how =
    by === "time"
      ? ["Held-out time.", ` Each third of a recording was tested by a model trained on the other two, with a ${gap} s gap between them.`]
      : ["Held-out recordings.", " Each recording was tested by a model trained on other recordings."];
  const cure = people > 1 ? "record every task from each person" : "record a second person";
  return [how[0], `${how[1]} Expect less on another day. To learn how it does on new people, ${cure}.`];
}

function confusions({ classes, confusion }) {
  const name = (label, scope) => h("th", { scope }, h("span.chip", { "--colour": classColour(label), title: label }, label));
  const rows = confusion.map((row, i) => {
    const total = row.reduce((sum, n) => sum + n, 0) || 1;
    const cell = (n, k) => h(i === k ? "td.right" : "td", { "--share": n / total, title: `${classes[i]} taken for ${classes[k]}` }, n);
    return h("tr", {}, name(classes[i], "row"), row.map(cell));
  });
  const head = h("tr", {}, h("th.muted", {}, "Was ↓  Taken for →"), classes.map((label) => name(label, "col")));
  return h(".scrolls", { tabindex: 0 }, h("table.confusion", { "aria-label": "Confusions" }, h("thead", {}, head), h("tbody", {}, rows)));
}

function worst({ classes, confusion }) {
  const mistakes = confusion.flatMap((row, i) => row.map((n, k) => ({ n: i === k ? 0 : n, i, k })));
  const { n, i, k } = mistakes.reduce((a, b) => (b.n > a.n ? b : a));
  return n > 0 && h("p.muted.small", {}, `The commonest mistake: “${classes[i]}” was taken for “${classes[k]}”. More recordings of both should help.`);
}

export function estimateView(estimate) {
  const { accuracy, windows, window, classes, recordings } = estimate;
  const [by, how] = method(estimate);
  const tests = `${Math.round(accuracy * windows)} of ${count(windows, "test")} right, each on ${Math.round(window)} s of gaze.`;
  return [
    h(".score", {}, h("strong", {}, percent(accuracy)), h("p", {}, tests, h("br"), h("span.muted", {}, `Guessing gets ${percent(1 / classes.length)}.`, windows < FEW && " With so few tests, this is rough."))),
    recordings.some(({ stream }) => isSimulated(stream)) && h("p.notice", {}, "This comes from simulated gaze, so it says nothing about real people."),
    h("p.muted", {}, h("b", {}, by), how),
    confusions(estimate),
    worst(estimate),
  ];
}
