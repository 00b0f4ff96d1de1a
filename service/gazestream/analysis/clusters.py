"""Zones found from the data: DBSCAN over everybody's fixations, as in Reani et al. (2018)."""

import zlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tomli_w
from sklearn.cluster import DBSCAN

from gazestream.analysis.scanpaths.areas import outline
from gazestream.analysis.scanpaths.spelling import fixations_of, fov_of
from gazestream.atomic import write_file
from gazestream.core.samples import Array
from gazestream.core.signal.zones import MAX_ZONES, Zone
from gazestream.errors import GazestreamError
from gazestream.recordings import Recording

SIDES = 16
LATTICE = 8
"""Fixations are pooled in squares of side radius ÷ LATTICE, which bounds DBSCAN's work."""


class FoundZones(NamedTuple):
    zones: tuple[Zone, ...]
    description: str
    """For a paper's methods."""


def find_zones(
    recordings: Sequence[Recording], radius: float = 1.0, min_fixations: int | None = None
) -> FoundZones:
    """A convex zone around each cluster, named A, B, C… from the most fixated. Labels are ignored.

    A cluster's core has `min_fixations` within `radius` degrees: by default 1% of all, at least 5.
    """
    if not 0.05 <= radius <= 45:
        raise GazestreamError(f"the radius is {radius:g}; expected degrees from 0.05 to 45")
    if min_fixations is not None and min_fixations < 1:
        raise GazestreamError(f"min fixations is {min_fixations}; expected 1 or more")
    if not recordings:
        raise GazestreamError("there are no recordings")
    for recording in recordings:
        if recording.samples.zone is not None:
            raise GazestreamError(f"{recording.name} has no positions to find zones in")
    points = np.concatenate([fixations_of(r)[:, 2:] for r in recordings])
    points = points[((points >= 0) & (points <= 1)).all(axis=1)]
    least = min_fixations or max(5, round(len(points) / 100))
    fov = np.median([fov_of(recording) for recording in recordings], axis=0)
    side = radius / LATTICE
    spots, weights = np.unique(np.rint(points * fov / side), axis=0, return_counts=True)
    labels = np.zeros(0, int)
    if len(spots):
        labels = DBSCAN(LATTICE, min_samples=least).fit_predict(spots, sample_weight=weights)
    sizes = np.bincount(labels + 1, weights)[1:]
    if not 0 < len(sizes) <= MAX_ZONES:
        raise GazestreamError(
            f"{len(points):,} fixations form {len(sizes)} clusters of {least} within {radius:g}°; "
            f"expected 1 to {MAX_ZONES}, so change --radius or --min-fixations"
        )
    order = np.argsort(-sizes, kind="stable")
    shapes = [_outline_around(spots[labels == k]) * side / fov for k in order]
    return FoundZones(
        tuple(Zone(name=_name(i), polygon=s.round(5).tolist()) for i, s in enumerate(shapes)),
        f"The zones were convex outlines of the clusters that DBSCAN found among all "
        f"{len(points):,} fixations, blind to the labels (radius {radius:g}°, at least {least}).",
    )


def save_zones(zones: Sequence[Zone], path: str | PathLike[str]) -> None:
    """Write them as config. A file that someone wrote or edited is not replaced."""
    if Path(path).is_file() and not _unedited(Path(path)):
        raise GazestreamError(f"{path}: exists, and was written or edited by hand; name a new file")
    tables = [
        f"\n[[zones]]\n{tomli_w.dumps({'name': zone.name})}polygon = {outline(zone).tolist()}\n"
        for zone in zones
    ]
    body = "".join(tables)
    write_file(path, _header(body) + body)


def _header(body: str) -> str:
    return f"# Zones found by gazestream. Checksum {zlib.crc32(body.encode()):08x}\n"


def _unedited(path: Path) -> bool:
    header, _, body = path.read_text("utf-8", "replace").partition("\n")
    return not header + body or header + "\n" == _header(body)


def _name(index: int) -> str:
    return chr(ord("A") + index % 26) + (str(index // 26 + 1) if index >= 26 else "")


def _outline_around(spots: Array) -> Array:
    """The corners where tangents from SIDES directions meet, a little way outside the spots."""
    angles = np.arange(SIDES) * 2 * np.pi / SIDES
    normals = np.column_stack((np.cos(angles), np.sin(angles)))
    reach = (spots @ normals.T).max(axis=0) + LATTICE / 4
    pairs = np.stack((normals, np.roll(normals, -1, axis=0)), axis=1)
    return np.linalg.solve(pairs, np.column_stack((reach, np.roll(reach, -1)))[..., None])[..., 0]
