"""Whether each control's device is on, from its state topic."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import pydantic_core

from gazestream.core.signal.zones import Command

State = Literal["on", "off"]

MAX_BYTES = 1 << 16
WORDS: dict[str, State] = {
    **dict.fromkeys(("on", "true", "1", "open", "opening", "playing", "unlocked"), "on"),
    **dict.fromkeys(
        ("off", "false", "0", "close", "closed", "closing", "standby", "locked"), "off"
    ),
}


def read_state(payload: bytes, key: str | None) -> State | None:
    """From a word, or from JSON that has the word under `key`. None if it says neither."""
    value: object = payload.decode(errors="replace")
    with suppress(ValueError):
        value = pydantic_core.from_json(payload)
    if isinstance(value, dict):
        value = value.get(key or "state")
    return WORDS.get(str(value).strip().casefold())


class Devices:
    def __init__(self, commands: Iterable[Command]) -> None:
        self._states: dict[str, dict[str | None, State | None]] = {}
        """By topic and key, as one message may hold the states of several devices."""
        for command in commands:
            if command.state_topic:
                self._states.setdefault(command.state_topic, {})[command.state_key] = None

    @property
    def topics(self) -> list[str]:
        return list(self._states)

    def hear(self, topic: str, payload: bytes) -> None:
        if len(payload) > MAX_BYTES:
            return
        states = self._states[topic]
        for key in states:
            state = read_state(payload, key)
            # JSON without the state is other news of the device, such as its signal strength.
            if state or not payload.startswith(b"{"):
                states[key] = state

    def state(self, command: Command) -> State | None:
        return self._states.get(command.state_topic or "", {}).get(command.state_key)
