"""`attentive` is published only on fresh evidence.

The engine judges gaze by its stamps, however it arrives. Here its verdict is held back while gaze
is missing, late or mixed up, and until it has flowed well again for a while.
"""

import math
from dataclasses import replace

from gazestream.core.messages import Attention

FRESH = 1.5
"""Seconds. Older gaze says nothing about where the eyes are now."""
STEADY = 2.0
"""Seconds for which gaze must have flowed well, so that bursts do not make the state flap."""
LONGEST_GAP = 5.0
"""Seconds between bursts, up to which the next one is waited for."""
REPEAT = 1.25
"""Seconds without a message from the engine, which gives one each second."""


class Trust:
    __slots__ = ("_doubted_at", "_doubted_t", "_next_burst", "_said", "_said_at")

    def __init__(self) -> None:
        self._said: Attention | None = None
        self._doubted_at = self._doubted_t = self._next_burst = self._said_at = -math.inf

    def doubt(self, now: float, t: float) -> None:
        """The evidence is not fresh now, which is `t` on the stream's clock."""
        self._doubted_at, self._doubted_t = now, t

    def expect_burst(self, now: float, gap: float) -> None:
        """Gaze has come after a gap. If it stops again at once, more will follow as late."""
        self._next_burst = now + gap + 1 if gap < LONGEST_GAP else -math.inf

    def judged(self, message: Attention, now: float, fresh: bool) -> Attention:
        """The message as it may be published. It is `fresh` unless it stands for a silence."""
        if not fresh:
            said = self._said
            if message.alerts and now < self._next_burst and said and said.state == "distracted":
                message.state, message.signal = said.state, said.signal
        elif max(now - self._doubted_at, message.t - self._doubted_t) >= STEADY:
            self._next_burst, self._said, self._said_at = -math.inf, message, now
            return message
        message.eyes_on_road = False
        if message.state == "attentive":
            message.state, message.signal = "unknown", None
        self._said, self._said_at = message, now
        return message

    def withheld(self, message: Attention) -> None:
        """Late gaze raises no alert, but it does end one."""
        said = self._said or replace(message, alerts=[], unresponsive=False)
        alerts = [alert for alert in said.alerts if alert in message.alerts]
        unresponsive = said.unresponsive and message.unresponsive
        self._said = replace(said, alerts=alerts, unresponsive=unresponsive)

    def overdue(self, now: float, t: float) -> Attention | None:
        """While in doubt: what to publish, if the engine has not said it lately."""
        if self._said and (self._state == "attentive" or now - self._said_at > REPEAT):
            if self._said.eyelid_alert:
                return replace(self._said, t=round(t, 6))
            return replace(self._said, t=round(t, 6), state="unknown", signal=None)
        return None

    @property
    def _state(self) -> str | None:
        return self._said.state if self._said else None
