"""The linear SVM over signatures, and its fold into one table.

The similarity of two signatures is their weighted matches ÷ √(filled × filled). An SVM's score is
a weighted sum of such similarities, which is the same as a sum of one weight for each token.
"""

from dataclasses import dataclass

import numpy as np

from gazestream.core.samples import Array
from gazestream.model.fit.tokens import WIDTH, TokenRows, descend, new_block

TOLERANCE = 0.02
"""The fit ends when the loss has this mean slope. Held-out scores are then within about 0.01."""
MAX_PASSES = 100
CLEAR = 0.25
"""A signature this far beyond all its margins is checked only at every fourth pass."""


@dataclass(frozen=True)
class Folded:
    """A score is the sum of the winning tokens' rows ÷ √filled, plus the bias."""

    table: Array
    bias: Array

    def scores(self, tokens: TokenRows) -> Array:
        return tokens.sums(self.table) / np.sqrt(tokens.filled)[:, None] + self.bias

    def as_mean(self, label: int, typical: TokenRows) -> Array:
        """A column whose mean over a signature's tokens is about this class's score."""
        return self.table[:, label] * np.sqrt(typical.filled.mean()) + self.bias[label]


def rarity(tokens: TokenRows) -> Array:
    """Each token's inverse document frequency."""
    return np.log((len(tokens) + 1) / (tokens.counts(np.zeros(len(tokens), int))[0] + 1))


def token_weights(tokens: TokenRows, labels: Array, by: str) -> Array:
    """What a match in each token is worth: by `rarity`, or by `contrast` between the classes."""
    counts = tokens.counts(labels)
    every = counts.sum(axis=0)
    if by == "rarity":
        weights = (rarity(tokens) + 1) ** 2
    else:
        weights = np.zeros(len(every))
        for inside, size in zip(counts, np.bincount(labels), strict=True):
            ratio = (inside + 1) / (size + 2) / ((every - inside + 1) / (len(labels) - size + 2))
            weights += np.log(ratio) ** 2
        weights = np.sqrt(weights + 1e-9)
    return np.where(every > 0, weights / np.average(weights, weights=every), 0).astype(np.float32)


def fit_svm(
    tokens: TokenRows, labels: Array, weights: Array, c: float, tolerance: float = TOLERANCE
) -> Folded:
    """One class against the rest, for classes numbered from 0. Each class weighs the same.

    It solves what scikit-learn's LinearSVC does, many times as fast, because a signature needs only
    the indexes of its tokens, and one pass over them serves a block of classes.
    """
    classes, rng = labels.max() + 1, np.random.default_rng(0)
    softness = classes * np.bincount(labels)[labels] / len(labels) / (2 * c)
    weights, scale = weights.astype(np.float32), tokens.filled**-0.5
    curvature = tokens.sums(weights[:, None])[:, 0] * scale**2 + 1 + softness
    problem = tokens.tokens, tokens.starts, tokens.ends, weights, scale, softness, curvature
    table, bias = np.zeros((len(weights), classes), np.float32), np.zeros(classes)
    for first in range(0, classes, WIDTH):
        own, block = slice(first, first + WIDTH), new_block()
        signs = np.where(labels[:, None] == np.arange(classes)[own], 1, -1)
        duals, slopes = np.zeros((2, *signs.shape))
        for turn in range(MAX_PASSES):
            order = rng.permutation(np.flatnonzero((slopes < CLEAR).any(axis=1) | (turn % 4 == 1)))
            left = descend(*problem, signs, order, duals, slopes, block, bias[own])
            if left.max() < tolerance * len(labels):
                break
        table[:, own] = block[:, : signs.shape[1]]
    return Folded(table, bias)


def quantise(table: Array) -> tuple[Array, Array]:
    """The table as integers, whose sums never drift, and what one unit of each column is worth."""
    scale = np.maximum(np.abs(table).max(axis=0), 1e-9).astype(float) / np.iinfo(np.int16).max
    return np.ascontiguousarray(np.rint(table / scale), np.int16), scale
