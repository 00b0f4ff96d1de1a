"""What the engine says about a stream. Each is published as JSON under its `type`."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal["warming_up", "tracking_lost", "unsure", "unfamiliar"]
AttentionState = Literal["attentive", "distracted", "unknown"]
Alert = Literal["long_glance", "time_sharing", "attend", "addw"]


@dataclass(slots=True)
class Prediction:
    """What the viewer is doing. `label` is null when the model should not be believed."""

    stream: str
    t: float
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    reason: Reason | None
    type: Literal["prediction"] = "prediction"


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
    type: Literal["fixation"] = "fixation"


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
    type: Literal["attention"] = "attention"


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
class Error:
    """A refused message, or a fault of the stream."""

    stream: str
    t: float | None
    message: str
    type: Literal["error"] = "error"
