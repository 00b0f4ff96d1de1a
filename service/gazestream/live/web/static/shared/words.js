// The service's terms and numbers, as a person would say them.

export const REASONS = {
  warming_up: ["Warming up", "Needs a few seconds of gaze"],
  tracking_lost: ["Tracking lost", "The tracker does not see the eyes"],
  unsure: ["Unsure", "No class is likely enough"],
  unfamiliar: ["Unfamiliar", "Unlike the model’s training"],
};

const ALERTS = {
  long_glance: "long glance",
  time_sharing: "time sharing",
  attend: "AttenD",
  addw: "ADDW",
};

export const alertNames = (alerts) => alerts.map((alert) => ALERTS[alert]).join(", ");

export const percent = (share) => `${Math.round(100 * share)}%`;

export const count = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

export function clock(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const isSimulated = (name) => name.startsWith("simulated-");

export const byName = new Intl.Collator("en", { numeric: true }).compare;

export const streamLink = (name) => `#/stream/${encodeURIComponent(name)}`;
