"""A file may hold one row for each glance, but a live stream that pauses has lost tracking."""

from collections.abc import Iterator

import numpy as np

from gazestream.core.events import SECOND
from gazestream.core.samples import Array, Samples
from gazestream.core.signal.clock import HOLD
from gazestream.core.signal.glances import LONGEST_INTERVAL

REPEAT_EVERY = 0.25
"""Seconds between repeats: too slow for the rules to take them for a camera's own frames."""
CHUNK = 256


def copies(samples: Samples) -> Array:
    """How often each row is to be sent. A pause in a camera's steady frames stays a pause."""
    counts = np.ones(len(samples), int)
    if samples.zone is not None and len(samples) > 1:
        steps = np.diff(samples.t)
        frame = (samples.zone[1:] == samples.zone[:-1]) & (steps <= LONGEST_INTERVAL / SECOND)
        stray = np.r_[steps[1:] < 0, False] | np.r_[False, steps[:-1] < 0]
        holds = (steps > REPEAT_EVERY) & (steps <= HOLD) & ~np.r_[False, frame[:-1]] & ~stray
        counts[:-1][holds] = np.ceil(steps[holds] / REPEAT_EVERY - 0.01)
    return counts


def held(samples: Samples) -> Iterator[Samples]:
    """The samples in parts, with each zone's name repeated for as long as it holds."""
    if samples.zone is None:
        yield samples
        return
    counts = copies(samples)
    for start in range(0, len(samples), CHUNK):
        times = counts[start : start + CHUNK]
        rows = np.repeat(np.arange(len(times)), times)
        part = samples[start + rows]
        part.t += REPEAT_EVERY * (np.arange(len(rows)) - (np.cumsum(times) - times)[rows])
        yield part
