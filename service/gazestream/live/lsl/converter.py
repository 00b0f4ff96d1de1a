"""A settled LSL stream's numbers as rows for the engine. NumPy would take 100 µs for even one."""

import math

import numpy as np

from gazestream.core import readings
from gazestream.core.jit import Array, Record, record, step
from gazestream.core.packing import row_width
from gazestream.core.readings import ABSENT, EYE, FURTHER, eye_reading, further_reading, mean
from gazestream.core.samples import ROW_COLUMNS
from gazestream.recordings.trackers.layout import Layout
from gazestream.recordings.trackers.mapping import placement

MAX_MARKERS = 16
_GAZE = 3

CONVERTER = record(
    ("time", "i8"),  # the channel with a replay's own times, or ABSENT
    *[(key, "i8") for key in ("eye_count", "marker_count")],
    ("eyes", EYE, 2),
    ("markers", "f8", MAX_MARKERS),
    ("further", FURTHER, len(ROW_COLUMNS) - _GAZE),
    *[(key, readings.AXIS) for key in ("across", "down")],
)

for _function in readings.value, readings.fraction, mean, eye_reading, further_reading:
    step(_function)


def width_of(layout: Layout) -> int:
    """The width of its rows, or 0 if rows cannot hold its samples."""
    mapping = layout.mapping
    # A mapping that goes by `fixating` remembers its stream's last sample.
    if not mapping.eyes or mapping.fixating or len(mapping.packed()[2]) > MAX_MARKERS:
        return 0
    return row_width("t", "x", "y", *mapping.further)


def converter(layout: Layout) -> Array:
    packed, mapping = np.zeros(1, CONVERTER), layout.mapping
    (eyes, further, markers), own = mapping.packed(), packed[0]
    own["time"] = ABSENT if layout.time is None else layout.time
    own["eye_count"], own["marker_count"] = len(eyes), len(markers)
    own["eyes"][: len(eyes)], own["markers"][: len(markers)] = eyes, markers
    own["further"]["left"]["place"] = own["further"]["right"]["place"] = ABSENT
    own["further"][[ROW_COLUMNS.index(key) - _GAZE for key in mapping.further]] = further
    own["across"] = own["down"] = 1, 0, 1  # angles stay as they are
    if mapping.kind == "x":
        own["across"], own["down"] = placement(layout.profile, layout.screen)
    return packed


@step
def convert(how: Record, cells: Array, stamp: float, row: Array) -> None:
    """Fill a row with what `Layout.samples` makes of one sample. Angles go where x and y do."""
    across = down = math.nan
    for side in range(how.eye_count):
        x, y, tracked = eye_reading(how.eyes[side], cells, how.markers[: how.marker_count])
        if tracked:
            across, down = mean(across, x), mean(down, y)
    row[0] = stamp if how.time == ABSENT else cells[how.time]
    row[1] = np.float32(readings.fraction(how.across, across))
    row[2] = np.float32(readings.fraction(how.down, down))
    for k in range(len(row) - _GAZE):
        further, found = how.further[k], math.nan
        for column in (further.left, further.right):
            if column.place != ABSENT:
                number, known = further_reading(further, column, cells)
                found = mean(found, number) if known else found
        row[_GAZE + k] = np.float32(found)
