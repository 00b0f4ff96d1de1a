"""Which of a tracker's numbers are gaze, and which are its ways of writing "none".

NumPy runs these on whole columns of a file, and Numba compiles them for single live samples. So
`cells[place]` is a column or a number, and they use only what works on both.
"""

from typing import Any

import numpy as np

from gazestream.core.samples import MIN_CONFIDENCE

LARGEST = 1e30
"""Beyond this, a number stands for "none", as the smallest float32 does."""
ABSENT = -1

COLUMN = np.dtype([("place", "i8"), ("scale", "f8"), ("offset", "f8")])
"""Its values are `offset + scale × cell`. One that the source lacks has the place ABSENT."""
_EYE = ("across", "down", "ahead", "valid", "validity", "confidence", "measured")
EYE = np.dtype([(key, COLUMN) for key in _EYE])
"""With `ahead`, the first three are a direction."""
FURTHER = np.dtype([*[(key, COLUMN) for key in ("left", "right", "measured")], ("pupil", "i8")])
"""A column beside the gaze, which is the mean of one or two."""
AXIS = np.dtype([(key, "f8") for key in ("size", "start", "sign")])
"""The fraction from the left or the top is `start + sign × position ÷ size`."""


def value(column: Any, cells: Any) -> Any:
    cell = cells[column["place"]]
    return cell if column["scale"] == 1 else column["offset"] + column["scale"] * cell


def fraction(axis: Any, position: Any) -> Any:
    if axis["size"] != 1:
        position = position / axis["size"]
    return axis["start"] + axis["sign"] * position if axis["start"] else position


def mean(left: Any, right: Any) -> Any:
    """The mean of two eyes, of which one is enough."""
    return (np.fmin(left, right) + np.fmax(left, right)) / 2


def eye_reading(eye: Any, cells: Any, markers: Any) -> tuple[Any, Any, Any]:
    """An eye's gaze, and whether it is tracked. One of `markers` in both x and y is loss."""
    x, y = value(eye["across"], cells), value(eye["down"], cells)
    tracked = (abs(x) < LARGEST) & (abs(y) < LARGEST)
    if eye["ahead"]["place"] != ABSENT:
        ahead = value(eye["ahead"], cells)
        level = np.hypot(x, ahead)
        tracked &= np.hypot(level, y) > 0
        x, y = np.degrees(np.arctan2(x, ahead)), np.degrees(np.arctan2(y, level))
    else:
        marked = (x <= -999) | (x >= 9999)
        for i in range(len(markers)):
            marked |= x == markers[i]
        tracked &= ~(marked & (x == y))
    for flag in (eye["valid"], eye["measured"]):
        if flag["place"] != ABSENT:
            tracked &= value(flag, cells) != 0
    if eye["validity"]["place"] != ABSENT:
        tracked &= ~(value(eye["validity"], cells) > 1)
    if eye["confidence"]["place"] != ABSENT:
        tracked &= ~(value(eye["confidence"], cells) < MIN_CONFIDENCE)
    return x, y, tracked


def further_reading(further: Any, column: Any, cells: Any) -> tuple[Any, Any]:
    """The value in its `left` or `right` column, and whether that is known."""
    number = value(column, cells)
    known = abs(number) < LARGEST
    if further["pupil"]:  # how trackers write that they see none
        known &= (number != 0) & (number != -1) & (number > -999)
    if further["measured"]["place"] != ABSENT:
        known &= value(further["measured"], cells) != 0
    return number, known
