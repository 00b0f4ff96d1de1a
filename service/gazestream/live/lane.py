"""A stream whose gaze flows steadily, so that its frames can go straight to the kernel.

Most frames only move a stream on. All that the hub must know of those is when the last one came,
and it catches up with that at its next tick, or when anything else happens to the stream.
"""

from gazestream.core.port import Port
from gazestream.core.results import this_thread
from gazestream.core.stream import Stream
from gazestream.live.viewer import Viewer

STEADY = 0.25
"""Seconds. A lane closes once gaze is this late or has paused this long, as the hub must look."""


class Lane:
    __slots__ = ("_port", "address", "came", "flags", "out", "stream", "viewer")

    def __init__(self, viewer: Viewer, stream: Stream, port: Port, flags: int) -> None:
        self.viewer, self.stream, self.flags = viewer, stream, flags
        self._port, self.address = port, port.address  # the port must outlive its address
        self.out = this_thread.rows.address
        self.came = viewer.seen
        """When the last frame arrived."""

    def catch_up(self) -> None:
        viewer, came = self.viewer, self.came
        if came > viewer.clock.came:
            viewer.seen = came
            viewer.clock.note(self.stream.t, came)

    def steady(self, now: float) -> bool:
        clock = self.viewer.clock
        return now - self.came < STEADY and clock.delay < STEADY and clock.step is None
