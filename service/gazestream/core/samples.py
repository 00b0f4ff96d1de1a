"""Gaze samples, as every source hands them to the engine."""

from dataclasses import dataclass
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
        x, y, zone, speed = self.x, self.y, self.zone, self.speed_kmh
        return Samples(
            self.t[rows],
            None if x is None else x[rows],
            None if y is None else y[rows],
            None if zone is None else zone[rows],
            None if speed is None else speed[rows],
        )

    @property
    def lost(self) -> Array:
        """Whether each sample is without gaze."""
        return np.asarray(self.zone == "") if self.x is None else np.isnan(self.x)
