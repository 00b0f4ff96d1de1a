"""The last few seconds of a stream, which a marker that comes late may yet put in a trial."""

import math
from array import array
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from gazestream.core.samples import Array
from gazestream.core.signal.clock import HOLD, LATE

KEPT = 3.0
"""Seconds."""
_SPARE = 4096

Look = tuple[float, float, tuple[float, float] | str]
"""A fixation's start, end and centre. From a source that names zones, a glance and its zone."""

Glance = tuple[float, float, str]


@dataclass(slots=True)
class Recent:
    times: "array[float]" = field(default_factory=lambda: array("d"))
    """Of the samples that the clock took."""
    pupils: "array[float]" = field(default_factory=lambda: array("d"))
    """A time and a size, by turns."""
    looks: list[Look] = field(default_factory=list)
    """Those that have ended."""
    glance: Glance | None = None
    """The one in progress, up to its last sample."""
    room: int = _SPARE
    """For `times`."""

    def extend(self, times: memoryview, pupils: memoryview) -> None:
        self.times.frombytes(times)
        self.pupils.frombytes(pupils)

    def add_zones(self, t: Array, names: Array) -> None:
        """Follow the glances of a source that names zones."""
        if not (times := t.tolist()):
            return
        start, last, zone = self.glance or (times[0], -math.inf, "")
        for time, name in zip(times, names, strict=True):
            if not isinstance(name, str):
                name = ""
            same_clock = -LATE <= time - last <= HOLD
            if same_clock and time < last:
                continue
            if name != zone or not same_clock:
                if zone:
                    self.looks.append((start, time if same_clock else last, zone))
                start, zone = time, name
            last = time
        self.glance = start, last, zone

    def end_glance(self) -> None:
        if self.glance and self.glance[2]:
            self.looks.append(self.glance)
        self.glance = None

    def pupil_sizes(self) -> tuple[Array, Array]:
        """The times, in order, and the sizes."""
        t, sizes = np.array(self.pupils).reshape(-1, 2).T
        order = np.argsort(t, kind="stable")
        return t[order], sizes[order]

    @property
    def restarted(self) -> bool:
        """Whether the newest sample is the first on a clock that has gone back."""
        return len(self.times) > 1 and self.times[-1] < self.times[-2]

    @property
    def due(self) -> bool:
        """Whether it is time to forget some."""
        return len(self.times) > self.room or self.restarted

    def forget(self, before: float) -> None:
        del self.times[: bisect_left(self.times, before)]
        self.room = 2 * len(self.times) + _SPARE
        if self.looks and self.looks[0][1] < before:
            self.looks = [look for look in self.looks if look[1] >= before]
        if self.pupils:
            pairs = np.array(self.pupils).reshape(-1, 2)
            # Without an upper bound, samples with stray stamps would stay for ever.
            newest = (self.times[-1] if self.times else before) + HOLD
            kept = (before <= pairs[:, 0]) & (pairs[:, 0] <= newest)
            self.pupils = array("d", pairs[kept].tobytes())

    def restart(self) -> None:
        """Forget all that was on the old clock."""
        sized = bool(self.pupils) and self.pupils[-2] == self.times[-1]
        del self.times[:-1], self.pupils[: len(self.pupils) - 2 * sized]
        self.looks = []

    def tidy(self) -> None:
        """Keep little more than a first marker may need."""
        if self.restarted:
            self.restart()
        times = self.times
        if times and (times[-1] - times[0] > 2 * KEPT or len(times) > self.room):
            self.forget(times[-1] - KEPT)
