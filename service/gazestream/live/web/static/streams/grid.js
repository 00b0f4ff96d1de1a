// Cards in a grid. Of many, only those on screen are kept up to date.

import { h, show } from "../shared/dom.js";
import { card } from "./card.js";
import { judge } from "./judgement.js";

export const DENSE = 24; // with more cards than this, they are small
const LOUD = ["trouble", "alert", "emergency"];
const CARDS_A_FRAME = 3;

/** `order` compares two runs. */
export function cardGrid(order) {
  const [element, cards, owners] = [h(".cards"), new Map(), new WeakMap()];
  const onScreen = new IntersectionObserver(
    (entries) => entries.forEach((entry) => (owners.get(entry.target).visible = entry.isIntersecting)),
    { rootMargin: "200px" },
  );

  function add(runs, now) {
    let next = null;
    for (const run of runs.toSorted(order).reverse()) {
      if (!cards.has(run)) {
        const made = card(run);
        cards.set(run, made);
        owners.set(made.element, made);
        onScreen.observe(element.insertBefore(made.element, next));
        made.update(now);
      }
      next = cards.get(run).element;
    }
  }

  /** Have a card for each run, and show those that are `wanted`. */
  function update(runs, wanted, now) {
    const present = new Set(runs);
    for (const [run, made] of cards) {
      if (present.has(run)) continue;
      onScreen.unobserve(made.element);
      made.element.remove();
      cards.delete(run);
    }
    if (cards.size < runs.length) add(runs, now);
    for (const [run, made] of cards) {
      show(made.element, wanted(run));
      // An alert does not wait for its card's turn.
      const tones = [judge(run, now).tone, made.element.dataset.tone];
      if (tones[0] !== tones[1] && tones.some((tone) => LOUD.includes(tone))) made.update(now);
    }
    element.classList.toggle("dense", cards.size > DENSE);
  }

  /** The few cards that have waited longest, so that no frame is slow however many there are. */
  function draw(now) {
    const dense = cards.size > DENSE;
    const due = [...cards.values()].filter(({ visible, updated }) => (visible || !dense) && now - updated > (dense ? 500 : 200));
    for (const one of due.sort((a, b) => a.updated - b.updated).slice(0, CARDS_A_FRAME)) one.update((one.updated = now));
  }

  return { element, update, draw, close: () => onScreen.disconnect() };
}
