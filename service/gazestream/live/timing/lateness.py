"""How late a stream's gaze is, measured against the least delay that its clock has shown."""

import math
from dataclasses import dataclass

from gazestream.core.signal.clock import LATE

STALE = 2.0
"""Seconds. Gaze that is this late fires no command and no alert."""
STEP = 0.5
"""A smaller change of delay is jitter."""
PAUSE = 30.0
"""Seconds for which a delay that came in one step must hold, to be a clock that had paused."""
HICCUP = 5.0
"""Seconds for which such a delay may be exceeded, and still count as holding."""
LONGEST_FRAME = 3600.0
DRIFT = 2e-3
"""Seconds a second by which a clock may run slow. A count of samples at 59.94 Hz needs half."""
CRYSTAL_DRIFT = 1e-4
"""The same while gaze is too late, so that a link's lasting delay is not soon taken for drift."""


@dataclass(slots=True)
class Step:
    """A sudden rise in delay that has not been made up."""

    delay: float
    since: float
    seen: float
    """When gaze last came with that very delay."""


@dataclass(slots=True)
class Lateness:
    """Moments are on the wall clock, apart from `t`, which is on the stream's."""

    t: float = 0.0
    """The newest gaze."""
    came: float = 0.0
    """When it arrived."""
    offset: float = 0.0
    """When gaze of time zero would have arrived, at best."""
    first: float = math.inf
    """The first gaze of this clock. Infinite until there is any."""
    began: float = 0.0
    """When that arrived."""
    speed: float = 1.0
    """Below 1 for a source that declares that it runs slowly."""
    delay: float = 0.0
    """How late the newest gaze arrived."""
    step: Step | None = None

    def start(self, t: float, came: float) -> None:
        """Take gaze of this time to be on time, as the first of a clock."""
        self.t, self.came, self.offset = t, came, came - t / self.speed
        self.first, self.began, self.delay, self.step = t, came, 0.0, None

    def settle(self, stamp: float, t: float, came: float) -> None:
        """Take a first message, or one after a gap, which began at `stamp` and led to `t`."""
        if self.first == math.inf and t != self.t:
            self.start(stamp if t - LONGEST_FRAME <= stamp < t else t, came)
        elif self.first == math.inf:  # nothing was taken yet, or only a sample of time zero
            self.offset = came
        elif self.t - self.first < LATE and self.t - LATE <= stamp <= self.t:
            # The tracker restarted so soon that the engine takes its gaze for late samples.
            self.offset = came - stamp / self.speed

    def set_speed(self, speed: float) -> None:
        self.speed, self.offset = speed, self.came - self.t / speed
        self.delay, self.step = 0.0, None

    def due(self, t: float) -> float:
        """When gaze of this time arrives, at best."""
        return self.offset + t / self.speed

    def reached(self, t: float) -> float:
        """When a silence since the newest gaze reaches this time."""
        return self.came + (t - self.t) / self.speed

    def ahead(self, now: float) -> bool:
        """Whether more gaze has come than time has passed."""
        return (self.t - self.first) / self.speed > now - self.began

    def stream_time(self, moment: float) -> float:
        return (moment - self.offset) * self.speed

    def note(self, t: float, came: float) -> float:
        """Take the newest gaze. If its delay proves to be a pause of the clock, return that."""
        delay, before = came - self.offset - t / self.speed, self.delay
        if t < self.t:
            self.start(t, came)
            return 0.0
        drift = (came - self.came) * (DRIFT if before < STALE else CRYSTAL_DRIFT)
        allowed = delay if delay < drift else drift
        self.t, self.came, self.delay = t, came, delay - allowed
        self.offset += allowed
        return self._follow_step(before) if self.step or self.delay > STEP else 0.0

    def _follow_step(self, before: float) -> float:
        delay, now, step = self.delay, self.came, self.step
        # A clock may pause again before its last pause has been accepted.
        held = step and step.seen - step.since > STALE and abs(before - step.delay) < STEP / 2
        if delay < STEP:
            self.step = None
        elif (
            (before < STEP and delay - before > STEP)
            or (held and delay - before > STALE)
            or (step and delay < step.delay - STEP / 2)
        ):
            self.step = Step(delay, now, now)
        elif step and delay < step.delay + STEP / 2:
            step.since, step.seen = now if now - step.seen > HICCUP else step.since, now
            if now - step.since >= PAUSE:
                self.start(self.t, now)
                return delay
        return 0.0
