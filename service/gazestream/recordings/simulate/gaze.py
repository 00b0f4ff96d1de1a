"""Simulated gaze along a planned route, with a person's saccades and a tracker's faults."""

from collections.abc import Sequence

import numpy as np

from gazestream.core.samples import Array, Fov, Samples
from gazestream.core.signal.zones import Zone

Look = tuple[Array, float]
"""A position in fractions of the view, and the seconds from landing near it to leaving it."""

AIM_DEG = 0.5
"""The standard deviation, on each axis, of where a look comes to rest."""
CORRECTION = 0.15
"""Seconds from a saccade's landing to the corrective saccade."""


def middle(zone: Zone) -> Array:
    """Where a person aims in a zone that has a shape, in fractions."""
    if zone.circle:
        return np.array(zone.circle[:2])
    return np.reshape(zone.rect or zone.polygon or (), (-1, 2)).mean(axis=0)


def saccade_seconds(jump_deg: Array) -> float:
    """The main sequence: a saccade's duration grows with its amplitude."""
    return 0.021 + 0.0022 * float(np.hypot(*jump_deg))


def route(looks: Sequence[Look], fov: Fov, rng: np.random.Generator) -> tuple[Array, Array]:
    """The times and positions of the path's corners. Saccades fall short, and are corrected."""
    times, places = [0.0, looks[0][1]], [looks[0][0]] * 2
    for target, seconds in looks[1:]:
        jump = target - places[-1]
        landing = places[-1] + jump * rng.normal(0.92, 0.05) + rng.normal(0, AIM_DEG, 2) / fov
        rest = target + rng.normal(0, AIM_DEG, 2) / fov
        landed = times[-1] + saccade_seconds(jump * fov)
        corrected = landed + min(CORRECTION, seconds / 2)
        times += [landed, corrected, corrected + min(0.025, seconds / 4), landed + seconds]
        places += [landing, landing, rest, rest]
    return np.array(times), np.array(places)


def tracker_noise(seconds: float, rng: np.random.Generator, rate: float = 60) -> Samples:
    """Made-up errors in degrees: 0.3° of noise, and a blink about every 4 s."""
    t = np.arange(0, seconds, 1 / rate)
    x, y = rng.normal(0, 0.3, (2, len(t)))
    for start in np.cumsum(rng.uniform(1, 7, int(seconds) + 1)):
        blink = (t >= start) & (t < start + rng.uniform(0.1, 0.25))
        x[blink] = y[blink] = np.nan
    return Samples(t, x, y)


def track(path: tuple[Array, Array], noise: Samples, offset: Array, fov: Fov) -> Samples:
    """A route as a tracker reports it: at the noise's times, with its errors and an offset."""
    times, places = path
    noise = noise[noise.t < times[-1]]
    x, y = (
        (np.interp(noise.t, times, places[:, k]) + (error + offset[k]) / fov[k]).astype(np.float32)
        for k, error in enumerate((noise.x, noise.y))
    )
    return Samples(noise.t, x, y)
