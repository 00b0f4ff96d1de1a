"""Step 2: watch the signal's quality, and stop gaze that is in the wrong units."""

import math

from gazestream.core.events import FAULT, emit
from gazestream.core.jit import Record, record, step

CLOCK_JUMP, PIXELS, MILLISECONDS, NO_TIME = range(4)

FAULTS = (
    "the clock jumped by {:+.6g} s; timing starts again",
    "x or y is about {:.4g}, so looks like pixels or degrees; send degrees as yaw and pitch, "
    "and pixels as fractions of the screen, by dividing by its width and height",
    "t steps by {:.6g} between samples, so looks like milliseconds or finer; send seconds",
    "t is {:g}, which is no time in seconds; such samples are dropped",
)

FAR = 4.0
"""Gaze is seldom this many screens away."""
JITTER = 0.25
"""Gaze that lies this far beside the screen does not also move this far with every sample.
Small angles in degrees do."""
FAR_GLANCE = 0.5
"""Seconds for which gaze stays FAR only if it is in other units, however near the rest is."""
LOSS_CODE = 2e4
"""Trackers write loss as −32768, 1e8 and the like. No screen has this many pixels."""
REFUSED_BEFORE_FAULT = 3
MEMORY = 4.0
"""Seconds over which rate and loss are averaged."""
LONGEST_BURST = 0.25
NORMAL_STEPS = 10
"""So many steps in a row at a tracker's rate prove that the clock is in seconds."""
SPARSE_STEPS = 5
"""After so many long steps in a row, there is too little gaze to follow."""

HEALTH = record(
    ("samples", "f8"),  # these three fade with MEMORY
    ("seconds", "f8"),
    ("tracked", "f8"),
    ("all_seconds", "f8"),  # these two do not
    ("all_lost", "f8"),
    ("positions", "i8"),
    ("far", "f8"),  # the share of positions that cannot be fractions
    ("far_for", "f8"),  # seconds in a row, or infinite once that was reported
    ("x", "f8"),  # the last position
    ("y", "f8"),
    ("sparse", "i8"),  # long steps in a row
    ("steady", "?"),  # there has been a short step
    ("normal", "i8"),  # short steps in a row, until they reach NORMAL_STEPS
    ("early", "f8"),  # seconds by which a burst of samples is ahead of the usual interval
    ("refused", "i8"),
)


@step
def report_fault(out: Record, t: float, cause: int, value: float) -> None:
    fault = emit(out, FAULT, t).fault
    fault.cause, fault.value = cause, value


@step
def _weigh_position(health: Record, clock: Record, reach: float, out: Record) -> None:
    x, y = clock.sample.x, clock.sample.y
    beside = max(abs(x - 0.5), abs(y - 0.5)) > 0.5 + JITTER
    jitters = health.positions >= 10 and max(abs(x - health.x), abs(y - health.y)) > JITTER
    health.x, health.y, health.positions = x, y, health.positions + 1
    health.far += ((reach > FAR or (beside and jitters)) - health.far) / min(health.positions, 1000)
    if health.far_for < math.inf:  # equal x and y are some tracker's mark of loss
        far = FAR < reach <= 180 and x != y and health.far <= 0.5
        health.far_for = health.far_for + min(clock.step, clock.interval) if far else 0.0
        if health.far_for >= FAR_GLANCE:
            health.far_for = math.inf
            report_fault(out, clock.sample.t, PIXELS, reach)


@step
def plausible(health: Record, clock: Record, named: bool, filled: bool, out: Record) -> bool:
    """Whether the stream's units are right. A position that cannot be gaze becomes loss."""
    sample = clock.sample
    if sample.x == sample.y and sample.x in (0.0, -1.0):  # how many trackers write loss
        sample.x = sample.y = math.nan
    reach = max(abs(sample.x), abs(sample.y))
    if reach < LOSS_CODE and sample.y == sample.y:
        _weigh_position(health, clock, reach, out)
    if not (reach < 10 * FAR and sample.y == sample.y):
        sample.x = sample.y = math.nan
    if clock.step >= (15.0 if named else 0.45):  # 2,000 Hz in milliseconds steps by 0.5
        health.sparse += not filled and not (named and health.steady)  # glances may be long
        health.normal *= health.normal >= NORMAL_STEPS
    elif clock.step > 0:
        health.sparse, health.steady = 0, True
        health.normal += health.normal < NORMAL_STEPS
    slow = health.normal < NORMAL_STEPS and (
        health.sparse >= (SPARSE_STEPS if health.steady else 3 if named else 1)
    )
    if not slow and health.far <= 0.5:
        health.refused = 0
        return True
    health.refused += 1
    if health.refused % 200 == REFUSED_BEFORE_FAULT:
        cause, value = (MILLISECONDS, clock.step) if slow else (PIXELS, reach)
        report_fault(out, sample.t, cause, value)
    return False


@step
def measure_health(health: Record, clock: Record, tracked: bool, named: bool) -> None:
    seconds = min(clock.step, MEMORY)
    keep = 1 - seconds / MEMORY
    usual = health.seconds / health.samples if health.samples else clock.step
    seen = clock.step if named or clock.step < 2.5 * usual else usual
    health.all_seconds += clock.step
    health.all_lost += clock.step - (seen if tracked else 0.0)
    health.samples = health.samples * keep + (seconds > 0)
    health.seconds = health.seconds * keep + seconds
    # Samples that are stamped when they are written come in bursts, and each pause is no hole.
    whole = named or seconds - health.early < 2.5 * clock.interval
    in_burst = seconds < clock.interval / 10
    health.early = min(health.early + clock.interval, LONGEST_BURST) if in_burst else 0.0
    covered = seconds if whole else clock.interval
    tracked &= named or health.sparse < SPARSE_STEPS
    health.tracked = health.tracked * keep + (covered if tracked else 0.0)
