"""One driver's open and shut levels, learned from `eyelid` in any unit.

The open level is the upper quartile of half a minute of open eyes. It rises at once and falls only
over hours, so drooping lids do not drag it along. The shut level is how deep the deepest of the
recent blinks and closures went.
"""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Array, Record, record, step

READINGS, FLOORS = 64, 32
LONGEST_BLINK = SECOND // 2
WARM_UP = SECOND // 4
"""The eyes are taken to be open for this long at the start."""
SINKING = 8 * 3600 * SECOND
"""The time constant with which the open level falls."""
SURELY_SHUT = 0.42
"""Until blinks have shown the shut level, this share of the open level counts as shut. An eye
aspect ratio falls no further than about that."""

LID_LEVELS = record(
    ("open", "f8"),
    ("shut", "f8"),  # only once there are floors
    ("low", "f8"),  # the shut level, or the floor of the present dip if that is lower
    ("noise", "f8"),  # the mean step between two samples of open eyes
    ("last", "f8"),
    ("samples", "i8"),
    *[(key, "i8") for key in ("first_at", "last_at", "read_at", "dipped_at")],
    ("reading_count", "i8"),
    ("readings", "f4", READINGS),
    ("dipping", "?"),
    ("dip_shut", "?"),
    ("floor", "f8"),  # of the present dip
    ("floor_count", "i8"),
    ("floors", "f4", FLOORS),
)


@step
def openness(levels: Record, value: float) -> float:
    """0 at the shut level and 1 at the open one. It is 1 for as long as they cannot be told."""
    span = levels.open - min(levels.low, value)
    if levels.last_at - levels.first_at < WARM_UP or span <= 5 * levels.noise:
        return 1.0
    blinks, depth = levels.floor_count, levels.open - levels.shut
    if (
        span >= (1 - SURELY_SHUT) * levels.open > 0
        or (blinks >= 2 and depth >= 0.3 * abs(levels.open))
        or (blinks >= 4 and depth >= 15 * levels.noise)  # a unit whose zero is far off
    ):
        return 1 - (levels.open - value) / span
    return 1.0


@step
def learn(levels: Record, now: int, value: float, closed: bool) -> None:
    """Take a measured sample. `closed` says that a closure is in progress."""
    if not levels.samples:
        levels.first_at = levels.last_at = levels.read_at = now
        levels.open = levels.last = value
    # At a high rate, one low sample alone is a glitch.
    steady = max(value, levels.last) if now - levels.last_at < SECOND // 20 else value
    was_dipping = levels.dipping
    _follow_dip(levels, now, steady, closed)
    if not (was_dipping or levels.dipping):
        levels.noise += (abs(value - levels.last) - levels.noise) / min(levels.samples + 1, 200)
    pause = SECOND // 20 if levels.reading_count < 16 else SECOND // 2
    if not levels.samples or (not closed and now - levels.read_at >= pause):
        _read_open_level(levels, now, value)
    levels.low = levels.shut if levels.floor_count else levels.open
    if levels.dipping:
        levels.low = min(levels.low, levels.floor)
    levels.samples, levels.last, levels.last_at = levels.samples + 1, value, now


@step
def _follow_dip(levels: Record, now: int, value: float, closed: bool) -> None:
    """Blinks and closures show the shut level. A long dip that stops short of it is a squint."""
    half = (levels.open - levels.shut) / 2 if levels.floor_count else 0.0
    depth = max(half, 6 * levels.noise, 0.03 * abs(levels.open))
    # A dip ends higher than it began, or noise would cut a squint into many shallow blinks.
    if value < levels.open - (depth / 2 if levels.dipping else depth):
        if not levels.dipping:
            levels.dipping, levels.dip_shut, levels.dipped_at = True, False, now
            levels.floor = value
        levels.floor, levels.dip_shut = min(levels.floor, value), levels.dip_shut or closed
    elif levels.dipping:
        levels.dipping = False
        if levels.dip_shut or now - levels.dipped_at <= LONGEST_BLINK:
            levels.floors[levels.floor_count % FLOORS] = levels.floor
            levels.floor_count += 1
            count = min(levels.floor_count, FLOORS)
            levels.shut = _ranked(levels.floors, count, min(count // 8, 2))  # not a stray one


@step
def _read_open_level(levels: Record, now: int, value: float) -> None:
    levels.readings[levels.reading_count % READINGS] = value
    levels.reading_count += 1
    count = min(levels.reading_count, READINGS)
    usual = _ranked(levels.readings, count, 3 * count // 4)
    if count < READINGS or usual > levels.open:
        levels.open = usual
    else:
        levels.open += (usual - levels.open) * min(now - levels.read_at, SECOND) / SINKING
    levels.read_at = now


@step
def _ranked(values: Array, count: int, rank: int) -> float:
    """What `sorted(values[:count])[rank]` gives, without allocating."""
    found = -math.inf
    for i in range(count):
        if values[i] > found:
            below = 0
            for k in range(count):
                below += values[k] < values[i]
            if below <= rank:
                found = values[i]
    return found
