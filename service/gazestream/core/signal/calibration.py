"""From gaze at known targets to a correction, and how good that is."""

from typing import NamedTuple

import numpy as np

from gazestream.core.samples import Array, Fov, Samples
from gazestream.core.signal.correction import Correction, marks_loss
from gazestream.errors import GazestreamError

FEWEST_TARGETS = 3
FEWEST_SAMPLES = 3
"""At one target."""
SHORTEST_TARGET = 0.25
"""Seconds. A target that stays for less is taken to be moving."""
SETTLING = 0.3
"""The share of a target's time that gaze is given to reach it."""
NEAR_DEG = 1.0
"""Beyond this error a target weighs less in a fit, so that one missed target cannot spoil it."""
FARTHEST = 10
"""Views from the origin. Beyond that, a number is no position."""
GAINS = 0.3, 3.0
"""A fit that shrinks or stretches the view by more than this is fitting noise."""
WORST = 0.3
"""The largest usable error, as a share of the targets' distance from their middle."""

_SHAPES = (((), ()), ((0,), (1,)), ((0, 1), (0, 1)))
"""Which of x and y the error across and the error down may depend on: a shift, a gain, affine."""


class Looks(NamedTuple):
    """A row of x and y for each target, in fractions of the view."""

    targets: Array
    gaze: Array

    def errors(self, correction: Correction, fov: Fov) -> Array:
        """In degrees."""
        corrected = np.column_stack(correction.apply(*self.gaze.T))
        return np.asarray(np.hypot(*((corrected - self.targets) * fov).T))

    def only(self, rows: Array) -> "Looks":
        return Looks(self.targets[rows], self.gaze[rows])

    def followed(self, errors: Array, fov: Fov) -> bool:
        """Whether gaze with these errors went where the targets were."""
        spread = np.hypot(*((self.targets - self.targets.mean(axis=0)) * fov).T).mean()
        return bool(np.median(errors) <= WORST * spread)


def tracked(x: Array, y: Array) -> Array:
    """The samples that have gaze, as rows of x and y."""
    rows = np.column_stack([x, y])
    return rows[_plausible(rows) & ~marks_loss(x, y)]


def _plausible(rows: Array) -> Array:
    return np.asarray((np.abs(rows) <= FARTHEST).all(axis=1))


def looks_at_targets(samples: Samples) -> Looks:
    """The median gaze for each stretch in which a target stood still."""
    if samples.x is None or samples.y is None:
        raise GazestreamError("holds zones, and a calibration needs x and y")
    if samples.target_x is None or samples.target_y is None:
        raise GazestreamError("needs the columns target_x and target_y: where the viewer looked")
    shown = np.column_stack([samples.target_x, samples.target_y])
    moves = np.flatnonzero((shown[1:] != shown[:-1]).any(axis=1)) + 1
    starts, ends = np.r_[0, moves], np.r_[moves, len(shown)]
    still = (samples.t[ends - 1] - samples.t[starts] >= SHORTEST_TARGET) & _plausible(shown[starts])
    rows = []
    for start, end in zip(starts[still], ends[still], strict=True):
        settled = slice(start + int(SETTLING * (end - start)), end)
        if len(gaze := tracked(samples.x[settled], samples.y[settled])) >= FEWEST_SAMPLES:
            rows.append([*shown[start], *np.median(gaze, axis=0)])
    return Looks(*np.hsplit(np.reshape(rows, (-1, 4)).astype(np.float64), 2))


def calibrate(looks: Looks, fov: Fov) -> tuple[Correction, Array]:
    """The correction that does best on targets left out of its fit, and those errors in degrees.

    It changes nothing if no fit is better than that.
    """
    places, place_of = np.unique(looks.targets, axis=0, return_inverse=True)
    if len(places) < FEWEST_TARGETS:
        raise GazestreamError(
            f"has gaze at {len(places)} targets that stand still for {SHORTEST_TARGET:g} s, "
            f"and a calibration needs {FEWEST_TARGETS}"
        )
    folds = [place_of % 25 == fold for fold in range(min(len(places), 25))]
    best, least = Correction(), looks.errors(Correction(), fov)
    for shape in _SHAPES:
        errors = np.full(len(least), np.inf)
        for left_out in folds:
            if part := _fit(looks.only(~left_out), shape, fov):
                errors[left_out] = looks.only(left_out).errors(part, fov)
        if errors.mean() < least.mean() and (whole := _fit(looks, shape, fov)):
            best, least = whole, errors
    if not looks.followed(least, fov):
        raise GazestreamError(
            f"gaze did not follow the targets: the best fit is still {np.median(least):.1f}° off"
        )
    return best, least


def _fit(looks: Looks, shape: tuple[tuple[int, ...], ...], fov: Fov) -> Correction | None:
    """Least squares with Huber's weights. None if these targets cannot settle this shape."""
    targets, gaze = (np.column_stack([v, np.ones(len(v))]) for v in looks)
    terms = [[*used, 2] for used in shape]
    if any(np.linalg.matrix_rank(targets[:, used], 0.02) < len(used) for used in terms):
        return None
    weights = np.ones(len(gaze))
    for _ in range(10):
        matrix = np.eye(2, 3)
        for axis, used in enumerate(terms):
            error = (targets[:, axis] - gaze[:, axis]) * weights
            matrix[axis, used] += np.linalg.lstsq(gaze[:, used] * weights[:, None], error)[0]
        correction = Correction(*matrix.ravel().tolist())
        weights = np.sqrt(NEAR_DEG / np.maximum(looks.errors(correction, fov), NEAR_DEG))
    gains = np.linalg.svd(matrix[:, :2], compute_uv=False)
    return correction if GAINS[0] <= gains.min() and gains.max() <= GAINS[1] else None
