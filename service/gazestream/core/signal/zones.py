"""Named areas of the view, and which of them a gaze position lies in."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from gazestream.core.jit import Record, record, step

ELSEWHERE = -1
"""Valid gaze that lies in no configured zone."""
LOST = -2

MAX_ZONES = 64
MAX_CORNERS = 32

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


def _fraction(value: float) -> float:
    if abs(value) > 10:
        raise ValueError(f"{value:g} is far outside the view; give fractions of it, not pixels")
    return value


Name = Annotated[str, Field(max_length=64), AfterValidator(_name)]
Topic = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_topic)]
Fraction = Annotated[float, AfterValidator(_fraction)]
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

    rect: tuple[Fraction, Fraction, Fraction, Fraction] | None = None
    polygon: tuple[tuple[Fraction, Fraction], ...] | None = Field(
        default=None, max_length=MAX_CORNERS
    )
    role: Role | None = None
    dwell: Duration | None = None
    icon: Icon | None = None

    @property
    def drawn(self) -> bool:
        """Whether it has a shape, so that a position can lie in it."""
        return bool(self.rect or self.polygon)

    @property
    def area(self) -> float:
        if self.rect:
            return (self.rect[2] - self.rect[0]) * (self.rect[3] - self.rect[1])
        x, y = np.reshape(self.polygon or (), (-1, 2)).T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

    @field_validator("rect")
    @classmethod
    def _upright(cls, rect: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if rect and (rect[0] >= rect[2] or rect[1] >= rect[3]):
            raise ValueError(
                f"the rectangle {list(rect)} is inverted or empty; give left, top, right, bottom,"
                " with left < right and top < bottom"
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
        if self.rect and self.polygon:
            raise ValueError(f"{self.name!r} has both rect and polygon; give one")
        if self.topic and not self.dwell:
            raise ValueError(f"{self.name!r} has a topic but no dwell, so it would never be sent")
        if (self.state_topic or self.action) and not self.dwell:
            key = "state_topic" if self.state_topic else "action"
            raise ValueError(f"{self.name!r} has no dwell, so put {key} on its gesture")
        return self


SHAPES = record(
    ("count", "i8"),
    ("zone", "i8", MAX_ZONES),
    ("box", "f4", (MAX_ZONES, 4)),
    ("corners", "i8", MAX_ZONES),
    ("polygon", "f4", (MAX_ZONES, MAX_CORNERS, 2)),
)


def pack_shapes(shapes: Record, zones: tuple[Zone, ...]) -> None:
    """Smallest first, so that no zone is hidden by one around it."""
    drawn = sorted((round(zone.area, 9), k) for k, zone in enumerate(zones) if zone.drawn)
    shapes["count"] = len(drawn)
    for i, (_, k) in enumerate(drawn):
        shapes["zone"][i], zone = k, zones[k]
        if zone.rect:
            shapes["box"][i] = zone.rect
        elif zone.polygon:
            shapes["box"][i] = *np.min(zone.polygon, axis=0), *np.max(zone.polygon, axis=0)
            shapes["corners"][i] = len(zone.polygon)
            shapes["polygon"][i, : len(zone.polygon)] = zone.polygon


@step
def zone_at(plan: Record, x: float, y: float) -> int:
    """The index of the smallest zone that holds this position, else ELSEWHERE; LOST for NaN."""
    if x != x or y != y:
        return LOST
    shapes = plan.shapes
    box, polygon = shapes.box, shapes.polygon
    for i in range(shapes.count):
        if box[i, 0] <= x <= box[i, 2] and box[i, 1] <= y <= box[i, 3]:
            corners = shapes.corners[i]
            inside = corners == 0
            for k in range(corners):  # count the edges that a ray to the right crosses
                j = (k + 1) % corners
                x0, y0 = polygon[i, k, 0], polygon[i, k, 1]
                x1, y1 = polygon[i, j, 0], polygon[i, j, 1]
                if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                    inside = not inside
            if inside:
                return shapes.zone[i]
    return ELSEWHERE
