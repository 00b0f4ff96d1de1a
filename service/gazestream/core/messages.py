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
class Error:
    """A refused message, or a fault of the stream."""

    stream: str
    t: float | None
    message: str
    type: Literal["error"] = "error"
