"""Trials from LSL marker streams, put on the clock of the gaze that they are for."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from time import perf_counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pylsl.util import LostError

from gazestream.core.signal.clock import LATE
from gazestream.core.trials.marks import Marker
from gazestream.live.lsl.feed import SYNC_WITHIN, Feed
from gazestream.live.lsl.inlet import Inlet
from gazestream.live.lsl.names import Origin
from gazestream.recordings.trackers import markers as texts

REPLAY_MARKERS = "gazestream-replay-markers:"
"""How the source id of a replay's markers starts."""
_KEPT = 256


class _Heard(NamedTuple):
    number: int
    when: float
    stamp: float
    said: texts.Marker


class MarkerFeed:
    def __init__(self, origin: Origin, inlet: Inlet) -> None:
        self.origin, self.inlet, self.gone = origin, inlet, False
        self._since = perf_counter()
        self._correction: float | None = None
        self._heard, self._count = deque[_Heard](maxlen=_KEPT), 0
        self._given = WeakKeyDictionary[Feed, int]()
        """For each gaze stream, how many markers it has had."""

    def pull(self) -> None:
        try:
            values, stamps = self.inlet.pull()
        except LostError:
            self.gone = True
            return
        for row, stamp in zip(values, stamps.tolist(), strict=True):
            if said := texts.parse_value(row[0]):
                self._heard.append(_Heard(self._count, perf_counter(), stamp, said))
                self._count += 1

    def sync(self) -> None:
        with suppress(LostError):
            self._correction = self.inlet.correction()

    def deliver(self, feeds: Iterable[Feed]) -> None:
        """Give each gaze stream that these markers are for those that it has not had."""
        if self._heard:
            for feed in self._audience(list(feeds)):
                given = self._given.get(feed, 0)
                if given < self._count and (offset := self._offset(feed)) is not None:
                    self._give(feed, [h for h in self._heard if h.number >= given], offset)
                    self._given[feed] = self._count

    def _audience(self, feeds: list[Feed]) -> list[Feed]:
        """Those that the config names it for. Of the others, the most closely related to it."""
        name, asked, free = self.origin.name, [], []
        for feed in feeds:
            if (pattern := feed.hub.settings.of(feed.name).markers) is None:
                free.append(feed)
            elif fnmatchcase(name, pattern):
                asked.append(feed)
        stem = name.casefold().removesuffix("markers").rstrip("-_ ")
        namesakes = [feed for feed in free if feed.name.casefold().rstrip("-_ ") == stem]
        if namesakes or asked or self.origin.source_id.startswith(REPLAY_MARKERS):
            return asked + namesakes
        return [feed for feed in free if feed.host == self.origin.host] or free

    def _offset(self, feed: Feed) -> float | None:
        """What puts a stamp on the gaze's own clock, once that is known."""
        if feed.first_t is None or not feed.layout:
            return None
        # A replay's markers have the stamps of samples, which rounding must not put before them.
        own = -feed.shift - 1e-6 if feed.layout.time is not None else 0.0
        if feed.host == self.origin.host:  # one clock, and a measured offset would only add noise
            return own
        if self._correction is not None and feed.correction is not None:
            return own + self._correction - feed.correction
        return own if perf_counter() - max(self._since, feed.since) > SYNC_WITHIN else None

    def _give(self, feed: Feed, news: list[_Heard], offset: float) -> None:
        assert feed.layout and feed.first_t is not None
        trials, markers = feed.trials, list[Marker]()
        for _, when, stamp, said in news:
            lacked_stimulus = trials.trial and not trials.stimulus
            if not trials.take(said):
                continue
            t = said.t if said.t is not None and feed.layout.time is None else stamp + offset
            if when < feed.since:  # from before the gaze, so the last holds from its start
                t, markers = feed.first_t, []
            elif lacked_stimulus and said.rank == texts.PLAIN and t - feed.marked_t < LATE:
                t = feed.marked_t  # a trial's first picture is often named after it has begun
            markers.append(Marker(t, trials.trial, trials.stimulus))
            feed.marked_t = t
        if markers and (viewer := feed.hub.admit(feed.name)):
            for marker in markers:
                feed.hub.mark(viewer, marker)
