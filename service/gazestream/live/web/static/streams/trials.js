// A run's trials: the one under way, and a table of the finished ones.

import { h, render, setText, show } from "../shared/dom.js";
import { chooseStimulus } from "../shared/store.js";
import { count } from "../shared/words.js";
import { csvLink } from "./links.js";

const MEASURES = { fixations: "Fixations", dwell_s: "Dwell, s", first_fixation_s: "First fixation, s", visits: "Visits" };

function rowsOf(run, { trial, stimulus, duration, zones, seen, all }) {
  const figures = (zone) => Object.keys(MEASURES).map((key) => h("td.figure", {}, key.endsWith("_s") ? zone[key]?.toFixed(2) : zone[key]));
  const rows = zones.map(([name, zone]) => [h("td", {}, name), figures(zone)]);
  const rest = [seen > zones.length && `${seen - zones.length} more looked at`, all > seen && `${count(all - seen, "zone")} not looked at`, !all && "No zones"];
  if (rest.some(Boolean)) rows.push([h("td.muted", { colspan: 5 }, rest.filter(Boolean).join(", "))]);
  const rowspan = rows.length;
  function onclick() {
    chooseStimulus(run, stimulus);
    scrollTo(0, 0);
  }
  const opener = stimulus && h("button.plain", { onclick, title: "Show its picture and heat map" }, stimulus);
  rows[0].unshift(h("th", { rowspan, scope: "rowgroup" }, trial ?? "Unnamed"), h("td", { rowspan }, opener), h("td.figure", { rowspan }, duration.toFixed(1)));
  return h("tbody", {}, rows.map((cells) => h("tr", {}, cells)));
}

function table(run) {
  const heads = [h("th", {}, "Trial"), h("th", {}, "Stimulus"), h("th.figure", {}, "Length, s"), h("th", {}, "Zone"), Object.values(MEASURES).map((text) => h("th.figure", {}, text))];
  return h("table", {}, h("thead", {}, h("tr", {}, heads)), run.history.trials.map((trial) => rowsOf(run, trial)));
}

function underWay(run, { trial, stimulus }) {
  const now = trial || stimulus ? [trial && `Trial ${trial}`, stimulus].filter(Boolean).join(" · ") : "Between trials";
  const back = !run.left && h("button", { onclick: () => chooseStimulus(run, null) }, "Back to live");
  return [!run.left && h("b", {}, now), run.chosen && [h("span.muted", {}, `Showing ${run.chosen}`), back]];
}

export function trials() {
  const [current, title, csv] = [h("p.trial-now"), h("h2"), h("span")];
  const list = h(".scrolls", { tabindex: 0, role: "group", "aria-label": "Finished trials" });
  const element = h("section.panel.trials", { hidden: true }, h(".spread", {}, title, csv), list);

  function update(run) {
    const { trials = [], finished = 0 } = run?.history ?? {};
    const { trial, stimulus } = run?.prediction ?? {};
    show(element, finished);
    show(current, finished || trial || stimulus);
    if (!run) return;
    // A run that is over opens on its last stimulus.
    if (run.left && run.chosen === null && trials[0]?.stimulus) chooseStimulus(run, trials[0].stimulus);
    render(current, [run.id, run.left, run.chosen, trial, stimulus], () => underWay(run, { trial, stimulus }));
    setText(title, count(finished, "finished trial") + (finished > trials.length ? `; the last ${trials.length} are listed` : ""));
    render(csv, run.id, () => csvLink(run, "trials", "Download trials"));
    render(list, [run.id, finished, trials[0]], () => finished > 0 && table(run));
  }

  return { element, current, update };
}
