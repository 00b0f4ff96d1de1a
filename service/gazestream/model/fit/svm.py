"""The linear SVM over signatures, and its fold into one table.

The similarity of two signatures is their weighted matches ÷ √(filled × filled). An SVM's score is
a weighted sum of such similarities, which is the same as a sum of one weight for each token.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gazestream.core.jit import Array, kernel

TOLERANCE = 0.02
"""The fit ends when the loss has this mean slope. Held-out scores are then within about 0.01."""
MAX_PASSES = 100
CLEAR = 0.25
"""A signature this far beyond the margin is checked only at every fourth pass."""


@dataclass(frozen=True)
class Folded:
    """A score is the sum of the winning tokens' rows ÷ √filled, plus the bias."""

    table: Array
    bias: Array

    def scores(self, tokens: sparse.csr_array) -> Array:
        return tokens @ self.table / np.sqrt(filled(tokens))[:, None] + self.bias

    def as_mean(self, label: int, typical: sparse.csr_array) -> Array:
        """A column whose mean over a signature's tokens is about this class's score."""
        return self.table[:, label] * np.sqrt(filled(typical).mean()) + self.bias[label]


def filled(tokens: sparse.csr_array) -> Array:
    """How many tokens each signature holds, or 1 if none."""
    return np.maximum(np.diff(tokens.indptr), 1)


def class_counts(tokens: sparse.csr_array, labels: Array) -> Array:
    """For each class, how many of its signatures hold each token."""
    counts = np.zeros((labels.max(initial=0) + 1, tokens.shape[1]), np.int32)
    _count(tokens.indptr, tokens.indices, labels, counts)
    return counts


def rarity(tokens: sparse.csr_array) -> Array:
    """Each token's inverse document frequency."""
    rows = tokens.shape[0]
    return np.log((rows + 1) / (class_counts(tokens, np.zeros(rows, int))[0] + 1))


def token_weights(tokens: sparse.csr_array, labels: Array, by: str) -> Array:
    """What a match in each token is worth: by `rarity`, or by `contrast` between the classes."""
    counts = class_counts(tokens, labels)
    every = counts.sum(axis=0)
    if by == "rarity":
        weights = (rarity(tokens) + 1) ** 2
    else:
        weights = np.zeros(tokens.shape[1])
        for inside, size in zip(counts, np.bincount(labels), strict=True):
            ratio = (inside + 1) / (size + 2) / ((every - inside + 1) / (len(labels) - size + 2))
            weights += np.log(ratio) ** 2
        weights = np.sqrt(weights + 1e-9)
    return np.where(every > 0, weights / np.average(weights, weights=every), 0).astype(np.float32)


def fit_svm(
    tokens: sparse.csr_array, labels: Array, weights: Array, c: float, tolerance: float = TOLERANCE
) -> Folded:
    """One class against the rest, for classes numbered from 0. Each class weighs the same.

    It solves what scikit-learn's LinearSVC does, several times as fast, because a signature needs
    only the indexes of its tokens.
    """
    classes, rng = labels.max() + 1, np.random.default_rng(0)
    softness = classes * np.bincount(labels)[labels] / len(labels) / (2 * c)
    weights, scale = weights.astype(np.float32), filled(tokens) ** -0.5
    curvature = tokens @ weights * scale**2 + 1 + softness
    rows = tokens.indptr, tokens.indices.view(np.uint32), scale, softness, curvature
    table = np.zeros((classes, tokens.shape[1] + 1), np.float32)  # the last is the bias
    for label in range(1 if classes == 2 else 0, classes):  # two classes share one score
        signs, (duals, slopes) = np.where(labels == label, 1, -1), np.zeros((2, len(labels)))
        for turn in range(MAX_PASSES):
            order = rng.permutation(np.flatnonzero((slopes < CLEAR) | (turn % 4 == 1)))
            left = _descend(*rows, weights, signs, order, duals, slopes, table[label])
            if left < tolerance * len(labels):
                break
    if classes == 2:
        table[0] = -table[1]
    return Folded(np.ascontiguousarray(table[:, :-1].T), table[:, -1].astype(float))


def quantise(table: Array) -> tuple[Array, Array]:
    """The table as integers, whose sums never drift, and what one unit of each column is worth."""
    scale = np.maximum(np.abs(table).max(axis=0), 1e-9).astype(float) / np.iinfo(np.int16).max
    return np.ascontiguousarray(np.rint(table / scale), np.int16), scale


@kernel
def _count(starts: Array, tokens: Array, labels: Array, counts: Array) -> None:
    for row in range(len(labels)):
        for token in tokens[starts[row] : starts[row + 1]]:
            counts[labels[row], token] += 1


@kernel
def _descend(
    starts: Array,
    tokens: Array,
    scale: Array,
    softness: Array,
    curvature: Array,
    weights: Array,
    signs: Array,
    order: Array,
    duals: Array,
    slopes: Array,
    column: Array,
) -> float:
    """One pass of dual coordinate descent on the squared hinge loss. Returns the slope it met."""
    met = 0.0
    for row in order:
        own = tokens[starts[row] : starts[row + 1]]
        total = np.float32(0)
        for token in own:
            total += column[token]
        score = total * scale[row] + column[-1]
        slopes[row] = signs[row] * score - 1 + softness[row] * duals[row]
        change = max(-slopes[row] / curvature[row], -duals[row])
        if change:
            duals[row] += change
            met += abs(change) * curvature[row]
            column[-1] += change * signs[row]
            step = np.float32(change * signs[row] * scale[row])
            for token in own:
                column[token] += step * weights[token]
    return met
