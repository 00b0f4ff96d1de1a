"""All live streams, whatever carries them: sources push samples in, listeners get messages."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from time import perf_counter

from gazestream.core.messages import Attention, Dwell, Error, Event, Fixation, Health, Message
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.stream import Engine, Stream
from gazestream.errors import GazestreamError
from gazestream.live.limits import BEHIND, Allowance, give_back_memory
from gazestream.live.viewer import SILENT, Viewer
from gazestream.settings import Settings

log = logging.getLogger(__name__)

TICK = 0.25
HEALTH_EVERY = 5.0
IDLE = 120.0
"""Seconds of silence after which a stream is forgotten."""
STALE = 2.0
"""Gaze that is this many seconds late fires no command and no alert."""
MAX_NAME = 128


class Hub:
    alone = True
    """Whether it has all the streams. A cluster's worker has only some."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.viewers: dict[str, Viewer] = {}
        self.listeners: list[Callable[[Message], None]] = []
        self.taps: list[Callable[[Viewer, Samples], None]] = []
        """Each is shown all samples, before the engine is."""
        self.leavers: list[Callable[[str], None]] = []
        """Each is told the name of a stream that has ended, or was forgotten."""
        self.movers: list[Callable[[str], None]] = []
        """Each is told the name of a stream that goes on with another worker."""
        self.lag: Callable[[], float] = lambda: 0.0
        """Seconds that the broker's messages wait before they get here. Infinite while none can."""
        self.received = 0
        self.counts = Counter[str]()
        """Messages that were `dropped` under load, `refused`, or too `stale` to act on."""
        self.waited = 0.0
        """The most seconds that any stream's gaze now spends in the backlog."""
        self._errors, self._log_lines = Allowance(500, 100), Allowance(50, 2)
        self._ticked, self._crowd = perf_counter(), 0

    def admit(self, name: str) -> Viewer | None:
        """The viewer that a message is for, or None if it is refused unread."""
        now = perf_counter()
        self.received += 1
        if viewer := self.viewers.get(name) or self.welcome(name, now):
            viewer.seen = now
        return viewer

    def drop(self, name: str, count: int) -> None:
        """Count messages that there was no time for, and say so when it begins."""
        self.received += count
        self.counts["dropped"] += count
        if count and (viewer := self.viewers.get(name)):
            now = perf_counter()
            if now - viewer.dropped_at > HEALTH_EVERY and self._errors.take(now):
                cause = "sends more than there is time for; some is dropped, and counted in health"
                self._log(logging.WARNING, name, cause)
                self.say(Error(name, None, f"this stream {cause}"))
            viewer.dropped, viewer.dropped_at = viewer.dropped + count, now

    def push(self, viewer: Viewer, samples: Samples) -> None:
        """Run an admitted message's samples through the engine, and tell the listeners."""
        if not len(samples.t):
            return
        viewer.heard = viewer.seen
        try:
            for tap in self.taps:
                tap(viewer, samples)
            messages = (
                viewer.stream.push(samples) if viewer.stream else self._begin(viewer, samples)
            )
        except GazestreamError as error:
            self.refuse(viewer, str(error))
            return
        for message in messages:
            self._pass_on(viewer, message)

    def describe(self, viewer: Viewer, fov: Fov | None, setup: Setup | None) -> None:
        """Take what a source says of itself."""
        if (fov, setup) != (viewer.fov, viewer.setup):
            viewer.fov, viewer.setup = fov, setup
            if stream := viewer.stream:
                stream.source_fov, stream.setup = fov, self.settings.setup or setup
                stream.use(self.engine)
                self._check_fit(stream)

    def refuse(self, viewer: Viewer, cause: str) -> None:
        self._pass_on(viewer, Error(viewer.name, None, cause))

    def end(self, name: str, in_time: bool = True) -> None:
        """Forget a stream. If it ended long ago, only its last fixation is still news."""
        if (viewer := self.viewers.pop(name, None)) and viewer.stream:
            for message in viewer.stream.finish():
                if in_time or isinstance(message, Fixation):
                    self._pass_on(viewer, message)
            self._report(viewer, "ended")
            for leaver in self.leavers:
                leaver(name)

    def use(self, engine: Engine) -> None:
        """Go on with another model or other zones, between two samples of each stream."""
        self.engine = engine
        for viewer in self.viewers.values():
            if viewer.stream:
                viewer.stream.use(engine)
                self._check_fit(viewer.stream)

    def say(self, message: Message) -> None:
        for listener in self.listeners:
            try:
                listener(message)
            except Exception:  # the others, and the next message, must not suffer
                if self._log_lines.take(perf_counter()):
                    log.exception("a %s message could not be passed on", message.type)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self.tick(perf_counter())

    def tick(self, now: float) -> None:
        """All that goes by the wall clock."""
        lag, viewers = self.lag(), list(self.viewers.values())
        self.waited = max((viewer.waited for viewer in viewers), default=0.0)
        elapsed, self._ticked = now - self._ticked, now
        for viewer in viewers:
            reachable = viewer.direct or lag < IDLE
            viewer.idle = min(viewer.idle + elapsed * reachable, now - viewer.seen)
            self.watch(viewer, now, max(lag, viewer.waited) > BEHIND and not viewer.direct)
            if viewer.idle > IDLE:
                self.end(viewer.name, in_time=False)
        if (excess := len(self.viewers) - self.settings.max_streams * 0.9) > 0:
            # Room is made from those that have been silent for longer than they were ever there.
            idle = [v for v in self.viewers.values() if v.idle > max(SILENT, v.seen - v.since)]
            for viewer in sorted(idle, key=lambda v: v.seen - v.since)[: int(2 * excess) + 1]:
                self.end(viewer.name, in_time=False)
        self._crowd = max(self._crowd, len(viewers))
        if len(viewers) < self._crowd * 0.8 - 50:  # a tick late, when nothing holds those that left
            self._crowd = 0
            give_back_memory()

    def watch(self, viewer: Viewer, now: float, behind: bool) -> None:
        """Follow a viewer's clock, and tell of its silence and its health."""
        viewer.follow_clock(now, behind)
        for message in viewer.silence(now):
            self.say(message)
        untold = viewer.dropped_at > viewer.reported and now - viewer.reported >= 1
        if untold or viewer.seen - viewer.reported >= HEALTH_EVERY:
            self._report(viewer)

    def welcome(self, name: str, now: float) -> Viewer | None:
        """A viewer for a new name, unless the name is bad or there is no room."""
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            cause = f"a stream's name must be 1 to {MAX_NAME} printable characters"
            name = "".join(filter(str.isprintable, name[:MAX_NAME])) or "_"
        elif len(self.viewers) >= self.settings.max_streams:
            cause = f"there are {len(self.viewers)} streams already; raise max_streams"
        else:
            viewer = self.viewers[name] = Viewer(name, now)
            return viewer
        self.refuse(Viewer(name, now), cause)
        return None

    def _begin(self, viewer: Viewer, samples: Samples) -> list[Message]:
        setup, explain = self.settings.setup or viewer.setup, self.settings.explain
        stream = viewer.stream = self.engine.stream(viewer.name, viewer.fov, setup, explain)
        messages = stream.push(samples)
        viewer.start_clock(min(stream.t, float(samples.t[0])))
        self._log(logging.INFO, viewer.name, "began")
        self._check_fit(stream)
        return messages

    def _pass_on(self, viewer: Viewer, message: Message) -> None:
        if isinstance(message, Error):
            self.counts["refused"] += 1
            if message.t is not None and message.t < viewer.t:  # the clock has started again
                viewer.start_clock(message.t)
            if not (viewer.errors.take(viewer.seen) and self._errors.take(viewer.seen)):
                return
            self._log(logging.WARNING, viewer.name, message.message)
        elif isinstance(message, Event | Attention | Dwell):
            if self._too_late(viewer, message, viewer.age(message.t)):
                return
            if isinstance(message, Event):
                if message in viewer.fired:
                    self.refuse(viewer, f"{message.name!r} was not sent again for the same gaze")
                    return
                viewer.fired.append(message)
        else:
            viewer.t = message.t
        self.say(message)

    def _too_late(self, viewer: Viewer | None, message: Message, age: float) -> bool:
        """Whether to withhold a command, an alert or progress. The end of a look never is."""
        late = age > STALE and not (isinstance(message, Dwell) and message.progress == 0)
        if late:
            self.counts["stale"] += 1
            if viewer and isinstance(message, Event):
                self.refuse(viewer, f"{message.name!r} was not sent: its gaze is {age:.1f} s old")
        return late

    def health(self, viewer: Viewer) -> Health | None:
        health = viewer.stream.health() if viewer.stream else None
        if health:
            health.dropped = viewer.dropped
        return health

    def _report(self, viewer: Viewer, news: str = "") -> None:
        first = viewer.reported == viewer.since
        viewer.reported = max(viewer.seen, viewer.dropped_at)
        if health := self.health(viewer):
            self.say(health)
            if news or first:
                self._log(logging.INFO, viewer.name, f"{news or 'is live'}: {health}")

    def _check_fit(self, stream: Stream) -> None:
        if stream.mismatch:
            self._log(logging.WARNING, stream.name, stream.mismatch)

    def _log(self, level: int, name: str, text: str) -> None:
        if self._log_lines.take(perf_counter()):
            log.log(level, "%r %s", name, text, extra={"stream": name})
