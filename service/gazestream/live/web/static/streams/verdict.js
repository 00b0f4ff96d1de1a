// What a card and a stream's view both say: the label or why there is none, attention and signal.

import { classColour } from "../shared/colours.js";
import { h, setText, show } from "../shared/dom.js";
import { isStale, lessonOf, ranked } from "../shared/store.js";
import { REASONS, alertNames, clock, isSimulated, percent } from "../shared/words.js";

function wordsFor(stream, now) {
  if (stream.left) return ["Ended", "This stream has left"];
  if (isStale(stream, now)) return ["No signal", `Nothing has come for ${clock((now - stream.heard) / 1000)}`];
  const { label, reason = "warming_up", confidence } = stream.prediction ?? {};
  if (label) return [label, `${percent(confidence)} confidence`, label];
  if (reason !== "unsure") return REASONS[reason];
  return ["Unsure", `Leaning to ${ranked(stream.prediction)[0][0]}, ${percent(confidence)}`];
}

export function verdict() {
  const [title, why, share] = [h("strong"), h("span.why"), h("span.share")];
  const element = h(".verdict", {}, title, share, why);
  function update(stream, now) {
    const [text, detail, label] = wordsFor(stream, now);
    setText(title, text);
    setText(why, detail);
    setText(share, label ? percent(stream.prediction.confidence) : "");
    element.classList.toggle("labelled", Boolean(label));
    element.style.setProperty("--colour", classColour(label));
  }
  return { element, update };
}

export function attentionPill() {
  const element = h("span.pill");
  function update(stream, now) {
    const { state, alerts } = (!isStale(stream, now) && stream.attention) || {};
    show(element, state);
    if (!state) return;
    const causes = alertNames(alerts);
    const texts = { attentive: "✓ Attentive", distracted: "▲ Distracted", unknown: "Attention unknown" };
    setText(element, texts[state] + (causes && `: ${causes}`));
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
  function update(stream, now) {
    const health = isStale(stream, now) ? null : stream.health;
    const level = String(quality(health));
    if (bars.dataset.level !== level) {
      bars.dataset.level = level;
      bars.ariaLabel = bars.title = `Signal: ${["unknown", "poor", "fair", "good"][level]}`;
    }
    const waiting = isStale(stream, now) ? "Silent" : "Measuring";
    setText(text, health ? `${Math.round(health.rate_hz)} Hz · ${percent(health.lost)} lost` : waiting);
  }
  return { element: h("span.signal", {}, bars, text), update };
}

export function tags(name) {
  const recording = h("span.pill.recording", { hidden: true }, "Recording");
  const simulated = isSimulated(name) && h("span.pill.simulated", { title: "Made-up gaze, not a person’s" }, "Simulated");
  return { element: h("span.tags", {}, recording, simulated), update: () => show(recording, lessonOf(name)) };
}
