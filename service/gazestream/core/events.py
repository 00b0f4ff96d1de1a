"""The rows of numbers that kernels hand back, before they become messages."""

from gazestream.core.jit import Record, record, step

SECOND = 100_000
"""Kernels count time in whole ticks of 10 µs, so that the clock's origin cannot change a result."""

MAX_HOLE = 60 * SECOND
"""A longer step between two samples is a new clock, not a hole."""

MAX_CLASSES = 32
FIELDS = 8
ROWS = 1024
ROWS_A_SAMPLE = 512
"""The most that one sample may emit. The engine hands rows back before it has less room."""

PREDICTION, FIXATION, FAULT, ATTENTION, COMMAND, PROGRESS = range(6)

EVENTS = record(("count", "i8"), ("rows", "f8", (ROWS, FIELDS + MAX_CLASSES)))


@step
def emit(
    out: Record, kind: int, t: float, a: float, b: float, c: float, d: float, e: float, f: float
) -> None:
    """Add the row `kind, t, a, ... f`. What the letters mean is up to the step that emits it."""
    row = out.rows[out.count]
    row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = kind, t, a, b, c, d, e, f
    out.count += 1
