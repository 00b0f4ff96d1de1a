"""From a tracker's numbers to samples. Files and LSL streams share this."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gazestream.core.samples import MIN_CONFIDENCE, Array, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.names import Column, Names
from gazestream.recordings.trackers.profiles import Profile

Size = tuple[float, float]
Kind = Literal["x", "yaw", "direction", "zone"]
Numbers = Callable[[int], Array]
"""Gives the numbers in the column at a place, as float64."""

_FURTHER = ("speed_kmh", "head_yaw", "head_pitch", "eyelid", "pupil", "target_x", "target_y")
_LARGEST = 1e30
"""Beyond this, a number stands for "none", as the smallest float32 does."""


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

    def read(self, numbers: Numbers, t: Array) -> Samples:
        """The samples but for any zones. Positions are still in the source's own unit."""
        samples = Samples(t)
        if self.eyes:
            across, down = self._gaze(numbers)
            if self.kind == "x":
                samples.x, samples.y = across, down
            else:
                samples.yaw, samples.pitch = across.astype(np.float32), down.astype(np.float32)
        for key, columns in self.further.items():
            values = _mean([_known(key, _values(numbers, column)) for column in columns])
            if self.measured:
                values = np.where(_values(numbers, self.measured) == 0, np.nan, values)
            if not np.isnan(values).all():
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

    def _gaze(self, numbers: Numbers) -> tuple[Array, Array]:
        """The mean of the eyes that are tracked, or NaN where none is."""
        across, down = zip(*(self._eye(numbers, eye) for eye in self.eyes), strict=True)
        return _mean(across), _mean(down)

    def _eye(self, numbers: Numbers, eye: Eye) -> tuple[Array, Array]:
        x, y, *ahead = (_values(numbers, column) for column in eye.axes)
        tracked = (abs(x) < _LARGEST) & (abs(y) < _LARGEST)
        if ahead:
            level = np.hypot(x, ahead[0])
            tracked &= np.hypot(level, y) > 0
            x, y = np.degrees(np.arctan2(x, ahead[0])), np.degrees(np.arctan2(y, level))
        elif len(same := np.flatnonzero(x == y)):
            tracked[same] &= ~self._marks_loss(x[same])
        for flag in filter(None, (eye.valid, self.measured)):
            tracked &= _values(numbers, flag) != 0
        if eye.validity:
            tracked &= ~(_values(numbers, eye.validity) > 1)
        if eye.confidence:
            tracked &= ~(_values(numbers, eye.confidence) < MIN_CONFIDENCE)
        if self.fixating and len(x):
            moved = (np.diff(x, prepend=self._last[0]) != 0) | (
                np.diff(y, prepend=self._last[1]) != 0
            )
            tracked &= moved | (_values(numbers, self.fixating) != 0)
            self._last = x[-1], y[-1]
        if tracked.all():
            return x, y
        return np.where(tracked, x, np.nan), np.where(tracked, y, np.nan)

    def _marks_loss(self, values: Array) -> Array:
        """Whether a sample with this value in both x and y is lost."""
        lost = (values <= -999) | (values >= 9999)
        from_corner = self.kind == "x" and self.profile.origin != "center"
        for marker in [*self.profile.lost, *([0, -1] if from_corner else [])]:
            lost |= values == marker
        return lost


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


def _values(numbers: Numbers, column: Column) -> Array:
    values = numbers(column.place)
    return values if column.scale == 1 else column.offset + column.scale * values


def _known(key: str, values: Array) -> Array:
    known = abs(values) < _LARGEST
    if key == "pupil":  # how trackers write that they see none
        known &= (values != 0) & (values != -1) & (values > -999)
    return np.where(known, values, np.nan)


def _mean(arrays: Sequence[Array]) -> Array:
    """The mean of two eyes, of which one is enough."""
    return arrays[0] if len(arrays) == 1 else (np.fmin(*arrays) + np.fmax(*arrays)) / 2


def to_fractions(x: Array, y: Array, profile: Profile, screen: Size | None) -> tuple[Array, Array]:
    """Apply the profile's unit and origin."""
    if profile.unit == "percent":
        x, y = x / 100, y / 100
    elif profile.unit == "px":
        if screen is None:
            raise GazestreamError(
                "gaze is in pixels, but the size of the screen or scene camera is not stated; "
                "give it, as in --screen 1920x1080"
            )
        x, y = x / screen[0], y / screen[1]
    if profile.origin == "bottom-left":
        y = 1 - y
    elif profile.origin == "center":
        x, y = 0.5 + x, 0.5 - y
    return x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
