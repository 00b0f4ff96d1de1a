"""The fixations of a whole recording."""

import numpy as np

from gazestream.core.events import SECOND
from gazestream.core.fixations import DETECTOR, close, detect
from gazestream.core.jit import Array, kernel
from gazestream.core.samples import Fov, Samples


def find_fixations(samples: Samples, fov: Fov) -> Array:
    """A row of `start, end, x, y` for each fixation, in seconds and fractions."""
    assert samples.x is not None and samples.y is not None, "zones have no fixations"
    found = np.empty((len(samples) // 3, 4))  # a fixation has at least three samples
    state = np.zeros(1, DETECTOR)
    count = _scan(state, samples.t, samples.x, samples.y, float(fov[0]), float(fov[1]), found)
    return found[:count].copy()


@kernel
def _scan(
    states: Array, t: Array, x: Array, y: Array, width: float, height: float, found: Array
) -> int:
    state, count = states[0], 0
    for i in range(len(t) + 1):
        if i < len(t):
            done = detect(state, round((t[i] - t[0]) * SECOND), t[i], x[i] * width, y[i] * height)
        else:
            done = close(state)
        if done:
            found[count, 0], found[count, 1] = state.start, state.end
            found[count, 2], found[count, 3] = state.x / width, state.y / height
            count += 1
    return count
