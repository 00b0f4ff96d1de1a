"""Other ways to tell an activity from a window of gaze, on the folds and windows that we use."""

from collections import Counter

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from gazestream import find_fixations
from gazestream.analysis.evaluation import evaluate_method
from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.analysis.similarity.methods import Method
from gazestream.model.metrics import accuracy
from gazestream.model.windows import cold_windows

QUANTILES = (10, 25, 50, 75, 90)


def ngrams(fixations):
    """Counts of one to three cells of a 7×7 grid."""
    cells = [tuple(cell) for cell in np.floor(fixations[:, 2:] * 7).astype(int).tolist()]
    return Counter(str(cells[i : i + n]) for n in (1, 2, 3) for i in range(len(cells) - n + 1))


def statistics(fixations, fov):
    if len(fixations) < 3:
        fixations = np.zeros((3, 4))
    start, end, x, y = fixations.T
    dx, dy = np.diff(x) * fov.width, np.diff(y) * fov.height
    series = [end - start, start[1:] - end[:-1], x, y, dx, dy, np.hypot(dx, dy)]
    sectors = np.round(np.arctan2(dy, dx) / (np.pi / 4)).astype(int) % 8
    summaries = [[s.mean(), s.std(), *np.percentile(s, QUANTILES)] for s in series]
    return np.r_[len(x), np.ravel(summaries), np.bincount(sectors, minlength=8) / len(dx)]


def series(samples, length):
    """x, y and their steps, 15 times a second."""
    seen, t = samples[~np.isnan(samples.x)], samples.t[0] + np.arange(0, length, 1 / 15)
    path = np.array([np.interp(t, seen.t, a) if len(seen) else 0 * t for a in (seen.x, seen.y)])
    return np.r_[path, np.diff(path, prepend=path[:, :1])].astype(np.float32)


def baselines(split, length):
    """Each method's accuracy on cold windows."""
    from aeon.transformations.collection.convolution_based import MiniRocket

    windows = [
        (window, recording, fold)
        for recording, fold in zip(split.recordings, split.folds, strict=True)
        for window in cold_windows(recording.samples, length)
    ]
    labels, folds = np.array([r.label for _, r, _ in windows]), np.array([k for *_, k in windows])
    fixations = [(find_fixations(window, r.fov), r.fov) for window, r, _ in windows]

    def held_out(model, rows):
        return np.mean(cross_val_predict(model, rows, labels, cv=PredefinedSplit(folds)) == labels)

    counts = DictVectorizer().fit_transform(ngrams(found) for found, _ in fixations)
    counts.indices, counts.indptr = counts.indices.astype("i4"), counts.indptr.astype("i4")
    paths, right = np.array([series(window, length) for window, _, _ in windows]), 0
    for train, test in PredefinedSplit(folds).split():
        rocket = make_pipeline(
            MiniRocket(2500, random_state=0), StandardScaler(), RidgeClassifier(1e3)
        )
        right += np.sum(
            rocket.fit(paths[train], labels[train]).predict(paths[test]) == labels[test]
        )
    paper = evaluate_method(split.recordings, Method(name="minhash"), Classifier(), window=length)
    return {
        "the paper's MinHash + kNN": accuracy(paper.cold),
        "n-gram SVM": held_out(
            make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC()), counts
        ),
        "gaze statistics + forest": held_out(
            RandomForestClassifier(200, random_state=0), [statistics(*found) for found in fixations]
        ),
        "MiniRocket": right / len(labels),
    }
