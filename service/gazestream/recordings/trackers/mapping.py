"""From a tracker's numbers to samples. Files and LSL streams share this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from gazestream.core.readings import (
    ABSENT,
    AXIS,
    EYE,
    FURTHER,
    eye_reading,
    fraction,
    further_reading,
    mean,
)
from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.names import Column, Names
from gazestream.recordings.trackers.profiles import Profile

Size = tuple[float, float]
Kind = Literal["x", "yaw", "direction", "zone"]

_FURTHER = ("speed_kmh", "head_yaw", "head_pitch", "eyelid", "pupil", "target_x", "target_y")
_ORIGINS: dict[str | None, tuple[float, float]] = {"bottom-left": (0, 1), "center": (0.5, 0.5)}
"""As fractions from the top left. From these, y grows upwards."""


class Eye(NamedTuple):
    axes: tuple[Column, ...]
    """x and y, or yaw and pitch, or right, up and ahead."""
    valid: Column | None = None
    validity: Column | None = None
    confidence: Column | None = None


@dataclass
class Mapping:
    """A profile, with the places that its columns have in one source."""

    profile: Profile
    kind: Kind
    eyes: list[Eye]
    """Empty for zones."""
    further: dict[str, list[Column]] = field(default_factory=dict)
    """The columns whose mean gives each optional column of the samples."""
    measured: Column | None = None
    fixating: Column | None = None
    _last: tuple[float, float] = (math.nan, math.nan)

    @classmethod
    def find(cls, profile: Profile, names: Names) -> "Mapping | None":
        """None if the names lack the profile's gaze."""
        if profile.needs and names.find(profile.needs) is None:
            return None
        kinds: list[Kind] = ["zone", "x", "yaw", "direction"]
        for kind in [kind for kind in kinds if profile.names(kind)] or ["x", "yaw", "zone"]:
            eyes = _find_eyes(profile, kind, names)
            if eyes or (kind == "zone" and names.find(profile.zone) is not None):
                return cls.of(profile, kind, eyes, names)
        return None

    @classmethod
    def of(cls, profile: Profile, kind: Kind, eyes: list[Eye], names: Names) -> "Mapping":
        further = {}
        for key in _FURTHER:
            found = filter(None, map(names.column, profile.columns(key)))
            if columns := [_in_degrees(c, profile, names) if "head" in key else c for c in found]:
                further[key] = list(dict.fromkeys(columns))[:2]
        flags = names.column(profile.measured), names.column(profile.fixating)
        return cls(profile, kind, eyes, further, *flags)

    def places(self) -> set[int]:
        """Of all the columns of numbers that are needed."""
        columns = [self.measured, self.fixating]
        columns += [column for group in self.further.values() for column in group]
        columns += [column for eye in self.eyes for column in (*eye.axes, *eye[1:])]
        return {column.place for column in columns if column}

    def packed(self) -> tuple[Array, Array, Array]:
        """The eyes, the further columns and the markers of loss, as `readings` takes them."""
        eyes = [
            (*_packed(eye.axes, 3), *_packed([*eye[1:], self.measured], 4)) for eye in self.eyes
        ]
        further = [
            (*_packed(columns, 2), *_packed([self.measured], 1), key == "pupil")
            for key, columns in self.further.items()
        ]
        from_corner = self.kind == "x" and self.profile.origin != "center"
        markers = [*self.profile.lost, *([0, -1] if from_corner else [])]
        return np.array(eyes, EYE), np.array(further, FURTHER), np.array(markers, float)

    def read(self, cells: Any, t: Array) -> Samples:
        """The samples but for any zones. Positions are still in the source's own unit.

        `cells[place]` is a column, as float64.
        """
        (eyes, further, markers), samples = self.packed(), Samples(t)
        if self.eyes:
            gaze = [self._eye(eye, cells, markers) for eye in eyes]
            across, down = map(_mean, zip(*gaze, strict=True))
            if self.kind == "x":
                samples.x, samples.y = across, down
            else:
                samples.yaw, samples.pitch = across.astype(np.float32), down.astype(np.float32)
        for (key, columns), pair in zip(self.further.items(), further, strict=True):
            sides = [further_reading(pair, pair[side], cells) for side in range(len(columns))]
            if not np.isnan(values := _mean([_or_nan(*side) for side in sides])).all():
                setattr(samples, key, values.astype(np.float32))
        return samples

    def place(self, samples: Samples, screen: Size | None) -> Samples:
        """Turn the positions that `read` gave into fractions from the top left."""
        if samples.x is not None and samples.y is not None:
            samples.x, samples.y = to_fractions(samples.x, samples.y, self.profile, screen)
            if samples.target_x is not None and samples.target_y is not None:
                targets = to_fractions(samples.target_x, samples.target_y, self.profile, screen)
                samples.target_x, samples.target_y = targets
        return samples

    def _eye(self, eye: Any, cells: Any, markers: Array) -> tuple[Array, Array]:
        x, y, tracked = eye_reading(eye, cells, markers)
        if self.fixating and len(x):
            moved = (np.diff(x, prepend=self._last[0]) != 0) | (
                np.diff(y, prepend=self._last[1]) != 0
            )
            place, scale, offset = self.fixating
            tracked &= moved | (offset + scale * cells[place] != 0)
            self._last = x[-1], y[-1]
        return _or_nan(x, tracked), _or_nan(y, tracked)


def _find_eyes(profile: Profile, kind: Kind, names: Names) -> list[Eye]:
    axes = {
        "x": [profile.columns("x"), profile.columns("y")],
        "yaw": [profile.columns("yaw"), profile.columns("pitch")],
        "direction": [profile.direction[start::3] for start in range(3)],
        "zone": [],
    }[kind]
    eyes = []
    for number, wanted in enumerate(zip(*axes, strict=True)):
        found = tuple(filter(None, map(names.column, wanted)))
        if len(found) == len(wanted):
            if kind == "yaw":
                found = tuple(_in_degrees(column, profile, names) for column in found)
            lists = (profile.columns(key) or [""] for key in ("valid", "validity", "confidence"))
            eyes.append(Eye(found, *(names.column(flags[number % len(flags)]) for flags in lists)))
    return list(dict.fromkeys(eyes))[:2]


def _in_degrees(column: Column, profile: Profile, names: Names) -> Column:
    if (profile.angle_unit or names.unit(column.place)) != "radians":
        return column
    return Column(column.place, math.degrees(column.scale), math.degrees(column.offset))


def _packed(columns: Sequence[Column | None], count: int) -> list[tuple[int, float, float]]:
    padded = [*columns, *[None] * count][:count]
    return [tuple(column or Column(ABSENT)) for column in padded]  # type: ignore[misc]


def _or_nan(values: Array, known: Array) -> Array:
    return values if known.all() else np.where(known, values, np.nan)


def _mean(eyes: Sequence[Array]) -> Array:
    return eyes[0] if len(eyes) == 1 else mean(*eyes)


def placement(profile: Profile, screen: Size | None) -> Array:
    """The AXIS across and the one down, by the profile's unit and origin."""
    size = screen if profile.unit == "px" else (100, 100) if profile.unit == "percent" else (1, 1)
    if size is None:
        raise GazestreamError(
            "gaze is in pixels, but the size of the screen or scene camera is not stated; "
            "give it, as in --screen 1920x1080"
        )
    left, top = _ORIGINS.get(profile.origin, (0, 0))
    return np.array([(size[0], left, 1), (size[1], top, -1 if top else 1)], AXIS)


def to_fractions(x: Array, y: Array, profile: Profile, screen: Size | None) -> tuple[Array, Array]:
    across, down = placement(profile, screen)
    return fraction(across, x).astype(np.float32), fraction(down, y).astype(np.float32)
