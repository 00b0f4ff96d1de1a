"""Closures of the eyes, and the alerts that follow from them: microsleep, sleep and drowsy."""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.attention.lid_levels import LID_LEVELS, LONGEST_BLINK, learn, openness
from gazestream.core.rules.attention.perclos import (
    PERCLOS,
    count_time,
    perclos,
    shut_until,
    slide,
    slot_left,
    update_share,
)
from gazestream.core.rules.attention.settings import DROWSY, MICROSLEEP, SLEEP, UNRESPONSIVE

UNMEASURED, OPEN, SHUT = range(3)

SHUT_BELOW, OPEN_ABOVE = 0.2, 0.25
"""Openness. The eyes are shut when 80% closed; the margin keeps noise from ending a closure."""
OPENING = 12 * SECOND // 100
"""A closure is over when the eyes have been open for this much longer than shut again."""
LONGEST_BRIDGE = SECOND // 4
"""A gap of up to this long between two like readings counts as more of the same."""
FORGET_AFTER = SECOND
"""After a longer gap, a closure starts again from nothing."""
LONGEST_LONE_SAMPLE = 3 * SECOND // 2
"""A slow camera catches a blink in one sample, so one that holds no longer is no closure."""
RECOVERED = 0.9
"""`drowsy` clears below this share of its threshold, so that it does not flap."""

EYELIDS = record(
    ("reading", "i8"),  # of the sample that holds now
    ("measured", "i8"),  # the last reading that was OPEN or SHUT
    ("gap", "i8"),  # time without a reading since then
    ("closure", "i8"),  # time shut in the closure in progress
    ("entered", "f8"),  # the eyelid's value as that began
    ("opening", "i8"),  # time open that time shut has not made up for
    ("spike", "i8"),  # time open since the last shut reading
    ("alerts", "i8"),
    ("perclos", PERCLOS),
    ("levels", LID_LEVELS),
)


@step
def read_eyelid(lids: Record, now: int, value: float, elapsed: int) -> int:
    """Judge a new sample, which comes `elapsed` after the last. That time is yet to be spent."""
    if not math.isfinite(value):
        return UNMEASURED
    closed = lids.closure > 0 or lids.reading == SHUT
    learn(lids.levels, now, value, closed)
    if openness(lids.levels, value) > (OPEN_ABOVE if closed else SHUT_BELOW):
        if lids.reading == SHUT and not lids.closure and elapsed <= LONGEST_LONE_SAMPLE:
            lids.reading = UNMEASURED
        return OPEN
    # In the first closure the shut level is still falling, so count it from where it settles.
    if not closed or (not lids.alerts and openness(lids.levels, lids.entered) > 2 * SHUT_BELOW):
        lids.entered, lids.closure = value, 0
    return SHUT


@step
def begin_reading(lids: Record, limits: Record, reading: int) -> None:
    """From now on, this reading holds."""
    lids.reading = reading
    if reading != UNMEASURED:
        if reading == lids.measured and 0 < lids.gap <= LONGEST_BRIDGE:
            _spend_reading(lids, lids.gap)
        if reading == SHUT and lids.spike:
            _extend_closure(lids, lids.spike)
        lids.measured, lids.gap = reading, 0
        _judge(lids, limits)


@step
def spend(lids: Record, limits: Record, elapsed: int) -> None:
    """Let the reading hold for a time that is no longer than `quiet_for`."""
    if lids.levels.samples and elapsed:
        _spend_reading(lids, elapsed)
        slide(lids.perclos, elapsed)
        _judge(lids, limits)


@step
def _spend_reading(lids: Record, elapsed: int) -> None:
    if lids.reading == UNMEASURED:
        lids.gap += elapsed
        if lids.gap > FORGET_AFTER:
            forget_closure(lids)
    else:
        count_time(lids.perclos, elapsed, 0)
    if lids.reading == SHUT:
        lids.opening = max(lids.opening - elapsed, 0)
        _extend_closure(lids, elapsed)
    elif lids.reading == OPEN and (lids.closure or lids.alerts & ~DROWSY):
        lids.opening, lids.spike = lids.opening + elapsed, lids.spike + elapsed * (lids.closure > 0)
        if lids.opening >= OPENING:
            end_closure(lids)


@step
def _extend_closure(lids: Record, elapsed: int) -> None:
    counted = lids.closure if lids.closure > LONGEST_BLINK else 0
    lids.closure, lids.spike = lids.closure + elapsed, 0
    if lids.closure > LONGEST_BLINK:
        count_time(lids.perclos, 0, lids.closure - counted)


@step
def forget_closure(lids: Record) -> None:
    """Its alerts stand until the eyes are seen to be open."""
    lids.closure = lids.opening = lids.spike = 0


@step
def end_closure(lids: Record) -> None:
    """The eyes are open again, which clears every eyelid alert but `drowsy`."""
    forget_closure(lids)
    lids.alerts &= DROWSY


@step
def _judge(lids: Record, limits: Record) -> None:
    update_share(lids.perclos, lids.reading == SHUT and lids.closure > LONGEST_BLINK)
    drowsy = limits.drowsy * (RECOVERED if lids.alerts & DROWSY else 1.0)
    lids.alerts = (
        lids.alerts & ~DROWSY
        | MICROSLEEP * (lids.closure >= limits.microsleep)
        | SLEEP * (lids.closure >= limits.sleep)
        | UNRESPONSIVE * (lids.closure >= limits.sleep + limits.unresponsive)
        | DROWSY * (perclos(lids.perclos) >= drowsy)
    )


@step
def sooner(wait: int, other: int) -> int:
    """The shorter of two waits. If `other` is not above 0 it has passed, and is ignored."""
    return other if 0 < other < wait else wait


@step
def quiet_for(lids: Record, limits: Record, wait: int) -> int:
    """The time until a threshold could be crossed if the reading goes on, but at most `wait`."""
    wait = min(wait, slot_left(lids.perclos))
    if lids.reading == OPEN and (lids.closure or lids.alerts & ~DROWSY):
        return sooner(wait, OPENING - lids.opening)
    if lids.reading == SHUT:
        wait = sooner(wait, LONGEST_BLINK + 1 - lids.closure)
        wait = sooner(wait, limits.microsleep - lids.closure)
        wait = sooner(wait, limits.sleep - lids.closure)
        wait = sooner(wait, limits.sleep + limits.unresponsive - lids.closure)
        return sooner(wait, shut_until(lids.perclos, limits.drowsy))
    return wait


@step
def closed(lids: Record) -> bool:
    """Whether the eyes are shut. A closure that is no blink goes on through noise and gaps."""
    return lids.reading == SHUT or (lids.closure > LONGEST_BLINK and lids.gap <= LONGEST_BRIDGE)


@step
def long_closure(lids: Record) -> bool:
    return lids.closure > LONGEST_BLINK or lids.alerts & ~DROWSY != 0


@step
def change_code(lids: Record) -> int:
    """A number that changes whenever the alerts do, or a long closure begins or ends."""
    return 2 * lids.alerts + long_closure(lids)
