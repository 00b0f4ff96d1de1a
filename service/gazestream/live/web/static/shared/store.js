// All that the page knows, built from the messages that it hears.

export const STALE_MS = 3000;
const KEPT_PREDICTIONS = 300_000; // shared among the streams
const KEPT_FIXATIONS = 1000;
const KEPT_MARKS = 1000;

export const state = {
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

function streamNamed(name, now) {
  if (!state.streams.has(name)) {
    const history = { predictions: [], fixations: [], attentions: [], events: [], gaze: [] };
    state.streams.set(name, { name, heard: now, ...history });
  }
  const stream = state.streams.get(name);
  stream.left = false;
  return stream;
}

function keep(list, item, most) {
  list.push(item);
  if (list.length > most * 1.1) list.splice(0, list.length - most);
}

/** A watched stream that has ended stays, so that it can still be read and downloaded. */
function leave(name) {
  const stream = state.streams.get(name);
  if (stream && name === state.watched) stream.left = true;
  else state.streams.delete(name);
}

const forStream = {
  prediction(stream, message) {
    stream.prediction = message;
    stream.heard = message.at;
    if (message.words) stream.words = { words: message.words, about: ranked(message)[0][0] };
    const share = KEPT_PREDICTIONS / (stream.name === state.watched ? 3 : 3 + state.streams.size);
    keep(stream.predictions, message, Math.ceil(share));
  },
  fixation(stream, message) {
    message.label = stream.prediction?.label;
    keep(stream.fixations, message, stream.name === state.watched ? KEPT_FIXATIONS : 200);
  },
  attention(stream, message) {
    stream.attention = message;
    keep(stream.attentions, message, KEPT_MARKS);
  },
  event: (stream, message) => keep(stream.events, message, KEPT_MARKS),
  dwell: (stream, message) => (stream.dwell = message),
  health: (stream, message) => (stream.health = message),
  detail(stream, message) {
    stream.detail = message;
    stream.health = message.health ?? stream.health;
    if (message.words) stream.words = message;
  },
  gaze(stream, { t, x, y, zone, at }) {
    stream.zone = zone;
    t?.forEach((time, i) => keep(stream.gaze, { t: time, x: x[i], y: y[i], at }, 100));
  },
};

const forPage = {
  hello({ streams, errors, ready, at }) {
    const names = new Set(streams.map((summary) => summary.stream));
    [...state.streams.keys()].filter((name) => !names.has(name)).forEach(leave);
    for (const summary of streams) {
      const stream = streamNamed(summary.stream, at);
      for (const type of ["prediction", "attention", "health", "dwell"]) stream[type] = summary[type];
      stream.heard = at - 1000 * summary.age;
    }
    errors.forEach((error) => hear(error, at));
    Object.assign(state, { connected: true, ready });
  },
  setup(setup) {
    const changed = (key) => JSON.stringify(setup[key]) !== JSON.stringify(state.setup?.[key]);
    for (const stream of state.streams.values()) {
      if (changed("zones")) stream.attention = stream.dwell = null;
      if (changed("model")) stream.prediction = stream.words = null;
    }
    state.setup = setup;
  },
  teach: (teach) => (state.teach = teach),
  tick: ({ ready, warning, workers, unheld }) => Object.assign(state, { ready, warning, workers, unheld }),
  left: ({ stream }) => leave(stream),
  error(error) {
    state.errors.delete(error.stream);
    state.errors.set(error.stream, error);
    if (state.errors.size > 20) state.errors.delete(state.errors.keys().next().value);
  },
};

export function hear(message, now) {
  message.at = now;
  if (message.type in forPage) forPage[message.type](message);
  else forStream[message.type]?.(streamNamed(message.stream, now), message);
}

export function setWatched(name) {
  if (state.streams.get(state.watched)?.left && name !== state.watched) state.streams.delete(state.watched);
  state.watched = name;
}

export const isStale = (stream, now) => stream.left || now - stream.heard > STALE_MS;

export const liveNames = () => [...state.streams.values()].filter((s) => !s.left).map((s) => s.name);

export const lessonOf = (name) => state.teach?.lessons.find((lesson) => lesson.stream === name);
