"""A partition's viewers as one checkpoint: a line of JSON, and then each stream's own."""

import logging

from pydantic import BaseModel, TypeAdapter, ValidationError

from gazestream.core import checkpoint
from gazestream.core.messages import Event
from gazestream.core.samples import Fov, Setup
from gazestream.errors import GazestreamError
from gazestream.live.cluster.hub import Turn, WorkerHub
from gazestream.live.viewer import Viewer

log = logging.getLogger(__name__)

TIMES = ("since", "seen", "heard", "reported", "offset")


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


_ENTRIES = TypeAdapter(list[_Entry])


def save_viewers(hub: WorkerHub, turn: Turn) -> bytes:
    entries, streams = [], []
    for name, at in turn.streams.items():
        if viewer := hub.viewers.get(name):
            streams.append(checkpoint.save(viewer.stream) if viewer.stream else b"")
            times = {key: getattr(viewer, key) + hub.origin for key in TIMES}
            own = {key: getattr(viewer, key) for key in ("name", "fov", "setup", "t", "fired")}
            entries.append(_Entry(**own, at=at, times=times, size=len(streams[-1])))
    return b"".join([_ENTRIES.dump_json(entries), b"\n", *streams]) if entries else b""


def restore_viewers(hub: WorkerHub, turn: Turn, data: bytes) -> None:
    """A stream whose state cannot be used starts afresh, and harms no other."""
    start, afresh = data.find(b"\n") + 1, {}
    try:
        entries = _ENTRIES.validate_json(data[:start]) if data else []
    except ValidationError:
        log.warning("a partition's checkpoint is damaged; its streams warm up afresh")
        return
    for entry in entries:
        viewer = hub.viewers[entry.name] = Viewer(entry.name, 0.0)
        viewer.fov, viewer.setup, viewer.t = entry.fov, entry.setup, entry.t
        for key in TIMES:
            setattr(viewer, key, entry.times[key] - hub.origin)
        viewer.fired.extend(entry.fired)
        turn.streams[entry.name] = entry.at
        state, start = data[start : start + entry.size], start + entry.size
        try:
            if state:
                viewer.stream = checkpoint.restore(state, hub.engine, hub.settings.explain)
        except GazestreamError as error:
            viewer.stream = error.stream if isinstance(error, checkpoint.OtherEngine) else None
            afresh[entry.name] = error
    if afresh:
        name, cause = next(iter(afresh.items()))
        log.warning("%d stream(s) warm up afresh, such as %r: %s", len(afresh), name, cause)
