"""What a stream's own samples say about its tracker: the interval and the noise."""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step

MS = SECOND // 1000

MAX_INTERVAL = 100 * MS
MEMORY = 100 * MS
"""Noise changes with the pupil and the place on the screen, so the estimate forgets quickly."""
REPEAT = 40 * MS
"""A position repeated for less than this comes from polling a tracker faster than it measures."""

NOISE = record(
    ("interval", "f8"),  # the usual ticks from row to row
    ("level", "f8"),  # the usual degrees from sample to sample, saccades aside
    ("square", "f8"),  # the mean square of those steps within fixations
    *[(name, "f8") for name in ("x", "y", "step", "earlier")],  # the last sample and steps
    *[(name, "i8") for name in ("now", "moved", "steps", "still_steps")],
)


@step
def note_time(noise: Record, now: int) -> None:
    """Take the time of any row, lost or not. A hole hardly moves the interval."""
    elapsed = min(now - noise.now, MAX_INTERVAL)
    noise.now = now
    if noise.interval == 0:
        noise.interval = elapsed
    noise.interval += 0.05 * (min(elapsed, 2 * noise.interval) - noise.interval)


@step
def note_position(noise: Record, now: int, x: float, y: float) -> float:
    """Take a valid sample, and give its distance from the one before."""
    distance = math.sqrt((x - noise.x) ** 2 + (y - noise.y) ** 2) if noise.steps else 0.0
    if distance > 0:
        noise.moved = now
    elif noise.steps and now - noise.moved < REPEAT:
        return 0.0
    # A step counts no more than the two before it, which leaves out a jump. The cap blunts a
    # saccade of many samples, once there is a level to go by.
    least = min(distance, max(noise.step, noise.earlier))
    if noise.steps > 5:
        least = min(least, 2 * noise.level + 0.01)
    noise.earlier = noise.step
    noise.x, noise.y, noise.step = x, y, distance
    noise.steps += 1
    weight = max(1 / max(noise.steps - 2, 1), noise.interval / (MEMORY + 20 * noise.interval + 1))
    noise.level += weight * (least - noise.level)
    return distance


@step
def note_still(noise: Record, distance: float) -> None:
    """Count a step within a fixation towards the precision, over the last thousand or so."""
    noise.still_steps += 1
    noise.square += (distance * distance - noise.square) / min(noise.still_steps, 1000)
