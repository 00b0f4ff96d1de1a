"""What the engine says about a stream. Each is published as JSON under its `type`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from pydantic import TypeAdapter

Reason = Literal["warming_up", "tracking_lost", "unsure", "unfamiliar"]
AttentionState = Literal["attentive", "distracted", "unknown"]
Alert = Literal[
    "long_glance", "time_sharing", "attend", "addw", "microsleep", "sleep", "drowsy", "not_seen"
]
Signal = Literal["eyes", "head"]


@dataclass(slots=True)
class Prediction:
    """What the viewer is doing. `label` is null when the model should not be believed."""

    stream: str
    t: float
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    reason: Reason | None
    trial: str | None = None
    """This and `stimulus` are only there within a trial."""
    stimulus: str | None = None
    type: Literal["prediction"] = "prediction"


@dataclass(slots=True)
class Word:
    """A pattern of gaze in plain terms, how often it came lately, and its weight for the label."""

    text: str
    count: int
    weight: float


@dataclass(slots=True)
class Example:
    """A moment of the training data that is like the present one."""

    recording: str
    t: float
    label: str
    similarity: float


@dataclass(slots=True, kw_only=True)
class ExplainedPrediction(Prediction):
    """A prediction with what speaks for its most probable class."""

    words: list[Word]
    nearest: list[Example]


@dataclass(slots=True)
class Fixation:
    """A fixation that has ended. `t` is when its end was detected."""

    stream: str
    t: float
    start: float
    end: float
    x: float
    y: float
    zone: str | None
    cut_short: bool
    trial: str | None = None
    """This and `stimulus` are only there if it started within a trial."""
    stimulus: str | None = None
    type: Literal["fixation"] = "fixation"


@dataclass(slots=True)
class Measures:
    """How one zone was looked at in one trial. docs/study.md defines each."""

    fixations: int = 0
    dwell_s: float = 0.0
    first_fixation_s: float | None = None
    visits: int = 0
    mean_fixation_s: float | None = None
    first_pass_s: float | None = None
    dwell_share: float | None = None
    pupil: float | None = None


@dataclass(slots=True)
class Trial:
    """A trial that has ended. `start` and `end` are its first and last sample, and `t` is `end`."""

    stream: str
    t: float
    trial: str | None
    stimulus: str | None
    start: float
    end: float
    zones: dict[str, Measures]
    type: Literal["trial"] = "trial"


@dataclass(slots=True)
class Attention:
    """Whether the viewer watches the road, or the task. `t` is when a threshold was crossed."""

    stream: str
    t: float
    state: AttentionState
    eyes_on_road: bool
    alerts: list[Alert]
    unresponsive: bool
    percent_road_centre: float | None
    attend_buffer: float
    """Seconds left in the AttenD buffer."""
    time_away: float
    """Seconds off the road that count towards time sharing."""
    perclos: float | None = None
    """The share of the last minute with the eyes shut, without blinks. Null without eyelids."""
    signal: Signal | None = None
    """What `state` rests on. Null while it is unknown."""
    type: Literal["attention"] = "attention"

    @property
    def all_alerts(self) -> list[str]:
        """The alerts, and `unresponsive` as one more if it is set."""
        return [*self.alerts, *["unresponsive"] * self.unresponsive]

    @property
    def eyelid_alert(self) -> bool:
        """Whether an alert stands that keeps the state `distracted`, even without tracking."""
        return not {"microsleep", "sleep", "drowsy"}.isdisjoint(self.alerts)


@dataclass(slots=True)
class Event:
    """A command that gaze has fired."""

    stream: str
    t: float
    event: Literal["dwell", "gesture"]
    name: str
    type: Literal["event"] = "event"


@dataclass(slots=True)
class Dwell:
    """How far a look at `zone` has got, from 0 to 1, as one step of the command `name`."""

    stream: str
    t: float
    name: str
    zone: str
    progress: float
    step: int
    steps: int
    type: Literal["dwell"] = "dwell"


@dataclass(slots=True)
class Health:
    """The quality of the signal over the last few seconds, and what was dropped since the start."""

    stream: str
    t: float
    rate_hz: float
    lost: float
    """The share of time without gaze, from 0 to 1."""
    precision_deg: float | None
    samples: int
    late: int
    duplicates: int
    dropped: int = 0
    """Messages that the service had no time for."""
    delay: float = 0.0
    """Seconds by which its gaze now arrives later than it has at best."""
    lost_total: float = 0.0
    """As `lost`, but since the stream began."""
    trial: str | None = None
    """This and `stimulus` are only there within a trial."""
    stimulus: str | None = None
    type: Literal["health"] = "health"

    def __str__(self) -> str:
        precision = f"precision {self.precision_deg}°, " if self.precision_deg else ""
        counts = f"{self.late} late, {self.duplicates} duplicate, {self.dropped} dropped"
        delay = f", arriving {self.delay:g} s late" if self.delay >= 1 else ""
        return f"{self.rate_hz:g} Hz, {self.lost:.0%} lost, {precision}{counts}{delay}"


@dataclass(slots=True)
class Error:
    """A refused message, or a fault of the stream."""

    stream: str
    t: float | None
    message: str
    type: Literal["error"] = "error"


Message = Prediction | Fixation | Trial | Attention | Event | Dwell | Health | Error
KINDS = {kind.__dataclass_fields__["type"].default: kind for kind in get_args(Message)}
"""Each message's class, by its `type`."""


@cache
def _writer(kind: type) -> Callable[[Message], bytes]:
    return TypeAdapter(kind).serializer.to_json


def to_json(message: Message) -> bytes:
    """Strict JSON: a number that is not finite becomes null. No trial is no keys for it."""
    kind: type = type(message)
    return _writer(kind)(message).replace(b',"trial":null,"stimulus":null', b"")
