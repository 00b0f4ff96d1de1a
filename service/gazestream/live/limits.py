"""What keeps one stream from harming another: a share of the time, and a rate of complaints."""

import math
from collections.abc import Iterable

BEHIND = 0.25
"""Seconds that messages may queue for before the service counts as behind."""
PATIENCE = 3.0
"""A burst that is worked off within this many seconds loses nothing."""


class Share:
    """The seconds of work that each stream may cause in one tick.

    It has no limit until the service stays behind. Then it shrinks, so the heaviest streams lose
    messages first, and light ones keep all of theirs.
    """

    def __init__(self) -> None:
        self.seconds = math.inf
        self._caught_up = math.inf

    def adjust(self, now: float, lag: float, used: Iterable[float]) -> None:
        if lag <= BEHIND:
            self.seconds = self.seconds * 1.25 if self.seconds < 1 else math.inf
            self._caught_up = now
        elif (now - self._caught_up > PATIENCE or self.seconds < math.inf) and (
            most := max(used, default=0)
        ):
            self.seconds = max(min(self.seconds, most) * 0.7, 1e-6)


class Allowance:
    """Lets a burst through, and then so many a second."""

    __slots__ = ("_at", "_burst", "_left", "_rate")

    def __init__(self, burst: int, rate: float) -> None:
        self._burst, self._rate, self._left, self._at = burst, rate, float(burst), -math.inf

    def take(self, now: float) -> bool:
        self._left, self._at = min(self._left + (now - self._at) * self._rate, self._burst), now
        allowed = self._left >= 1
        self._left -= allowed
        return allowed
