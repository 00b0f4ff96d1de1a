"""The paper's methods and classifiers, on the same folds and windows as the live model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.analysis.similarity.methods import Method
from gazestream.model.corpus import Corpus, labelled
from gazestream.model.evaluation import Evaluation, check_unseen, outer_split
from gazestream.model.fit.progress import Progress, between, unreported
from gazestream.model.protocols import Outcomes
from gazestream.model.splits import By
from gazestream.model.windows import cold_windows, duration
from gazestream.recordings import Recording


def evaluate_method(
    recordings: Sequence[Recording],
    method: Method,
    classifier: Classifier,
    test: Sequence[Recording] | None = None,
    window: float | None = None,
    *,
    by: By | None = None,
    progress: Progress = unreported,
) -> Evaluation:
    return evaluate_classifiers(
        recordings, method, [classifier], test, window, by=by, progress=progress
    )[0]


def evaluate_classifiers(
    recordings: Sequence[Recording],
    method: Method,
    classifiers: Sequence[Classifier],
    test: Sequence[Recording] | None = None,
    window: float | None = None,
    *,
    by: By | None = None,
    progress: Progress = unreported,
) -> list[Evaluation]:
    """Each cold window is a scanpath. All classifiers share one matrix."""
    corpus = Corpus.of(recordings, window)
    if test is None:
        split = outer_split(corpus.recordings, by)
        held_out, sources, folds = str(split.by), split.recordings, split.folds
    else:
        check_unseen(recordings, test, corpus.classes)
        held_out, sources = "test set", [*corpus.recordings, *labelled(test)]
        folds = [-1] * len(recordings) + [0] * len(test)
    parts = [list(cold_windows(source.samples, corpus.window)) for source in sources]
    # In a window of letters, the last sample only marks where the letter before it ends.
    windows = [
        replace(source, samples=part if source.timed else part[:-1])
        for source, own in zip(sources, parts, strict=True)
        for part in own
    ]
    fold = np.repeat(folds, list(map(len, parts)))
    pairs = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in set(folds) - {-1}]
    matrix = method.measure(windows, progress=between(0, 0.5, progress)).matrix

    truth = np.array([corpus.classes.index(window.label or "") for window in windows])
    subjects = np.array([window.subject or "" for window in windows], object)
    datasets = np.array([window.dataset or "" for window in windows], object)
    ages = np.array([duration(window.samples) for window in windows])
    rows, found = np.concatenate([tested for _, tested in pairs]), []
    for classifier in classifiers:
        votes = []
        for part in classifier.held_out(matrix, truth, len(corpus.classes), pairs):
            votes.append(part)
            progress(0.5 + len(votes) / len(pairs) / 2)
        answered, usual = np.zeros(len(rows), int), np.zeros((len(rows), 2))
        outcomes = Outcomes(
            truth[rows],
            subjects[rows],
            ages[rows],
            np.concatenate(votes),
            answered,
            usual,
            datasets[rows],
        )
        found.append(Evaluation(corpus.classes, corpus.window, held_out, outcomes))
    return found
