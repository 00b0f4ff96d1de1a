// How to send gaze to this service and read its results, with its real addresses.

import { h, panel, render, toast } from "../shared/dom.js";
import { state } from "../shared/store.js";

function snippet(text) {
  const code = h("code", {}, text);
  async function onclick({ target }) {
    getSelection().selectAllChildren(code);
    if (!navigator.clipboard) return toast("The text is selected; copy it with the keyboard.");
    await navigator.clipboard.writeText(text);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
  return h(".snippet", {}, h("pre", {}, code), h("button", { onclick }, "Copy"));
}

function ways({ broker, prefix, lsl }) {
  const { host, port } = broker ?? { host: "127.0.0.1", port: 1883 };
  const url = `mqtt://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const p = (...children) => h("p.muted", {}, ...children);
  const link = (path) => h("a", { href: path }, `/${path}`);
  return [
    panel(
      "From any program, over MQTT",
      p("Publish samples under a name of your choice. ", h("code", {}, "t"), " is in seconds; ", h("code", {}, "x"), " and ", h("code", {}, "y"), " run from 0 to 1, from the top left."),
      snippet(`mosquitto_pub -h ${host} -p ${port} -t ${prefix}/viewer-1/gaze -m '{"t": 1.25, "x": 0.4, "y": 0.6}'`),
    ),
    panel(
      "From a tracker, over LSL",
      p(lsl ? "LSL is on. Start your tracker’s LSL app, and its gaze appears here." : "Start your tracker’s LSL app, and run the service with LSL on. It finds the gaze by itself."),
      snippet(lsl ? "gazestream streams" : "gazestream serve --lsl"),
    ),
    panel(
      "From a recording",
      p("Play a CSV file, or your tracker’s own export, as if it were live."),
      snippet(`gazestream replay recording.csv --broker ${url}`),
    ),
    panel(
      "Results, for your programs",
      p(`Subscribe to ${prefix}/<stream>/prediction, or to this WebSocket. There are also `, link("api/streams"), ", ", link("healthz"), " and ", link("metrics"), "."),
      snippet(new URL("ws?type=prediction", location.href).href.replace("http", "ws")),
    ),
  ];
}

export function howToConnect(title = "Connect", lead = "A stream is one viewer’s gaze. It needs no setting up: send a sample, and it appears.") {
  const grid = h(".ways");
  return {
    element: h(".connect", {}, h(".heading", {}, h("div", {}, h("h1", {}, title), h("p.muted", {}, lead))), grid),
    update: () => render(grid, [state.setup.broker, state.setup.prefix, state.setup.lsl], () => ways(state.setup)),
  };
}
