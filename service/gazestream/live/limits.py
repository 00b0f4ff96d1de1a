"""What keeps one stream from harming another: a rate of complaints."""

import math

BEHIND = 0.25
"""Seconds that messages may queue for before the service counts as behind."""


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
