"""Noticing a test pattern: one saccade after another of the same length, at the same pace."""

import math

from gazestream.core.jit import Record, record, step

ALIKE = 0.04
"""Lengths that differ by a smaller share are the same. An eye's differ far more."""
JITTER = 0.04
"""Seconds by which the pace of a script that sleeps between samples may differ."""
REGULAR = 5
"""Repeats that make a pattern. Anything else takes one away, such as a return to the margin."""

RHYTHM = record(
    ("repeats", "i8"),
    *[(name, "f8") for name in ("x", "y", "start", "length", "period")],  # of the last saccade
)


@step
def follow_rhythm(rhythm: Record, start: float, x: float, y: float) -> None:
    """Take a fixation that has ended."""
    length, period = math.hypot(x - rhythm.x, y - rhythm.y), start - rhythm.start
    same = abs(length - rhythm.length) < ALIKE * length and abs(period - rhythm.period) < JITTER
    rhythm.repeats = min(rhythm.repeats + 1, 2 * REGULAR) if same else max(rhythm.repeats - 1, 0)
    rhythm.x, rhythm.y, rhythm.start, rhythm.length, rhythm.period = x, y, start, length, period
