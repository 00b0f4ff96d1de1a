"""The runs of all streams, live and past, kept from the published messages alone."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from time import monotonic

from gazestream.core.messages import KINDS, Message
from gazestream.live.output import Output
from gazestream.live.web.history.run import RUN_BYTES, Run

MAX_RUN = 16 << 20
MAX_ALL = 64 << 20
"""Bytes of history, beside `RUN_BYTES` for each run."""
MAX_PAST = 1000
BRIEF = 10
"""Predictions. Past runs with fewer go first, so that a flood of names costs nobody's results."""
LOST_AFTER = 10.0
"""Seconds of silence before its end that mark a run as lost."""
KEPT_FOR = 24 * 3600.0
"""Seconds after a run's end."""


class Roster:
    def __init__(self) -> None:
        self.live: dict[str, Run] = {}
        self.runs: dict[str, Run] = {}
        """Live and past, by id, the oldest first."""
        self.errors: deque[tuple[float, Message]] = deque(maxlen=20)
        """With when they came. They stand apart, as their streams may never have begun."""
        self.published = dict.fromkeys(KINDS, 0)
        self.followers: list[Output] = []
        self.changed: Callable[[Run], None] = lambda run: None
        """Told of a run that has begun, ended, been dismissed, or left `runs`."""
        self.size = 0
        # An address that names a run must not show another one after a restart.
        self._last_id = time.time_ns() // 1_000_000

    def keep(self, message: Message, now: float) -> None:
        """Take a message that was published at this moment of the monotonic clock."""
        kind = message.type
        self.published[kind] += 1
        if message.type == "error":
            self.errors.append((now, message))
        else:
            run = self.live.get(message.stream)
            timed = kind in ("prediction", "fixation")  # the others may be stamped earlier
            if not run or (timed and not run.continues(message.t, now)):
                run = self._begin(message.stream, now)
            self.size += run.add(message, now)
            if run.size > MAX_RUN:
                self.size -= run.shrink(0.99 * MAX_RUN)
            if self.size > MAX_ALL:
                self._make_room()
        for follower in self.followers:
            follower.say(message)

    def leave(self, stream: str, moved: bool) -> None:
        if run := self.live.get(stream):
            self._end(run, lost=monotonic() - run.predicted_at > LOST_AFTER)
        for follower in self.followers:
            follower.leave(stream, moved)

    def newest(self, name: str) -> Run | None:
        runs = reversed(self.runs.values())
        return self.live.get(name) or next((run for run in runs if run.name == name), None)

    def forget(self, kind: str, streams: Callable[[str], bool]) -> None:
        """Drop latest messages that a new model or new zones have made untrue."""
        for name in filter(streams, self.live):
            if self.live[name].latest.pop(kind, None):
                self.changed(self.live[name])

    def dismiss(self, run: Run) -> None:
        """Take a past run's card away. Its results stay."""
        if run.status != "live":
            run.dismissed = True
            self.changed(run)

    async def expire(self) -> None:
        """Keep dropping runs that ended long ago. A lost one waits until it is dismissed."""
        while True:
            await asyncio.sleep(KEPT_FOR / 1000)
            before = monotonic() - KEPT_FOR
            for run in self._past():
                if run.ended_at < before and (run.status == "ended" or run.dismissed):
                    self._drop(run)

    def _past(self) -> list[Run]:
        return [run for run in self.runs.values() if run.status != "live"]

    def _begin(self, name: str, now: float) -> Run:
        if earlier := self.live.get(name):
            self._end(earlier, lost=False)
        self._last_id += 1
        run = Run(str(self._last_id), name, now)
        self.live[name] = self.runs[run.id] = run
        self.changed(run)
        return run

    def _end(self, run: Run, lost: bool) -> None:
        del self.live[run.name]
        run.status, run.ended_at = "lost" if lost else "ended", monotonic()
        run.latest.pop("trial", None)  # it can be large, and its log has it
        self.changed(run)
        if len(self.runs) - len(self.live) > MAX_PAST:
            past = sorted(self._past(), key=lambda run: (run.count >= BRIEF, run.ended_at))
            for old in past[: 1 + MAX_PAST // 50]:
                self._drop(old)

    def _drop(self, run: Run) -> None:
        self.size -= self.runs.pop(run.id).size - RUN_BYTES
        self.changed(run)

    def _make_room(self) -> None:
        """Cut the largest runs down to one size, so that a busy stream pays for itself."""
        runs = sorted(self.runs.values(), key=lambda run: run.size)
        room = 0.99 * MAX_ALL
        for i, run in enumerate(runs):
            self.size -= run.shrink(RUN_BYTES + room / (len(runs) - i))
            room -= run.size - RUN_BYTES
