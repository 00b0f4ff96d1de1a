"""Gaze samples, as every source hands them to the engine."""

from dataclasses import dataclass, fields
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


@dataclass(slots=True)
class Samples:
    """Arrays of one length: `t`, and either `x` and `y`, or `zone`."""

    t: Array
    """Seconds on the source's clock, float64."""
    x: Array | None = None
    """Fraction of the width from the left, float32. NaN is lost tracking."""
    y: Array | None = None
    """Fraction of the height from the top, float32."""
    zone: Array | None = None
    """Names, as `str` objects. An empty name is lost tracking."""
    speed_kmh: Array | None = None
    """The vehicle's speed, float32. NaN is unknown."""

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        columns = (getattr(self, field.name) for field in fields(self))
        return Samples(self.t[rows], *[c if c is None else c[rows] for c in columns][1:])
