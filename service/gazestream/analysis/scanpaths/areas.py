"""Which area a position lies in: a zone, a grown zone, or a cell of the grid behind them."""

import numpy as np

from gazestream.core.samples import Array, Fov
from gazestream.core.signal.shapes import View, zones_at
from gazestream.core.signal.zones import ELSEWHERE, LOST, Zone

OUTSIDE = "outside"
"""Gaze beside the view, which is never moved onto the grid's edge."""


def area_names(zones: tuple[Zone, ...], grid: tuple[int, int] | None) -> list[str]:
    """Zones of different stimuli that share a name are one area."""
    names = list({zone.name.casefold(): zone.name for zone in zones}.values())
    if grid:
        columns, rows = grid
        names += [f"r{row + 1}c{column + 1}" for row in range(rows) for column in range(columns)]
        names.append(OUTSIDE)
    return names


def outline(zone: Zone) -> Array:
    """The corners of a zone that has a shape."""
    if zone.rect:
        left, top, right, bottom = zone.rect
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return np.array(zone.polygon)


def find_areas(
    points: Array,
    zones: tuple[Zone, ...],
    grid: tuple[int, int] | None,
    grow: float,
    fov: Fov,
    stimulus: str | None = None,
) -> Array:
    """For each row of x and y, its index in `area_names`. Negative is lost, or in no area."""
    points = np.ascontiguousarray(points, np.float64)
    areas = np.where(np.isnan(points).any(axis=1), LOST, ELSEWHERE)
    index = {name.casefold(): i for i, name in enumerate(area_names(zones, None))}
    shown = [(index[zone.name.casefold()], zone) for zone in zones if zone.exists_in(stimulus)]
    if zones:
        # The zones' corners are float32. Rounding the points alike keeps one on an edge inside.
        areas = zones_at(View(fov).pack(shown), points.astype(np.float32))
    if grow:
        free = areas == ELSEWHERE
        areas[free] = _nearest_zones(points[free] * fov, shown, grow, fov)
    if grid:
        free = areas == ELSEWHERE
        inside = ((points[free] >= 0) & (points[free] <= 1)).all(axis=1)
        cell = np.minimum((points[free].clip(0, 1) * grid).astype(int), np.subtract(grid, 1))
        cells = np.where(inside, cell[:, 1] * grid[0] + cell[:, 0], grid[0] * grid[1])
        areas[free] = len(index) + cells
    return areas


def _nearest_zones(degrees: Array, zones: list[tuple[int, Zone]], reach: float, fov: Fov) -> Array:
    """The nearest zone within `reach` of each point, which is the same as growing the zones."""
    nearest, least = np.full(len(degrees), ELSEWHERE), np.full(len(degrees), reach)
    for i, zone in zones:
        corners = outline(View(fov).in_fractions(zone)) * fov if zone.drawn else np.empty((0, 2))
        for start, edge in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
            along = ((degrees - start) @ edge / max(edge @ edge, 1e-12)).clip(0, 1)
            distance = np.hypot(*(degrees - start - along[:, None] * edge).T)
            closer = distance < least
            nearest[closer], least[closer] = i, distance[closer]
    return nearest
