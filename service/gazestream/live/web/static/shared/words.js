// The service's terms and numbers, as a person would say them.

export const REASONS = {
  warming_up: ["Warming up", "Needs a few seconds of gaze"],
  tracking_lost: ["Tracking lost", "The tracker does not see the eyes"],
  unsure: ["Unsure", "No class is likely enough"],
  unfamiliar: ["Unfamiliar", "Unlike the model’s training"],
};

export const GLANCE_ALERTS = { long_glance: "long glance", time_sharing: "time sharing", attend: "AttenD", addw: "ADDW" };
const ALERTS = { sleep: "asleep", microsleep: "microsleep", ...GLANCE_ALERTS, not_seen: "not seen", drowsy: "drowsy" };

/** What an attention message warns of, the most urgent first. */
export function alertNames({ alerts, unresponsive }) {
  const ranked = new Set([...Object.keys(ALERTS).filter((alert) => alerts.includes(alert)), ...alerts]);
  const names = [...ranked].map((alert) => ALERTS[alert] ?? alert.replaceAll("_", " "));
  return unresponsive ? ["unresponsive", ...names] : names;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const count = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

export function clock(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
  return whole < 3600 ? `${Math.floor(whole / 60)}:${two(whole)}` : `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`;
}

const [TIME, DAY_AND_TIME] = [{}, { dateStyle: "medium" }].map((day) => new Intl.DateTimeFormat([], { ...day, timeStyle: "medium" }));

/** With the date, unless it is today. */
export const timeOfDay = (ms) => (new Date(ms).toDateString() === new Date().toDateString() ? TIME : DAY_AND_TIME).format(ms);

export const isSimulated = (name) => name.startsWith("simulated-");

export const byName = new Intl.Collator("en", { numeric: true }).compare;

export const streamLink = (name) => `#/stream/${encodeURIComponent(name)}`;
