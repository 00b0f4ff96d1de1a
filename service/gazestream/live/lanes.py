"""Streams whose gaze flows steadily, so that their frames can go straight to the kernel.

Most frames only move a stream on. All that the hub must know of those is when the last one came,
and it catches up with that at its next tick, or when anything else happens to the stream.
"""

from collections.abc import Iterable

from gazestream.core.port import Port
from gazestream.core.results import this_thread
from gazestream.core.stream import Stream
from gazestream.live.timing.lateness import STEP, Lateness
from gazestream.live.viewer import Viewer

STEADY = STEP / 2
"""Seconds. A lane closes once gaze is this late or has paused this long, as the hub must look."""


class Lane:
    __slots__ = ("_port", "address", "came", "flags", "out", "stream", "viewer")

    def __init__(self, viewer: Viewer, stream: Stream, port: Port, flags: int) -> None:
        self.viewer, self.stream, self.flags = viewer, stream, flags
        self._port, self.address = port, port.address  # the port must outlive its address
        self.out = this_thread.rows.address
        self.came = viewer.clock.came
        """When the last frame arrived."""

    def catch_up(self) -> None:
        viewer, came = self.viewer, self.came
        if came > viewer.clock.came:
            viewer.seen = max(viewer.seen, came)
            viewer.clock.note(self.stream.t, came)


class Lanes:
    def __init__(self) -> None:
        self.by_name: dict[str, Lane] = {}

    def open(self, viewer: Viewer, stream: Stream) -> None:
        """Give a lane to a stream whose frame has just been taken, if it can have one."""
        if _on_time(viewer.clock) and (way := stream.direct()):
            self.by_name[viewer.name] = Lane(viewer, stream, *way)

    def close(self, name: str) -> None:
        if lane := self.by_name.pop(name, None):
            lane.catch_up()

    def renew(self, names: Iterable[str]) -> None:
        """Bring these viewers up to date, and keep the lanes of those that are still on time."""
        for name in names:
            if lane := self.by_name.get(name):
                lane.catch_up()
                if not _on_time(lane.viewer.clock):
                    del self.by_name[name]


def _on_time(clock: Lateness) -> bool:
    return clock.delay < STEADY and clock.step is None
