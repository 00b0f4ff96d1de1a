"""A model for set-ups that it has not seen: scale-free words, varied gaze, and each lab alike."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gazestream.core.classify.decision import MIRRORED_SHARE
from gazestream.core.classify.model import Model
from gazestream.core.samples import Array
from gazestream.model.corpus import Corpus
from gazestream.model.fit.calibration import calibrate, fit_mixture, sharpness
from gazestream.model.fit.fitting import Fit, check_classes, fault_signatures
from gazestream.model.fit.mirror import fit_both_ways, mirror_image
from gazestream.model.fit.progress import Progress, between
from gazestream.model.fit.signatures import Signatures, signatures
from gazestream.model.fit.variations import even_pieces, varied
from gazestream.model.splits import Split
from gazestream.recordings import Recording

PIECES = 1200
"""Of each class. Each is a window long, and gives a signature for each span."""
SECONDS_A_PIECE = 4
"""A small data set gives fewer pieces: one for this much of its gaze."""
C = 0.2


def fit_general(corpus: Corpus, split: Split, c: float | None, progress: Progress) -> Model:
    """Fit without each fold in turn, calibrate on those folds, then fit to all."""
    inner, encoding = replace(corpus, recordings=split.recordings), corpus.encoding(position=False)
    rng = np.random.default_rng(0)
    found, _ = _draw(inner, PIECES, lambda piece: varied(piece, rng), rng)
    faults = fault_signatures(corpus, encoding)
    progress(0.15)

    def fitted(part: Signatures) -> Fit:
        check_classes(corpus, labels := inner.labels[part.recording])
        svm, weights, mirrored = fit_both_ways(part.tokens, labels, encoding, c or C)
        return Fit(inner, encoding, part, weights, svm, tuple(mirrored))

    # The folds are tried on gaze as it was recorded, some of it mirrored.
    test_set, pieces = _draw(
        inner, PIECES // 2, lambda p: mirror_image(p) if rng.random() < MIRRORED_SHARE else p, rng
    )
    labels = inner.labels[test_set.recording]
    fits = []
    scores, by_piece = np.zeros((2, len(test_set), len(corpus.classes)))
    for tested in split.tested:
        fits.append(fitted(found[~tested[found.recording]]))
        rows = tested[test_set.recording]
        columns = fits[-1].svm.scores(test_set.tokens[rows])
        scores[rows] = fits[-1].by_class(columns)
        # Text runs one way throughout a piece, so a piece gets one choice of direction.
        by_piece[rows] = fits[-1].by_class(_means(columns, pieces[rows]))
        progress(0.2 + 0.25 * len(fits) / len(split.tested))
    shift = _shift(by_piece, labels)
    models = [fit.shifted(shift).model(faults) for fit in fits]
    factor = sharpness(scores + shift, labels)
    calibration = calibrate(corpus, split, models, factor, between(0.5, 0.95, progress))
    model = fitted(found).shifted(shift).model(faults)
    return model.with_card(calibration=calibration, training={"general": True, "c": c or C})


def _draw(
    corpus: Corpus, most: int, change: Callable[[Recording], Recording], rng: np.random.Generator
) -> tuple[Signatures, Array]:
    """The signatures of equally many changed pieces of each class, and the piece of each."""
    count = min(most, round(corpus.seconds.sum() / len(corpus.classes) / SECONDS_A_PIECE) + 20)
    sources, starts, pieces = [], [], []
    for label in range(len(corpus.classes)):
        own = np.flatnonzero(corpus.labels == label).tolist()
        recordings = [corpus.recordings[i] for i in own]
        for i, piece in even_pieces(recordings, count, corpus.window, rng):
            sources.append(own[i])
            starts.append(piece.samples.t[0] - recordings[i].samples.t[0])
            pieces.append(change(piece))
    found = signatures(pieces, corpus.encoding(position=False), 2 * corpus.window, corpus.span)
    which = found.recording
    times = np.array(starts)[which] + found.t
    return Signatures(found.tokens, np.array(sources)[which], times), which


def _means(scores: Array, pieces: Array) -> Array:
    """Each row's scores, as the mean over its piece."""
    _, first, sizes = np.unique(pieces, return_index=True, return_counts=True)
    return np.repeat(np.add.reduceat(scores, first) / sizes[:, None], sizes, axis=0)


def _shift(scores: Array, labels: Array) -> Array:
    """What to add to each class's score, so that a new lab does not tilt towards one class."""
    rows, classes = scores.shape
    terms = np.dstack([scores, np.broadcast_to(np.eye(classes), (rows, classes, classes))])
    factor, *offsets = fit_mixture(terms, labels, np.full(classes + 1, 5.0))
    return (offsets - np.mean(offsets)) / max(factor, 1)
