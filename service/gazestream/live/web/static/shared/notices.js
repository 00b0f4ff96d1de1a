// What the service has lately refused, and why.

import { h, render } from "./dom.js";
import { state } from "./store.js";

const RECENT_MS = 20_000;

/** For every stream, or for the one that is named. */
export function notices(name) {
  const element = h(".notices", { role: "log" });
  function update(now) {
    const errors = [...state.errors.values()]
      .filter(({ at, stream }) => now - at < RECENT_MS && (name ?? stream) === stream)
      .slice(-3)
      .map(({ stream, message }) => [stream, message])
      .sort();
    render(element, errors, () => errors.map(([stream, text]) => h("p.notice", {}, h("b", {}, stream), `: ${text}`)));
  }
  return { element, update };
}
