"""Scanpaths for tests, written out or drawn at random."""

import numpy as np

from gazestream import Recording, Samples


def lettered(text, label="a", subject="s", name=None):
    zones = np.array([*text, ""], object)
    samples = Samples(np.arange(len(zones)) / 4, zone=zones)
    return Recording(name or subject, samples, label, subject, setup="zones", timed=False)


def each_a_person(texts, labels="ab"):
    return [lettered(t, labels[i % len(labels)], f"s{i:03}") for i, t in enumerate(texts)]


def drawn(rng, length, letters="ABCDE", p=None):
    return "".join(rng.choice(list(letters), length, p=p))


def looks(places, seconds=0.3, rate=60, **about):
    """Simulated gaze that rests at each place in turn."""
    counts = np.rint(np.broadcast_to(seconds, len(places)) * rate).astype(int)
    x, y = np.repeat(places, counts, axis=0).T
    jitter = np.random.default_rng(0).normal(0, 0.0003, (2, len(x)))
    samples = Samples(np.arange(len(x)) / rate, *np.float32(np.array([x, y]) + jitter))
    return Recording(**{"name": "gaze", "samples": samples} | about)
