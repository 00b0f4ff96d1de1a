"""The service: the hub, with its sources and its outlets."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

from gazestream.core.stream import Engine
from gazestream.live.broker.embedded import embedded_broker
from gazestream.live.hub import Hub
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.topics import publish_messages, receive_gaze
from gazestream.live.outputs.home_assistant import HomeAssistant
from gazestream.live.outputs.vss import publish_vss, receive_speed
from gazestream.live.teach.models import Models
from gazestream.settings import Settings

log = logging.getLogger(__name__)


@dataclass
class Service:
    hub: Hub
    connection: Connection
    dashboard: str | None = None
    """Its URL."""


def warm_engine(settings: Settings) -> Engine:
    engine = settings.engine()
    log.info("loading the engine; the very first run compiles it, which takes about 10 s")
    engine.warm_up()
    return engine


def integrations(hub: Hub, connection: Connection) -> list[Coroutine[Any, Any, None]]:
    """Attach those that the settings ask for, and return what must run for them."""
    settings, parts = hub.settings, []
    if settings.home_assistant:
        parts.append(HomeAssistant(hub, connection).run())
    if settings.vss_topic:
        parts.append(publish_vss(hub, settings.vss_topic))
    if settings.speed_topic:
        receive_speed(hub, connection, settings.speed_topic)
    return parts


def guard_status(connection: Connection, topic: str) -> None:
    """Another service on the same prefix doubles every message, and says `offline` as it leaves."""
    echoes = 0

    def connected() -> None:
        nonlocal echoes
        echoes = 1

    def heard(_: str, status: bytes) -> None:
        nonlocal echoes
        if status == b"offline":
            echoes += 1
            connection.publish(topic, "online", retain=True)
        elif echoes:
            echoes -= 1
        elif status == b"online":
            log.warning(
                "another service has come to %s, so each result and command goes out twice; "
                "stop one, or give it another prefix",
                topic,
            )

    connection.on_connect.append(connected)
    connection.subscribe(topic, heard)


@asynccontextmanager
async def running(engine: Engine, settings: Settings) -> AsyncIterator[Service]:
    """All parts run inside this block. One that fails ends it. The engine should be warm."""
    async with AsyncExitStack() as stack:
        if settings.broker is None:
            broker = await stack.enter_async_context(embedded_broker(settings))
            settings = settings.model_copy(update={"broker": broker})
        status = f"{settings.prefix}/status"
        hub, connection = Hub(engine, settings), Connection(settings, status)
        guard_status(connection, status)
        models = Models(hub)
        receive_gaze(hub, connection)
        publish_messages(hub, connection)
        dashboard = url = None
        if settings.web:
            from gazestream.live.web.server import local_dashboard

            dashboard = local_dashboard(hub, models)
            url = await stack.enter_async_context(dashboard.listening(settings.web))
        parts = [connection.run(), hub.run()]
        if dashboard:
            parts.append(dashboard.run())
        parts += integrations(hub, connection)
        if settings.lsl:
            from gazestream.live.lsl.outlets import Outlets
            from gazestream.live.lsl.source import Source

            outlets = stack.enter_context(closing(Outlets(source := Source(hub))))
            hub.listeners.append(outlets.say)
            parts.append(source.run())

        group = await stack.enter_async_context(asyncio.TaskGroup())
        for part in parts:
            stack.callback(group.create_task(part).cancel)
        log.info("send gaze to %s/<stream>/gaze at %s", settings.prefix, settings.broker)
        gc.freeze()  # a full collection over the libraries' objects would stall every stream
        yield Service(hub, connection, url)


async def serve(engine: Engine, settings: Settings) -> None:
    async with running(engine, settings):
        await asyncio.Event().wait()
