"""What depends on the data is chosen here, by accuracy in folds of the training data alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gazestream.core.jit import Array
from gazestream.model.signatures import Signatures

MARGIN = 0.01
"""A change must gain this much accuracy, or it is more likely luck."""


@dataclass(frozen=True)
class Choice:
    position: bool
    """Whether words of absolute position are used."""
    weighting: str = "contrast"
    c: float = 0.7
    """The SVM's C, for windows that do not overlap."""


def choose(start: Choice, keys: list[str], accuracy: Callable[[Choice], float]) -> Choice:
    """Try the other values of each key in turn, and keep what is clearly better."""
    best, top = start, accuracy(start)
    for key in keys:
        for other in _others(best, key):
            if (score := accuracy(other)) > top + MARGIN:
                best, top = other, score
                break
    return best


def _others(choice: Choice, key: str) -> Iterator[Choice]:
    if key == "position":
        yield replace(choice, position=not choice.position)
    elif key == "weighting":
        yield replace(choice, weighting="rarity")
    else:
        yield from (replace(choice, c=choice.c * factor) for factor in (4, 1 / 4))


def window_accuracy(found: Signatures, scores: Array, labels: Array, window: float) -> float:
    """The mean over classes of how often the scores of a window, summed, are right."""
    _, first, windows = np.unique(
        np.c_[found.recording, (found.t - 1e-3) // window], True, True, axis=0
    )
    sums = np.zeros((len(first), scores.shape[1]))
    np.add.at(sums, windows.ravel(), scores)
    truth = labels[first]
    return float(np.mean(np.bincount(truth, sums.argmax(axis=1) == truth) / np.bincount(truth)))
