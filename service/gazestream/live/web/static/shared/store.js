// What the page has been told. The service holds the truth, and tells it again after any gap.

import { addToHeat, heatOf } from "./heat-cells.js";

export const STALE_MS = 3000;
const KEPT_FIXATIONS = 24;
const KEPT_FOR_CARD = 400;
const KEPT_FOR_TIMELINE = 10_000;

export const state = {
  /** Every run that the service holds, by id. A run is one sitting of a stream. */
  runs: new Map(),
  /** The newest run of each name. */
  streams: new Map(),
  setup: null,
  teach: null,
  errors: new Map(),
  connected: false,
  ready: false,
  warning: null,
  watched: "",
};

/** Each class with its probability, the likeliest first. */
export const ranked = (prediction) => Object.entries(prediction?.probabilities ?? {}).sort((a, b) => b[1] - a[1]);

export const classesOf = (run) => Object.keys((run.prediction ?? run.history?.points.at(-1))?.probabilities ?? {});

function keep(list, item, most) {
  list.push(item);
  if (list.length > most * 1.1) list.splice(0, list.length - most);
}

/** The service gives times as seconds ago. */
const timed = (items, now) => items.map((item) => ({ ...item, at: now - 1000 * item.ago }));

/** Show the picture, zones and gaze of one stimulus, or with null of whichever is being shown. */
export function chooseStimulus(run, chosen) {
  run.chosen = chosen;
  const stimulus = chosen ?? run.prediction?.stimulus ?? "";
  if (stimulus !== run.stimulus) Object.assign(run, { stimulus, fixations: [], gaze: [], heat: null, outdated: true });
}

const forRun = {
  prediction(run, message) {
    Object.assign(run, { prediction: message, heard: message.at, predictions: run.predictions + 1 });
    chooseStimulus(run, run.chosen);
    if (message.words) run.words = { words: message.words, about: ranked(message)[0][0] };
    keep(run.labels, { at: message.at, label: message.label }, KEPT_FOR_CARD);
    if (run.history) keep(run.history.points, message, KEPT_FOR_TIMELINE);
  },
  fixation(run, message) {
    if ((message.stimulus ?? "") !== run.stimulus) return;
    message.label = run.prediction?.label;
    keep(run.fixations, message, KEPT_FIXATIONS);
    if (run.heat) addToHeat(run.heat, message);
  },
  attention(run, message) {
    run.attention = message;
    keep(run.states, message, KEPT_FOR_CARD);
    if (run.history) keep(run.history.states, message, KEPT_FOR_TIMELINE);
  },
  event(run, message) {
    run.event = message;
    if (run.history) keep(run.history.commands, message, KEPT_FOR_TIMELINE);
  },
  trial: (run) => (run.outdated = true),
  dwell: (run, message) => (run.dwell = message),
  health: (run, message) => (run.health = message),
  detail(run, message) {
    run.detail = message;
    run.health = message.health ?? run.health;
    if (message.words) run.words = message;
  },
  gaze(run, { t, x, y, zone, at }) {
    if (run.stimulus !== (run.prediction?.stimulus ?? "")) return;
    run.zone = zone;
    t?.forEach((time, i) => keep(run.gaze, { t: time, x: x[i], y: y[i], at }, 100));
  },
};

function drop(id) {
  const run = state.runs.get(id);
  state.runs.delete(id);
  if (!run || state.streams.get(run.name) !== run) return;
  const earlier = [...state.runs.values()].findLast(({ name }) => name === run.name);
  if (earlier) state.streams.set(run.name, earlier);
  else state.streams.delete(run.name);
}

const forPage = {
  hello({ runs, errors, ready, signed_in: signedIn, at }) {
    const ids = new Set(runs.map(({ run }) => run));
    [...state.runs.keys()].filter((id) => !ids.has(id)).forEach(drop);
    [...runs, ...errors].forEach((message) => hear(message, at));
    Object.assign(state, { connected: true, ready, signedIn });
  },
  run({ run: id, stream: name, age, commanded, event, labels, states, fixations, at, ...told }) {
    if (!state.runs.has(id)) {
      const made = { id, name, labels: [], states: [], fixations: [], gaze: [], stimulus: "", chosen: null };
      state.runs.set(id, made);
      state.streams.set(name, made);
    }
    const run = Object.assign(state.runs.get(id), told, { left: told.status !== "live", heard: at - 1000 * age, outdated: true });
    run.event = event && { ...event, at: at - 1000 * commanded };
    if (!run.prediction) run.words = null;
    chooseStimulus(run, run.chosen);
    if (labels) Object.assign(run, { labels: timed(labels, at), states: timed(states, at), fixations });
  },
  gone: ({ run }) => drop(run),
  history({ run: id, stimulus, heat, scanpath, predictions, dropped, since, trials, finished, at, ...lists }) {
    const run = state.runs.get(id);
    if (!run) return;
    const [points, states, commands] = [lists.points, lists.states, lists.commands].map((list) => timed(list, at));
    Object.assign(run, { predictions, dropped, history: { points, states, commands, trials, finished, from: at - 1000 * since } });
    if (stimulus === run.stimulus) Object.assign(run, { heat: heatOf(heat), fixations: scanpath });
  },
  setup: (setup) => (state.setup = setup),
  teach: (teach) => (state.teach = teach),
  tick: ({ ready, warning, workers, unheld }) => Object.assign(state, { ready, warning, workers, unheld }),
  error(error) {
    state.errors.delete(error.stream);
    state.errors.set(error.stream, error);
    if (state.errors.size > 20) state.errors.delete(state.errors.keys().next().value);
  },
};

export function hear(message, now) {
  message.at = now;
  const run = state.streams.get(message.stream);
  if (message.type in forPage) forPage[message.type](message);
  else if (run && !run.left) forRun[message.type]?.(run, message);
}

/** Only the runs of the watched name keep a history in the page. */
export function setWatched(name) {
  for (const run of state.runs.values()) {
    if (run.name === state.watched && run.name !== name) Object.assign(run, { history: null, heat: null, outdated: true });
  }
  state.watched = name;
}

export const isStale = (run, now) => run.left || now - run.heard > STALE_MS;

export const liveNames = () => [...state.streams.values()].filter((run) => !run.left).map((run) => run.name);

export const lessonOf = (name) => state.teach?.lessons.find((lesson) => lesson.stream === name);
