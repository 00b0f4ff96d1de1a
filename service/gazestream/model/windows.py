"""Cutting and joining recordings by time. Their stamps must rise, as `steady` leaves them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from gazestream.core.samples import Array, Samples, join
from gazestream.core.signal.clock import HOLD, LATE
from gazestream.recordings import Recording

BOUT = 60.0
"""Seconds of each activity at a time in the switching protocol."""
SLACK = 0.25
"""Seconds by which a recording may fall short of a window's end."""


def steady(recording: Recording) -> Recording:
    """The recording on a clock that only rises, so that it can be cut by time.

    Strays and late samples are left out, and a clock that restarts is joined on after a second.
    """
    samples = recording.samples[np.isfinite(recording.samples.t)]
    steps = np.diff(samples.t)
    if ((steps > 0) & (steps <= HOLD)).all():
        return replace(recording, samples=samples)
    leaps = np.abs(steps) > LATE
    strays = leaps[:-1] & leaps[1:] & (np.abs(steps[:-1] + steps[1:]) <= LATE)
    samples = samples[~np.pad(strays, 1)[: len(samples)]]
    steps = np.diff(samples.t)
    steps[(steps < -LATE) | (steps > HOLD)] = 1.0
    t = samples.t = samples.t[0] + np.r_[0, np.cumsum(steps)]
    # As in the engine, gaze is not late for being behind lost samples: one eye may run ahead.
    next_gaze = np.minimum.accumulate(np.where(samples.lost, np.inf, t)[::-1])[::-1]
    samples = samples[~samples.lost | (t <= next_gaze)]
    t = samples.t
    return replace(recording, samples=samples[np.r_[True, t[1:] > np.maximum.accumulate(t)[:-1]]])


def duration(samples: Samples) -> float:
    return float(samples.t[-1] - samples.t[0]) if len(samples) else 0.0


def cut(samples: Samples, start: float, end: float) -> Samples:
    """The samples between two times, counted from the first. A zone holds into and through them."""
    t, (start, end) = samples.t, samples.t[0] + np.array([start, end])
    first, last = np.searchsorted(t, [start - 1e-6, end + 1e-6])
    if samples.zone is None:
        return samples[first:last]
    before = np.searchsorted(t, start + 1e-6) - 1
    rows = np.arange(before, last)
    if last < len(t) and t[last - 1] < end - 1e-6:
        part = samples[np.r_[rows, last - 1]]
        part.t[-1] = end
    else:
        part = samples[rows]
    part.t[0] = start
    return part


def cold_windows(samples: Samples, length: float, every: float = 10.0) -> Iterator[Samples]:
    """Windows that end every few seconds. A recording that is shorter is one window."""
    for start in np.arange(0, max(duration(samples) - length, 0) + SLACK, every):
        if len(window := cut(samples, start, start + length)):
            yield window


def switching(recordings: Sequence[Recording]) -> tuple[Recording, Array, list[str]]:
    """One stream of each recording's first minute in order of label, then each second, and so on.

    Returns the stream, the time at which each bout starts, and each bout's label.
    """
    minutes = [
        [(r.label or "", part) for part in _minutes(r.samples)]
        for r in sorted(recordings, key=lambda r: r.label or "")
    ]
    labels, parts = zip(
        *(bout for row in zip_longest(*minutes) for bout in row if bout), strict=True
    )
    step = float(np.median(np.diff(parts[0].t)))
    starts = np.cumsum([0, *(duration(part) + step for part in parts[:-1])])
    parts = tuple(replace(p, t=p.t - p.t[0] + at) for p, at in zip(parts, starts, strict=True))
    return replace(recordings[0], samples=join(parts)), starts, list(labels)


def _minutes(samples: Samples) -> Iterator[Samples]:
    for start in np.arange(0, duration(samples), BOUT):
        if len(part := cut(samples, start, start + BOUT - 1e-4)) > 1:
            yield part
