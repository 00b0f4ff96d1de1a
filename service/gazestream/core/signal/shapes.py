"""Zones' shapes on one view, and which of them a gaze position lies in."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gazestream.core.jit import Array, Record, kernel, record, step
from gazestream.core.samples import Fov
from gazestream.core.signal.zones import ELSEWHERE, LOST, MAX_CORNERS, Zone
from gazestream.errors import GazestreamError

Screen = tuple[float, float]
"""Width and height in pixels."""

RECTANGLE, ELLIPSE = 0, -1
SHAPE = record(
    ("zone", "i8"),
    ("corners", "i8"),  # of a polygon, else RECTANGLE or ELLIPSE
    ("box", "f4", 4),
    ("polygon", "f4", (MAX_CORNERS, 2)),
)


class View(NamedTuple):
    """The screen or scene camera that zones are drawn on."""

    fov: Fov
    screen: Screen | None = None

    def corners(self, zone: Zone) -> Array:
        """As fractions: a polygon's corners, or two of the box around a rectangle or circle."""
        scale, origin = self._unit(zone)
        if not zone.circle:
            points = np.reshape(zone.rect or zone.polygon or (), (-1, 2)) / scale + origin
            return np.sort(points, axis=0) if zone.rect else points
        radii = zone.circle[2] / np.abs(scale)
        if zone.unit is None:  # a fraction of the width, so that the circle is round
            width, height = self.screen or self.fov
            radii[1] *= width / height
        centre = zone.circle[:2] / scale + origin
        return np.array([centre - radii, centre + radii])

    def in_fractions(self, zone: Zone) -> Zone:
        """The zone as a `rect` or `polygon` in fractions, to draw it. A circle gets corners."""
        if not (zone.circle or (zone.unit and zone.drawn)):
            return zone
        points = self.corners(zone)
        if zone.circle:
            angle = np.linspace(0, 2 * np.pi, MAX_CORNERS, endpoint=False)
            radii = np.ptp(points, axis=0) / 2
            points = points[0] + radii * (1 + np.column_stack([np.cos(angle), np.sin(angle)]))
        shape: dict[str, object] = {"unit": None, "circle": None}
        if zone.rect:
            shape["rect"] = tuple(points.ravel().tolist())
        else:
            shape["polygon"] = tuple(map(tuple, points.tolist()))
        return zone.model_copy(update=shape)

    def pack(self, zones: Iterable[tuple[int, Zone]]) -> Array:
        """A SHAPE for each drawn zone, smallest first, so that none is hidden by one around it."""
        drawn = [(index, zone, self.corners(zone)) for index, zone in zones if zone.drawn]
        drawn.sort(key=lambda each: round(_area(each[1], each[2]), 9))
        shapes = np.zeros(len(drawn), SHAPE)
        for shape, (index, zone, points) in zip(shapes, drawn, strict=True):
            shape["zone"], shape["box"] = index, (*points.min(axis=0), *points.max(axis=0))
            if zone.polygon:
                shape["corners"], shape["polygon"][: len(points)] = len(points), points
            else:
                shape["corners"] = ELLIPSE if zone.circle else RECTANGLE
        return shapes

    def _unit(self, zone: Zone) -> tuple[Array, float]:
        """How many of the zone's unit span the view, and at which fraction their zero lies."""
        if zone.unit == "deg":
            return np.array([self.fov.width, -self.fov.height], float), 0.5
        if zone.unit is None:
            return np.ones(2), 0.0
        if self.screen is None:
            raise GazestreamError(
                f"the zone {zone.name!r} is in pixels, so it needs the screen's size;"
                " put screen = [1920, 1080], with your own numbers, at the top of the config"
            )
        return np.array(self.screen, float), 0.0


def _area(zone: Zone, points: Array) -> float:
    if zone.polygon:
        x, y = points.T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return float(np.prod(points[1] - points[0])) * (np.pi / 4 if zone.circle else 1)


@step
def _holds(shape: Record, x: float, y: float) -> bool:
    box, polygon, corners = shape.box, shape.polygon, shape.corners
    if not (box[0] <= x <= box[2] and box[1] <= y <= box[3]):
        return False
    if corners == ELLIPSE:
        across = (2 * x - box[0] - box[2]) / (box[2] - box[0])
        down = (2 * y - box[1] - box[3]) / (box[3] - box[1])
        return across * across + down * down <= 1
    inside = corners == RECTANGLE
    for k in range(corners):  # count the edges that a ray to the right crosses
        j = (k + 1) % corners
        x0, y0, x1, y1 = polygon[k, 0], polygon[k, 1], polygon[j, 0], polygon[j, 1]
        if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
            inside = not inside
    return inside


@step
def zone_at(shapes: Array, count: int, x: float, y: float) -> int:
    """The index of the smallest zone that holds this position, else ELSEWHERE; LOST for NaN."""
    if x != x or y != y:
        return LOST
    for i in range(count):
        if _holds(shapes[i], x, y):
            return shapes[i].zone
    return ELSEWHERE


@kernel
def zones_at(shapes: Array, points: Array) -> Array:
    """`zone_at` for each row of x and y."""
    found = np.empty(len(points), np.int64)
    for i in range(len(points)):
        found[i] = zone_at(shapes, len(shapes), points[i, 0], points[i, 1])
    return found
