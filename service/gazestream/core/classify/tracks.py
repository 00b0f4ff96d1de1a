"""Step 4: the scanpath at several scales, and what is measured at each of its points.

A track is a series of points: fixations by a dispersion rule of some radius, glances at zones,
or beats, which are the gaze ten times a second.
"""

import math

from gazestream.core.classify.frames import FRAME_RATE
from gazestream.core.jit import Record, record, step

TRACKS = ("fine", "medium", "coarse", "beat", "glance")
BEAT, GLANCE = TRACKS.index("beat"), TRACKS.index("glance")
RADII = (0.35, 1.0, 3.0)
"""Degrees that gaze may stray within a fixation of the first three tracks."""
BEAT_RATE = 10

LAGS = (1, 2, 4, 8, 16, 32)
"""A shift is measured from the point that came this many points earlier."""
MEMORIES = (10, 30, 100)
"""The numbers of points over which the running mean position, and the spread around it, fade."""
MEASURES = (
    *("x", "y", "zone", "duration", "pause", "revisit", "drift", "drift_x", "drift_y"),
    *(f"{name}_{lag}" for lag in LAGS for name in ("dx", "dy", "size", "direction")),
    *(f"{name}_{n}" for n in MEMORIES for name in ("offset_x", "offset_y", "spread_x", "spread_y")),
)
X, Y, ZONE, DURATION, PAUSE, REVISIT, DRIFT, DRIFT_X, DRIFT_Y, SHIFTS = range(10)
SPREADS = SHIFTS + 4 * len(LAGS)
HISTORY = 64

UNITS = tuple(f"spread_{axis}_{n}" for n in MEMORIES for axis in "xy")
"""What a measure may be divided by, as in `dx_4/spread_x_100`. These are the beat track's."""
MIN_SPREAD = 0.2
"""Degrees added to a unit, so that a stare does not blow up the tracker's noise."""
SETTLED = 5
"""A spread is unknown until this many points have been tracked."""

TRACK = record(
    ("values", "f8", len(MEASURES)),  # of the last point; NaN makes no symbol
    ("count", "i8"),
    ("tracked", "i8"),
    ("history", "f8", (HISTORY, 2)),
    ("means", "f8", (len(MEMORIES), 4)),  # x, y, and the mean distance from each
    # the open fixation or glance
    ("frames", "i8"),
    ("first", "i8"),
    ("last", "i8"),
    ("before", "i8"),
    ("zone", "i8"),
    ("sum", "f8", 2),
    ("start", "f8", 2),
    ("end", "f8", 2),
)


@step
def add_point(track: Record, wanted: int, x: float, y: float, width: float, height: float) -> None:
    """Measure a point, in degrees, against those before it. `wanted` has a bit for each measure."""
    values, history = track.values, track.history
    values[X], values[Y] = x / width, y / height
    for i in range(len(LAGS)):
        at = SHIFTS + 4 * i
        if not wanted >> at & 0b1111:
            continue
        dx = dy = math.nan
        if track.count >= LAGS[i]:
            then = (track.count - LAGS[i]) % HISTORY
            dx, dy = x - history[then, 0], y - history[then, 1]
        values[at], values[at + 1], values[at + 2] = dx, dy, math.sqrt(dx * dx + dy * dy)
        if wanted >> at + 3 & 1:
            values[at + 3] = math.atan2(dy, dx) / math.tau + 1
    history[track.count % HISTORY, 0], history[track.count % HISTORY, 1] = x, y
    track.count += 1
    track.tracked += x == x
    for i in range(len(MEMORIES)):
        if not wanted >> SPREADS + 4 * i & 0b1111:
            continue
        for axis in range(2):
            means, offset = track.means, math.nan
            if x == x:
                rate, position = 1 / min(track.tracked, MEMORIES[i]), y if axis else x
                means[i, axis] += rate * (position - means[i, axis])
                offset = position - means[i, axis]
                means[i, axis + 2] += rate * (abs(offset) - means[i, axis + 2])
            known = x == x and track.tracked >= SETTLED
            values[SPREADS + 4 * i + axis] = offset if known else math.nan
            values[SPREADS + 4 * i + axis + 2] = means[i, axis + 2] if known else math.nan


@step
def unit_size(beats: Record, unit: int) -> float:
    """The degrees that one of UNITS stands for now. It holds while tracking is lost."""
    if beats.tracked < SETTLED:
        return math.nan
    return beats.means[unit // 2, 2 + unit % 2] + MIN_SPREAD


@step
def _revisit(track: Record, x: float, y: float, radius: float) -> int:
    """How many points ago this spot was last seen, or 0."""
    for ago in range(1, min(track.count, 32) + 1):
        then = (track.count - ago) % HISTORY
        if (x - track.history[then, 0]) ** 2 + (y - track.history[then, 1]) ** 2 < radius**2:
            return ago
    return 0


@step
def follow_fixations(
    track: Record, wanted: int, frames: Record, radius: float, width: float, height: float
) -> bool:
    """Take the last frame. True if it ended a fixation, which is then the track's last point."""
    frame, x, y, ended = frames.count, frames.x, frames.y, False
    if track.frames:
        centre_x, centre_y = track.sum[0] / track.frames, track.sum[1] / track.frames
        strayed = (x - centre_x) ** 2 + (y - centre_y) ** 2 > radius**2
        if strayed or (x != x and frame - track.last > 2):
            ended, track.frames = track.frames > 1, 0
        if ended:
            values, known = track.values, 1.0 if track.count else math.nan
            values[DURATION] = (track.last - track.first + 1) / FRAME_RATE
            values[PAUSE] = known * (track.first - track.before) / FRAME_RATE
            if wanted >> REVISIT & 1:
                values[REVISIT] = known * _revisit(track, centre_x, centre_y, 1.5 * radius)
            values[DRIFT_X] = track.end[0] - track.start[0]
            values[DRIFT_Y] = track.end[1] - track.start[1]
            values[DRIFT] = math.sqrt(values[DRIFT_X] ** 2 + values[DRIFT_Y] ** 2)
            add_point(track, wanted, centre_x, centre_y, width, height)
            track.before = track.last
    if x == x:
        if not track.frames:
            track.first, track.start[0], track.start[1] = frame, x, y
            track.sum[0] = track.sum[1] = 0.0
        track.frames += 1
        track.sum[0] += x
        track.sum[1] += y
        track.last, track.end[0], track.end[1] = frame, x, y
    return ended


@step
def follow_glances(track: Record, zone: int) -> bool:
    """Take a beat's zone, negative for loss. True if it ended a glance at another."""
    ended = False
    if zone != track.zone:
        ended = track.frames > 0 and track.zone >= 0
        track.values[ZONE], track.values[DURATION] = track.zone, track.frames / BEAT_RATE
        track.count += ended
        track.zone, track.frames = zone, 0
    track.frames += 1
    return ended
