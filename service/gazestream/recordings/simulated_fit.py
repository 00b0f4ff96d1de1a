"""Fit the simulated viewers: `python -m gazestream.recordings.simulated_fit $GAZE_DATA/sedentary`"""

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
from gazestream.recordings.simulated_viewers import FOV, STATISTICS

CREDIT = (
    "Summary statistics of the recordings of Srivastava, Newn and Velloso 2018, "
    "Combining Low and Mid-Level Gaze Features for Desktop Activity Recognition"
)
ACTIVITIES = ("read", "watch", "play", "search", "browse", "write")
STATES = 16
BLINK = 0.15
"""Seconds between two fixations that are too many for a saccade."""


def _measure(recording: Recording) -> tuple[Array, Array, Array]:
    """A row for each saccade, the pause at each, and the errors within the fixations."""
    samples, found = recording.samples, find_fixations(recording.samples, FOV)
    start, end, x, y = found.T
    places = np.c_[x, y] * FOV
    seconds = np.log(end - start + 1 / 60)
    rows = np.c_[places[:-1], np.arcsinh(np.diff(places, axis=0)), seconds[1:]]
    latest = np.searchsorted(start, samples.t, "right") - 1
    errors = np.c_[samples.x, samples.y] * FOV - places[latest]
    errors[(latest < 0) | (samples.t > end[latest])] = np.nan
    return rows, start[1:] - end[:-1], errors


def fit(recordings: Sequence[Recording]) -> dict[str, Any]:
    """One activity's model, pooled over its people."""
    rows, pauses, errors = map(np.concatenate, zip(*map(_measure, recordings), strict=True))
    scale = np.array([20, 20, 1, 1, 2])  # so that the states start out as kinds of saccade
    mixture = GaussianMixture(STATES, covariance_type="diag", max_iter=10, tol=1, random_state=0)
    states = mixture.fit_predict(rows / scale)
    follows = np.zeros((STATES, STATES))
    np.add.at(follows, (states[:-1], states[1:]), 1)
    blinks = np.log(pauses[pauses > BLINK])
    noise = np.nanmedian(np.abs(errors), axis=0) / 0.6745
    steps = np.nanmedian(np.abs(np.diff(errors, axis=0)), axis=0) / 0.6745
    model = {
        # x and y before the saccade, asinh of its dx and dy, all in degrees; log of the seconds
        "means": mixture.means_ * scale,
        "spreads": np.sqrt(mixture.covariances_) * scale,
        "next": follows / follows.sum(axis=1, keepdims=True),
        "blinks": np.bincount(states, pauses > BLINK) / np.bincount(states),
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
