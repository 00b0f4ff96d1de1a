"""From labelled recordings to a model: choose, calibrate on held-out folds, then fit to all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import count

import numpy as np

from gazestream.core.classify.model import Model
from gazestream.core.jit import Array
from gazestream.core.rules.plan import Rules
from gazestream.model.corpus import Corpus
from gazestream.model.fit.calibration import calibrate, sharpness
from gazestream.model.fit.choices import Choice, choose, window_accuracy
from gazestream.model.fit.fitting import Fit, fault_signatures
from gazestream.model.fit.signatures import Signatures, corpus_signatures
from gazestream.model.splits import training_split
from gazestream.recordings import Recording

ROWS = 14_000
SEARCH_ROWS = 4_000
FOLDS = 3

Progress = Callable[[float], None]
"""Takes the share of the work that is done."""


def train(
    recordings: Sequence[Recording],
    window: float | None = None,
    *,
    rules: Rules | None = None,
    position: bool | None = None,
    c: float | None = None,
    progress: Progress = lambda done: None,
) -> Model:
    """A model for decisions from `window` seconds of gaze. What is None is chosen from the data."""
    corpus = Corpus.of(recordings, window, rules)
    split = training_split(corpus.recordings, FOLDS)
    inner = replace(corpus, recordings=split.recordings)
    folds, fits = np.array(split.folds), count(1)

    def held_out(choice: Choice, found: Signatures, scores: Array) -> Iterator[Fit]:
        """Fit without each fold in turn, and put that fold's scores in place."""
        for fold in np.unique(folds):
            rows = folds[found.recording] == fold
            fit = Fit.of(inner, choice, found[~rows])
            scores[rows] = fit.svm.scores(found.tokens[rows])
            progress(min(next(fits) / 24, 0.75))
            yield fit

    thinned = cache(
        lambda position: corpus_signatures(
            inner, inner.encoding(position), SEARCH_ROWS, 2 * inner.span
        )
    )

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
    faults = fault_signatures(corpus, choice.position)
    models = [fit.model(faults) for fit in held_out(choice, found, scores)]
    unseen = list(zip(models, (test for _, test in split), strict=True))
    calibration = calibrate(unseen, sharpness(scores, inner.labels[found.recording]), rules)
    progress(0.88)

    if split.by == "time":  # the gaps between stretches are good for the last fit
        found = corpus_signatures(corpus, corpus.encoding(choice.position), ROWS, corpus.span)
    model = Fit.of(corpus, choice, found).model(faults)
    notes = {
        "people": len({recording.subject for recording in recordings}),
        "recordings": len(recordings),
        "seconds": round(corpus.seconds.sum()),
        "held_out": split.by,
        **asdict(choice),
    }
    card = model.card.model_copy(update={"calibration": calibration, "training": notes})
    return replace(model, card=card)
