"""Named areas of the view, as a config gives them."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

ELSEWHERE = -1
"""Valid gaze that lies in no configured zone."""
LOST = -2
"""No gaze at all. A zone's own index is 0 or more."""

MAX_STUDY_ZONES = 4096
MAX_ZONES = 64
"""Of those, how many names the engine follows from sample to sample: see `Rules.followed`."""
MAX_CORNERS = 32
MAX_LABEL = 256
"""Characters in the name of a trial or stimulus."""

_REACH = {None: 10, "px": 1e6, "deg": 360}

Role = Literal["road", "task", "mirror", "instruments", "cabin"]
"""`task` is the road of a viewer who is not driving: what they ought to be watching."""

Icon = Literal[
    "lamp", "fan", "tv", "blinds", "door", "bell", "music", "heat", "bed", "phone", "power",
    "up", "down", "confirm", "rest",
]  # fmt: skip
"""The pictures that the board has for controls."""


def _name(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError(f"{name!r} is blank or holds a control character")
    return name.strip()


def _topic(topic: str) -> str:
    if "+" in topic or "#" in topic:
        raise ValueError(f"{topic!r} holds a wildcard (+ or #), so nothing can be sent to it")
    if topic.startswith("$") or not topic.isprintable():
        raise ValueError(f"{topic!r} starts with $ or holds a control character")
    return topic


def _coordinate(value: float, info: ValidationInfo) -> float:
    unit = info.data.get("unit")
    if abs(value) > _REACH[unit]:
        hint = "" if unit else '; give fractions of it, not pixels, or add unit = "px"'
        raise ValueError(f"{value:g} is far outside the view{hint}")
    return value


Name = Annotated[str, Field(max_length=64), AfterValidator(_name)]
Topic = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_topic)]
Stimulus = Annotated[
    str, Field(max_length=MAX_LABEL, coerce_numbers_to_str=True), AfterValidator(_name)
]
Coordinate = Annotated[float, AfterValidator(_coordinate)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Duration = Annotated[float, Field(ge=0.01, le=3600)]


class Table(BaseModel):
    """A table of the config file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Command(Table):
    """Something with a name that gaze can fire, and the MQTT message that it then sends."""

    name: Name
    topic: Topic | None = None
    payload: str | None = Field(default=None, max_length=4096)
    state_topic: Topic | None = None
    """Where its device says whether it is on."""
    state_key: Name | None = None
    """The key that holds the state, if the device sends JSON and the key is not `state`."""
    action: Literal["pause", "resume"] | None = None
    """After `pause`, only a command with `resume` can fire."""

    @model_validator(mode="after")
    def _payload_has_a_topic(self) -> Self:
        if self.payload is not None and self.topic is None:
            raise ValueError(f"{self.name!r} has a payload but no topic to send it to")
        return self


class Zone(Command):
    """A named area. With no shape, it is only ever reported by name."""

    stimulus: Stimulus | None = None
    """The zone exists only while this is shown."""
    unit: Literal["px", "deg"] | None = None
    """Of its shape: pixels, or yaw and pitch in degrees. Otherwise fractions of the view."""
    rect: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    polygon: tuple[tuple[Coordinate, Coordinate], ...] | None = Field(
        default=None, max_length=MAX_CORNERS
    )
    circle: tuple[Coordinate, Coordinate, Annotated[Coordinate, Field(gt=0)]] | None = None
    """The centre and the radius. In fractions, the radius is one of the width."""
    role: Role | None = None
    dwell: Duration | None = None
    icon: Icon | None = None

    @property
    def drawn(self) -> bool:
        """Whether it has a shape, so that a position can lie in it."""
        return bool(self.rect or self.polygon or self.circle)

    def exists_in(self, stimulus: str | None) -> bool:
        return self.stimulus is None or self.stimulus == stimulus

    @field_validator("rect")
    @classmethod
    def _upright(cls, rect: tuple[float, ...] | None, info: ValidationInfo) -> object:
        if rect is None:
            return None
        left, top, right, bottom = rect
        # Pitch grows upwards, and people write either of its two edges first.
        in_degrees = info.data.get("unit") == "deg"
        if left >= right or top == bottom or (top > bottom and not in_degrees):
            raise ValueError(
                f"the rectangle {list(rect)} is inverted or empty; give left, top, right, bottom,"
                f" with left < right{'' if in_degrees else ' and top < bottom'}"
            )
        return rect

    @field_validator("polygon")
    @classmethod
    def _has_area(cls, corners: tuple[tuple[float, float], ...] | None) -> object:
        if corners is not None and (
            len(corners) < 3 or np.linalg.matrix_rank(np.subtract(corners, corners[0]), 1e-9) < 2
        ):
            raise ValueError("the polygon has no area; give 3 or more corners, not all in a line")
        return corners

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        shapes = [key for key in ("rect", "polygon", "circle") if getattr(self, key)]
        if len(shapes) > 1:
            raise ValueError(f"{self.name!r} has both {shapes[0]} and {shapes[1]}; give one")
        if self.topic and not self.dwell:
            raise ValueError(f"{self.name!r} has a topic but no dwell, so it would never be sent")
        if (self.state_topic or self.action) and not self.dwell:
            key = "state_topic" if self.state_topic else "action"
            raise ValueError(f"{self.name!r} has no dwell, so put {key} on its gesture")
        return self
