// A cluster's workers, and how far behind each is. A single service shows nothing here.

import { h, render, setText, show } from "../shared/dom.js";
import { state } from "../shared/store.js";
import { count } from "../shared/words.js";

const BEHIND_S = 1;

export function workers() {
  const [summary, list] = [h("summary"), h("ul.muted")];
  const element = h("details.panel.workers", { hidden: true }, summary, list);

  function update() {
    show(element, state.unheld != null);
    if (state.unheld == null) return;
    const all = state.workers;
    const lag = Math.max(0, ...all.map((worker) => worker.lag));
    const models = new Set(all.map((worker) => worker.model)).size;
    const facts = [
      count(all.length, "worker"),
      all.length && `lag ${lag.toFixed(1)} s`,
      models > 1 && `${models} models`,
      state.unheld && `${count(state.unheld, "partition")} without a worker`,
    ];
    setText(summary, facts.filter(Boolean).join(" · "));
    summary.classList.toggle("danger", lag > BEHIND_S || state.unheld > 0);
    const lines = all.map(
      (w) => `${w.worker}: ${count(w.streams, "stream")}, ${count(w.partitions.length, "partition")}, lag ${w.lag.toFixed(1)} s, model ${w.model}`,
    );
    render(list, lines, () => lines.map((line) => h("li", {}, line)));
  }

  return { element, update };
}
