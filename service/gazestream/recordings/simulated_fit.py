"""Fit the simulated viewers to a data set. docs/demo.md has the command."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture

from gazestream.core.samples import Array
from gazestream.core.scanpath import find_fixations
from gazestream.recordings import Recording, read_dataset
from gazestream.recordings.simulate.viewers import FOV, STATISTICS

CREDIT = (
    "Summary statistics of the recordings of Srivastava, Newn and Velloso 2018, "
    "Combining Low and Mid-Level Gaze Features for Desktop Activity Recognition"
)
ACTIVITIES = ("read", "watch", "search")
STATES = 24
BLINK = 0.12
"""Seconds without a sample that count as a blink."""


def _measure(recording: Recording) -> tuple[Array, Array, Array]:
    """A row for each saccade, the longest hole in each, and the errors within the fixations."""
    samples = recording.samples
    start, end, x, y = find_fixations(samples, FOV).T
    places = np.c_[x, y] * FOV
    latest = np.searchsorted(start, samples.t, "right") - 1
    holes = np.zeros(len(start))
    np.maximum.at(holes, latest[:-1], np.diff(samples.t))
    holes = np.where(holes > BLINK, holes, 0)[:-1]
    seconds = np.log(np.maximum(np.diff(start) - holes, 0.07))
    rows = np.c_[places[:-1], np.arcsinh(np.diff(places, axis=0)), seconds]
    errors = np.c_[samples.x, samples.y] * FOV - places[latest]
    errors[(latest < 0) | (samples.t > end[latest])] = np.nan
    return rows, holes, errors


def fit(recordings: Sequence[Recording]) -> dict[str, Any]:
    """One activity's model, pooled over its people."""
    rows, holes, errors = map(np.concatenate, zip(*map(_measure, recordings), strict=True))
    scale = np.array([10, 10, 1, 1, 1])  # so that the states start out as kinds of saccade
    mixture = GaussianMixture(STATES, covariance_type="diag", tol=0.003, random_state=0)
    states = mixture.fit_predict(rows / scale)
    follows = np.zeros((STATES, STATES))
    np.add.at(follows, (states[:-1], states[1:]), 1)
    blinks = np.log(holes[holes > 0])
    noise = np.nanmedian(np.abs(errors), axis=0) / 0.6745
    steps = np.nanmedian(np.abs(np.diff(errors, axis=0)), axis=0) / 0.6745
    model = {
        # A fixation's x and y, asinh of the next saccade's dx and dy, and log of its own seconds.
        "means": mixture.means_ * scale,
        "spreads": np.sqrt(mixture.covariances_) * scale,
        "next": follows / follows.sum(axis=1, keepdims=True),
        "blinks": np.bincount(states, holes > 0) / np.bincount(states),
        "blink": [blinks.mean(), blinks.std()],
        "noise": noise,
        "noise_memory": np.mean(1 - (steps / noise) ** 2 / 2),
    }
    return {key: np.round(value, 2).tolist() for key, value in model.items()}


def main(dataset: Path) -> None:
    recordings = read_dataset(dataset)
    models = {name: fit([r for r in recordings if r.label == name]) for name in ACTIVITIES}
    text = json.dumps({"version": 1, "credit": CREDIT, "activities": models})
    STATISTICS.write_text(text.replace(', "', ',\n "') + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
