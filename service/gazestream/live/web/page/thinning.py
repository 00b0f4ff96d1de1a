"""Gaze for display: no more samples than a screen can show."""

import math
from typing import Any

import numpy as np

from gazestream.core.samples import Samples

RATE = 90
"""Samples for each second of stream time, at most."""
MOST = 64
"""Samples of one frame. The start of a backlog is no longer worth drawing."""


class Thinner:
    """Keeps the first sample in each slot of time, however they are split into frames."""

    def __init__(self, stream: str) -> None:
        self._stream, self._slot = stream, math.nan

    def __call__(self, samples: Samples) -> dict[str, Any] | None:
        if samples.zone is not None:
            return {"type": "gaze", "stream": self._stream, "zone": samples.zone[-1]}
        if samples.x is None or samples.y is None or float(samples.t[-1]) * RATE // 1 == self._slot:
            return None
        with np.errstate(all="ignore"):
            slots = np.floor(samples.t * RATE)
        keep = np.flatnonzero(slots != np.concatenate(([self._slot], slots[:-1])))[-MOST:]
        self._slot = float(slots[-1])
        t, x, y = (column[keep].tolist() for column in (samples.t, samples.x, samples.y))
        return {"type": "gaze", "stream": self._stream, "t": t, "x": x, "y": y}
