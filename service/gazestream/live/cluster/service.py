"""A worker as a whole: the same hub and outlets as the single service, fed from the log."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from gazestream.core import checkpoint
from gazestream.core.engine import Engine
from gazestream.core.messages import Message
from gazestream.errors import GazestreamError
from gazestream.live.cluster.crew import Crew
from gazestream.live.cluster.jetstream.bus import Bus
from gazestream.live.cluster.jetstream.layout import Layout, read_layout, retrying
from gazestream.live.cluster.jetstream.subjects import subject_of
from gazestream.live.cluster.link import Link
from gazestream.live.cluster.partitions.hub import WorkerHub
from gazestream.live.cluster.worker import Worker
from gazestream.live.mqtt.topics import Topics
from gazestream.live.output import Output
from gazestream.live.service import integrations
from gazestream.settings import Settings

log = logging.getLogger(__name__)


@asynccontextmanager
async def connected(settings: Settings, seconds: float | None) -> AsyncIterator[Bus]:
    """Connect to a server that may still be starting. Give up after `seconds`, if given."""

    async def attempt() -> Bus:
        await stack.enter_async_context((bus := Bus(settings)).opened())
        return bus

    async with AsyncExitStack() as stack:
        yield await retrying(attempt, seconds)


@asynccontextmanager
async def joined(
    settings: Settings, seconds: float | None = None
) -> AsyncIterator[tuple[Bus, Layout, Crew]]:
    """Connect, read the cluster's layout, and start listening to the workers' reports."""
    async with connected(settings, seconds) as bus:
        layout = await retrying(lambda: read_layout(bus), seconds)
        bus.add_servers(layout.servers)
        await (crew := Crew(bus, layout)).listen()
        yield bus, layout, crew


async def work(engine: Engine, settings: Settings) -> None:
    """Run until cancelled, and then hand the streams over. The engine should be warm."""
    _check(settings)
    checkpoint.restore(checkpoint.save(engine.stream()), engine)  # compiled before a takeover
    async with joined(settings) as (bus, layout, crew), AsyncExitStack() as stack:
        listeners = layout.listeners(settings)
        hub, link = WorkerHub(engine, listeners[0], layout.epoch, bus.now), Link(bus, listeners)
        worker = Worker(bus, layout, hub, crew)
        hub.lag, hub.oldest = link.lag, link.oldest
        hub.attach(Topics(hub, link, hub.encode))
        parts: list[Coroutine[Any, Any, None]] = []
        if settings.web:
            parts.append(await _dashboard(stack, engine, bus, layout, crew))
        parts += [link.run(), link.probe(), worker.check(), *integrations(hub, link)]
        hub.attach(_ToCluster(bus, layout))
        group = await stack.enter_async_context(asyncio.TaskGroup())
        for part in parts:
            stack.callback(group.create_task(part).cancel)
        log.info("worker %s; send gaze to %s", worker.name, listeners[0].broker)
        gc.freeze()
        try:
            await worker.run()
        finally:
            await worker.leave()
            others = [r for r in crew.reports() if r.worker != worker.name and not r.leaving]
            link.leave(last=not others)


async def show(engine: Engine, settings: Settings) -> None:
    """Serve the dashboard and the metrics, and take no streams."""
    async with joined(settings) as (bus, layout, crew), AsyncExitStack() as stack:
        await (await _dashboard(stack, engine, bus, layout, crew))


async def _dashboard(
    stack: AsyncExitStack, engine: Engine, bus: Bus, layout: Layout, crew: Crew
) -> Coroutine[Any, Any, None]:
    from gazestream.live.cluster.source import ClusterSource
    from gazestream.live.web.server import Dashboard

    source = ClusterSource(engine, bus, layout, crew)
    dashboard = Dashboard(source, layout.listeners(bus.settings)[0], controls=None)
    assert bus.settings.web
    await stack.enter_async_context(dashboard.listening(bus.settings.web))

    async def run() -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(source.run())
            group.create_task(dashboard.run())

    return run()


class _ToCluster(Output):
    """Attach it last, so that it sends at once what the other outputs made of urgent messages."""

    def __init__(self, bus: Bus, layout: Layout) -> None:
        self._bus, self._ended = bus, layout.subject("ended").encode()

    def say(self, message: Message) -> None:
        if message.type == "event" or (message.type == "attention" and message.alerts):
            self._bus.send_now()

    def leave(self, stream: str, moved: bool) -> None:
        if not moved:
            self._bus.send(self._ended, stream.encode())


def _check(settings: Settings) -> None:
    """Refuse settings that a worker cannot follow, such as a topic that NATS cannot carry."""
    if settings.lsl:
        raise GazestreamError("--lsl: a worker takes its gaze from the cluster's log alone")
    topics = [settings.prefix, settings.home_assistant_prefix, settings.vss_topic]
    topics += [c.topic for own in settings.tables.values() for c in own.rules.commands]
    for topic in filter(None, topics):
        subject_of(topic)
