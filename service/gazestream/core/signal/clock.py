"""Step 1: put samples on a steady clock. Late, repeated and stray stamps end here."""

import math

from gazestream.core.events import MAX_HOLE, SECOND
from gazestream.core.jit import Record, record, step

DROP, TAKE, RESTART, FILL, RELEASE = range(5)
"""What `admit` has done: dropped or taken the sample, started a new clock, repeated the last zone
to fill a long pause, or let through a sample that it was holding back."""

LATE = 2.0
"""Seconds that a sample may be behind and be merely late, not the start of a new clock."""
HOLE = MAX_HOLE / SECOND
HOLD = 5 * HOLE
"""Seconds for which a named zone holds without a further sample."""
MAX_LAG = 0.25
"""Seconds by which one eye's samples may run behind the other's."""
LAG_MARGIN = 0.02
MAX_TIME = 1e19  # beyond epoch nanoseconds

SAMPLE = record(
    *[(key, "f8") for key in ("t", "x", "y", "pupil", "speed")],
    ("zone", "i8"),
    ("has_face", "?"),  # the next three mean nothing without this
    *[(key, "f8") for key in ("eyelid", "head_yaw", "head_pitch")],
)

CLOCK = record(
    ("sample", SAMPLE),  # the one to process
    ("now", "i8"),  # its time in ticks
    ("step", "f8"),  # seconds since the one before
    ("held", SAMPLE),  # a stamp that leapt, until the next sample shows why
    ("holding", "?"),
    ("origin", "f8"),  # this time on the source's clock ...
    ("base", "i8"),  # ... is this tick
    ("interval", "f8"),  # the usual seconds between samples
    ("samples", "i8"),
    ("late", "i8"),
    ("duplicates", "i8"),
    ("timeless", "i8"),  # samples whose time was NaN or absurd
    ("seen", "f8"),  # the time of the last sample with gaze
    ("lag", "f8"),  # seconds by which gaze has been seen to run behind lost samples
)


@step
def _copy(source: Record, to: Record) -> None:
    to.t, to.x, to.y, to.speed, to.zone = source.t, source.x, source.y, source.speed, source.zone
    to.pupil, to.has_face = source.pupil, source.has_face
    if source.has_face:
        to.eyelid, to.head_yaw, to.head_pitch = source.eyelid, source.head_yaw, source.head_pitch


@step
def _ticks(clock: Record, t: float) -> int:
    # 0.55, not 0.5: microsecond stamps would lie on the boundary, and round either way.
    return clock.base + math.floor((t - clock.origin) * SECOND + 0.55)


@step
def _take(clock: Record, sample: Record) -> None:
    now = _ticks(clock, sample.t)
    clock.step, clock.now = (now - clock.now) / SECOND, now
    if clock.samples:
        clock.interval += (clock.step - clock.interval) / min(clock.samples, 50)
    clock.samples += 1
    if sample.x == sample.x:
        clock.seen = sample.t
    _copy(sample, clock.sample)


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
def admit(clock: Record, sample: Record, named: bool, end: bool) -> int:
    """Judge the next sample, or with `end` the end of the stream.

    DROP and TAKE consume it. After the other verdicts, process `clock.sample` and offer it again.
    A stamp that leaps is held until the next one shows whether it was a stray, a hole or a new
    clock.
    """
    last, held, t, x = clock.sample, clock.held, sample.t, sample.x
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
                    last.t += HOLE / 2
                    _take(clock, last)
                    return FILL
                clock.holding = False
                _take(clock, held)
                return RELEASE
        elif not end and t >= held.t and (leap > 0 or t < last.t - LATE):
            clock.holding, clock.origin, clock.base = False, held.t, clock.now + 1
            _take(clock, held)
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
            _copy(sample, held)
            clock.holding = True
            return DROP
        now = _ticks(clock, t)
        if now <= clock.now and (named or not _wait_for_gaze(clock, t, x)):
            clock.duplicates += now == clock.now
            clock.late += now < clock.now
            return DROP
    _take(clock, sample)
    return TAKE
