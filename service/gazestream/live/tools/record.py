"""Every live stream into a data set, with the checks and the health reports of the service."""

import asyncio
import logging
import math
from collections.abc import Collection
from dataclasses import replace

from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.station import NO_MODEL
from gazestream.live.hub import Hub
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.topics import receive_gaze
from gazestream.live.outputs.recorder import UNLABELLED, EveryStream, Recorder
from gazestream.recordings import manifest
from gazestream.settings import Settings

log = logging.getLogger(__name__)


async def record_streams(
    recorder: Recorder,
    settings: Settings,
    label: str = UNLABELLED,
    subject: str | None = None,
    only: Collection[str] = (),
    mqtt: bool = True,
    seconds: float | None = None,
) -> None:
    """Record until cancelled. Without a `subject`, each stream is taken to be one person."""
    # With no model and no rules, the engine only checks the signal.
    tables = {
        pattern: replace(own.station(NO_MODEL), rules=Rules())
        for pattern, own in settings.tables.items()
    }
    (engine := Engine(tables=tables)).warm_up()
    hub = Hub(engine, settings)

    hub.attach(EveryStream(recorder, label, subject, only))
    hub.attach(recorder)
    parts = [hub.run, recorder.run]
    if mqtt:
        # Late gaze is as good as any here.
        backlog = receive_gaze(hub, connection := Connection(settings), patient=True)
        parts.append(connection.run)
    if settings.lsl:
        from gazestream.live.lsl.source import Source

        source = Source(hub)
        source.on_markers = lambda name: _tell_of_markers(name, only)
        parts.append(source.run)
    log.info("recording into %s; Ctrl-C stops", recorder.writer.folder)
    if unknown := ["label"] * (label == UNLABELLED) + ["subject"] * (subject is None):
        listing = recorder.writer.folder / manifest.NAME
        log.warning("before you train, fill in the %s in %s", " and ".join(unknown), listing)
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(part()) for part in parts]
            await (asyncio.sleep(seconds) if seconds else asyncio.Event().wait())
            for task in tasks:
                task.cancel()
    finally:
        if mqtt:
            backlog.work(math.inf)
        for name in list(hub.viewers):
            hub.end(name)
        await recorder.close()


def _tell_of_markers(name: str, only: Collection[str]) -> None:
    if set(only) == {name}:
        log.warning("%r has only markers, which are saved with gaze; name a gaze stream", name)
    else:
        log.info("%r marks trials on LSL; they are saved with the gaze", name[:200])
