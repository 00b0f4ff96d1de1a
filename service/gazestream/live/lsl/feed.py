"""An open LSL stream's way into the hub."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from time import perf_counter

from pylsl.util import LostError

from gazestream.core.messages import Error
from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.lsl.converter import width_of
from gazestream.live.lsl.inlet import Inlet
from gazestream.recordings.trackers.layout import Layout, choose_layout
from gazestream.recordings.trackers.markers import CurrentTrial
from gazestream.recordings.trackers.options import ReadOptions

SYNC_WITHIN = 3.0
REMIND_EVERY = 5.0


class Feed:
    def __init__(
        self, hub: Hub, name: str, inlet: Inlet, options: ReadOptions, host: str = ""
    ) -> None:
        self.hub, self.name, self.inlet, self.host = hub, name, inlet, host
        self.since = self.heard = perf_counter()
        self.gone = False
        self.correction: float | None = None
        """This machine's LSL clock less the source's."""
        self.shift = 0.0
        """A replay's stamps less the times of its recording."""
        self.after_sync: list[Callable[[], None]] | None = []
        """What waits for the first correction. None once there is no use in waiting."""
        self.trials = CurrentTrial()
        """What all the marker streams that are for it have said."""
        self.marked_t = -math.inf
        """The time of the last marker."""
        self.first_t: float | None = None
        self.on_first_gaze: Callable[[], None] = lambda: None
        self.layout: Layout | None = None
        self._fault, self._told = "", -math.inf
        try:
            self.layout = choose_layout(inlet.info, options)
        except GazestreamError as error:
            self._complain(str(error))

    @cached_property
    def kind(self) -> str | None:
        """The same for streams that can be pulled in one batch. Ask once it has settled."""
        return self.layout.kind if self.layout and width_of(self.layout) else None

    @property
    def settled(self) -> bool:
        """Whether it names zones, or has sent gaze that fits its unit."""
        return bool(self.layout and (self.layout.kind or not self.layout.eyes))

    def pull(self) -> None:
        """Hand the hub what has come, if it can be read."""
        try:
            values, stamps = self.inlet.pull()
            if not self.layout:
                self._complain(self._fault)
            elif len(stamps):
                self.push(self.layout.samples(values, stamps), stamps)
        except LostError:
            self.gone = True
        except Exception as error:  # it would end the service, for every stream
            self.fail(error)

    def push(self, samples: Samples, stamps: Array) -> None:
        """The engine gets the source's own times, as from a file."""
        layout = self.layout
        assert layout
        if viewer := self.hub.admit(self.name):
            self.heard, viewer.direct = viewer.seen, True
            if layout.time is not None and len(samples):
                self.shift = float(stamps[-1] - samples.t[-1])
            if self.first_t is None and len(samples):
                self.first_t = float(samples.t[0])
                self.on_first_gaze()
            self.hub.describe(viewer, layout.fov, layout.setup, layout.stream.speed)
            self.hub.push(viewer, samples)

    def fail(self, error: Exception) -> None:
        known = isinstance(error, GazestreamError)
        self._complain(str(error) if known else f"its samples could not be handled: {error!r}")

    def sync(self) -> None:
        with suppress(LostError):
            self.correction = self.inlet.correction()
        if self.correction is not None or perf_counter() - self.since > SYNC_WITHIN:
            self.stop_waiting()

    def stop_waiting(self) -> None:
        waiting, self.after_sync = self.after_sync, None
        for callback in waiting or ():
            callback()

    def _complain(self, cause: str) -> None:
        """Log a fault once, and publish it again now and then, for those who subscribe later."""
        if cause != self._fault:
            self._fault, self._told = cause, perf_counter()
            if viewer := self.hub.admit(self.name):
                self.hub.refuse(viewer, cause)
        elif perf_counter() - self._told > REMIND_EVERY:
            self._told = perf_counter()
            self.hub.say(Error(self.name, None, cause))
