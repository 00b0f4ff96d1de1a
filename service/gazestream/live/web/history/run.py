"""One run of a stream: from its first message to its end, or to the next viewer of that name."""

import time
import zlib
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json

from gazestream.core.messages import (
    KINDS,
    Attention,
    Event,
    Fixation,
    Message,
    Prediction,
    Trial,
    to_json,
)
from gazestream.core.signal.clock import LATE
from gazestream.live.web.history.log import SILENT_AFTER, Log

RUN_BYTES = 8000
"""What a run takes beside its logs."""
SUMMARY_BYTES, ZONE_BYTES = 700, 300
"""What the summary of a trial takes, and each zone that it lists."""
LEAP = 600.0
"""Seconds that a clock must gain during a silence to count as another clock."""
LISTED_ZONES = 6

Status = Literal["live", "ended", "lost"]
"""A stream is `lost` if it fell silent and never came back."""


class PredictionTag(NamedTuple):
    label: str | None
    reason: str | None
    classes: tuple[str, ...]
    trial: str | None
    stimulus: str | None


class Run:
    def __init__(self, id: str, name: str, now: float) -> None:
        self.id, self.name = id, name
        self.began = time.time()
        self.status: Status = "live"
        self.dismissed = False
        self.latest: dict[str, Any] = {}
        """The last message of each type."""
        self.predicted_at = self.commanded_at = self.ended_at = self.held_from = now
        """By the monotonic clock. What came before `held_from` has been dropped."""
        self.count = 0
        """Predictions since it began."""
        self.size = RUN_BYTES
        self.predictions = Log[tuple[Any, ...]]()
        """Tags as in `PredictionTag`. Rows of arrival, `t`, confidence and each probability."""
        self.fixations = Log[tuple[str | None, str]]()
        """Tags of label and stimulus. Rows of x, y and duration."""
        self.attention = Log[tuple[str, tuple[str, ...], bool]]()
        self.commands = Log[str]()
        self.trials = Log[tuple[dict[str, Any], bytes]]()
        """Tags of a summary for the page, and the whole message compressed."""
        self._t: float | None = None
        self._label: str | None = None
        self._classes: tuple[str, ...] = ()

    @property
    def dropped(self) -> int:
        """The predictions that are no longer held."""
        return self.count - self.predictions.count

    def continues(self, t: float, now: float) -> bool:
        """Whether a prediction or fixation at `t` is on this run's clock."""
        if self._t is None:
            return True
        quiet = now - self.predicted_at
        return t >= self._t - LATE and not (quiet > SILENT_AFTER and t - self._t > quiet + LEAP)

    def add(self, message: Message, now: float) -> int:
        """Keep a message, and return the bytes by which the run has grown."""
        self.latest[message.type] = message
        if isinstance(message, Prediction):
            size = self._add_prediction(message, now)
        elif isinstance(message, Fixation):
            row = [message.x, message.y, message.end - message.start]
            size = self.fixations.add(now, (self._label, message.stimulus or ""), row)
        elif isinstance(message, Attention):
            state = message.state, tuple(message.alerts), message.unresponsive
            size = self.attention.add(now, state, [])
        elif isinstance(message, Event):
            self.commanded_at = now
            size = self.commands.add(now, message.name, [now])
        elif isinstance(message, Trial):
            summary, packed = _summary(message), zlib.compress(to_json(message), 1)
            taken = len(packed) + SUMMARY_BYTES + ZONE_BYTES * len(summary["zones"])
            size = self.trials.add(now, (summary, packed), [], taken)
        else:
            return 0
        self.size += size
        return size

    def _add_prediction(self, message: Prediction, now: float) -> int:
        self.predicted_at, self._label = now, message.label
        self.count += 1
        # What the service says of a silence is stamped ahead of gaze that may yet come.
        if message.reason != "tracking_lost":
            self._t = message.t
        if (classes := tuple(message.probabilities)) != self._classes:
            self._classes = classes
        tag = message.label, message.reason, self._classes, message.trial, message.stimulus
        row = [now, message.t, message.confidence, *message.probabilities.values()]
        return self.predictions.add(now, tag, row)

    def shrink(self, size: float) -> int:
        """Drop what is oldest until it takes no more than `size` bytes. Returns those freed."""
        before = self.size
        logs: list[Log[Any]] = [self.predictions, self.fixations, self.attention, self.commands]
        while self.size > size:
            held = [log for log in logs if log.count]
            # Trials are a study's results, so they go last.
            log = min(held, key=lambda log: log.oldest().last) if held else self.trials
            if not log.count:
                break
            part = log.drop_oldest()
            self.size -= part.size
            self.held_from = max(self.held_from, part.last)
        return before - self.size

    def summary(self, now: float) -> dict[str, Any]:
        """Its latest message of each type."""
        quiet = now - self.predicted_at
        head = {"stream": self.name, "stale": quiet > SILENT_AFTER, "age": round(quiet, 1)}
        published = {kind: from_json(to_json(message)) for kind, message in self.latest.items()}
        return head | {kind: published.get(kind) for kind in KINDS if kind != "error"}

    def entry(self) -> dict[str, Any]:
        """Its line in the list of runs."""
        held = {"predictions": self.predictions.count, "dropped": self.dropped}
        head = {"run": self.id, "stream": self.name, "began": round(self.began, 3)}
        return head | {"status": self.status} | held


def _summary(trial: Trial) -> dict[str, Any]:
    """A trial with only the zones that were looked at longest."""
    seen = [(name, zone) for name, zone in trial.zones.items() if zone.fixations]
    seen.sort(key=lambda pair: -pair[1].dwell_s)
    return {
        "trial": trial.trial,
        "stimulus": trial.stimulus,
        "duration": trial.end - trial.start,
        "zones": seen[:LISTED_ZONES],
        "seen": len(seen),
        "all": len(trial.zones),
    }
