"""Samples to fixations, one sample at a time."""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step

MS = SECOND // 1000

RADIUS = 0.15
NOISE_RADII = 2.5
DRIFT = 12.0
SETTLE = 20 * MS
CONFIRM = 16 * MS
MIN_DURATION = 40 * MS
MIN_BESIDE_LOSS = 90 * MS
MAX_GAP = 75 * MS
NOISE_MEMORY = 300 * MS
NOISE_CLIP = 2.0
CORE = 0.6

STAY = record(
    *[(name, "i8") for name in ("count", "first", "last")],
    *[(name, "f8") for name in ("start", "end", "sum_x", "sum_y", "x", "y")],
)

DETECTOR = record(
    *[(name, "f8") for name in ("start", "end", "x", "y")],
    ("cut_short", "?"),
    ("stay", STAY),
    ("next", STAY),
    *[(name, "i8") for name in ("now", "seen", "left", "found", "steps", "rests")],
    *[(name, "f8") for name in ("interval", "last_x", "last_y", "step", "noise", "square")],
)


@step
def _join(stay: Record, now: int, t: float, x: float, y: float, noise: float, slack: float) -> bool:
    if stay.count == 0:
        stay.first, stay.start, stay.sum_x, stay.sum_y, stay.x, stay.y = now, t, 0.0, 0.0, x, y
    dx, dy = x - stay.x, y - stay.y
    reach = max(RADIUS, NOISE_RADII * noise) + slack
    square = dx * dx + dy * dy
    if square > reach * reach:
        return False
    stay.count += 1
    stay.sum_x += x
    stay.sum_y += y
    pull = max(slack / reach, 1 / stay.count)
    stay.x += pull * dx
    stay.y += pull * dy
    if square <= (max(CORE * RADIUS, NOISE_RADII * noise) + slack) ** 2:
        stay.last, stay.end = now, t
    return True


@step
def _finish(state: Record, cut_short: bool, at_loss: bool) -> bool:
    stay = state.stay
    count, span = stay.count, stay.last - stay.first
    stay.count = 0
    if count == 0 or span < MIN_DURATION:
        return False
    if (at_loss or stay.first < state.found) and span + state.interval < MIN_BESIDE_LOSS:
        return False
    state.start, state.end, state.cut_short = stay.start, stay.end, cut_short
    state.x, state.y = stay.sum_x / count, stay.sum_y / count
    return True


@step
def detect(state: Record, now: int, t: float, x: float, y: float) -> bool:
    """Take one sample, in degrees. True if a fixation has just been completed."""
    stay, after = state.stay, state.next
    elapsed, gap = now - state.now, now - state.seen
    state.now = now
    if state.interval == 0:
        state.interval = min(elapsed, 100 * MS)
    state.interval += 0.05 * (min(elapsed, 2 * state.interval, 100 * MS) - state.interval)
    done = False
    if gap > max(MAX_GAP, 2.5 * state.interval):
        done = _finish(state, True, True)
        after.count = 0
        state.found = now + 50 * MS
    if math.isnan(x):
        return done
    jump = math.sqrt((x - state.last_x) ** 2 + (y - state.last_y) ** 2)
    state.seen, state.last_x, state.last_y = now, x, y
    if stay.count:
        state.steps += 1
        least = min(jump, state.step) if state.steps > 1 else jump
        if state.steps > 4:
            least = min(least, NOISE_CLIP * state.noise + 0.01)
        weight = max(1 / state.steps, state.interval / (NOISE_MEMORY + 20 * state.interval))
        state.noise += weight * (least - state.noise)
        state.step = jump
    noise, slack = 1.4 * state.noise, DRIFT / SECOND * max(state.interval, 1.0)
    if _join(stay, now, t, x, y, noise, slack):
        if stay.count > 1 and after.count == 0:
            state.rests += 1
            state.square += (jump * jump - state.square) / min(state.rests, 1000)
        after.count = 0
        return done
    if after.count == 0:
        state.left = now
    if not _join(after, now, t, x, y, noise, slack):
        after.count = 0
        _join(after, now, t, x, y, noise, slack)
    if stay.last - stay.first < SETTLE or now - state.left >= CONFIRM:
        done = _finish(state, False, False)
        state.stay = after
        after.count = 0
    return done


@step
def close(state: Record) -> bool:
    """The stream has ended, or its clock has restarted. True if that completes a fixation."""
    state.next.count = 0
    return _finish(state, True, False)


@step
def precision(state: Record) -> float:
    """RMS degrees from sample to sample within fixations; 0 until known."""
    return math.sqrt(state.square)
