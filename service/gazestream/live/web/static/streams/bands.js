// Messages along a time axis. Each holds until the next, or until its stream falls silent.

import { classPaint, paint } from "../shared/colours.js";
import { STALE_MS } from "../shared/store.js";
import { alertNames } from "../shared/words.js";

/** The messages since `from`, each as { start, end, message }. */
export function held(messages, from, now) {
  const first = Math.max(messages.findLastIndex(({ at }) => at <= from), 0);
  return messages
    .slice(first)
    .map((message, i) => {
      const end = Math.min(messages[first + i + 1]?.at ?? now, message.at + (1000 * message.holds || STALE_MS));
      return { start: Math.max(message.at, from), end, message };
    })
    .filter(({ start, end }) => end > start);
}

/** Neighbours with the same value, as one. */
export function runs(spans, valueOf) {
  const found = [];
  for (const { start, end, message } of spans) {
    const [value, last] = [valueOf(message), found.at(-1)];
    if (last?.value === value && last.end === start) last.end = end;
    else found.push({ start, end, value });
  }
  return found;
}

/** Labels as a band. Time without a label is a thin line, so that it differs in more than colour. */
export function drawLabels(context, labels, xOf, top, height) {
  for (const { start, end, value } of labels) {
    const inset = value === null ? 0.38 * height : 0;
    context.fillStyle = classPaint(value);
    context.fillRect(xOf(start), top + inset, Math.max(xOf(end) - xOf(start) - 1, 1), height - 2 * inset);
  }
}

const QUIET = { attentive: "good", unknown: "none" };

/** Attention as a band: alerts at full height, and the rest as a thin line. Returns the alerts. */
export function drawAttention(context, spans, xOf, top, height) {
  const found = runs(spans, (attention) => alertNames(attention).join(", ") || attention.state);
  for (const { start, end, value } of found) {
    const inset = value in QUIET ? Math.min(0.42 * height, height / 2 - 1) : 0;
    context.fillStyle = paint(QUIET[value] ?? "bad");
    context.fillRect(xOf(start), top + inset, Math.max(xOf(end) - xOf(start) - 1, 2), height - 2 * inset);
  }
  return found.filter(({ value }) => !(value in QUIET));
}
