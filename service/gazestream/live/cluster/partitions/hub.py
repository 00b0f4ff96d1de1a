"""The hub of a worker.

It differs from the single service's in three ways: gaze counts as arriving when the log got it, no
gaze is dropped, and results of gaze that is read again after a takeover are marked as repeats.
"""

import asyncio
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

from gazestream.core.engine import Engine
from gazestream.core.messages import Attention, Dwell, Event, Message, Trial, to_json
from gazestream.live.cluster.partitions.lease import Lease
from gazestream.live.hub import IDLE, Hub
from gazestream.live.mqtt.topics import flow_gaze, take_gaze
from gazestream.live.timing.lateness import STALE
from gazestream.live.viewer import Viewer
from gazestream.settings import Settings


class PendingCommand(NamedTuple):
    """A command that waits until the lease says that it is this worker's."""

    event: Event
    id: str
    came: float
    deadline: float


@dataclass(eq=False)
class Holding:
    """What a worker keeps about one partition, from claiming it to handing it over."""

    lease: Lease
    streams: dict[str, int] = field(default_factory=dict)
    """For each, the place of its last message in the log."""
    acted: float = 0.0
    """When the latest gaze came that may have raised an alert."""
    commands: asyncio.Queue[PendingCommand] = field(default_factory=asyncio.Queue)


class WorkerHub(Hub):
    alone = False

    def __init__(
        self, engine: Engine, settings: Settings, epoch: str, clock: Callable[[], float]
    ) -> None:
        super().__init__(engine, settings)
        self.origin = clock() - perf_counter()
        """The servers' clock less the one that viewers go by."""
        self._epoch, self._clock = epoch, clock
        self._holding: Holding | None = None
        self._at, self._came, self._ticking = 0, 0.0, False
        """The present message's place in the log and its time, or `_ticking` if there is none."""
        self._numbers: dict[str, int] = {}
        """How many results of each type the present message has caused."""
        self._id, self._deadline = "", 0.0

    def take(
        self, holding: Holding, at: int, came: float, name: str, kind: str, payload: bytes
    ) -> None:
        """Process the message at place `at` of the log, which got it at the time `came`."""
        self._holding, self._at, self._came, self._ticking = holding, at, came, False
        holding.streams[name] = at
        self._numbers.clear()
        if not flow_gaze(self, name, kind, payload, came - self.origin):
            take_gaze(self, name, kind, payload)

    def now(self) -> float:
        return self._clock() - self.origin

    def arrival(self) -> float:
        return self._came - self.origin

    def tick_partition(self, holding: Holding, read_to: float) -> None:
        """As `tick`, but a stream is silent only as far as its partition has been read."""
        self._holding, self._came, self._ticking, now = (
            holding,
            read_to,
            True,
            read_to - self.origin,
        )
        self._numbers.clear()
        self.lanes.renew(holding.streams)
        for name, self._at in list(holding.streams.items()):
            if (viewer := self.viewers.get(name)) is None:
                del holding.streams[name]
                continue
            self.watch(viewer, self.now(), now)
            if now - viewer.seen > IDLE:
                self.end(name, in_time=False)

    def hand_over(self, holding: Holding) -> None:
        """Forget a partition's streams, which have not ended."""
        for name in holding.streams:
            self.lanes.close(name)
            if self.viewers.pop(name, None):
                for output in self.outputs:
                    output.leave(name, moved=True)

    def encode(self, message: Message) -> bytes:
        """The message that is being said, with its id. Any worker would give it the same."""
        return b'%b,"id":"%b"}' % (to_json(message)[:-1], self._id.encode())

    def say(self, message: Message) -> None:
        assert self._holding
        if isinstance(message, Event):
            self._holding.commands.put_nowait(
                PendingCommand(message, self._id, self._came, self._deadline)
            )
            return
        if not isinstance(message, Attention | Dwell):
            self._assign_id(message)
            old = self._came <= max(self._holding.lease.since, self._clock() - STALE)
            if old and not self._ticking:
                for output in self.outputs:
                    output.repeat(message)
                return
        super().say(message)

    def fire(self, command: PendingCommand) -> None:
        if self.now() <= command.deadline:
            self._id = command.id
            super().say(command.event)
        else:
            self.counts["stale"] += 1

    def _act(self, viewer: Viewer, message: Event | Attention | Dwell, fresh: bool) -> None:
        """Leases never overlap, so each moment of gaze is for one worker alone to act on."""
        holding, came = self._holding, self._came
        assert holding
        self._assign_id(message)
        if not fresh:  # a message about a silence belongs to the moment that it describes
            came = min(self.origin + viewer.clock.reached(message.t), came)
        if isinstance(message, Event):  # even from before our lease, if nobody has sent it
            if came > holding.lease.fired:
                self._deadline = self.now() + STALE - self._age(viewer, message.t)
                super()._act(viewer, message, fresh)
            else:
                viewer.fired.append(message)
        elif holding.lease.since < came <= holding.lease.until:
            holding.acted = max(holding.acted, came)
            super()._act(viewer, message, fresh)

    def _assign_id(self, message: Message) -> None:
        """Work out the message's id, which `encode` adds to it."""
        if isinstance(message, Trial):  # one worker may close it by the clock, and another by gaze
            which = zlib.crc32(message.stream.encode())
            self._id = f"{self._epoch}-0-trial-{which:08x}-{message.start}-{message.end}"
            return
        stem = f"{self._at}-{message.type}"
        if self._ticking:
            stem += f"-clock-{message.t}"
        number = self._numbers[stem] = self._numbers.get(stem, 0) + 1
        self._id = f"{self._epoch}-{stem}-{number}"
