"""A model for the set-up of its data: choose, calibrate on held-out folds, then fit to all."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cache
from itertools import count

import numpy as np

from gazestream.core.classify.model import Model
from gazestream.core.samples import Array
from gazestream.model.corpus import Corpus
from gazestream.model.fit.calibration import calibrate, sharpness
from gazestream.model.fit.choices import Choice, choose, window_accuracy
from gazestream.model.fit.fitting import Fit, fault_signatures
from gazestream.model.fit.signatures import Signatures, corpus_signatures
from gazestream.model.splits import Split

ROWS = 14_000
SEARCH_ROWS = 4_000
"""About how many signatures a fit gets, and how many serve for making the choices."""


def fit_local(
    corpus: Corpus,
    split: Split,
    position: bool | None,
    c: float | None,
    progress: Callable[[float], None],
) -> Model:
    """`position` and `c` are chosen in the folds of `split`, where they are None."""
    inner = replace(corpus, recordings=split.recordings)
    folds, fits = np.array(split.folds), count(1)

    def held_out(choice: Choice, found: Signatures, scores: Array) -> Iterator[Fit]:
        """Fit without each fold in turn, and put that fold's scores in place."""
        for fold in np.unique(folds):
            rows = folds[found.recording] == fold
            fit = Fit.of(inner, choice, found[~rows])
            scores[rows] = fit.scores(found.tokens[rows])
            progress(min(next(fits) / 24, 0.75))
            yield fit

    @cache
    def thinned(position: bool) -> Signatures:
        # A fit costs rows × classes, so with many classes the choices make do with fewer rows.
        rows = SEARCH_ROWS * 8 // max(len(corpus.classes), 8)
        return corpus_signatures(inner, inner.encoding(position), rows, 2 * inner.span)

    def accuracy(choice: Choice) -> float:
        found = thinned(choice.position)
        scores = np.zeros((len(found), len(corpus.classes)))
        for _ in held_out(choice, found, scores):
            pass
        return window_accuracy(found, scores, inner.labels[found.recording], corpus.window)

    choice = choose(corpus, position, c, accuracy)
    thinned.cache_clear()

    found = corpus_signatures(inner, inner.encoding(choice.position), ROWS, inner.span)
    scores = np.zeros((len(found), len(corpus.classes)))
    faults = fault_signatures(corpus, corpus.encoding(choice.position))
    models = [fit.model(faults) for fit in held_out(choice, found, scores)]
    unseen = list(zip(models, (test for _, test in split), strict=True))
    calibration = calibrate(unseen, sharpness(scores, inner.labels[found.recording]), corpus.rules)
    progress(0.88)

    if split.by == "time":  # the gaps between stretches are good for the last fit
        found = corpus_signatures(corpus, corpus.encoding(choice.position), ROWS, corpus.span)
    model = Fit.of(corpus, choice, found).model(faults)
    return model.with_card(calibration=calibration, training=asdict(choice))
