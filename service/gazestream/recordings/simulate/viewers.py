"""Simulated people at a computer, from a small Markov model of each activity's scanpath.

A state is a kind of fixation, with the saccade that ends it. The next state depends on the
last one, and on where gaze is. simulated_fit.py fits the models.
"""

import json
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from gazestream.core.samples import Array, Fov, Samples
from gazestream.recordings.simulate.gaze import saccade_seconds, track

STATISTICS = Path(__file__).with_suffix(".json")
FOV = Fov(47.7, 28.0)
RATE = 30
LONGEST_BLINK = 0.5
PULL = 0.08
"""Each saccade leans this much towards its state's usual place, or gaze would wander off."""
FIXATIONS_A_PART = 30


@cache
def activities() -> dict[str, dict[str, Array]]:
    stored: dict[str, Any] = json.loads(STATISTICS.read_text(encoding="utf-8"))["activities"]
    return {name: {k: np.array(v) for k, v in model.items()} for name, model in stored.items()}


def _fixations(model: dict[str, Array], rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
    """Each fixation's place in degrees and duration, the pause after it, and if it is a blink."""
    means, spreads = model["means"], model["spreads"]
    state = int(rng.integers(len(means)))
    place = means[state, :2]
    while True:
        distance = (((place - means[:, :2]) / spreads[:, :2]) ** 2).sum(axis=1)
        odds = model["next"][state] * np.exp(-distance / 2) / spreads[:, :2].prod(axis=1) + 1e-99
        state = rng.choice(len(odds), p=odds / odds.sum())
        dx, dy, log_seconds = rng.normal(means[state, 2:], spreads[state, 2:])
        jump, lost = np.sinh([dx, dy]), rng.random() < model["blinks"][state]
        saccade = saccade_seconds(jump)
        pause = min(rng.lognormal(*model["blink"]), LONGEST_BLINK) if lost else saccade
        yield place, max(np.exp(log_seconds) - saccade, 0.05), pause, lost
        jump += PULL * (means[state, :2] - place)
        place = np.abs(FOV - np.abs(FOV - (place + jump)))  # turned back at the screen's edges


def _lingering(white: Array, memory: float) -> Array:
    """Noise of the same spread, in which each row keeps this share of the one before."""
    fresh = white * np.sqrt(1 - memory**2)
    return np.array(list(accumulate(fresh, lambda last, new: memory * last + new)))


def simulate_viewer(activity: str, seed: int = 0) -> Iterator[Samples]:
    """Endless gaze from t = 0, some seconds at a time."""
    model, rng = activities()[activity], np.random.default_rng(seed)
    fixations, count = _fixations(model, rng), 0
    while True:
        places, seconds, pauses, lost = map(
            np.array, zip(*(next(fixations) for _ in range(FIXATIONS_A_PART)), strict=True)
        )
        times = np.cumsum([0, *np.c_[seconds, pauses].flat])[:-1]
        t = np.arange(0, times[-1], 1 / RATE)
        white = rng.normal(0, model["noise"], (len(t), 2))
        noise = _lingering(white, float(model["noise_memory"]))
        phase = np.searchsorted(times, t, "right") - 1
        noise[(phase % 2 == 1) & lost[phase // 2]] = np.nan
        path = times, np.repeat(places / FOV, 2, axis=0)
        samples = track(path, Samples(t, *noise.T), np.zeros(2), FOV)
        samples.t += count / RATE
        count += len(samples)
        yield samples
