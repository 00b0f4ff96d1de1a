"""Accuracy and the other figures of an evaluation, from its outcomes."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from gazestream.core.samples import Array
from gazestream.model.protocols import Outcomes

BINS = 10


def accuracy(outcomes: Outcomes) -> float | None:
    return float(np.mean(outcomes.guess == outcomes.truth)) if len(outcomes) else None


def by_subject(outcomes: Outcomes) -> dict[str, float]:
    names, which = np.unique(outcomes.subject, return_inverse=True)
    right = np.bincount(which, outcomes.guess == outcomes.truth) / np.bincount(which)
    return dict(zip(names.tolist(), right.tolist(), strict=True))


def by_dataset(
    outcomes: Outcomes, classes: Sequence[str]
) -> dict[str, dict[str, dict[str, float]]]:
    """For each data set and class: its windows, and the shares with a right and a wrong label."""
    found: dict[str, dict[str, dict[str, float]]] = {}
    for name, truth in sorted(set(zip(outcomes.dataset, outcomes.truth.tolist(), strict=True))):
        own = outcomes[(outcomes.dataset == name) & (outcomes.truth == truth)]
        found.setdefault(name, {})[classes[truth]] = {"windows": len(own), **right_and_wrong(own)}
    return found


def right_and_wrong(outcomes: Outcomes) -> dict[str, float]:
    """The shares with a right and a wrong label: a mean over data sets, then over classes."""
    answered, right = outcomes.balance * (outcomes.reason == 0), outcomes.guess == outcomes.truth
    return {"right": float(answered @ right), "wrong": float(answered @ ~right)}


def interval(outcomes: Outcomes) -> tuple[float, float] | None:
    """The 95% interval of accuracy. People are the units, as one person's windows are alike."""
    names, which = np.unique(outcomes.subject, return_inverse=True)
    if len(names) < 2:
        return None
    right = outcomes.guess == outcomes.truth
    excess = np.bincount(which, right - right.mean())
    error = np.sqrt(np.sum(excess**2) * len(names) / (len(names) - 1)) / len(outcomes)
    reach = stats.t.ppf(0.975, len(names) - 1) * error
    # A few people may agree by chance, so it is never narrower than the binomial interval.
    low, high = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
    mean = right.mean()
    return float(np.clip(mean - reach, 0, low)), float(np.clip(mean + reach, high, 1))


def confusion(outcomes: Outcomes) -> Array:
    """A row for each true class, and a column for each guess."""
    classes = outcomes.probabilities.shape[1]
    return np.bincount(outcomes.truth * classes + outcomes.guess, None, classes**2).reshape(
        classes, -1
    )


def macro_f1(outcomes: Outcomes) -> float:
    counts = confusion(outcomes)
    sizes = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def reliability(outcomes: Outcomes) -> Array:
    """For each bin of confidence that is in use: its mean confidence, its accuracy and its size."""
    confidence = outcomes.probabilities.max(axis=1)
    _, bins, sizes = np.unique(np.ceil(confidence * BINS), return_inverse=True, return_counts=True)
    right = outcomes.guess == outcomes.truth
    return np.c_[np.bincount(bins, confidence) / sizes, np.bincount(bins, right) / sizes, sizes]


def calibration_error(outcomes: Outcomes) -> float:
    confidence, right, sizes = reliability(outcomes).T
    return float(np.average(np.abs(confidence - right), weights=sizes))


def changes_a_minute(outcomes: Outcomes, answered: bool) -> float:
    """How often the most probable class changes, or with `answered` the label that is given."""
    shown = outcomes[outcomes.reason == 0] if answered else outcomes
    changes = (np.diff(shown.guess) != 0) & (shown.subject[1:] == shown.subject[:-1])
    return float(changes.sum() / len(outcomes) * 60)


def median_delay(outcomes: Outcomes) -> float | None:
    """Seconds from a switch until the new class is the most probable. A miss counts as endless."""
    new_person = outcomes.subject[1:] != outcomes.subject[:-1]
    starts = np.flatnonzero((np.diff(outcomes.truth) != 0) | new_person) + 1
    bouts = np.split(outcomes.guess == outcomes.truth, starts)[1:]
    switched = (
        bout for bout, first in zip(bouts, new_person[starts - 1], strict=True) if not first
    )
    delays = [float(bout.argmax() + 1) if bout.any() else np.inf for bout in switched]
    return float(np.median(delays)) if delays and np.isfinite(np.median(delays)) else None
