"""Gaze samples, as every source hands them to the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]

Setup = Literal["screen", "head-mounted", "zones"]
"""The kind of source. A model only carries over to sources of its own kind."""

MIN_CONFIDENCE = 0.6
"""A sample with less confidence than this is lost."""


class Fov(NamedTuple):
    """The width and height of the screen or scene camera, in degrees of visual angle."""

    width: float
    height: float


DEFAULT_FOV = Fov(47.7, 28.0)
"""A 24-inch screen at 60 cm, for when nothing states the field of view."""
CABIN_FOV = Fov(100.0, 56.0)
"""The same for zones that have a road, as those of `car` are drawn."""


@dataclass(slots=True)
class Samples:
    """Arrays of one length: `t`, with `x` and `y`, or `yaw` and `pitch`, or `zone`.

    In arrays of numbers NaN is unknown. Arrays of names hold `str` objects, and "" is none.
    """

    t: Array
    """Seconds on the source's clock, float64."""
    x: Array | None = None
    """Fraction of the width from the left, float32. NaN is lost tracking."""
    y: Array | None = None
    """Fraction of the height from the top, float32."""
    zone: Array | None = None
    """Names. An empty name is lost tracking."""
    speed_kmh: Array | None = None
    """The vehicle's speed."""
    yaw: Array | None = None
    """Degrees to the right of straight ahead."""
    pitch: Array | None = None
    """Degrees above straight ahead."""
    head_yaw: Array | None = None
    head_pitch: Array | None = None
    eyelid: Array | None = None
    """How far the eyes are open, in any unit in which more is wider."""
    pupil: Array | None = None
    """The pupil's size, in the source's unit."""
    target_x: Array | None = None
    """Where the viewer was asked to look, as `x` and `y` are given."""
    target_y: Array | None = None
    trial: Array | None = None
    """Names. A trial lasts while `trial` and `stimulus` stay the same, and one is not empty."""
    stimulus: Array | None = None
    frame: bytes = field(default=b"", init=False, repr=False)
    """The samples as rows of bytes, if they came so and nobody has asked for their arrays."""
    width: int = field(default=0, init=False, repr=False)
    """The size of such a row, in steps of 8 bytes."""

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        return Samples(**{key: values[rows] for key, values in self.columns().items()})

    def columns(self) -> dict[str, Array]:
        """The arrays that are there, by name."""
        return {key: values for key in COLUMNS if (values := getattr(self, key)) is not None}

    def with_positions(self, fov: Fov) -> "Samples":
        """The same samples, with any angles as fractions of this field of view."""
        if self.yaw is None or self.pitch is None or self.x is not None:
            return self
        x = 0.5 + np.asarray(self.yaw, float) / fov.width
        y = 0.5 - np.asarray(self.pitch, float) / fov.height
        placed = Samples(*_every_column(self))  # `replace` would take longer than the engine does
        placed.x, placed.y, placed.yaw, placed.pitch = x, y, None, None
        return placed

    @property
    def lost(self) -> Array:
        """Whether each sample is without gaze."""
        across = self.yaw if self.x is None else self.x
        return np.asarray(self.zone == "") if across is None else np.isnan(across)


BINARY = np.dtype([("t", "<f8"), ("x", "<f4"), ("y", "<f4")])
NARROW = 2
"""The width of a BINARY row. A wider row has a float64 for each of so many ROW_COLUMNS."""
ROW_COLUMNS = ("t", "x", "y", "pupil", "speed_kmh", "eyelid", "head_yaw", "head_pitch")


class Packed(Samples):
    """Rows of bytes, which the kernel reads. Arrays are made only when first asked for."""

    __slots__ = ()

    def __init__(self, frame: bytes, width: int = NARROW) -> None:
        self.frame, self.width = frame, width

    def __len__(self) -> int:
        return len(self.frame) // (8 * self.width)

    def __getattr__(self, name: str) -> Any:
        self.__class__ = Samples  # type: ignore[assignment]
        Samples.__init__(self, **_unpacked(self.frame, self.width))
        return getattr(self, name)


def _unpacked(frame: bytes | bytearray, width: int) -> dict[str, Any]:
    if width == NARROW:
        rows = np.frombuffer(frame, BINARY)
        return {"t": rows["t"], "x": rows["x"], "y": rows["y"]}
    table = np.frombuffer(frame).reshape(-1, width).T
    known = [True, True, True, *(table[3:] == table[3:]).any(axis=1).tolist()]
    return {ROW_COLUMNS[place]: table[place] for place in range(width) if known[place]}


COLUMNS = tuple(column.name for column in fields(Samples) if column.init)
TEXT_COLUMNS = ("zone", "trial", "stimulus")
_every_column = attrgetter(*COLUMNS)


def join(parts: Sequence[Samples]) -> Samples:
    """The parts end to end. A column that only some of them have is unknown in the others."""
    if len(widths := {part.width for part in parts}) == 1 and (width := widths.pop()):
        # Without making the arrays of each.
        return Samples(**_unpacked(bytearray().join(part.frame for part in parts), width))
    columns = {}
    for key, *arrays in zip(COLUMNS, *map(_every_column, parts), strict=True):
        if any(array is not None for array in arrays):
            unknown = np.array("", object) if key in TEXT_COLUMNS else np.float32("nan")
            columns[key] = np.concatenate(
                [
                    np.broadcast_to(unknown, len(part)) if array is None else array
                    for part, array in zip(parts, arrays, strict=True)
                ]
            )
    return Samples(**columns)
