"""The linear SVM over signatures, and its fold into one table.

The similarity of two signatures is their weighted matches ÷ √(filled × filled). That is the dot
product of their `features`, so an SVM on those is an SVM on similarities to its support vectors.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from gazestream.core.jit import Array


@dataclass(frozen=True)
class Folded:
    """A score is the sum of the winning tokens' rows ÷ √filled, plus the bias."""

    table: Array
    bias: Array

    def scores(self, tokens: sparse.csr_array) -> Array:
        return features(tokens, np.ones(tokens.shape[1])) @ self.table + self.bias


def features(tokens: sparse.csr_array, weights: Array) -> sparse.csr_array:
    filled = np.diff(tokens.indptr)
    values = np.sqrt(weights.astype(np.float64))[tokens.indices]
    values *= np.repeat(1 / np.sqrt(np.maximum(filled, 1)), filled)
    return sparse.csr_array((values, tokens.indices, tokens.indptr), tokens.shape)


def counts(tokens: sparse.csr_array) -> Array:
    """How many signatures hold each token."""
    return np.bincount(tokens.indices, minlength=tokens.shape[1])


def rarity(tokens: sparse.csr_array) -> Array:
    """Each token's inverse document frequency."""
    return np.log((tokens.shape[0] + 1) / (counts(tokens) + 1))


def token_weights(tokens: sparse.csr_array, labels: Array, by: str) -> Array:
    """What a match in each token is worth: by `rarity`, or by `contrast` between the classes."""
    every = counts(tokens)
    if by == "rarity":
        weights = (rarity(tokens) + 1) ** 2
    else:
        weights = np.zeros(tokens.shape[1])
        for label in np.unique(labels):
            inside, size = counts(tokens[labels == label]), np.sum(labels == label)
            ratio = (inside + 1) / (size + 2) / ((every - inside + 1) / (len(labels) - size + 2))
            weights += np.log(ratio) ** 2
        weights = np.sqrt(weights + 1e-9)
    return np.where(every > 0, weights / np.average(weights, weights=every), 0).astype(np.float32)


def fit_svm(tokens: sparse.csr_array, labels: Array, weights: Array, c: float) -> Folded:
    """One class against the rest, for classes numbered from 0. Each class weighs the same."""
    svm = LinearSVC(C=c, dual=True, tol=0.1, max_iter=100, random_state=0)
    balance = len(labels) / (labels.max() + 1) / np.bincount(labels)[labels]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(features(tokens, weights), labels, sample_weight=balance)
    table, bias = svm.coef_.T * np.sqrt(weights)[:, None], svm.intercept_
    if len(bias) == 1:  # scikit-learn gives two classes one score
        table, bias = np.hstack([-table, table]), np.hstack([-bias, bias])
    return Folded(table, bias)


def quantise(table: Array) -> tuple[Array, Array]:
    """The table as integers, whose sums never drift, and what one unit of each column is worth."""
    scale = np.maximum(np.abs(table).max(axis=0), 1e-9) / np.iinfo(np.int16).max
    return np.ascontiguousarray(np.rint(table / scale), np.int16), scale
