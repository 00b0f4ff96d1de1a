"""Real gaze at other sampling rates."""

from dataclasses import replace

import numpy as np

from gazestream import Engine, Fov, Model, Samples, load_model, read_recordings
from gazestream.core.classify.dictionary import BEAT_MARK
from gazestream.model.windows import steady


def resampled(recording, rate, rng):
    """As a faster tracker with 0.1° of noise would give it. Holes stay holes."""
    seen = recording.samples[~np.isnan(recording.samples.x)]
    t = np.arange(seen.t[0], seen.t[-1], 1 / rate)
    t = t[np.diff(seen.t)[np.searchsorted(seen.t, t, "right") - 1] <= 0.1]
    noise = rng.normal(0, 0.1, (2, len(t))) / np.array(recording.fov)[:, None]
    x, y = np.array([np.interp(t, seen.t, seen.x), np.interp(t, seen.t, seen.y)]) + noise
    return replace(recording, samples=Samples(t, x, y))


def word_counts(engine, samples):
    stream = engine.stream(fov=Fov(31.7, 25.2))
    stream.push(samples)
    return np.bincount(stream.ring[: stream.dictionary["head"]], minlength=BEAT_MARK + 1)[:-1]


def words_at_other_rates(data):
    """How alike the counts of words are: one viewing at 500 and 30 Hz, and two viewings."""
    engine = Engine(
        Model.untrained(load_model("screen").card.encoding.model_copy(update={"span": 60}))
    )
    files = sorted((data / "lund").glob("*_*.csv"))
    every = [steady(read_recordings(path)[0]).samples for path in files]
    fast = [samples for samples in every if np.median(np.diff(samples.t)) < 0.003]
    thin = [s[np.searchsorted(s.t, np.arange(s.t[0], s.t[-1], 1 / 30))] for s in fast]
    a, b = (np.array([word_counts(engine, s) for s in group], float) for group in (fast, thin))
    cosine = a @ b.T / np.outer(*(np.linalg.norm(c, axis=1) for c in (a, b)))
    shared = np.minimum(a[:, None], b).sum(axis=2) / a.sum(axis=1)[:, None]
    same = np.eye(len(a), dtype=bool)
    measures = {"cosine of word counts": cosine, "share of words in common": shared}
    return {name: (m[same].mean(), m[~same].mean()) for name, m in measures.items()}
