"""Samples to fixations, one sample at a time.

A *stay* is a run of samples near an anchor, which follows slow drift but cannot keep up with a
saccade. A stay that is long and steady enough is a fixation. docs/fixations.md has the rules.
"""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.signal.noise import MS, NOISE, note_position, note_still, note_time

# A stay's radius, in degrees, is RADIUS + DRIFT × seconds since the last sample + NOISES × noise.
RADIUS = 0.07
DRIFT = 3.3
NOISES = 1.05
LEAVE = 1.7
"""A settled stay keeps samples up to this many radii away."""
STILLER = 0.04
"""A fixation ends at its last sample this far inside the radius: a saccade starts slowly."""
LAG = 1 * MS
LAG_A_DEGREE = 50 * MS
"""The anchor's time constant grows with noise, so that it averages more samples."""

SETTLE = 7 * MS
"""Until a stay is this old, it may be a turning point of a saccade."""
WOBBLE = 8 * MS
"""The eye still wobbles for this long after it lands."""
CONFIRM = 7 * MS
"""Gaze has left once it is away for this long, and so for two samples. Less is a spike."""

MIN_DURATION = 40 * MS
MAX_GAP = 75 * MS
"""Shorter loss is bridged; a blink is longer."""
BLINK_MARGIN = 100 * MS
MIN_BESIDE_LOSS = 90 * MS
"""The lid drags gaze to false places around a blink, so a stay there must last longer."""

PURSUIT_DEGREES = 1.0
PURSUIT_SPEED = 5.0
"""A stay that travels this far, and at this many degrees a second, is no fixation."""
SPREAD = 1.0
SPREAD_NOISES = 1.2
"""A stay is cut once its anchor is this far from its mean: a slow slide, or a step in noise."""

STAY = record(
    ("count", "i8"),  # samples; 0 is no stay
    *[(name, "i8") for name in ("first", "onset", "last")],  # ticks; `last` is the last still one
    *[(name, "f8") for name in ("start", "end", "latest")],  # on the source's clock
    *[(name, "f8") for name in ("x", "y", "onset_x", "onset_y")],  # the anchor, now and at onset
    *[(name, "f8") for name in ("sum_x", "sum_y")],
)

DETECTOR = record(
    *[(name, "f8") for name in ("start", "end", "x", "y")],  # the fixation just completed
    ("cut_short", "?"),
    ("stay", STAY),
    ("next", STAY),  # the samples that are away from `stay`, until that is confirmed
    ("noise", NOISE),
    ("seen", "i8"),  # the last valid sample
    ("left", "i8"),  # the first sample away from `stay`
    ("margin_end", "i8"),  # a stay that began before this is beside loss
)


@step
def detect(state: Record, now: int, t: float, x: float, y: float) -> bool:
    """Take one sample, in degrees or NaN. True if `state` holds a fixation just completed.

    `now` is in ticks and decides everything; `t` is the same moment, as it is to be reported.
    """
    stay, noise = state.stay, state.noise
    note_time(noise, now)
    gap, done = now - state.seen, False
    if gap > max(MAX_GAP, 2.5 * noise.interval):
        state.margin_end = now + BLINK_MARGIN  # set first, to cover the stay before the loss too
        done = close(state)
    if math.isnan(x):
        return done
    state.seen = now
    distance = note_position(noise, now, x, y)
    if stay.count == 0:
        _begin(stay, now, t, x, y, now)
        return done

    # At a high rate a stay needs more samples to settle, and any stray one restarts it.
    noises = NOISES * (1 + 0.4 * MS / max(noise.interval, 0.5 * MS))
    radius = RADIUS + DRIFT / SECOND * gap + noises * noise.level
    pull = gap / (gap + LAG + LAG_A_DEGREE * noise.level)
    if _join(stay, now, t, x, y, radius, pull):
        if state.next.count == 0:
            note_still(noise, distance)
        state.next.count = 0
        return _slid(stay, noise.level) and _finish(state)

    settled = _settled(stay)
    if state.next.count == 0:
        state.left = now
        _begin(state.next, now, t, x, y, now if settled else now + WOBBLE)
    elif not _join(state.next, now, t, x, y, radius, pull):
        _begin(state.next, now, t, x, y, now + WOBBLE)
    if not settled or now - state.left >= CONFIRM:
        done = _finish(state)
        state.stay = state.next
        state.next.count = 0
    return done


@step
def close(state: Record) -> bool:
    """Gaze is lost, the stream has ended or its clock has restarted: cut any fixation short."""
    state.next.count = 0
    if not _finish(state):
        return False
    state.end, state.cut_short = state.stay.latest, True
    return True


def precision(state: Record) -> float:
    """RMS degrees from sample to sample within fixations; 0 until known."""
    return math.sqrt(state["noise"]["square"])


@step
def _begin(stay: Record, now: int, t: float, x: float, y: float, onset: int) -> None:
    stay.count, stay.onset = 1, onset
    stay.first = stay.last = now
    stay.start = stay.end = stay.latest = t
    stay.x = stay.onset_x = stay.sum_x = x
    stay.y = stay.onset_y = stay.sum_y = y


@step
def _join(stay: Record, now: int, t: float, x: float, y: float, radius: float, pull: float) -> bool:
    """Add the sample to the stay, if it is near enough."""
    dx, dy = x - stay.x, y - stay.y
    square = dx * dx + dy * dy
    if square > (LEAVE * radius if _settled(stay) else radius) ** 2:
        return False
    if square <= (radius - STILLER) ** 2:
        stay.last, stay.end = now, t
    stay.count += 1
    stay.latest = t
    stay.sum_x += x
    stay.sum_y += y
    pull = max(pull, 1 / stay.count)
    stay.x += pull * dx
    stay.y += pull * dy
    if now <= stay.onset and square > 0:
        stay.start, stay.onset_x, stay.onset_y = t, stay.x, stay.y
    return True


@step
def _settled(stay: Record) -> bool:
    return stay.last - stay.first >= SETTLE


@step
def _slid(stay: Record, noise: float) -> bool:
    dx, dy = stay.x * stay.count - stay.sum_x, stay.y * stay.count - stay.sum_y
    return dx * dx + dy * dy > (max(SPREAD, SPREAD_NOISES * noise) * stay.count) ** 2


@step
def _finish(state: Record) -> bool:
    """End the stay, and report it if it was a fixation."""
    stay = state.stay
    count, duration = stay.count, stay.last - stay.first
    stay.count = 0
    if count < 3 or duration < MIN_DURATION:
        return False
    if stay.first < state.margin_end and duration + state.noise.interval < MIN_BESIDE_LOSS:
        return False
    travel = math.hypot(stay.x - stay.onset_x, stay.y - stay.onset_y) - 3 * state.noise.level
    if travel > max(PURSUIT_DEGREES, PURSUIT_SPEED / SECOND * duration):
        return False
    state.start, state.end, state.cut_short = stay.start, stay.end, False
    state.x, state.y = stay.sum_x / count, stay.sum_y / count
    return True


def rescale_detector(state: Record, across: float, down: float) -> None:
    """Degrees have grown by these factors, as the field of view is another. Gaze has not moved."""
    for axis, factor in ("x", across), ("y", down):
        state["noise"][axis] *= factor
        for stay in state["stay"], state["next"]:
            for key in (axis, f"onset_{axis}", f"sum_{axis}"):
                stay[key] *= factor
