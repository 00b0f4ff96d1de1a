"""What trials add up to."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from gazestream.core.jit import Array
from gazestream.model.protocols import Trials

BINS = 10


def accuracy(trials: Trials) -> float | None:
    return float(np.mean(trials.guess == trials.truth)) if len(trials) else None


def by_subject(trials: Trials) -> dict[str, float]:
    names, which = np.unique(trials.subject, return_inverse=True)
    right = np.bincount(which, trials.guess == trials.truth) / np.bincount(which)
    return dict(zip(names.tolist(), right.tolist(), strict=True))


def by_dataset(trials: Trials, classes: Sequence[str]) -> dict[str, dict[str, dict[str, float]]]:
    """For each data set and class: its windows, and the shares with a right and a wrong label."""
    found: dict[str, dict[str, dict[str, float]]] = {}
    for name, truth in sorted(set(zip(trials.dataset, trials.truth.tolist(), strict=True))):
        own = trials[(trials.dataset == name) & (trials.truth == truth)]
        found.setdefault(name, {})[classes[truth]] = {"windows": len(own), **right_and_wrong(own)}
    return found


def right_and_wrong(trials: Trials) -> dict[str, float]:
    """The shares with a right and a wrong label: a mean over data sets, then over classes."""
    answered, right = trials.balance * (trials.reason == 0), trials.guess == trials.truth
    return {"right": float(answered @ right), "wrong": float(answered @ ~right)}


def interval(trials: Trials) -> tuple[float, float] | None:
    """The 95% interval of accuracy. People are the units, as one person's windows are alike."""
    names, which = np.unique(trials.subject, return_inverse=True)
    if len(names) < 2:
        return None
    right = trials.guess == trials.truth
    excess = np.bincount(which, right - right.mean())
    error = np.sqrt(np.sum(excess**2) * len(names) / (len(names) - 1)) / len(trials)
    reach = stats.t.ppf(0.975, len(names) - 1) * error
    # A few people may agree by chance, but that makes it no surer than its windows allow.
    low, high = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
    return float(np.clip(right.mean() - reach, 0, low)), float(
        np.clip(right.mean() + reach, high, 1)
    )


def confusion(trials: Trials) -> Array:
    """A row for each true class, and a column for each guess."""
    classes = trials.probabilities.shape[1]
    return np.bincount(trials.truth * classes + trials.guess, None, classes**2).reshape(classes, -1)


def macro_f1(trials: Trials) -> float:
    counts = confusion(trials)
    sizes = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def reliability(trials: Trials) -> Array:
    """For each bin of confidence that is in use: its mean confidence, its accuracy and its size."""
    confidence = trials.probabilities.max(axis=1)
    _, bins, sizes = np.unique(np.ceil(confidence * BINS), return_inverse=True, return_counts=True)
    right = trials.guess == trials.truth
    return np.c_[np.bincount(bins, confidence) / sizes, np.bincount(bins, right) / sizes, sizes]


def calibration_error(trials: Trials) -> float:
    confidence, right, sizes = reliability(trials).T
    return float(np.average(np.abs(confidence - right), weights=sizes))


def changes_a_minute(trials: Trials, answered: bool) -> float:
    """How often the most probable class changes, or with `answered` the label that is given."""
    shown = trials[trials.reason == 0] if answered else trials
    changes = (np.diff(shown.guess) != 0) & (shown.subject[1:] == shown.subject[:-1])
    return float(changes.sum() / len(trials) * 60)


def median_delay(trials: Trials) -> float | None:
    """Seconds from a switch until the new class is the most probable. A miss counts as endless."""
    new_person = trials.subject[1:] != trials.subject[:-1]
    starts = np.flatnonzero((np.diff(trials.truth) != 0) | new_person) + 1
    bouts = np.split(trials.guess == trials.truth, starts)[1:]
    switched = (
        bout for bout, first in zip(bouts, new_person[starts - 1], strict=True) if not first
    )
    delays = [float(bout.argmax() + 1) if bout.any() else np.inf for bout in switched]
    return float(np.median(delays)) if delays and np.isfinite(np.median(delays)) else None
