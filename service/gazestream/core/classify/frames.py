"""Step 3: gaze of any sampling rate as 30 frames a second, so that all trackers give similar words.

A frame is the mean of the gaze path over its time, then the median of the last three such means.
"""

import math

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step

FRAME_RATE = 30
BRIDGE = SECOND // 10
"""The longest gap that the path is drawn across, unless the tracker is slower than that."""

FRAMES = record(
    ("x", "f8"),  # of the last frame, in degrees; NaN is loss
    ("y", "f8"),
    ("count", "i8"),
    ("means", "f8", (3, 2)),
    ("sum", "f8", 3),  # of x, y and time in the open frame
    ("drawn", "i8"),  # how far the path has been summed
    ("tip", "f8", 2),  # the last tracked sample
    ("tip_at", "i8"),
    ("has_tip", "?"),
    ("moved_at", "i8"),
)


@step
def frame_end(count: int) -> int:
    return (count * SECOND + FRAME_RATE // 2) // FRAME_RATE


@step
def _median(a: float, b: float, c: float) -> float:
    """The median of those that are not lost, or NaN unless `c` and one more are tracked."""
    if c != c or (a != a and b != b):
        return math.nan
    if a != a or b != b:
        return (c + (a if b != b else b)) / 2
    return max(min(a, b), min(max(a, b), c))


@step
def next_frame(frames: Record, now: int, x: float, y: float, interval: float) -> bool:
    """Draw the path towards this sample. True if a frame ended on the way: then call again."""
    bridge = max(BRIDGE, int(min(2.5 * interval, 0.4) * SECOND))
    joined = frames.has_tip and now - frames.tip_at <= bridge
    if joined and x != x:
        return False  # the next tracked sample may still bridge this loss
    end = frame_end(frames.count + 1)
    until, total = min(now, end), frames.sum
    if joined and until > frames.drawn:
        share = ((frames.drawn + until) / 2 - frames.tip_at) / (now - frames.tip_at)
        ticks = until - frames.drawn
        total[0] += ticks * (frames.tip[0] + share * (x - frames.tip[0]))
        total[1] += ticks * (frames.tip[1] + share * (y - frames.tip[1]))
        total[2] += ticks
    frames.drawn = until
    if now < end:
        if x == x:
            if x != frames.tip[0] or y != frames.tip[1]:
                frames.moved_at = now
            frames.tip[0], frames.tip[1], frames.tip_at, frames.has_tip = x, y, now, True
        return False
    means, covered = frames.means, total[2] * 2 * FRAME_RATE > SECOND
    for axis in range(2):
        means[0, axis] = means[1, axis] if frames.count > 1 else math.nan
        means[1, axis] = means[2, axis] if frames.count > 0 else math.nan
        means[2, axis] = total[axis] / total[2] if covered else math.nan
    frames.x = _median(means[0, 0], means[1, 0], means[2, 0])
    frames.y = _median(means[0, 1], means[1, 1], means[2, 1])
    total[0] = total[1] = total[2] = 0.0
    frames.count += 1
    return True
