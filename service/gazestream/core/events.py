"""The rows of numbers that kernels hand back, before they become messages."""

import math

import numpy as np

from gazestream.core.jit import Array, Record, record, step

SECOND = 100_000
"""Kernels count time in whole ticks of 10 µs, so that the clock's origin cannot change a result."""

MAX_HOLE = 60 * SECOND
"""A longer step between two samples is a new clock, not a hole."""

MAX_CLASSES = 32
ROWS = 1024
ROWS_A_SAMPLE = 512
"""The most that one sample may emit. The engine hands rows back before it has less room."""

PREDICTION, FIXATION, FAULT, ATTENTION, COMMAND, PROGRESS = range(6)

FIELDS = {
    "prediction": record(("best", "i8"), ("reason", "i8"), ("unnatural", "f8"), ("rarity", "f8")),
    "fixation": record(
        *[(name, "f8") for name in ("start", "end", "x", "y", "rounded_x", "rounded_y")],
        ("zone", "i8"),
        ("cut_short", "?"),
    ),
    "fault": record(("cause", "i8"), ("value", "f8")),
    "attention": record(
        ("state", "i8"),
        ("eyes_on_road", "?"),
        ("alerts", "i8"),
        *[(name, "f8") for name in ("road_centre", "attend_buffer", "time_away", "perclos")],
        ("signal", "i8"),
    ),
    "command": record(("command", "i8")),
    "progress": record(("command", "i8"), ("zone", "i8"), ("done", "i8"), ("progress", "f8")),
}
"""What a row of each kind holds, in the order of the kinds."""

# A row is of one kind, so the kinds' fields share their bytes.
ROW = np.dtype(
    {
        "names": ["kind", "t", "probabilities", *FIELDS],
        "formats": ["u1", "f8", ("f8", MAX_CLASSES), *FIELDS.values()],
        "offsets": [0, 8, 16 + max(f.itemsize for f in FIELDS.values()), *[16] * len(FIELDS)],
    },
    align=True,
)

EVENTS = record(("count", "i8"), ("rows", ROW, ROWS))
"""The rows of one call."""


@step
def rounded(value: float, scale: float) -> float:
    """Exactly Python's `round(value, n)` for a scale of 10ⁿ, n ≤ 6, in a tenth of the time."""
    scaled = value * scale
    nearest = np.rint(scaled)
    if abs(scaled - nearest) == 0.5:  # the product's own rounding error then decides
        split = value * (2.0**27 + 1)
        high = split - (split - value)
        error = high * scale - scaled + (value - high) * scale
        if error:
            nearest = scaled + math.copysign(0.5, error)
    return nearest / scale if abs(scaled) < 2.0**53 else value


@step
def emit(out: Record, kind: int, t: float) -> Record:
    """Add a row, and return it for the caller to fill in the fields of its kind."""
    row = out.rows[out.count]
    row.kind, row.t = kind, rounded(t, 1e6)
    out.count += 1
    return row


def of_kind(rows: Array, kind: int) -> Array:
    return rows[rows["kind"] == kind]
