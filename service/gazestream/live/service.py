"""The service: the hub, with its sources and its outputs."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

from gazestream.core.engine import Engine
from gazestream.live.broker.embedded import embedded_broker
from gazestream.live.edits.zones import Zones
from gazestream.live.home.seats import Seats
from gazestream.live.hub import Hub
from gazestream.live.limits import give_back_memory
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.presence import PrefixTaken, Presence, stand_by
from gazestream.live.mqtt.topics import Topics, receive_gaze
from gazestream.live.outputs.home_assistant import HomeAssistant
from gazestream.live.outputs.saving import keep_writing, saving
from gazestream.live.outputs.vss import Speed, Vss
from gazestream.live.teach.models import Models
from gazestream.settings import Settings

log = logging.getLogger(__name__)


@dataclass
class Service:
    hub: Hub
    connection: Connection
    seats: Seats
    dashboard: str | None = None
    """Its URL."""


def warm_engine(settings: Settings) -> Engine:
    engine = settings.engine()
    log.info("loading the engine")
    engine.warm_up()
    return engine


def integrations(hub: Hub, connection: Connection) -> list[Coroutine[Any, Any, None]]:
    """Attach those that the settings ask for, and return what must run for them."""
    settings, parts = hub.settings, []
    if settings.speed_topic:
        hub.attach(Speed(connection, settings.speed_topic))
    if settings.home_assistant:
        hub.attach(assistant := HomeAssistant(hub, connection))
        parts.append(assistant.run())
    if settings.vss_topic:
        hub.attach(vss := Vss(hub, settings.vss_topic))
        parts.append(vss.run())
    return parts


@asynccontextmanager
async def running(engine: Engine, settings: Settings) -> AsyncIterator[Service]:
    """All parts run inside this block. One that fails ends it. The engine should be warm."""
    async with AsyncExitStack() as stack:
        overloaded = asyncio.Event()
        if settings.broker is None:
            broker = await stack.enter_async_context(embedded_broker(settings, overloaded))
            settings = settings.model_copy(update={"broker": broker})
        status = f"{settings.prefix}/status"
        hub, connection = Hub(engine, settings), Connection(settings, status)
        hub.broker_overloaded = overloaded.is_set
        presence = Presence(connection, settings.prefix)
        models, zones = Models(hub), {table: Zones(hub, table) for table in settings.tables}
        backlog, seats = receive_gaze(hub, connection), Seats(hub, connection)
        hub.attach(Topics(hub, connection))
        dashboard = url = None
        if settings.web:
            from gazestream.live.web.server import local_dashboard

            dashboard = local_dashboard(hub, models, zones)
            dashboard.serve_home(seats, backlog)
            url = await stack.enter_async_context(dashboard.listening(settings.web))
        parts = []
        if settings.save:
            recorder = await stack.enter_async_context(saving(hub, backlog, settings.save))
            parts.append(keep_writing(recorder))
        parts += [connection.run(), hub.run(), presence.run()]
        if dashboard:
            parts.append(dashboard.run())
        parts += integrations(hub, connection)
        if settings.lsl:
            from gazestream.live.lsl.outlets import Outlets
            from gazestream.live.lsl.source import Source

            outlets = stack.enter_context(closing(Outlets(source := Source(hub))))
            hub.attach(outlets)
            parts.append(source.run())

        group = await stack.enter_async_context(asyncio.TaskGroup())
        for part in parts:
            stack.callback(group.create_task(part).cancel)
        log.info("send gaze to %s/<stream>/gaze at %s", settings.prefix, settings.broker)
        give_back_memory()
        gc.freeze()  # a full collection over the libraries' objects would stall every stream
        yield Service(hub, connection, seats, url)


async def serve(engine: Engine, settings: Settings) -> None:
    while True:
        try:
            async with running(engine, settings):
                await asyncio.Event().wait()
        except* PrefixTaken:
            log.warning(
                "another service has the prefix %s, so this one stands by until that one stops; "
                "to run both, give this one another prefix",
                settings.prefix,
            )
        if settings.broker:
            await stand_by(settings)
            log.info("the other service has stopped; taking over")
