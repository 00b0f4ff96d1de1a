"""The fixations of a whole recording: the same ones that a live stream publishes."""

import numpy as np

from gazestream.core.engine import Engine
from gazestream.core.events import FAULT, FIXATION, of_kind
from gazestream.core.jit import Array
from gazestream.core.samples import Fov, Samples
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.health import CLOCK_JUMP, FAULTS
from gazestream.errors import GazestreamError

_ENGINE = Engine()


def find_fixations(
    samples: Samples, fov: Fov | None, correction: Correction | None = None
) -> Array:
    """A row of `start, end, x, y` for each fixation, in seconds and fractions."""
    if samples.zone is not None:
        raise GazestreamError("holds zones, and fixations need x and y")
    rows = _ENGINE.corrected("", correction).stream("", fov).rows(samples, finish=True)
    faults, found = of_kind(rows, FAULT)["fault"], of_kind(rows, FIXATION)["fixation"]
    faults = faults[faults["cause"] != CLOCK_JUMP]
    if len(faults) and not len(found):
        raise GazestreamError(FAULTS[faults[0]["cause"]].format(faults[0]["value"]))
    return np.column_stack([found[key] for key in ("start", "end", "x", "y")])
