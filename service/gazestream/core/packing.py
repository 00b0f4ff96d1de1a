"""Arrays of samples as the frame of bytes that the kernel reads."""

from operator import attrgetter
from typing import Any

import numpy as np

from gazestream.core.samples import ROW_COLUMNS, Samples

APART = 1
"""In place of a width: the columns of BINARY, one after another, which is quicker to make."""

_DOUBLE, _SINGLE = np.dtype(np.float64), np.dtype(np.float32)
_beside_gaze = attrgetter(*ROW_COLUMNS[3:])


def row_width(*keys: str) -> int:
    """The width of the rows that hold these columns, or 0 if none do."""
    fits = {*ROW_COLUMNS[:3]} <= {*keys} <= {*ROW_COLUMNS}
    return 1 + max(map(ROW_COLUMNS.index, keys)) if fits else 0


def pack(samples: Samples, x: Any, y: Any) -> tuple[bytes, int]:
    """A frame with this gaze, and its width. Ragged columns are a ValueError."""
    t, others = samples.t, []
    if samples.pupil is samples.speed_kmh is samples.eyelid is samples.head_yaw is None:
        if (
            type(t) is type(x) is type(y) is np.ndarray
            and t.dtype is _DOUBLE
            and x.dtype is y.dtype is _SINGLE  # as every reader gives them
            and t.shape == x.shape == y.shape == (len(t),)
        ):
            return t.tobytes() + x.tobytes() + y.tobytes(), APART
    else:
        others = list(_beside_gaze(samples))
        while others[-1] is None:
            others.pop()
        unknown = np.full(len(t), np.nan) if len(others) > 1 else None
        others = [unknown if values is None else values for values in others]
    if (table := np.array([t, x, y, *others], float, order="F")).ndim != 2:
        raise ValueError("the columns are not flat")
    return table.tobytes("F"), len(table)
