"""Training gaze as other trackers, screens and viewers might have given it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from gazestream.core.samples import DEFAULT_FOV, Array, Fov, Samples
from gazestream.model.windows import cut, duration
from gazestream.recordings import Recording


def even_pieces(
    recordings: Sequence[Recording], count: int, seconds: float, rng: np.random.Generator
) -> list[tuple[int, Recording]]:
    """About `count` pieces from random places, each after the index of its recording.

    Each data set gives as many as any other, however much gaze it has.
    """
    datasets, pieces = defaultdict(list), []
    for index, recording in enumerate(recordings):
        datasets[recording.dataset].append(index)
    for indexes in datasets.values():
        lengths = np.array([duration(recordings[i].samples) for i in indexes])
        for i in rng.choice(indexes, count // len(datasets) + 1, p=lengths / lengths.sum()):
            samples, fov = recordings[i].samples, recordings[i].fov or DEFAULT_FOV
            start = rng.uniform(0, max(duration(samples) - seconds, 0))
            if len(piece := cut(samples, start, start + seconds)) > 1:
                pieces.append((int(i), replace(recordings[i], samples=piece.with_positions(fov))))
    return pieces


def varied(recording: Recording, rng: np.random.Generator) -> Recording:
    """The gaze at another size, tilt and pace, and perhaps thinned, noisy or as a webcam's."""
    fov = np.array(recording.fov or DEFAULT_FOV)
    t, degrees = recording.samples.t, np.c_[recording.samples.x, recording.samples.y] * fov
    if rng.random() < 0.3:
        kept = np.diff(np.floor(t * rng.uniform(12, 30)), prepend=-np.inf) > 0
        t, degrees = t[kept], degrees[kept]
    t = t[0] + (t - t[0]) * _factor(1.35, rng)
    tracked = ~np.isnan(degrees).any(axis=1)
    if rng.random() < 0.3 and tracked.sum() > 10:
        degrees[tracked] = _as_webcam(degrees[tracked], float(np.median(np.diff(t))), rng)
    if rng.random() < 0.4:
        degrees += rng.normal(size=degrees.shape) * rng.uniform(0, 1) * [1, rng.uniform(1, 1.5)]
    tilt = rng.normal(0, 0.07)
    x, y = (degrees @ [[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]] / fov).T
    fov = fov * _factor(2, rng) * [1, _factor(1.4, rng)]
    return replace(recording, samples=Samples(t, x, y), fov=Fov(*fov))


def _factor(most: float, rng: np.random.Generator) -> float:
    return float(most ** rng.uniform(-1, 1))


def _as_webcam(degrees: Array, interval: float, rng: np.random.Generator) -> Array:
    """A webcam's estimate wanders, and its software smooths the saccades away."""
    memory = np.exp(-interval / rng.uniform(0.05, 1))
    error = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=degrees.shape), axis=0)
    error *= degrees.std(axis=0).max() * rng.uniform(0.05, 0.35) * np.r_[1, rng.uniform(1, 1.6)]
    lag = np.exp(-interval / rng.uniform(0.03, 0.4))
    return lfilter([1 - lag], [1, -lag], degrees + error - degrees[0], axis=0) + degrees[0]
