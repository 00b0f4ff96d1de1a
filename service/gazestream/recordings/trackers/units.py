"""Noticing numbers that cannot be in the unit that they are taken for."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.recordings.recording import UnusableError
from gazestream.recordings.trackers.mapping import Size, to_fractions
from gazestream.recordings.trackers.names import Names
from gazestream.recordings.trackers.profiles import Profile, Unit, built_in

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_WORDS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}

MAX_TIME = 1e30
"""A larger number is no time in any unit."""
SLOWEST_STEP_S = 0.4
"""Milliseconds at 2,000 Hz are 0.5 apart, and no tracker is as slow as that in seconds."""
LONGEST_GLANCES_S = 50.0
"""The shorter glances last over 50 ms and under 50 s."""
FAR = 3.0
"""Gaze this many screens from the centre is no gaze beside the screen."""
_LOOKED_AT = 2048
_WIDEST_ANGLE = 60.0
_AS_ANGLES = "name the columns yaw and pitch, as in --columns yaw=x,pitch=y (right and up positive)"


def _middle(values: Array) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])


def typical_step(t: Array) -> float | None:
    """The median step forward in time, if there are enough steps to tell."""
    stride = len(t) // _LOOKED_AT | 1
    steps = t[1::stride] - t[:-1:stride]
    steps = steps[steps > 0]
    return _middle(steps) if len(steps) >= 5 else None


def likely_time_unit(t: Array, units: list[str]) -> str:
    """Of units from large to small, the first that gives an eye tracker's rate."""
    step = typical_step(t) or float(np.diff(t).max(initial=0))
    return next((unit for unit in units if step / PER_SECOND[unit] < SLOWEST_STEP_S), units[-1])


def check_stamps(t: Array) -> None:
    """Refuse an LSL stream of positions whose stamps are no seconds."""
    if (typical_step(t) or 0) >= SLOWEST_STEP_S:
        raise GazestreamError(
            "its time stamps seem to be milliseconds or finer, not seconds; "
            "stamp samples with LSL's local_clock()"
        )


def check_clock(t: Array, zone: Array | None, column: str, stated: bool) -> None:
    """Refuse times that are no seconds. A unit that was `stated` may give any slow rate."""
    step = typical_step(t)
    if len(t) > 50 and np.count_nonzero(t[1:] != t[:-1]) < len(t) / 50:
        raise GazestreamError(
            f"the times in {column!r} hardly ever change; a spreadsheet may have rounded them, "
            "so use the original file"
        )
    if step and step < 2e-5 and (mean := np.diff(t).clip(0).mean()) < 2e-5:
        raise GazestreamError(
            f"samples are {mean:.3g} s apart, faster than any eye tracker; "
            f"give the right unit, as in --columns t={column}:s"
        )
    if stated:
        return
    if zone is None:
        found, most, what = step or 0.0, SLOWEST_STEP_S, "samples are {:.4g} s apart"
    else:
        glances = np.diff(t[np.flatnonzero(np.r_[True, zone[1:] != zone[:-1]])])
        glances = np.sort(glances[glances > 0])
        found = glances[len(glances) // 4] if len(glances) >= 3 else 0.0
        most, what = LONGEST_GLANCES_S, "even short glances last {:.4g} s"
    if found >= most:
        unit = next((unit for unit in _WORDS if found / PER_SECOND[unit] < most), "ns")
        raise UnusableError(
            f"{what.format(found)}, so {column!r} seems to be in {_WORDS[unit]}, not seconds; "
            f"add --columns t={column}:{unit} (or t={column}:s if it is seconds)"
        )


def with_stated_unit(profile: Profile, names: Names, column: int) -> Profile:
    """The profile with the unit in the name of its x column. A user's own unit comes first."""
    stated: Any = names.unit(column)
    if not stated or (profile.unit and profile.name not in built_in()):
        return profile
    if stated in ("degrees", "radians"):
        raise GazestreamError(f"{names.given[column]!r} is in {stated}; {_AS_ANGLES}")
    if stated == "millimetres":
        raise GazestreamError(
            f"{names.given[column]!r} is in millimetres; export pixels, or give the screen's size "
            "in millimetres as --screen, with --columns x=NAME:px,y=NAME:px and any origin=center"
        )
    return replace(profile, unit=stated) if stated in get_args(Unit) else profile


def some_tracked(x: Array, y: Array) -> tuple[Array, Array]:
    """Enough of the positions to judge them by, from all over the arrays."""
    rows = np.flatnonzero(x == x)
    rows = rows[:: len(rows) // _LOOKED_AT | 1]
    return x[rows], y[rows]


def reach(x: Array, y: Array) -> float:
    """How far some tracked positions typically are from (0.5, 0.5)."""
    return _middle(np.maximum(abs(x - 0.5), abs(y - 0.5)))


def with_checked_unit(x: Array, y: Array, profile: Profile, screen: Size | None) -> Profile:
    """The profile with the unit of these tracked positions, unless they contradict it."""
    distance = reach(x, y)
    if profile.unit is None and distance > FAR:
        if screen is None and distance < _WIDEST_ANGLE and min(x.min(), y.min()) < -FAR:
            raise GazestreamError(
                f"x and y reach about {distance:.0f} on either side of 0, so they seem to be "
                f"degrees, not fractions from 0 to 1; {_AS_ANGLES}"
            )
        if screen is None:
            raise GazestreamError(
                f"x and y reach about {distance:.0f}, so they seem to be pixels, not fractions "
                "from 0 to 1; give the size of the screen, as in --screen 1920x1080"
            )
        profile = replace(profile, unit="px")
    if profile.unit != "px":
        return replace(profile, unit=profile.unit or "fraction")
    if distance < 1 and len(x) >= 5 and profile.origin != "center":
        raise GazestreamError(
            "x and y lie between about 0 and 1, so they seem to be fractions, not pixels; "
            "name them with --columns x=NAME:fraction,y=NAME:fraction"
        )
    x, y = to_fractions(x, y, profile, screen)
    if reach(x, y) > FAR:
        raise GazestreamError(
            "most gaze lies several screens beside the screen; check --screen, "
            "and name any value that marks lost tracking, as in --columns lost=-32768"
        )
    if profile.origin is None and is_centred(x, y):
        raise GazestreamError(
            "x and y lie on either side of 0, so they seem to run from the screen's centre; "
            "add origin=center to --columns (y up), or origin=top-left if the gaze was beside "
            f"the screen. For degrees, {_AS_ANGLES}"
        )
    return profile


def is_centred(x: Array, y: Array) -> bool:
    """Whether these fractions of a screen fit it better if they run from its centre."""
    from_corner = np.maximum(abs(x - 0.5), abs(y - 0.5)) <= 0.5
    from_centre = np.maximum(abs(x), abs(y)) <= 0.5
    return bool(from_centre.mean() > max(from_corner.mean() + 0.15, 0.8))
