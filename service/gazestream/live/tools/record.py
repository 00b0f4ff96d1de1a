"""Every live stream into a data set, with the checks and the health reports of the service."""

import asyncio
import logging
import math
from collections.abc import Collection
from dataclasses import replace

from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Samples
from gazestream.core.station import NO_MODEL
from gazestream.core.stream import Engine
from gazestream.live.hub import Hub
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.topics import receive_gaze
from gazestream.live.output import Output
from gazestream.live.outputs.recorder import Recorder
from gazestream.live.viewer import Viewer
from gazestream.recordings import manifest
from gazestream.settings import Settings

log = logging.getLogger(__name__)

UNLABELLED = "unlabelled"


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

    class Beginner(Output):
        def see(self, viewer: Viewer, samples: Samples) -> None:
            if viewer.name not in recorder and (not only or viewer.name in only):
                recorder.begin(viewer.name, label, subject or viewer.name.strip() or "_")

    hub.attach(Beginner())
    hub.attach(recorder)
    parts = [hub.run, recorder.run]
    if mqtt:
        # Late gaze is as good as any here.
        backlog = receive_gaze(hub, connection := Connection(settings), patient=True)
        parts.append(connection.run)
    if settings.lsl:
        from gazestream.live.lsl.source import Source

        parts.append(Source(hub).run)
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
