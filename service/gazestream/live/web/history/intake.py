"""Messages on their way into the history."""

import asyncio
from collections import deque
from time import monotonic

from gazestream.core.messages import Message
from gazestream.live.output import Output
from gazestream.live.web.history.roster import Roster

BATCH, WAIT = 64, 0.25
"""The most messages that wait, and the most seconds."""


class Intake(Output):
    """While nobody follows the roster, it gets messages in batches.

    Code that runs only now and then has left the processor's caches, and takes ten times as long.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster, self._waiting = roster, deque[tuple[Message, float]]()

    def say(self, message: Message) -> None:
        self._waiting.append((message, monotonic()))
        if self._roster.followers or len(self._waiting) >= BATCH:
            self.flush()

    def leave(self, stream: str, moved: bool) -> None:
        self.flush()
        self._roster.leave(stream, moved)

    def flush(self) -> None:
        """Call this before the roster is read."""
        while self._waiting:
            self._roster.keep(*self._waiting.popleft())

    async def run(self) -> None:
        while True:
            await asyncio.sleep(WAIT)
            self.flush()
