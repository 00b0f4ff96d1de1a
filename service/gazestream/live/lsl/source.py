"""Gaze in from LSL: find streams as they come and go, and pull all of them on the event loop."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

import pylsl
from pylsl.util import LostError

from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.lsl.batch import Batch, warm_up
from gazestream.live.lsl.feed import Feed
from gazestream.live.lsl.inlet import Inlet
from gazestream.live.lsl.markers import MarkerFeed
from gazestream.live.lsl.names import Names, Origin
from gazestream.live.lsl.threads import giving_way
from gazestream.live.timing.silence import SILENT
from gazestream.recordings.trackers.streams import REPLAY_SOURCE, StreamInfo

log = logging.getLogger(__name__)

MAX_INLETS = 500
POLL = 0.001
LOOK_EVERY = 0.1
AT_EASE = 0.5
"""Seconds between looks at a stream whose gaze flows, and at discovery while it lists a crowd."""
CROWD = 20
FORGET = 3.0
"""Seconds after which discovery forgets an outlet that does not answer."""


class Source:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.on_markers: Callable[[str], None] = lambda name: _tell(name, "marks trials on LSL")
        """Takes the name of each marker stream that is found."""
        self.feeds: dict[str, Feed] = {}
        """By name, for as long as the hub knows the stream."""
        # By the outlet's uid: all that are announced, the gaze that is opening or open, the open.
        self._visible: dict[str, Any] = {}
        self._gaze: dict[str, Origin] = {}
        self._open: dict[str, Feed] = {}
        self._markers: dict[str, MarkerFeed] = {}
        self._batches: list[Batch] = []
        self._alone: list[Feed] = []
        """Those that fit no batch."""
        self._unsettled: deque[Feed] = deque()
        self._followed: set[str] = set()
        self._names = Names()
        self._some_open = asyncio.Event()
        warm_up()

    async def run(self) -> None:
        with giving_way():
            resolver = pylsl.ContinuousResolver(forget_after=FORGET)
        log.info("looking for gaze on LSL")
        async with asyncio.TaskGroup() as group:
            group.create_task(self._poll())
            while True:
                self._visible = {found.uid(): found for found in resolver.results()}
                for uid in self._visible.keys() - self._followed:
                    self._followed.add(uid)
                    group.create_task(self._follow(uid, self._visible[uid]))
                for name in self.feeds.keys() - self._names.held.keys() - self.hub.viewers.keys():
                    del self.feeds[name]
                await asyncio.sleep(LOOK_EVERY if len(self._visible) < CROWD else AT_EASE)

    async def _poll(self) -> None:
        """A thread for each inlet would spend more on the interpreter's lock than on gaze."""
        while True:
            if not self._open:
                self._some_open.clear()
                await self._some_open.wait()
            if self._markers and any(markers.inlet.waiting() for markers in self._markers.values()):
                self._take_markers()
            for batch in self._batches:
                batch.pull()
            for feed in self._alone:
                if feed.inlet.waiting():
                    feed.pull()
            if self._unsettled:
                self._pull_unsettled()
            await asyncio.sleep(POLL)

    def _pull_unsettled(self) -> None:
        """One at a time, as each takes long, and has had nothing to say so far."""
        self._unsettled.rotate()
        if (feed := self._unsettled[0]).inlet.waiting():
            feed.pull()
        if feed.settled:
            self._regroup()

    def _regroup(self) -> None:
        kinds: dict[str | None, list[Feed]] = {}
        for feed in self._open.values():
            if feed.settled:
                kinds.setdefault(feed.kind, []).append(feed)
        self._unsettled = deque(feed for feed in self._open.values() if not feed.settled)
        self._alone = kinds.pop(None, [])
        self._batches = [Batch(self.hub, feeds) for feeds in kinds.values()]

    def _take_markers(self) -> None:
        for markers in self._markers.values():
            markers.pull()
            markers.deliver(self._open.values())

    async def _follow(self, uid: str, found: Any) -> None:
        """Read an outlet if it is gaze or markers, for as long as it is announced."""
        origin, complaint = Origin(found.name(), found.hostname(), found.source_id()), ""
        brief = StreamInfo(origin.name, found.type(), [], origin.source_id)
        while uid in self._visible:
            if not brief.is_gaze(self.hub.settings.profiles):
                if brief.is_markers() and len(self._markers) < MAX_INLETS:
                    await self._read_markers(uid, origin, found)
                await asyncio.sleep(FORGET)
                continue
            self._gaze[uid] = origin
            try:
                if len(self._gaze) > MAX_INLETS:
                    raise GazestreamError(f"the limit of {MAX_INLETS} LSL streams is reached")
                async with Inlet(found) as inlet:
                    await self._read(uid, origin, inlet)
            except LostError:
                pass
            except (GazestreamError, RuntimeError) as error:
                if str(error) != complaint:
                    log.warning("LSL stream %r: %s", origin.name[:200], complaint := str(error))
            finally:
                self._gaze.pop(uid, None)
            await asyncio.sleep(FORGET + 1)
        self._followed.remove(uid)

    async def _read_markers(self, uid: str, origin: Origin, found: Any) -> None:
        try:
            async with Inlet(found) as inlet:
                markers = self._markers[uid] = MarkerFeed(origin, inlet)
                self.on_markers(origin.name)
                try:
                    while not markers.gone and uid in self._visible:
                        markers.sync()
                        markers.pull()
                        markers.deliver(self._open.values())
                        await asyncio.sleep(LOOK_EVERY)
                finally:
                    del self._markers[uid]
        except LostError:
            pass
        except (GazestreamError, RuntimeError) as error:
            log.warning("LSL marker stream %r: %s", origin.name[:200], error)

    async def _read(self, uid: str, origin: Origin, inlet: Inlet) -> None:
        await self._succeed(origin)
        twin = sum(other.name == origin.name for other in self._gaze.values()) > 1
        name = self._names.take(origin, self.hub.viewers, twin)
        try:
            if (before := self.feeds.get(name)) and before.inlet.info != inlet.info:
                self.hub.end(name, in_time=False)
            options = self.hub.settings.read_options(name)
            feed = self.feeds[name] = self._open[uid] = Feed(
                self.hub, name, inlet, options, origin.host
            )
            feed.on_first_gaze = self._take_markers
            self._regroup()
            self._some_open.set()
            if feed.layout:
                _tell(name, f"is on LSL at {origin.host!r}, profile {feed.layout.profile.name}")
            # A cable that is pulled closes no socket, so only discovery can tell.
            while not feed.gone and (uid in self._visible or perf_counter() - feed.heard < SILENT):
                feed.sync()
                if silent := perf_counter() - feed.heard > LOOK_EVERY:
                    feed.pull()  # only this tells that the outlet is gone
                at_ease = feed.after_sync is None and not silent
                await asyncio.sleep(AT_EASE if at_ease else LOOK_EVERY)
            feed.stop_waiting()
            _tell(name, "has left LSL")
            if origin.source_id.startswith(REPLAY_SOURCE):
                self.hub.end(name)
        finally:
            del self._gaze[uid]
            self._open.pop(uid, None)
            self._regroup()
            self._names.release(name)

    async def _succeed(self, origin: Origin) -> None:
        """Wait for a silent outlet of the same source to prove dead, so as to take its name."""
        deadline = perf_counter() + FORGET + 1
        earlier = [
            (uid, feed.heard)
            for uid, feed in self._open.items()
            if self._gaze[uid] == origin and feed.heard > feed.since
        ]
        for uid, heard in earlier:
            while (feed := self._open.get(uid)) and feed.heard == heard:
                if perf_counter() > deadline:
                    return
                await asyncio.sleep(0.02)


def _tell(name: str, news: str) -> None:
    log.info("%r %s", name, news, extra={"stream": name})
