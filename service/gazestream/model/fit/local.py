"""A model for the set-up of its data: choose, calibrate on held-out folds, then fit to all."""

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
from gazestream.model.fit.progress import Progress, between
from gazestream.model.fit.signatures import Signatures, corpus_signatures
from gazestream.model.splits import Split

ROWS = 14_000
SEARCH_ROWS = 4_000
"""About how many signatures a fit gets, and how many serve for making the choices."""
SEARCH_FITS = 15
"""The most that making the choices takes: five candidates in three folds."""


def fit_local(
    corpus: Corpus,
    split: Split,
    position: bool | None,
    c: float | None,
    progress: Progress,
) -> Model:
    """`position` and `c` are chosen in the folds of `split`, where they are None."""
    inner = replace(corpus, recordings=split.recordings)
    searched = count(1)

    @cache
    def thinned(position: bool) -> Signatures:
        # A fit costs rows × classes, so with many classes the choices make do with fewer rows.
        rows = SEARCH_ROWS * 8 // max(len(corpus.classes), 8)
        return corpus_signatures(inner, inner.encoding(position), rows, 2 * inner.span)

    def accuracy(choice: Choice) -> float:
        found = thinned(choice.position)
        _, scores = _held_out(
            inner, split, choice, found, lambda _: progress(0.4 * next(searched) / SEARCH_FITS)
        )
        return window_accuracy(found, scores, inner.labels[found.recording], corpus.window)

    choice = choose(corpus, position, c, accuracy)
    thinned.cache_clear()

    encoding = corpus.encoding(choice.position)
    found = corpus_signatures(inner, encoding, ROWS, inner.span, between(0.4, 0.55, progress))
    fits, scores = _held_out(inner, split, choice, found, between(0.55, 0.65, progress))
    faults = fault_signatures(corpus, encoding)
    models = [fit.model(faults) for fit in fits]
    factor = sharpness(scores, inner.labels[found.recording])
    calibration = calibrate(corpus, split, models, factor, between(0.7, 0.95, progress))

    if split.by == "time":  # the gaps between stretches are good for the last fit
        found = corpus_signatures(corpus, encoding, ROWS, corpus.span)
    model = Fit.of(corpus, choice, found).model(faults)
    return model.with_card(calibration=calibration, training=asdict(choice))


def _held_out(
    corpus: Corpus, split: Split, choice: Choice, found: Signatures, progress: Progress
) -> tuple[list[Fit], Array]:
    """A fit without each fold, and each signature's scores from the fit that has not seen it."""
    fits, scores = [], np.zeros((len(found), len(corpus.classes)))
    for rows in split.tested[:, found.recording]:
        fits.append(Fit.of(corpus, choice, found[~rows]))
        scores[rows] = fits[-1].scores(found.tokens[rows])
        progress(len(fits) / len(split.tested))
    return fits, scores
