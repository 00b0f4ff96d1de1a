"""Messages on their way to the outputs, and whether each is still in time."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from time import perf_counter

from gazestream.core.messages import Attention, Dwell, Error, Event, Message
from gazestream.core.signal.clock import LATE
from gazestream.live.limits import Allowance
from gazestream.live.output import Output
from gazestream.live.timing.lateness import STALE
from gazestream.live.timing.trust import FRESH
from gazestream.live.viewer import Viewer

log = logging.getLogger(__name__)

WAY_OUT = 0.1
"""The least seconds that a message is allowed for its way to a subscriber."""
_ACTIONS = Event, Attention, Dwell


class Dispatcher:
    def __init__(self) -> None:
        self.outputs: tuple[Output, ...] = ()
        self.lag: Callable[[], float] = lambda: 0.0
        """Seconds that a message takes to the broker and back. Infinite while it is away."""
        self.oldest: Callable[[], float] = lambda: 0.0
        """The most seconds that a message from the broker may have waited before it was read."""
        self.counts = Counter[str]()
        """Messages that were `dropped` under load, `refused`, or too `stale` to act on."""
        self._watchers: tuple[Output, ...] = ()
        self._errors, self._log_lines = Allowance(500, 100), Allowance(50, 2)

    def attach(self, output: Output) -> None:
        if output not in self.outputs:
            self._set_outputs((*self.outputs, output))

    def detach(self, output: Output) -> None:
        self._set_outputs(tuple(other for other in self.outputs if other is not output))

    def _set_outputs(self, outputs: tuple[Output, ...]) -> None:
        # Samples come far more often than messages, so only those that want them are called.
        self.outputs = outputs
        self._watchers = tuple(each for each in outputs if type(each).see is not Output.see)

    def watched(self, name: str) -> bool:
        return any(watcher.watches(name) for watcher in self._watchers)

    def now(self) -> float:
        return perf_counter()

    def say(self, message: Message) -> None:
        for output in self.outputs:
            try:
                output.say(message)
            except Exception:  # the others, and the next message, must not suffer
                if self._log_lines.take(perf_counter()):
                    log.exception("a %s message could not be passed on", message.type)

    def refuse(self, viewer: Viewer, cause: str) -> None:
        viewer.refused = True
        self._pass_on(viewer, Error(viewer.name, None, cause))

    def _pass_on(self, viewer: Viewer, message: Message, fresh: bool = True) -> None:
        """Publish a message if it is still in time. It is `fresh` unless it stands for silence."""
        if isinstance(message, _ACTIONS):
            self._act(viewer, message, fresh)
        elif isinstance(message, Error):
            self.counts["refused"] += 1
            if message.t is not None and message.t < viewer.clock.t - LATE:  # a new clock
                viewer.clock.start(message.t, viewer.seen - viewer.waited)
            self._warn(viewer, message)
        else:
            self.say(message)

    def _act(self, viewer: Viewer, message: Event | Attention | Dwell, fresh: bool) -> None:
        """The one place that decides whether a message is too old."""
        age = (
            self._age(viewer, message.t) if fresh else self.now() - viewer.clock.reached(message.t)
        )
        if isinstance(message, Attention):
            if age > (FRESH if message.state == "attentive" else STALE):
                self.counts["stale"] += 1
                viewer.trust.withheld(message)
                return
            message = viewer.trust.judged(message, self.now(), fresh)
        elif age > STALE and not (isinstance(message, Dwell) and message.progress == 0):
            self.counts["stale"] += 1
            if isinstance(message, Event):
                why = f"its gaze is {age:.1f} s old" if age < math.inf else "the broker is away"
                self.refuse(viewer, f"{message.name!r} was not sent: {why}")
            return
        elif isinstance(message, Event):
            if message in viewer.fired:
                self.refuse(viewer, f"{message.name!r} was not sent again for the same gaze")
                return
            viewer.fired.append(message)
        self.say(message)

    def _age(self, viewer: Viewer, t: float) -> float:
        """How late a message about gaze of time `t` would reach its subscriber, if sent now."""
        now, lag = self.now(), self.lag()
        held = now - viewer.seen + viewer.waited + viewer.queued
        if not viewer.direct:
            held = max(held, self.oldest() - lag) if lag < math.inf else lag
        elif lag == math.inf:  # the other outputs need no broker
            lag = 0.0
        return max(now - viewer.clock.due(t), held) + max(lag, WAY_OUT)

    def _warn(self, viewer: Viewer, error: Error) -> None:
        if viewer.errors.take(viewer.seen) and self._errors.take(viewer.seen):
            self._log(logging.WARNING, viewer.name, error.message)
            self.say(error)

    def _log(self, level: int, name: str, text: str) -> None:
        if self._log_lines.take(perf_counter()):
            log.log(level, "%r %s", name, text, extra={"stream": name})
