"""Step 1: put samples on a steady clock. Late, repeated and stray stamps end here."""

import math

from gazestream.core.events import MAX_HOLE, SECOND
from gazestream.core.jit import Record, record, step

DROP, TAKE, RESTART, FILL, RELEASE = range(5)

LATE = 2.0
"""Seconds that a sample may be behind and be merely late, not the start of a new clock."""
HOLE = MAX_HOLE / SECOND
HOLD = 5 * HOLE
"""Seconds for which a named zone holds without a further sample."""
MAX_LAG = 0.25
"""Seconds by which one eye's samples may run behind the other's."""
LAG_MARGIN = 0.02
MAX_TIME = 1e19  # beyond epoch nanoseconds

SAMPLE = record(("t", "f8"), ("x", "f8"), ("y", "f8"), ("speed", "f8"), ("zone", "i8"))

CLOCK = record(
    ("sample", SAMPLE),  # the one to process
    ("now", "i8"),  # its time in ticks
    ("step", "f8"),  # seconds since the one before
    ("held", SAMPLE),
    ("holding", "?"),
    ("origin", "f8"),
    ("base", "i8"),
    ("interval", "f8"),
    ("samples", "i8"),
    ("late", "i8"),
    ("duplicates", "i8"),
    ("timeless", "i8"),
    ("seen", "f8"),  # the time of the last sample with gaze
    ("lag", "f8"),  # seconds by which gaze has been seen to run behind lost samples
)


@step
def _put(sample: Record, t: float, x: float, y: float, speed: float, zone: int) -> None:
    sample.t, sample.x, sample.y, sample.speed, sample.zone = t, x, y, speed, zone


@step
def _ticks(clock: Record, t: float) -> int:
    # The odd half keeps microsecond stamps off the boundary, where epoch seconds round either way.
    return clock.base + math.floor((t - clock.origin) * SECOND + 0.55)


@step
def _take(clock: Record, t: float, x: float, y: float, speed: float, zone: int) -> None:
    now = _ticks(clock, t)
    clock.step, clock.now = (now - clock.now) / SECOND, now
    if clock.samples:
        clock.interval += (clock.step - clock.interval) / min(clock.samples, 50)
    clock.samples += 1
    if x == x:
        clock.seen = t
    _put(clock.sample, t, x, y, speed, zone)


@step
def _wait_for_gaze(clock: Record, t: float, x: float) -> bool:
    """Make room for gaze that is behind nothing but lost samples, if this is such gaze.

    Pupil Core sends each eye by itself when one is poor, and the good one may run late. Ticks
    cannot go back, so they slip once; from then on, lost samples wait for as long.
    """
    behind = clock.sample.t - t
    unseen = clock.seen == 0 or t > clock.seen
    if not (x == x and clock.sample.x != clock.sample.x and unseen and 0 < behind < MAX_LAG):
        return False
    clock.lag = min(clock.lag + behind + LAG_MARGIN, MAX_LAG)
    clock.base += clock.now + 1 - _ticks(clock, t)
    return True


@step
def admit(
    clock: Record, t: float, x: float, y: float, speed: float, zone: int, named: bool, end: bool
) -> int:
    """Judge the next sample, or with `end` the end of the stream.

    DROP and TAKE consume it. After the other verdicts, process `clock.sample` and offer it again.
    A stamp that leaps is held until the next one shows whether it was a stray, a hole or a new
    clock.
    """
    last, held = clock.sample, clock.held
    if not end and not abs(t) < MAX_TIME:
        clock.timeless += 1
        return DROP
    if clock.lag and not end and x != x:
        t -= clock.lag
        if -LATE <= t - last.t <= 0:
            return DROP
    if clock.holding:
        leap = held.t - last.t
        if 0 < leap <= (HOLD if named else HOLE):
            if end or t >= held.t:
                if leap > HOLE:
                    _take(clock, last.t + HOLE / 2, last.x, last.y, last.speed, last.zone)
                    return FILL
                clock.holding = False
                _take(clock, held.t, held.x, held.y, held.speed, held.zone)
                return RELEASE
        elif not end and t >= held.t and (leap > 0 or t < last.t - LATE):
            clock.holding, clock.origin, clock.base = False, held.t, clock.now + 1
            _take(clock, held.t, held.x, held.y, held.speed, held.zone)
            clock.step = leap
            return RESTART
        clock.holding = False
        clock.late += 1
    if end:
        return DROP
    if clock.samples == 0:
        clock.origin = t
    else:
        if not named:
            # With a lag, a good sample from the poor eye is a leap, and so must be confirmed.
            usual = min(max(clock.lag / 2 if clock.lag else 0.1, 4 * clock.interval), HOLE)
        else:  # one row for each glance is as good as ten a second
            usual = 1.0 if clock.samples > 10 and clock.interval < 0.2 else HOLE
        if not -LATE <= t - last.t <= usual + 1e-4:
            _put(held, t, x, y, speed, zone)
            clock.holding = True
            return DROP
        now = _ticks(clock, t)
        if now <= clock.now and (named or not _wait_for_gaze(clock, t, x)):
            clock.duplicates += now == clock.now
            clock.late += now < clock.now
            return DROP
    _take(clock, t, x, y, speed, zone)
    return TAKE
