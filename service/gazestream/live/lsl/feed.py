"""An open LSL stream's way into the hub."""

import math
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

from pylsl.util import LostError

from gazestream.core.messages import Error
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.lsl.inlet import Inlet
from gazestream.recordings.layout import Layout, choose_layout
from gazestream.recordings.options import ReadOptions

SYNC_WITHIN = 3.0
REMIND_EVERY = 5.0


class Feed:
    def __init__(self, hub: Hub, name: str, inlet: Inlet, options: ReadOptions) -> None:
        self.hub, self.name, self.inlet = hub, name, inlet
        self.since = self.heard = perf_counter()
        self.gone = False
        self.correction: float | None = None
        """This machine's LSL clock less the source's."""
        self.shift = 0.0
        """A replay's stamps less the times of its recording."""
        self.after_sync: list[Callable[[], None]] | None = []
        """What waits for the first correction. None once there is no use in waiting."""
        self.layout: Layout | None = None
        self._fault, self._told = "", -math.inf
        try:
            self.layout = choose_layout(inlet.info, options)
        except GazestreamError as error:
            self._complain(str(error))

    def pull(self) -> None:
        """Hand over what has come. The engine gets the source's own times, as from a file."""
        try:
            values, stamps = self.inlet.pull()
            if not (layout := self.layout):
                self._complain(self._fault)
            elif len(stamps) and (viewer := self.hub.admit(self.name)):
                self.heard, viewer.direct = viewer.seen, True
                samples = layout.samples(values, stamps)
                if layout.time is not None and len(samples):
                    self.shift = float(stamps[-1] - samples.t[-1])
                self.hub.describe(viewer, layout.fov, layout.setup)
                self.hub.push(viewer, samples)
        except LostError:
            self.gone = True
        except GazestreamError as error:
            self._complain(str(error))
        except Exception as error:  # it would end the service, for every stream
            self._complain(f"its samples could not be handled: {error!r}")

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
