// What a card and a stream's view both say: the verdict, attention and signal.

import { classColour } from "../shared/colours.js";
import { h, setText, show } from "../shared/dom.js";
import { isStale, lessonOf } from "../shared/store.js";
import { isSimulated, percent } from "../shared/words.js";
import { judge, rulesDecide } from "./judgement.js";

/** The verdict. Its tone also colours the `frame` around it. */
export function verdict(frame) {
  const [title, why, share] = [h("strong"), h("span.why"), h("span.share")];
  const element = h(".verdict", {}, title, share, why);
  function update(run, now) {
    const said = judge(run, now);
    setText(title, said.title);
    setText(why, said.why);
    setText(share, said.label ? percent(run.prediction.confidence) : "");
    element.classList.toggle("labelled", Boolean(said.label));
    element.style.setProperty("--colour", classColour(said.label));
    if (frame.dataset.tone !== said.tone) frame.dataset.tone = said.tone;
  }
  return { element, update };
}

/** Attention, where the verdict is the label of some other activity. */
export function attentionPill() {
  const element = h("span.pill");
  function update(run, now) {
    const beside = !run.left && !rulesDecide(run) && ["labelled", "plain"].includes(judge(run, now).tone);
    const state = beside && run.attention?.state;
    show(element, state);
    if (!state) return;
    setText(element, { attentive: "✓ Attentive", distracted: "▲ Distracted", unknown: "Attention unknown" }[state]);
    if (element.dataset.state !== state) element.dataset.state = state;
  }
  return { element, update };
}

/** From 1 to 3 bars, or 0 while nothing is known. */
function quality(health) {
  if (!health) return 0;
  if (health.lost > 0.5 || health.precision_deg > 2) return 1;
  return health.lost > 0.2 || health.precision_deg > 1 ? 2 : 3;
}

export function signal() {
  const [bars, text] = [h("span.bars", { role: "img" }, h("i"), h("i"), h("i")), h("span")];
  const element = h("span.signal", {}, bars, text);
  function update(run, now) {
    const health = isStale(run, now) ? null : run.health;
    const level = String(quality(health));
    if (bars.dataset.level !== level) {
      bars.dataset.level = level;
      bars.ariaLabel = bars.title = `Signal: ${["unknown", "poor", "fair", "good"][level]}`;
    }
    const facts = health && [`${Math.round(health.rate_hz)} Hz`, `${percent(health.lost)} lost`, health.delay >= 1 && `${health.delay.toFixed(1)} s late`];
    setText(text, facts ? facts.filter(Boolean).join(" · ") : isStale(run, now) ? "Silent" : "Measuring");
    show(element, !run.left);
  }
  return { element, update };
}

export function tags(name) {
  const recording = h("span.pill.recording", { hidden: true }, "Recording");
  const simulated = isSimulated(name) && h("span.pill.simulated", { title: "Made-up gaze, not a person’s" }, "Simulated");
  return { element: h("span.tags", {}, recording, simulated), update: (run) => show(recording, !run.left && lessonOf(name)) };
}
