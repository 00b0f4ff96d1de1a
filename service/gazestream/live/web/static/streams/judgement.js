// The one thing to say of a run. The most urgent comes first.

import { classesOf, isStale, ranked, state } from "../shared/store.js";
import { GLANCE_ALERTS, REASONS, alertNames, capital, clock, percent, timeOfDay } from "../shared/words.js";

const LATE_S = 2; // later than this, no command or alert is sent

/** A model of attention gives a second opinion on what the rules decide, so a card leaves it out. */
export const rulesDecide = (run) => Boolean(run.attention) && classesOf(run).includes("distracted");

/** An alert stands until the service ends it, also while nothing can be seen. The worst outlasts its stream. */
function alerted(run) {
  if (!run.attention || run.dismissed || state.streams.get(run.name) !== run) return false;
  return run.attention.unresponsive || (run.attention.alerts.length > 0 && run.status !== "ended");
}

export const isUnresponsive = (run) => alerted(run) && run.attention.unresponsive;

const lastHeard = (run, now) => timeOfDay(Date.now() - now + run.heard);

/** Why the gaze cannot be judged now, if it cannot. */
function trouble(run, now) {
  if (run.status === "ended") return ["Ended", `At ${lastHeard(run, now)}`];
  if (run.status === "lost") return ["Signal lost", `Nothing has come since ${lastHeard(run, now)}`];
  if (isStale(run, now)) return ["No signal", `Nothing has come for ${clock((now - run.heard) / 1000)}`];
  if (run.prediction?.reason === "tracking_lost" && run.attention?.signal !== "head") return REASONS.tracking_lost;
  if (run.health?.delay > LATE_S) return [`${Math.round(run.health.delay)} s late`, "No command or alert is sent"];
  return null;
}

function byAlerts(attention, fault) {
  const { alerts, unresponsive, perclos } = attention;
  const names = alertNames(attention);
  // A glance alert is a cause of distraction. The others say enough by themselves.
  const title = Object.values(GLANCE_ALERTS).includes(names[0]) ? "distracted" : names.shift();
  const why = [fault, names.join(", "), alerts.includes("drowsy") && perclos != null && `PERCLOS ${percent(perclos)}`];
  return { title: capital(title), why: capital(why.filter(Boolean).join(" · ")), tone: unresponsive ? "emergency" : "alert" };
}

function byRules({ state: found, signal, perclos }) {
  if (found === "unknown") return { title: "Unknown", why: "Not enough fresh gaze to judge", tone: "plain" };
  const why = [signal === "head" ? "By head pose" : "By gaze", perclos != null && `PERCLOS ${percent(perclos)}`];
  return { title: capital(found), why: why.filter(Boolean).join(" · "), tone: found === "attentive" ? "good" : "alert" };
}

function byModel(prediction) {
  const { label, reason = "warming_up", confidence } = prediction ?? {};
  if (label) return { title: label, why: `${percent(confidence)} confidence`, tone: "labelled", label };
  const [title, why] = REASONS[reason];
  return { title, why: reason === "unsure" ? `Leaning to ${ranked(prediction)[0][0]}, ${percent(confidence)}` : why, tone: "plain" };
}

/** `tone` is one of emergency, alert, trouble, good, labelled and plain. */
export function judge(run, now) {
  const fault = trouble(run, now);
  if (alerted(run)) return byAlerts(run.attention, fault?.[0]);
  if (fault) return { title: fault[0], why: fault[1], tone: run.status === "ended" || run.dismissed ? "plain" : "trouble" };
  return rulesDecide(run) ? byRules(run.attention) : byModel(run.prediction);
}
