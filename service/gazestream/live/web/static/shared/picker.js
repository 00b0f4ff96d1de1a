// A choice of live stream. The chosen one is watched.

import { h, render } from "./dom.js";
import { watch } from "./link.js";
import { isStale, liveNames, state } from "./store.js";
import { byName } from "./words.js";

let chosen = "";

const sending = (name) => !isStale(state.streams.get(name), performance.now());

export function streamPicker() {
  const element = h("select", { onchange: () => watch((chosen = element.value)) });
  chosen = state.watched || chosen;
  function update() {
    const names = liveNames().sort(byName);
    render(element, names, () => (names.length ? names.map((name) => h("option", { value: name }, name)) : h("option", { value: "" }, "No live stream")));
    const name = [chosen, names.find(sending), names[0]].find((name) => names.includes(name)) ?? "";
    if (element.value !== name) element.value = name;
    if (name !== state.watched) watch(name);
    chosen ||= name;
  }
  return { element, update, stream: () => state.streams.get(state.watched) };
}
