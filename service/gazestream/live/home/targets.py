"""A calibration on the board: show each target until gaze has rested on it, then judge the fit."""

from typing import NamedTuple

import numpy as np

from gazestream.core.samples import Array, Fov
from gazestream.core.signal.calibration import FEWEST_SAMPLES, Looks, calibrate
from gazestream.core.signal.correction import Correction
from gazestream.errors import GazestreamError

FIVE = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]
NINE = [*FIVE[:2], (0.5, 0.1), FIVE[2], (0.9, 0.5), FIVE[3], (0.5, 0.9), FIVE[4], (0.1, 0.5)]
CHECKS = [(0.22, 0.25), (0.78, 0.25), (0.78, 0.75), (0.22, 0.75)]
"""No fit has seen these."""

INTRODUCTION = 2.0
"""Seconds for reading what to do, before the first target."""
SETTLE, COLLECT = 0.9, 0.8
"""Seconds for finding a target, and then for measuring gaze at it."""
GIVE_UP_AFTER = 10.0
"""Seconds without gaze at one target, after which the calibration is given up."""
MOST_SAMPLES = 4096
LEAST_GAIN = 0.9, 0.05
"""To count as better, a fit must leave at most this share of the error, less these degrees."""


class Verdict(NamedTuple):
    correction: Correction | None
    """None if it is refused."""
    text: str
    error_deg: float = 0.0


class Targets:
    """Moments are on the wall clock. `pace` stretches each time, for a slow user."""

    def __init__(self, count: int, now: float, pace: float) -> None:
        self.places = [*(FIVE if count == len(FIVE) else NINE), *CHECKS]
        self.seconds = (SETTLE + COLLECT) * pace
        self._pace, self._shown = pace, now + INTRODUCTION * pace
        self._gaze, self._medians = np.zeros((0, 2)), list[Array]()

    def showing(self, now: float) -> int | None:
        """The index of the target to show, or None during the introduction."""
        return len(self._medians) if now >= self._shown else None

    def see(self, gaze: Array, now: float) -> None:
        """Take uncorrected gaze, as rows of x and y."""
        if now >= self._shown + SETTLE * self._pace:
            self._gaze = np.concatenate([self._gaze, gaze])[-MOST_SAMPLES:]

    def step(self, now: float, present: Correction, fov: Fov) -> Verdict | None:
        """Go on to the next target when it is time. After the last, judge against `present`."""
        if now >= self._shown + self.seconds and len(self._gaze) >= FEWEST_SAMPLES:
            self._medians.append(np.median(self._gaze, axis=0))
            self._shown, self._gaze = now, self._gaze[:0]
        if len(self._medians) == len(self.places):
            return judge(Looks(np.array(self.places), np.array(self._medians)), present, fov)
        if now > self._shown + self.seconds + GIVE_UP_AFTER:
            return Verdict(None, "Calibration stopped: your eyes were not seen.")
        return None


def judge(looks: Looks, present: Correction, fov: Fov) -> Verdict:
    """Fit all looks but those at CHECKS, which come last, and try the fit on those."""
    is_check = np.arange(len(looks.gaze)) >= len(looks.gaze) - len(CHECKS)
    checks = looks.only(is_check)
    missed = Verdict(None, "Nothing changed: your gaze did not follow the dots.")
    try:
        correction, _ = calibrate(looks.only(~is_check), fov)
    except GazestreamError:
        return missed
    errors = checks.errors(correction, fov)
    before, after = float(checks.errors(present, fov).mean()), float(errors.mean())
    if after > before * LEAST_GAIN[0] - LEAST_GAIN[1]:
        text = f"the new fit ({after:.1f}° off) is no better than before ({before:.1f}°)"
        return Verdict(None, f"Nothing changed: {text}.")
    if not checks.followed(errors, fov):
        return missed
    return Verdict(correction, f"Calibrated: {after:.1f}° off, from {before:.1f}°.", after)
