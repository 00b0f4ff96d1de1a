// The connection to the service. It comes back by itself.

import { toast } from "./dom.js";
import { hear, setWatched, state } from "./store.js";

const SILENT_MS = 4000; // the service ticks each second
const [RECALL_SOON_MS, RECALL_MS] = [700, 60_000];
let socket;

const send = (text) => socket?.readyState === WebSocket.OPEN && socket.send(text);

export function connect(changed, delay = 250) {
  const url = new URL("page/ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const own = (socket = new WebSocket(url));
  let watchdog = setTimeout(lost, SILENT_MS);

  function lost() {
    clearTimeout(watchdog);
    own.onmessage = own.onclose = null;
    own.close();
    state.connected = false;
    changed();
    setTimeout(() => connect(changed, Math.min(2 * delay, 2000)), delay);
    // A refused WebSocket does not say why. If the token has changed, the page must ask for it.
    fetch("api/model").then((answer) => answer.status === 401 && location.reload(), () => {});
  }

  own.onclose = lost;
  own.onopen = () => watch(state.watched);
  own.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, SILENT_MS);
    delay = 250;
    const messages = JSON.parse(data);
    const now = performance.now();
    for (const message of messages) hear(message, now);
    if (messages.some(({ type }) => type === "tick")) own.send("tick");
    if (messages.some(({ type }) => ["hello", "tick", "setup", "teach"].includes(type))) changed();
  };
}

/** Ask for one stream's samples, or with "" for none. */
export function watch(name) {
  setWatched(name);
  send(`watch ${name}`);
}

/** Keep a run's history up to date. Live messages add to it, so it is seldom asked for. */
export function recall(run, now) {
  if (!run || !state.connected || now - (run.recalled ?? -Infinity) < (run.outdated ? RECALL_SOON_MS : RECALL_MS)) return;
  Object.assign(run, { recalled: now, outdated: false });
  send(`recall ${run.id} ${run.stimulus}`);
}

export const dismiss = (run) => send(`dismiss ${run.id}`);

/** Ask for the settings of one of the config's tables, in place of the watched stream's. */
export const watchTable = (pattern) => send(`table ${pattern}`);

/** The answer if the service did it. Else false, and the user has been told why. */
export async function request(path, options) {
  try {
    const answer = await fetch(path, options);
    if (!answer.ok) toast((await answer.json()).error);
    return answer.ok && answer;
  } catch {
    toast("The service cannot be reached.");
    return false;
  }
}

export function act(action, form = {}, table = state.setup.table) {
  const headers = { "Content-Type": "application/json" };
  return request(`page/do/${action}?${new URLSearchParams({ table })}`, { method: "POST", headers, body: JSON.stringify(form) });
}
