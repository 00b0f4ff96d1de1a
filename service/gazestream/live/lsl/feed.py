"""An open LSL stream's way into the hub."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import accumulate, pairwise
from time import perf_counter

import numpy as np
from pylsl.util import LostError

from gazestream.core.messages import Error
from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.lsl.inlet import Inlet
from gazestream.recordings.trackers.layout import Layout, choose_layout
from gazestream.recordings.trackers.markers import CurrentTrial
from gazestream.recordings.trackers.options import ReadOptions

SYNC_WITHIN = 3.0
REMIND_EVERY = 5.0
MAX_WAITED = 0.003
"""Seconds for which a chunk may have lain in its inlet. Any further delay is the source's own."""


class Feed:
    def __init__(
        self, hub: Hub, name: str, inlet: Inlet, options: ReadOptions, host: str = ""
    ) -> None:
        self.hub, self.name, self.inlet, self.host = hub, name, inlet, host
        self.since = self.heard = perf_counter()
        self.gone = False
        self.due = 0.0
        """Until this moment, no sample that comes can show that a saccade has ended a fixation."""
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

    def pull(self) -> tuple[Array, Array] | None:
        """The values and stamps that have come, if any have and they can be read."""
        try:
            values, stamps = self.inlet.pull()
        except LostError:
            self.gone = True
            return None
        if not self.layout:
            self._complain(self._fault)
        return (values, stamps) if self.layout and len(stamps) else None

    def push(self, layout: Layout, samples: Samples, stamps: Array) -> None:
        """The engine gets the source's own times, as from a file."""
        if viewer := self.hub.admit(self.name):
            self.heard, viewer.direct = viewer.seen, True
            if layout.time is not None and len(samples):
                self.shift = float(stamps[-1] - samples.t[-1])
            if self.first_t is None and len(samples):
                self.first_t = float(samples.t[0])
                self.on_first_gaze()
            self.hub.describe(viewer, layout.fov, layout.setup, layout.stream.speed)
            self.hub.push(viewer, samples)
            if (stream := viewer.stream) and layout.eyes:
                clock = viewer.clock
                self.due = clock.came - min(clock.delay, MAX_WAITED) + stream.calm_for()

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


def pull(feeds: Iterable[Feed]) -> None:
    """Hand the hub what has come.

    A chunk has a sample or two, and converting it costs as much as converting hundreds. So the
    chunks of trackers of one kind are converted as one.
    """
    kinds: dict[object, list[tuple[Feed, Layout, Array, Array]]] = {}
    for feed in feeds:
        if (chunk := feed.pull()) and (layout := feed.layout):
            kinds.setdefault(layout.kind or feed, []).append((feed, layout, *chunk))
    for chunks in kinds.values():
        owners, layouts, values, stamps = zip(*chunks, strict=True)
        try:
            whole = layouts[0].samples(np.concatenate(values), np.concatenate(stamps))
        except GazestreamError as error:  # only a layout of no kind raises this
            owners[0].fail(error)
            continue
        edges, columns = pairwise(accumulate(map(len, stamps), initial=0)), whole.columns().items()
        parts = [whole]
        if len(chunks) > 1:
            parts = [Samples(**{key: column[a:b] for key, column in columns}) for a, b in edges]
        for feed, layout, samples, own in zip(owners, layouts, parts, stamps, strict=True):
            try:
                feed.push(layout, samples, own)
            except Exception as error:  # it would end the service, for every stream
                feed.fail(error)
