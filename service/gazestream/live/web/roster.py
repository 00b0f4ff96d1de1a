"""The latest word on each stream, kept from the published messages alone."""

from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any

from gazestream.core.messages import KINDS, Message
from gazestream.live.output import Output

STALE = 3.0
"""Seconds without a prediction. A stream that sends gaze gets one each second."""


class Roster(Output):
    def __init__(self) -> None:
        self.latest: dict[str, dict[str, Any]] = {}
        """By stream, the last message of each type."""
        self.errors: deque[tuple[float, Message]] = deque(maxlen=20)
        """With when they came. They stand apart, as their streams may never have begun."""
        self.published = dict.fromkeys(KINDS, 0)
        self.followers: list[Output] = []
        self._predicted: dict[str, float] = {}

    def say(self, message: Message) -> None:
        """With no client, this is all that the web server adds to a message."""
        kind, name = message.type, message.stream
        self.published[kind] += 1
        if kind == "error":
            self.errors.append((monotonic(), message))
        elif name in self.latest:
            self.latest[name][kind] = message
            if kind == "prediction":
                self._predicted[name] = monotonic()
        else:
            self.latest[name], self._predicted[name] = {kind: message}, monotonic()
        for follower in self.followers:
            follower.say(message)

    def leave(self, stream: str, moved: bool) -> None:
        self.latest.pop(stream, None)
        self._predicted.pop(stream, None)
        for follower in self.followers:
            follower.leave(stream, moved)

    def forget(self, kind: str, streams: Callable[[str], bool]) -> None:
        """Drop messages that a new model or new zones have made untrue."""
        for name in filter(streams, self.latest):
            self.latest[name].pop(kind, None)

    def silent_for(self, name: str) -> float:
        return monotonic() - self._predicted[name]

    def summary(self, name: str) -> dict[str, Any]:
        quiet, latest = self.silent_for(name), self.latest[name]
        head = {"stream": name, "stale": quiet > STALE, "age": round(quiet, 1)}
        return head | {kind: latest.get(kind) for kind in KINDS if kind != "error"}
