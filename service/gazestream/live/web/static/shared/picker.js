// A choice of stream, which is then watched. Only the user ever changes it, even if the stream ends.

import { h, render } from "./dom.js";
import { watch, watchTable } from "./link.js";
import { isStale, liveNames, state } from "./store.js";
import { byName } from "./words.js";

const TABLE = "\t"; // marks a table of the config among the choices, as no stream's name can hold it

const sending = (name) => !isStale(state.streams.get(name), performance.now());

/** The streams that a change of zones or of model would reach. */
export function reach() {
  const { table, tables } = state.setup;
  if (table) return `all streams named “${table}”`;
  return tables.length ? `all streams but those named ${tables.map((pattern) => `“${pattern}”`).join(" or ")}` : "all streams";
}

export function streamPicker() {
  let chosen = [state.watched, sessionStorage.stream].find((name) => liveNames().includes(name)) ?? "";
  const element = h("select", { onchange: () => (chosen = sessionStorage.stream = element.value) });
  const name = () => (chosen.startsWith(TABLE) ? "" : chosen);

  function options(names, ended, tables) {
    const option = (value, text = value) => h("option", { value }, text);
    const table = (pattern) => option(TABLE + pattern, pattern || "All other streams");
    return [
      !chosen && option("", "No live stream"),
      ended && option(chosen, `${chosen} (ended)`),
      names.map((one) => option(one)),
      tables.length > 0 && h("optgroup", { label: "Without gaze" }, [...tables, ""].map(table)),
    ];
  }

  function update() {
    const names = liveNames().sort(byName);
    chosen ||= names.find(sending) ?? names[0] ?? "";
    const choices = [names, name() !== "" && !names.includes(chosen), state.setup.tables];
    render(element, [choices, chosen], () => options(...choices));
    if (element.value !== chosen) element.value = chosen;
    if (name() !== state.watched) watch(name());
    if (chosen.startsWith(TABLE) && state.setup.table !== chosen.slice(1)) watchTable(chosen.slice(1));
  }

  return { element, update, name, stream: () => state.streams.get(name()) };
}
