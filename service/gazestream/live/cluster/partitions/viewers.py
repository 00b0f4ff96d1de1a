"""A partition's viewers as one checkpoint: a line of JSON, and then each stream's own."""

import logging
import math

from pydantic import BaseModel, TypeAdapter, ValidationError

from gazestream.core import checkpoint
from gazestream.core.messages import Event
from gazestream.core.samples import Fov, Setup
from gazestream.core.trials.marks import Marker
from gazestream.errors import GazestreamError
from gazestream.live.cluster.partitions.hub import Holding, WorkerHub
from gazestream.live.timing.lateness import Lateness, Step
from gazestream.live.viewer import Viewer

log = logging.getLogger(__name__)

TIMES = ("since", "seen", "reported")


class _Entry(BaseModel):
    name: str
    at: int
    fov: Fov | None
    setup: Setup | None
    t: float
    times: dict[str, float]
    """On the servers' clock."""
    fired: list[Event]
    size: int
    speed: float = 1.0
    step: float | None = None
    """A delay that may yet prove to be a pause of the stream's clock."""
    markers: tuple[Marker, ...] = ()


_ENTRIES = TypeAdapter(list[_Entry])


def save_viewers(hub: WorkerHub, holding: Holding) -> bytes:
    entries, streams = [], []
    hub.lanes.renew(holding.streams)
    for name, at in holding.streams.items():
        if viewer := hub.viewers.get(name):
            streams.append(checkpoint.save(viewer.stream) if viewer.stream else b"")
            clock = viewer.clock
            times = {key: getattr(viewer, key) for key in TIMES}
            times |= {"heard": clock.came, "offset": clock.offset}
            entry = _Entry(
                **{key: getattr(viewer, key) for key in ("name", "fov", "setup", "fired")},
                markers=viewer.markers,
                at=at,
                t=clock.t,
                times={key: moment + hub.origin for key, moment in times.items()},
                size=len(streams[-1]),
                speed=clock.speed,
                step=clock.step.delay if clock.step else None,
            )
            entries.append(entry)
    return b"".join([_ENTRIES.dump_json(entries), b"\n", *streams]) if entries else b""


def restore_viewers(hub: WorkerHub, holding: Holding, data: bytes) -> None:
    """A stream whose state cannot be used starts afresh, and harms no other."""
    start, afresh = data.find(b"\n") + 1, {}
    try:
        entries = _ENTRIES.validate_json(data[:start]) if data else []
    except ValidationError:
        log.warning("a partition's checkpoint is damaged; its streams warm up afresh")
        return
    for entry in entries:
        times = {key: moment - hub.origin for key, moment in entry.times.items()}
        viewer = hub.viewers[entry.name] = Viewer(entry.name, hub.engine.station(entry.name), 0.0)
        viewer.fov, viewer.setup, viewer.markers = entry.fov, entry.setup, entry.markers
        for key in TIMES:
            setattr(viewer, key, times[key])
        came, offset = times["heard"], times["offset"]
        clock = viewer.clock = Lateness(entry.t, came, offset, speed=entry.speed)
        clock.first = -math.inf if entry.t else math.inf
        clock.delay = max(came - clock.due(entry.t), 0.0)
        clock.step = None if entry.step is None else Step(entry.step, came, came)
        viewer.fired.extend(entry.fired)
        holding.streams[entry.name] = entry.at
        state, start = data[start : start + entry.size], start + entry.size
        try:
            if state:
                viewer.stream = checkpoint.restore(state, hub.engine)
        except GazestreamError as error:
            viewer.stream = error.stream if isinstance(error, checkpoint.OtherEngine) else None
            afresh[entry.name] = error
    if afresh:
        name, cause = next(iter(afresh.items()))
        log.warning("%d stream(s) warm up afresh, such as %r: %s", len(afresh), name, cause)
