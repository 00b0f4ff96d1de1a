"""The whole system on loopback: a broker, the service, and viewers who publish to it."""

import asyncio
import logging
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from gazestream.core.engine import Engine
from gazestream.core.samples import CABIN_FOV, Fov, Samples
from gazestream.core.signal.shapes import View
from gazestream.live.mqtt.connection import Connection
from gazestream.live.output import Output
from gazestream.live.service import running
from gazestream.live.tools.demo_view import shown
from gazestream.live.tools.replay import paced, publish_stream, replay, stream_names
from gazestream.recordings import Recording
from gazestream.recordings.simulate.commands import simulate_home
from gazestream.recordings.simulate.driver import simulate_driver, simulate_drowsy_driver
from gazestream.recordings.simulate.viewers import FOV, activities, simulate_viewer
from gazestream.settings import Address, Settings

log = logging.getLogger(__name__)

END_TIMEOUT = 3.0
"""The most seconds to wait for the streams' last messages."""

Viewers = dict[str, tuple[Recording, Iterator[Samples]]]
"""For each stream's name, what its tracker says of itself, and its endless gaze."""


def on_loopback(settings: Settings) -> Settings:
    """With a broker of its own, so that no demo can switch a real device or warn a real driver."""
    port = settings.listen.port
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        port = 0
    changes: dict[str, object] = {
        "broker": None,
        "listen": Address("127.0.0.1", port),
        "lsl": False,
    }
    if "teach_folder" not in settings.model_fields_set:  # `serve` must not meet a demo's model
        changes["teach_folder"] = settings.teach_folder.with_name("gazestream-teach-demo")
    return settings.model_copy(update=changes)


def simulated(settings: Settings) -> Viewers:
    """Drivers if the config has a road, else people at a screen, one of whom gives its commands."""
    roads = [zone for zone in settings.rules.zones if zone.role == "road"]
    fov = Fov(*settings.fov) if settings.fov else CABIN_FOV if roads else FOV
    # The simulators aim in fractions, and a config may draw its zones in pixels or degrees.
    zones = map(View(fov, settings.screen).in_fractions, settings.rules.zones)
    rules = settings.rules.model_copy(update={"zones": tuple(zones)})
    if roads:
        gaze = {"camera": simulate_driver(rules, fov, 0, named=True)}
        if any(zone.drawn for zone in roads):
            gaze["tracker"] = simulate_driver(rules, fov, 1)
        if "microsleep" in rules.attention.alerts:
            gaze["drowsy"] = simulate_drowsy_driver(rules, fov)
    else:
        gaze = {"commands": simulate_home(rules, fov)} if rules.commands else {}
        gaze |= {name: simulate_viewer(name) for name in list(activities())[: 1 if gaze else None]}
    viewers: Viewers = {}
    for name, parts in gaze.items():
        first = Recording(f"simulated-{name}", next(parts), fov=fov)
        viewers[first.name] = first, chain([first.samples], parts)
    return viewers


class _Live(Output):
    """The streams that have yet to end."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)

    def leave(self, stream: str, moved: bool) -> None:
        self.names.discard(stream)


async def demo(
    engine: Engine, settings: Settings, recordings: Sequence[Recording], duration: float | None
) -> None:
    """Replay the recordings, or with none simulate viewers, for at most `duration` seconds."""
    viewers = {} if recordings else simulated(settings)
    live = _Live(viewers or stream_names(recordings))
    async with running(engine, settings) as service:
        await service.connection.ready.wait()
        hub = service.hub
        hub.attach(live)
        service.seats.pretend = True
        if service.dashboard and engine.rules.commands:
            log.info("to try the controls with your pointer, open %s/board", service.dashboard)
        trackers, prefix = Connection(hub.settings), settings.prefix
        async with shown(hub, simulated=bool(viewers)):
            with suppress(TimeoutError):
                async with asyncio.timeout(duration):
                    await (
                        _play(viewers, trackers, prefix)
                        if viewers
                        else replay(recordings, trackers, prefix)
                    )
            with suppress(TimeoutError):
                async with asyncio.timeout(END_TIMEOUT):
                    while live.names:
                        await asyncio.sleep(0.02)


async def _play(viewers: Viewers, connection: Connection, prefix: str) -> None:
    async with connection.connected(), asyncio.TaskGroup() as group:
        for name, (source, parts) in viewers.items():
            group.create_task(publish_stream(connection, f"{prefix}/{name}", paced(parts), source))
