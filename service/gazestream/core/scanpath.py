"""The fixations of a whole recording: the same ones that a live stream publishes."""

from gazestream.core.events import FAULT, FIXATION
from gazestream.core.jit import Array
from gazestream.core.samples import Fov, Samples
from gazestream.core.signal.health import CLOCK_JUMP, FAULTS
from gazestream.core.stream import Engine
from gazestream.errors import GazestreamError

_ENGINE = Engine()


def find_fixations(samples: Samples, fov: Fov | None) -> Array:
    """A row of `start, end, x, y` for each fixation, in seconds and fractions."""
    if samples.zone is not None:
        raise GazestreamError("holds zones, and fixations need x and y")
    rows = _ENGINE.stream(fov=fov).rows(samples, finish=True)
    faults = rows[(rows[:, 0] == FAULT) & (rows[:, 2] != CLOCK_JUMP)]
    fixations = rows[rows[:, 0] == FIXATION, 2:6]
    if len(faults) and not len(fixations):
        raise GazestreamError(FAULTS[int(faults[0, 2])].format(faults[0, 3]))
    return fixations
