"""One partition on one worker: claim it, restore it, read on, checkpoint, and hand it over."""

import asyncio
import logging
import random
from contextlib import suppress
from functools import partial

from gazestream.errors import GazestreamError
from gazestream.live.cluster.jetstream.bus import Bus, Unavailable
from gazestream.live.cluster.jetstream.layout import Layout, retrying
from gazestream.live.cluster.partitions.hub import Holding, WorkerHub
from gazestream.live.cluster.partitions.lease import LEASE, Lease
from gazestream.live.cluster.partitions.reader import Reader
from gazestream.live.cluster.partitions.viewers import restore_viewers, save_viewers

log = logging.getLogger(__name__)


class Partition:
    def __init__(self, bus: Bus, layout: Layout, hub: WorkerHub, number: int) -> None:
        self._bus, self._layout, self._hub, self._number = bus, layout, hub, number
        self._lease = Lease(bus, layout, number)
        self._holding, self._claimed = Holding(self._lease), 0.0
        self.reader: Reader | None = None
        self.leaving = asyncio.Event()
        """Set it to hand the partition over."""

    @property
    def held(self) -> bool:
        return self._claimed > 0

    def lag(self) -> float:
        """Seconds since the oldest gaze came that may be unread."""
        read_to = self.reader.read_to if self.reader else 0.0
        return max(self._bus.now() - (read_to or self._claimed), 0.0) if self.held else 0.0

    def tick(self) -> None:
        if self.reader and self.reader.read_to and self._bus.now() < self._lease.until:
            self._hub.tick_partition(self._holding, self.reader.read_to)

    def stop_reading(self) -> None:
        if self.reader:
            self.reader.stop()
        self.reader = None

    async def run(self) -> None:
        """Cancelling it saves nothing: the next holder reads again from the last checkpoint."""
        try:
            if await self._lease.claim():
                self._claimed = self._bus.now()
                async with asyncio.TaskGroup() as group:
                    keeping = group.create_task(self._lease.keep())
                    await self._work(group)
                    keeping.cancel()
                await self._lease.release(self._holding.acted)
        except* GazestreamError as errors:
            log.warning("gave up partition %d: %s", self._number, errors.exceptions[0])
        finally:
            self.stop_reading()
            self._hub.hand_over(self._holding)

    async def _work(self, group: asyncio.TaskGroup) -> None:
        if (saved := await retrying(self._lease.load)) is None:
            log.warning("the checkpoint of partition %d has expired", self._number)
        restore_viewers(self._hub, self._holding, saved or b"")
        take = partial(self._hub.take, self._holding)
        reader = self.reader = Reader(self._bus, self._layout, self._number, self._lease, take)
        reading = group.create_task(reader.run())
        firing = group.create_task(self._fire())
        wait = random.uniform(0.1, 1) * self._layout.checkpoint_every  # so that they take turns
        while not self.leaving.is_set():
            try:
                async with asyncio.timeout(wait):
                    await self.leaving.wait()
            except TimeoutError:
                try:
                    await self._save(reader.position)
                except Unavailable as error:
                    log.warning("no checkpoint of partition %d this time: %s", self._number, error)
            wait = self._layout.checkpoint_every
        self.stop_reading()
        reading.cancel()
        with suppress(TimeoutError):  # the next holder will not read their gaze again
            await asyncio.wait_for(self._holding.commands.join(), LEASE)
        firing.cancel()
        await retrying(lambda: self._save(reader.position), LEASE)

    async def _fire(self) -> None:
        """A worker that has lost the lease cannot note a command, and so does not send it."""
        commands = self._holding.commands
        while True:
            due = [await commands.get(), *(commands.get_nowait() for _ in range(commands.qsize()))]
            await self._lease.note_fired(due[-1].came)
            for command in due:
                self._hub.fire(command)
                commands.task_done()

    async def _save(self, position: int) -> None:
        terms = self._lease.terms
        if self._holding.streams or terms.pieces or position > terms.covered:
            await self._lease.save(position, save_viewers(self._hub, self._holding))
