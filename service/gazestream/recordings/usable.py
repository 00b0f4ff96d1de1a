"""Noticing a recording that has nothing to learn from or compare, so that it stops no other."""

import numpy as np

from gazestream.core.samples import Samples
from gazestream.recordings.trackers.units import SLOWEST_STEP_S, typical_step

TOO_SHORT = "has only one sample"


def fault(samples: Samples) -> str | None:
    """Why these samples are of no use, if they are not."""
    if len(samples) < 2:
        return TOO_SHORT if len(samples) else "holds no samples"
    t, some = samples.t, samples[:: len(samples) // 64 + 1]
    if some.lost.all() and samples.lost.all():
        return "has no gaze: tracking is lost throughout"
    if t[-1] < t[0] and np.count_nonzero(t[1:] < t[:-1]) > 3 * np.count_nonzero(t[1:] > t[:-1]):
        return "runs backwards in time; sort its rows by time"
    if samples.zone is None and (t[-1] - t[0]) / len(t) > SLOWEST_STEP_S / 4:
        step = typical_step(t) or float(np.diff(t).min())
        if step >= SLOWEST_STEP_S:
            return f"is too sparse: its samples are {step:.3g} s apart"
    return None
