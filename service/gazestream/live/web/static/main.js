// Choose the view from the address, and keep it drawn.

import { updateHeader } from "./header.js";
import { connect, recall, watch } from "./shared/link.js";
import { state } from "./shared/store.js";
import { howToConnect } from "./streams/connect.js";
import { overview } from "./streams/overview.js";
import { runView, streamView } from "./streams/stream.js";
import { teachView } from "./teach/teach.js";
import { zonesView } from "./zones/zones.js";

const TEXT_EVERY_MS = 100;
const VIEWS = { streams: overview, stream: streamView, run: runView, zones: zonesView, teach: teachView, connect: () => howToConnect() };
const main = document.querySelector("main");
let [view, kind, updated] = [null, "", 0];

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function open() {
  const [, first, ...rest] = location.hash.split("/");
  kind = Object.hasOwn(VIEWS, first) ? first : "streams";
  view?.close?.();
  if (kind === "streams" || kind === "connect") watch("");
  view = VIEWS[kind](decoded(rest.join("/")));
  main.replaceChildren(view.element);
  view.update?.(performance.now());
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.view === (["stream", "run"].includes(kind) ? "streams" : kind) ? "page" : null;
  }
}

function frame() {
  requestAnimationFrame(frame);
  const now = performance.now();
  if (now - updated > TEXT_EVERY_MS) {
    view?.update?.((updated = now));
    recall(state.streams.get(state.watched), now);
  }
  view?.draw?.(now);
}

addEventListener("hashchange", () => {
  if (!state.setup) return;
  open();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
connect(() => {
  if (!view && state.connected) open();
  updateHeader(kind);
});
frame();
