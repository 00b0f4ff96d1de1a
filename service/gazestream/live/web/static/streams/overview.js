// A card for each stream. With none, how to connect one.

import { classColour } from "../shared/colours.js";
import { h, render, setText, show } from "../shared/dom.js";
import { notices } from "../shared/notices.js";
import { isStale, state } from "../shared/store.js";
import { byName, count } from "../shared/words.js";
import { card } from "./card.js";
import { howToConnect } from "./connect.js";
import { workers } from "./workers.js";

const DENSE = 24; // with more streams than this, cards are small
const CARDS_A_FRAME = 3;

export function overview() {
  const cards = new Map();
  const [grid, title, legend, model, errors] = [h(".cards"), h("h1"), h("ul.legend"), h("p.muted"), notices()];
  const filter = h("input", { type: "search", placeholder: "Find a stream", "aria-label": "Find a stream" });
  const full = h("div", {}, h(".heading", {}, h("div", {}, title, model), legend, filter), grid);
  const help = howToConnect("Waiting for gaze", "No stream is connected. Each one gets a card here as soon as it sends a sample.");
  const owners = new WeakMap();
  const cluster = workers();
  const onScreen = new IntersectionObserver(
    (entries) => entries.forEach((entry) => (owners.get(entry.target).visible = entry.isIntersecting)),
    { rootMargin: "200px" },
  );

  function matchStreams(now) {
    for (const [name, { element, stream }] of cards) {
      if (state.streams.get(name) === stream) continue;
      onScreen.unobserve(element);
      element.remove();
      cards.delete(name);
    }
    if (cards.size === state.streams.size) return;
    let next = null;
    for (const name of [...state.streams.keys()].sort(byName).reverse()) {
      if (!cards.has(name)) {
        const made = card(state.streams.get(name));
        cards.set(name, made);
        owners.set(made.element, made);
        made.update(now);
        onScreen.observe(grid.insertBefore(made.element, next));
      }
      next = cards.get(name).element;
    }
  }

  function update(now) {
    matchStreams(now);
    const live = [...state.streams.values()].filter((stream) => !isStale(stream, now));
    const silent = cards.size - live.length;
    setText(title, count(live.length, "live stream") + (silent ? `, ${silent} silent` : ""));
    const { classes, name } = state.setup.model;
    render(model, [name, state.teach?.live, !state.teach], () => [
      state.teach?.live ? "Labels come from the model that you taught. " : `Labels come from the model “${name}”. `,
      state.teach && h("a", { href: "#/teach" }, state.teach.live ? "Change it" : "Teach it your own tasks"),
    ]);
    const tally = classes.map((label) => [label, classColour(label), live.filter((s) => s.prediction?.label === label).length]);
    render(legend, tally, () =>
      tally.map(([label, colour, n]) => h(n ? "li.chip" : "li.chip.muted", { "--colour": colour }, label, h("b", {}, n || ""))),
    );
    const wanted = cards.size > DENSE ? filter.value.toLowerCase() : "";
    for (const [name, { element }] of cards) show(element, name.toLowerCase().includes(wanted));
    grid.classList.toggle("dense", cards.size > DENSE);
    grid.classList.toggle("few", cards.size <= 6);
    show(filter, cards.size > DENSE);
    show(full, cards.size);
    show(help.element, !cards.size);
    help.update();
    errors.update(now);
    cluster.update();
  }

  /** The few cards that have waited longest, so that no frame is slow however many there are. */
  function draw(now) {
    const wait = cards.size > DENSE ? 500 : 200;
    const due = [...cards.values()].filter(({ visible, updated }) => visible && now - updated > wait);
    for (const one of due.sort((a, b) => a.updated - b.updated).slice(0, CARDS_A_FRAME)) {
      one.update((one.updated = now));
    }
  }

  return { element: h("div", {}, errors.element, cluster.element, full, help.element), update, draw, close: () => onScreen.disconnect() };
}
