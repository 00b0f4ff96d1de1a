"""Noticing that two sources publish under one name."""

import math

APART = 0.1
"""Seconds. Stamps that are nearer to the stream's are one tracker's, slightly out of order."""
TURNS = 3
"""How often the two must alternate. One stray stamp, or a message sent twice, does not."""
GONE = 2.0


class Rivals:
    """The engine follows one clock, and drops the other source's samples as late or stray."""

    __slots__ = ("_own", "_seen", "_t", "_turns")

    def __init__(self) -> None:
        self._t = self._own = self._seen = -math.inf
        self._turns = 0

    def note(self, t: float, own: float, now: float) -> bool:
        """Take a dropped stamp and the stream's `own`. True when a rival is first seen."""
        if abs(t - own) <= APART or own == self._own:
            return False
        goes_on = now - self._seen < GONE and 0 < t - self._t < GONE
        self._turns = self._turns + 1 if goes_on else 1
        self._t, self._own, self._seen = t, own, now
        return self._turns == TURNS

    def present(self, now: float) -> bool:
        return self._turns >= TURNS and now - self._seen < GONE
