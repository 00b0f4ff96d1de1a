"""A worker holds its share of the partitions."""

import asyncio
import logging
import os
import random
import secrets
import socket
from contextlib import suppress
from functools import partial

from gazestream.live.cluster.crew import REPORT_EVERY, Crew, Report
from gazestream.live.cluster.jetstream.bus import Bus, Unavailable
from gazestream.live.cluster.jetstream.layout import QOS1_STREAM, Layout, read_layout
from gazestream.live.cluster.partitions.hub import WorkerHub
from gazestream.live.cluster.partitions.partition import Partition
from gazestream.live.mqtt.refusals import Refused

log = logging.getLogger(__name__)

IN_FLIGHT = 2048
"""Messages asked for at once. Answers about leases queue behind them."""
HANDOVER_TIMEOUT = 5.0
CHECK_EVERY = 2.0


class Worker:
    def __init__(self, bus: Bus, layout: Layout, hub: WorkerHub, crew: Crew) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self._bus, self._layout, self._hub, self._crew = bus, layout, hub, crew
        self._partitions: dict[int, Partition] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._leaving, self._held_count, self._stalled_checks = False, 0, 0
        bus.on_disconnect.append(self._abandon)

    def lag(self) -> float:
        return max((partition.lag() for partition in self._partitions.values()), default=0.0)

    async def run(self) -> None:
        await asyncio.sleep(2 * REPORT_EVERY)  # to hear who else there is
        while True:
            if self._bus.is_connected:
                self._balance()
                self._report()
            for partition in list(self._partitions.values()):
                partition.tick()
            await asyncio.sleep(REPORT_EVERY)

    async def leave(self) -> None:
        """Hand every partition over, with a checkpoint of its last message."""
        self._leaving = True
        for number, partition in self._partitions.items():
            partition.leaving.set()
            if not partition.held:
                self._tasks[number].cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(HANDOVER_TIMEOUT):
                while self._tasks:
                    self._report()
                    await asyncio.wait(self._tasks.values(), timeout=REPORT_EVERY)
        self._abandon()
        self._report()

    async def check(self) -> None:
        """Keep the clock set and the log fed, and stop if the cluster is no longer the same."""
        while True:
            await asyncio.sleep(CHECK_EVERY)
            with suppress(Unavailable):
                layout = await read_layout(self._bus)
                if layout.epoch != self._layout.epoch:
                    raise Refused("the cluster was removed and prepared anew; start again")
                self._layout.checkpoint_every = layout.checkpoint_every
                if (lag := self.lag()) > 0.8 * layout.keep:
                    log.error("is %.0f s behind; gaze expires unread at %g s", lag, layout.keep)
                if 0 in self._partitions:
                    await self._wake_log()

    async def _wake_log(self) -> None:
        """A log that asked for QoS 1 gaze during an election waits 40 s before it asks again.

        A new leader asks at once.
        """
        info = await self._bus.stream_info(self._layout.log)
        if self._layout.replicas == 1 or 0 <= info["sources"][0]["active"] < 3e9:
            self._stalled_checks = 0
            return
        self._stalled_checks += 1
        due = (
            self._stalled_checks <= 8 or self._stalled_checks % 15 == 0
        )  # each try costs a moment of QoS 0 gaze
        if due and (await self._bus.stream_info(QOS1_STREAM))["state"]["messages"]:
            log.warning("gaze of QoS 1 is waiting; asking for a new leader of the log")
            with suppress(Refused):
                await self._bus.api(f"STREAM.LEADER.STEPDOWN.{self._layout.log}")

    def _balance(self) -> None:
        """Hand over partitions beyond this worker's share, or claim free ones up to it."""
        mine = [p for p in self._partitions.values() if not p.leaving.is_set()]
        excess = len(mine) - self._crew.share(self.name)
        for partition in sorted(mine, key=lambda p: p.held)[: max(excess, 0)]:
            partition.leaving.set()
        free = list(self._crew.unheld().difference(self._partitions))
        for number in random.sample(free, min(max(-excess, 0), len(free))):
            partition = Partition(self._bus, self._layout, self._hub, number)
            self._partitions[number], task = partition, asyncio.create_task(partition.run())
            self._tasks[number] = task
            task.add_done_callback(partial(self._ended, number))
        for partition in mine:
            if partition.reader:
                partition.reader.batch = max(IN_FLIGHT // len(mine), 8)

    def _ended(self, number: int, task: asyncio.Task[None]) -> None:
        del self._partitions[number], self._tasks[number]
        if not task.cancelled() and task.exception():
            log.error("partition %d failed", number, exc_info=task.exception())

    def _abandon(self) -> None:
        """Messages may be lost with the connection, so what caused them must be read again."""
        for number, task in self._tasks.items():
            self._partitions[number].stop_reading()
            task.cancel()

    def _report(self) -> None:
        held, hub = sorted(n for n, p in self._partitions.items() if p.held), self._hub
        if len(held) != self._held_count:
            self._held_count = len(held)
            log.info("holds %d of %d partitions", len(held), self._layout.partitions)
        report = Report(
            worker=self.name,
            model=hub.engine.model.fingerprint.hex()[:8],
            partitions=held,
            leaving=self._leaving,
            streams=len(hub.viewers),
            lag=round(self.lag(), 3),
            received=hub.received,
            lost=hub.counts,
        )
        self._crew.tell(report)
