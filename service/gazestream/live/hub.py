"""All live streams, whatever carries them: sources push samples in, and outputs get messages."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable
from time import perf_counter

from gazestream.core.engine import GENERAL, Engine
from gazestream.core.messages import Error, Fixation, Health, Message, Trial
from gazestream.core.pipeline import QUIET, STILL, push
from gazestream.core.samples import Fov, Packed, Samples, Setup
from gazestream.core.stream import Stream
from gazestream.core.trials.marks import MAX_MARKS, Marker
from gazestream.errors import GazestreamError
from gazestream.live.dispatch import WAY_OUT, Dispatcher
from gazestream.live.lanes import STEADY, Lanes
from gazestream.live.limits import BEHIND, give_back_memory
from gazestream.live.output import Output
from gazestream.live.timing.lateness import STALE, STEP
from gazestream.live.timing.markers import judged, overdue_to
from gazestream.live.timing.silence import SILENT, Silence
from gazestream.live.timing.trust import FRESH
from gazestream.live.viewer import Viewer
from gazestream.settings import Settings

TICK = 0.125
HEALTH_EVERY = 5.0
IDLE = 120.0
"""Seconds of silence after which a stream is forgotten."""
MAX_NAME = 128


def is_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME and name.isprintable()


class Hub(Dispatcher):
    alone = True
    """Whether it has all the streams. A cluster's worker has only some."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        super().__init__()
        self.engine, self.settings = engine, settings
        self.viewers: dict[str, Viewer] = {}
        self._left_paused: deque[str] = deque(maxlen=settings.max_streams)
        """Streams that were forgotten for their silence while their commands were paused."""
        self.received = 0
        self.waited = 0.0
        """The most seconds that any stream's gaze now spends in the backlog."""
        self.broker_overloaded: Callable[[], bool] = lambda: False
        self._ticked, self._most_viewers = perf_counter(), 0
        self.lanes = Lanes()

    def attach(self, output: Output) -> None:
        super().attach(output)
        for name in list(self.lanes.by_name):
            self.lanes.close(name)

    def arrival(self) -> float:
        """When the message that is being taken reached the service."""
        return perf_counter()

    def admit(self, name: str) -> Viewer | None:
        """The viewer that a message is for, or None if it is refused unread."""
        now = self.arrival()
        self.received += 1
        self.lanes.close(name)
        if viewer := self.viewers.get(name) or self.welcome(name, now):
            viewer.seen = now
        return viewer

    def welcome(self, name: str, now: float) -> Viewer | None:
        """A viewer for a new name, unless the name is bad or there is no room."""
        if not is_name(name):
            cause = f"a stream's name must be 1 to {MAX_NAME} printable characters"
            name = "".join(filter(str.isprintable, name[:MAX_NAME])) or "_"
        elif len(self.viewers) >= self.settings.max_streams:
            cause = f"there are {len(self.viewers)} streams already; raise max_streams"
        else:
            viewer = self.viewers[name] = Viewer(name, self.engine.station(name), now)
            return viewer
        self.refuse(Viewer(name, self.engine.tables[GENERAL], now), cause)
        return None

    def drop(self, name: str, count: int) -> None:
        """Count messages that there was no time for, and say so when it begins."""
        self.received += count
        self.counts["dropped"] += count
        if count and (viewer := self.viewers.get(name)):
            now = perf_counter()
            if now - viewer.dropped_at > HEALTH_EVERY:
                cause = "sends more than there is time for; some is dropped, and counted in health"
                self._warn(viewer, Error(name, None, f"this stream {cause}"))
            viewer.dropped, viewer.dropped_at = viewer.dropped + count, now

    def flow(self, name: str, frame: bytes, width: int, came: float) -> bool:
        """Take rows of positions that came at this moment, if their stream has a lane.

        If not, admit and push them. The frame must not be empty.
        """
        lane = self.lanes.by_name.get(name)
        if lane is None or came - lane.came > STEADY:
            return False
        self.received += 1
        stop = push.run(lane.address, lane.out, frame, width, 0, lane.flags)
        if stop == QUIET:
            lane.came = came
            return True
        viewer, messages = lane.viewer, lane.stream.go_on(frame, width, stop)
        viewer.seen = came + viewer.waited
        if stop == STILL:
            self.lanes.close(name)
            self._follow(viewer, lane.stream, Packed(frame, width), messages)
        else:
            lane.came = came
            for message in messages:
                self._pass_on(viewer, message)
        return True

    def push(self, viewer: Viewer, samples: Samples) -> None:
        """Run an admitted message's samples through the engine, and publish what they cause."""
        if not (samples.frame or len(samples.t)):
            return
        try:
            for watcher in self._watchers:
                watcher.see(viewer, samples)
            stream = viewer.stream or self._begin(viewer)
            messages = stream.push(samples)
        except GazestreamError as error:
            self.refuse(viewer, str(error))
            return
        self._follow(viewer, stream, samples, messages)

    def _follow(
        self, viewer: Viewer, stream: Stream, samples: Samples, messages: list[Message]
    ) -> None:
        """Hold the stream's clock against the wall clock, and pass its messages on."""
        t, clock, came = stream.t, viewer.clock, viewer.seen - viewer.waited
        advanced, gap, packed = t != clock.t, came - clock.came, bool(samples.frame)
        if gap > STEP or clock.first == math.inf:
            clock.settle(float(samples.t[0]), t, came)
            self._check_fit(viewer)
            if advanced and came - clock.came > SILENT / clock.speed:
                viewer.trust.doubt(came, clock.stream_time(came))
                viewer.trust.expect_burst(came, gap)
        if not advanced:
            self._look_for_rival(viewer, float(samples.t[-1]))
        # The messages are judged by the clock as it was, so a frame cannot make itself late.
        for message in messages:
            self._pass_on(viewer, message)
        if advanced:
            viewer.silence = None
            if (pause := clock.note(t, came)) > STALE - WAY_OUT:
                news = f"the clock seems to have paused for {pause:.1f} s"
                self._warn(viewer, Error(viewer.name, t, f"{news}; commands and alerts resume"))
            if packed and gap < STEADY and not self.watched(viewer.name):
                self.lanes.open(viewer, stream)

    def mark(self, viewer: Viewer, marker: Marker) -> None:
        """Take an admitted marker, which starts or ends a trial."""
        try:
            if stream := viewer.stream:
                marker, fault = judged(marker, stream.t)
                if fault:
                    self._warn(viewer, Error(viewer.name, None, fault))
                stream.mark(*marker)
            else:
                viewer.markers = (*viewer.markers[1 - MAX_MARKS :], marker)
        except GazestreamError as error:
            self.refuse(viewer, str(error))
            return
        for output in self.outputs:
            output.mark(viewer, marker)

    def describe(
        self, viewer: Viewer, fov: Fov | None, setup: Setup | None, speed: float | None = None
    ) -> None:
        """Take what a source says of itself."""
        if (fov, setup) != (viewer.fov, viewer.setup):
            viewer.fov, viewer.setup = fov, setup
            self._change(viewer)
        # Gaze that comes faster than real time is never late, however much faster it is meant to.
        if (speed := min(speed or 1.0, 1.0)) != (clock := viewer.clock).speed:
            clock.set_speed(speed)

    def end(self, name: str, in_time: bool = True) -> None:
        """Forget a stream. If it ended long ago, only its last fixation and trial are news."""
        self.lanes.close(name)
        if (viewer := self.viewers.pop(name, None)) and viewer.stream:
            if viewer.stream.paused and not in_time:
                self._left_paused.append(name)
            for message in viewer.stream.finish():
                if in_time or isinstance(message, Fixation | Trial):
                    self._pass_on(viewer, message)
            self._report(viewer, "ended")
            for output in self.outputs:
                output.leave(name, moved=False)

    def use(self, engine: Engine) -> None:
        """Go on with other models or zones, between two samples of each stream."""
        self.engine = engine
        for viewer in self.viewers.values():
            if viewer.station is not (station := engine.station(viewer.name)):
                viewer.station = station
                self._change(viewer)

    def paused(self, name: str) -> bool:
        viewer = self.viewers.get(name)
        return viewer.stream.paused if viewer and viewer.stream else name in self._left_paused

    def health(self, viewer: Viewer) -> Health | None:
        health = viewer.stream.health() if viewer.stream else None
        if health:
            health.dropped, health.delay = viewer.dropped, round(viewer.clock.delay, 1)
        return health

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self.tick(perf_counter())

    def tick(self, now: float) -> None:
        """All that goes by the wall clock."""
        self.lanes.renew(self.viewers)
        lag, viewers = self.lag(), list(self.viewers.values())
        self.waited = max((viewer.waited for viewer in viewers), default=0.0)
        elapsed, self._ticked = now - self._ticked, now
        for viewer in viewers:
            reachable = viewer.direct or lag < IDLE
            viewer.idle = min(viewer.idle + elapsed * reachable, now - viewer.seen)
            if (step := viewer.clock.step) and lag > BEHIND and not viewer.direct:
                step.since = now  # a delay in the broker is no pause of the tracker's clock
            self.watch(viewer, now, now - viewer.waited)
            if viewer.idle > IDLE:
                self.end(viewer.name, in_time=False)
        self._make_room()
        # `viewers` still holds those that just ended, so their memory is free one tick later.
        self._most_viewers = max(self._most_viewers, len(viewers))
        if len(viewers) < self._most_viewers * 0.8 - 50:
            self._most_viewers = 0
            give_back_memory()

    def watch(self, viewer: Viewer, now: float, read_to: float) -> None:
        """Tell of silence, lateness and health. All gaze that came by `read_to` has been taken."""
        stream, clock = viewer.stream, viewer.clock
        if stream is None:
            if not (viewer.refused and "not_seen" in viewer.station.rules.attention.alerts):
                return
            stream = self._begin(viewer)  # a driver of whom nothing can be read is not seen
        quiet = read_to - clock.came
        silent, late = quiet > SILENT / clock.speed, now - clock.due(clock.t) > FRESH / clock.speed
        if silent or late or viewer.rivals.present(now):
            viewer.trust.doubt(now, t := clock.stream_time(now))
            if silent:
                viewer.silence = viewer.silence or Silence(stream)
                for message in viewer.silence.messages(quiet * clock.speed):
                    self._pass_on(viewer, message, fresh=False)
            if stream.station.watches and (unknown := viewer.trust.overdue(now, t)):
                self._pass_on(viewer, unknown, fresh=False)
        if stream.ledger and stream.ledger.marks.waiting:
            for trial in stream.ended_trials(overdue_to(stream.t, silent * quiet * clock.speed)):
                self.say(trial)
        if clock.delay > STALE or viewer.late_since is not None:
            self._tell_lateness(viewer, now)
        untold = viewer.dropped_at > viewer.reported and now - viewer.reported >= 1
        if untold or viewer.seen - viewer.reported >= HEALTH_EVERY:
            self._report(viewer)

    def _tell_lateness(self, viewer: Viewer, now: float) -> None:
        """Say when a stream has stayed late for a second, and when it is on time again."""
        delay, since = viewer.clock.delay, viewer.late_since
        if delay <= STALE:
            viewer.late_since = None
            if since == math.inf:
                self._report(viewer, "is on time again")
        elif since is None:
            viewer.late_since = now
        elif viewer.clock.came - since > 1:
            viewer.late_since = math.inf
            cause = f"gaze arrives {delay:.1f} s late, so no command or alert is sent"
            hint = "check the link, or declare `speed` in gaze/info if it is meant to run slowly"
            self._warn(viewer, Error(viewer.name, viewer.clock.t, f"{cause}; {hint}"))
            self._report(viewer)

    def _make_room(self) -> None:
        """Near the limit, forget those that have been silent for longer than they were there."""
        if (excess := len(self.viewers) - self.settings.max_streams * 0.9) > 0:
            idle = [v for v in self.viewers.values() if v.idle > max(SILENT, v.seen - v.since)]
            for viewer in sorted(idle, key=lambda v: v.seen - v.since)[: int(2 * excess) + 1]:
                self.end(viewer.name, in_time=False)

    def _begin(self, viewer: Viewer) -> Stream:
        viewer.stream = self.engine.stream(viewer.name, viewer.fov, viewer.setup)
        for marker in viewer.markers:
            viewer.stream.mark(*marker)
        viewer.markers = ()
        if viewer.name in self._left_paused:
            self._left_paused.remove(viewer.name)
            viewer.stream.pause()
        self._log(logging.INFO, viewer.name, "began")
        return viewer.stream

    def _change(self, viewer: Viewer) -> None:
        self.lanes.close(viewer.name)
        if stream := viewer.stream:
            stream.change(viewer.station, viewer.fov, viewer.setup)
            self._check_fit(viewer)

    def _look_for_rival(self, viewer: Viewer, t: float) -> None:
        own, now = viewer.clock.t, viewer.seen
        if viewer.rivals.note(t, own, now):
            viewer.trust.doubt(now, own)
            cause = f"two sources publish under this name, with clocks {abs(t - own):.1f} s apart"
            self._warn(viewer, Error(viewer.name, own, f"{cause}; give each a name of its own"))

    def _report(self, viewer: Viewer, news: str = "") -> None:
        first = viewer.reported == viewer.since
        viewer.reported = max(viewer.seen, viewer.dropped_at)
        if health := self.health(viewer):
            self.say(health)
            if news or first:
                self._log(logging.INFO, viewer.name, f"{news or 'is live'}: {health}")

    def _check_fit(self, viewer: Viewer) -> None:
        if viewer.stream and (mismatch := viewer.stream.mismatch) != viewer.mismatch:
            viewer.mismatch = mismatch
            if mismatch:
                self._log(logging.WARNING, viewer.name, mismatch)
