// What every view shows: whether the page is live, who is unresponsive, and what is being recorded.

import { switchTheme } from "./shared/colours.js";
import { h, render, setText, show } from "./shared/dom.js";
import { state } from "./shared/store.js";
import { clock } from "./shared/words.js";
import { isUnresponsive } from "./streams/judgement.js";
import { runLink } from "./streams/links.js";

const [link, banner, recording, alarm] = ["#link", "#offline", "#recording", "#alarm"].map((id) => document.querySelector(id));
document.querySelector("#theme").onclick = switchTheme;
let completed = Infinity;

/** Whoever is recorded is looking at their task, not at this page. */
function chime() {
  if (!navigator.userActivation?.hasBeenActive) return;
  const audio = new AudioContext();
  const [tone, volume] = [new OscillatorNode(audio, { frequency: 660 }), new GainNode(audio, { gain: 0.15 })];
  volume.gain.setTargetAtTime(0, 0.1, 0.12);
  tone.connect(volume).connect(audio.destination);
  tone.onended = () => audio.close();
  tone.start();
  tone.stop(0.8);
}

export function updateHeader(view) {
  const { connected, ready, warning, teach } = state;
  const live = connected && ready;
  setText(link, live ? "Live" : "Not live");
  link.dataset.state = live ? "live" : "down";
  document.body.classList.toggle("frozen", !connected);
  const outage = connected ? "The service has no connection to its broker, and keeps trying." : "The service cannot be reached, so what you see is old. Reconnecting…";
  const trouble = live ? warning : outage;
  show(banner, trouble);
  setText(banner, trouble ?? "");
  show(document.querySelector("[data-view=teach]"), teach);

  const lessons = (connected && teach?.lessons) || [];
  const left = lessons.length ? `Recording ${clock(Math.max(...lessons.map((l) => l.wanted - l.seconds)))}` : "";
  show(recording, left);
  setText(recording, left);
  if (teach?.completed > completed && view === "teach") chime();
  completed = teach?.completed ?? Infinity;
  const unresponsive = [...state.runs.values()].filter(isUnresponsive);
  show(alarm, unresponsive.length);
  render(alarm, unresponsive.map(runLink), () => unresponsive.length > 0 && ["▲ Unresponsive:", unresponsive.slice(0, 6).map((run) => h("a", { href: runLink(run) }, run.name)), unresponsive.length > 6 && `and ${unresponsive.length - 6} more`]);
  show(document.querySelector("#sign-out"), state.signedIn);
  const title = [unresponsive.length && "▲ Unresponsive", left && `● ${left}`, !live && "Not live", "gazestream"].filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
}
