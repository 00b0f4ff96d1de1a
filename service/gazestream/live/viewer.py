"""A live stream beside the wall clock: how late its gaze is, and what its silence means."""

import math
from collections import deque
from functools import cached_property

import numpy as np

from gazestream.core.messages import Attention, Dwell, Event, Message, Prediction
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.stream import Stream
from gazestream.live.limits import Allowance

SILENT = 1.2
"""Seconds without a message after which tracking counts as lost."""
STEADY = 2.0
"""Gaze that comes no faster than real time for this long is live, not a backlog."""


class Viewer:
    def __init__(self, name: str, now: float) -> None:
        self.name = name
        self.stream: Stream | None = None
        """Made when the first samples come, so that a name alone costs little."""
        self.fov: Fov | None = None
        self.setup: Setup | None = None
        self.since = self.seen = self.heard = self.reported = now
        """Its first message, its last, its last with samples, and its last report of health."""
        self.direct = False
        """Its gaze does not pass the broker, so the hub's `lag` says nothing about it."""
        self.idle = 0.0
        """Seconds without a message, less those without a broker."""
        self.had = 0.0
        """Its place in the backlog's order, which an empty queue must not improve."""
        self.waited = 0.0
        """Seconds that its present message spent in the backlog."""
        self.dropped, self.dropped_at = 0, -math.inf
        self.t = self.offset = 0.0
        """A recent time on the stream's clock, and the wall clock less that clock."""
        self._mark = now, 0.0
        self._ghost: Stream | None = None
        self._ghost_of, self._quiet = -math.inf, 0.0

    @cached_property
    def errors(self) -> Allowance:
        return Allowance(20, 1)

    @cached_property
    def fired(self) -> deque[Event]:
        """The last commands. Gaze that comes again looks like a new clock, and repeats them."""
        return deque(maxlen=16)

    def start_clock(self, t: float) -> None:
        self.t, self.offset = t, self.heard - t
        self._mark = self.heard, self.offset

    def age(self, t: float) -> float:
        """How much later than is usual for this stream its gaze of time `t` came."""
        return max(self.heard - self.offset - t, self.waited)

    @property
    def ahead(self) -> bool:
        """Whether its gaze has come faster than real time."""
        return self.stream is None or self.stream.t + self.offset > self.heard

    def follow_clock(self, now: float, behind: bool) -> None:
        """Follow a clock that drifts or has paused. Call it several times a second."""
        if self.stream is None:
            return
        (since, before), offset = self._mark, self.heard - self.stream.t
        if behind or now - self.heard > SILENT or offset < before - 0.25:
            self._mark = now, offset
        elif now - since >= STEADY:
            self.start_clock(self.stream.t)

    def silence(self, now: float) -> list[Message]:
        """What the stream would say if the silence were loss. Its own state stays as it is."""
        stream, quiet = self.stream, now - self.heard
        if stream is None or quiet < SILENT:
            self._ghost = None
            return []
        if first := self._ghost_of != self.heard:
            self._ghost, self._ghost_of, self._quiet = stream.copy(), self.heard, 0.0
        if self._ghost is None or quiet < self._quiet + 1:
            return []
        quiet = min(max(quiet, 1.5), self._quiet + 30)
        t = stream.t + np.arange(self._quiet + 0.05, quiet, 0.05)
        gone = np.full(len(t), "" if stream.named else np.nan, object if stream.named else float)
        self._quiet = quiet
        said = self._ghost.push(Samples(t, zone=gone) if stream.named else Samples(t, gone, gone))
        lost: list[Message] = [m for m in said if isinstance(m, Attention | Dwell)]
        if first and stream.engine.model.classes:
            lost += [_as_lost(m) for m in said if isinstance(m, Prediction)][-1:]
        if not stream.engine.rules.watches:  # it has no more to say
            self._ghost = None
        return lost


def _as_lost(prediction: Prediction) -> Prediction:
    prediction.label, prediction.reason = None, "tracking_lost"
    return prediction
