"""The time in which a tracker really saw the eyes."""

from dataclasses import replace

import numpy as np

from gazestream.core.samples import Array, Samples
from gazestream.core.signal.clock import HOLD
from gazestream.core.signal.correction import marks_loss

SILENCE = 0.5
"""Seconds between two positions beyond which the tracker was silent. A zone holds for longer."""
DROPOUT = 2.0
"""Seconds without gaze that are no blink."""


def tracked_seconds(samples: Samples) -> float:
    """Each sample with gaze counts until the next. One that came late takes back its time."""
    with np.errstate(all="ignore"):
        steps = np.diff(samples.t)
    longest = SILENCE if samples.zone is None else HOLD
    return float(steps[_seen(samples)[:-1] & (np.abs(steps) <= longest)].sum())


def without_dropouts(samples: Samples) -> Samples:
    """With each dropout cut to a blink, so that no test is made of one. Time must only rise."""
    seen = np.flatnonzero(_seen(samples))
    if samples.zone is not None or not len(seen):
        return samples
    keep, cuts = np.zeros(len(samples), bool), np.zeros(len(samples))
    keep[seen[0] : seen[-1] + 1] = True
    gaps = np.diff(samples.t[seen])
    for i in np.flatnonzero(gaps > DROPOUT):
        keep[seen[i] + 1 : seen[i + 1]] = False
        cuts[seen[i + 1]] = gaps[i] - SILENCE
    return replace(samples, t=samples.t - np.cumsum(cuts))[keep]


def _seen(samples: Samples) -> Array:
    if samples.x is None or samples.y is None:
        return ~samples.lost
    return ~(samples.lost | marks_loss(samples.x, samples.y))
