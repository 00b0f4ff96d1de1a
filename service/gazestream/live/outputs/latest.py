"""What is known of each viewer now, for outputs that hold a state rather than pass on news."""

from dataclasses import dataclass

from gazestream.core.messages import Attention, Message, Prediction
from gazestream.live.output import Output


@dataclass
class State:
    stream: str
    prediction: Prediction | None = None
    attention: Attention | None = None


class Latest(Output):
    """The hub replaces an attention that no longer holds, so none expires here."""

    def __init__(self) -> None:
        self.states: dict[str, State] = {}

    def changed(self, state: State, message: Message | None) -> None:
        """Called after each prediction and attention, and with None when a stream has ended."""

    def say(self, message: Message) -> None:
        if isinstance(message, Prediction | Attention):
            if (state := self.states.get(message.stream)) is None:
                state = self.states[message.stream] = State(message.stream)
            setattr(state, message.type, message)
            self.changed(state, message)

    def leave(self, stream: str, moved: bool) -> None:
        if self.states.pop(stream, None) and not moved:
            self.changed(State(stream), None)
