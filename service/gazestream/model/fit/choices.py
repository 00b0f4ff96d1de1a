"""What depends on the data is chosen here, by accuracy in folds of the training data alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gazestream.core.samples import Array
from gazestream.model.corpus import Corpus
from gazestream.model.fit.signatures import Signatures

GLANCE_C = 0.03
"""A window holds few glances, so their weights need stronger regularisation."""


@dataclass(frozen=True)
class Choice:
    position: bool
    """Whether words of absolute position are used."""
    weighting: str
    c: float
    """The SVM's C, for windows that do not overlap."""


def choose(
    corpus: Corpus, position: bool | None, c: float | None, accuracy: Callable[[Choice], float]
) -> Choice:
    """From the usual choice, try the other values of what is open, and keep a clear gain."""
    seconds, best = corpus.seconds.sum(), Choice(False, "contrast", c or GLANCE_C)
    keys = ["weighting"] + ["c"] * (c is None)
    if corpus.setup != "zones":
        usual = round(float(np.clip(140 / np.sqrt(seconds), 0.5, 8)), 2)  # 0.7 for 11 hours
        on_screen = corpus.setup != "head-mounted"
        best = Choice(on_screen if position is None else position, "contrast", c or usual)
        keys = ["position"] * (position is None) + keys
    margin = max(0.01, 2 * corpus.window / seconds)  # what two lucky windows would gain
    top = accuracy(best)
    for key in keys:
        for other in _others(best, key):
            if (score := accuracy(other)) > top + margin:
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
