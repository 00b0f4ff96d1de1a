"""What is known of each viewer now, for outlets that hold a state rather than pass on news."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from gazestream.core.messages import Attention, Message, Prediction
from gazestream.live.hub import Hub

FRESH = 2.5
"""Seconds for which attention holds. It comes each second, unless its gaze is too late."""


@dataclass
class State:
    stream: str
    prediction: Prediction | None = None
    attention: Attention | None = None
    """None once it is too old to believe."""
    attended_at: float = 0.0


class Latest:
    """Calls `changed` after each prediction and attention, and when they stop holding."""

    def __init__(self, hub: Hub, changed: Callable[[State], None]) -> None:
        self.states: dict[str, State] = {}
        self._changed = changed
        hub.listeners.append(self._take)
        hub.leavers.append(self.forget)
        hub.movers.append(self._drop)

    def forget(self, stream: str) -> None:
        if self.states.pop(stream, None):
            self._changed(State(stream))

    def expire(self, now: float) -> None:
        """Call this several times a second."""
        for state in self.states.values():
            if state.attention and now - state.attended_at > FRESH:
                state.attention = None
                self._changed(state)

    def _drop(self, stream: str) -> None:
        self.states.pop(stream, None)

    def _take(self, message: Message) -> None:
        if isinstance(message, Prediction | Attention):
            if (state := self.states.get(message.stream)) is None:
                state = self.states[message.stream] = State(message.stream)
            if isinstance(message, Prediction):
                state.prediction = message
            else:
                state.attention, state.attended_at = message, perf_counter()
            self._changed(state)
