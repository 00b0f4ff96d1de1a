"""The engine's peer: rensa makes each window's signature anew, from our tokens, ready-made."""

from array import array
from functools import partial

import numpy as np
from rensa import RMinHash
from scipy import sparse
from sklearn.svm import LinearSVC

from gazestream import Engine
from gazestream.core.classify.signature import TOKENS
from gazestream.model.windows import cold_windows

SIZES = (128, 4096)
REPEATS = 20
"""Each window is timed this often in a row, since a live one would be in the cache."""
VALUES = 256
"""For accuracy, a linear SVM gets this many features for each hash, of which one is set."""
_TEXTS = np.array(list(map(str, range(TOKENS))), object)


def window_tokens(stream):
    """Each token in the stream's window, as the strings that rensa takes."""
    bits = np.unpackbits(stream.dictionary["signature"]["slots"].view(np.uint8), bitorder="little")
    return _TEXTS[np.flatnonzero(bits)].tolist()


def signature(tokens, hashes):
    sketch = RMinHash(hashes, 1)
    sketch.update(tokens)
    return np.frombuffer(array("I", sketch.digest()), np.uint32)  # quicker than np.array


def scorer(windows, hashes, classes):
    """The work to time. One bare product is less than any classifier needs, so it is a floor."""
    weights = np.ones((hashes, classes), np.float32)

    def score():
        for tokens in windows:
            for _ in range(REPEATS):
                signature(tokens, hashes).astype(np.float32) @ weights

    return score


def accuracies(model, recordings, every=30.0):
    """By our signature, then each of SIZES: single windows, with a third of the people held out."""
    engine, rows, labels, people = Engine(model), [], [], []
    for recording in recordings:
        for samples in cold_windows(recording.samples, 2 * model.card.encoding.span, every):
            stream = engine.stream(fov=recording.fov)
            stream.rows(samples)
            if tokens := window_tokens(stream):
                rows.append([stream.signature(), *map(partial(_features, tokens), SIZES)])
                labels.append(recording.label)
                people.append(recording.subject)
    folds = np.unique(people, return_inverse=True)[1] % 3
    return [_held_out(kind, np.array(labels), folds) for kind in zip(*rows, strict=True)]


def _features(tokens, hashes):
    return (np.arange(hashes) * VALUES + signature(tokens, hashes) % VALUES).astype(np.int32)


def _held_out(rows, labels, folds):
    sizes = np.array(list(map(len, rows)))
    parts = np.repeat(sizes**-0.5, sizes), np.concatenate(rows), np.r_[0, sizes.cumsum()]
    features = sparse.csr_matrix(parts, (len(rows), max(TOKENS, max(SIZES) * VALUES)))
    right = 0
    for fold in range(3):
        svm = LinearSVC(tol=0.1, class_weight="balanced", random_state=0)
        svm.fit(features[folds != fold], labels[folds != fold])
        right += np.sum(svm.predict(features[folds == fold]) == labels[folds == fold])
    return right / len(labels)
