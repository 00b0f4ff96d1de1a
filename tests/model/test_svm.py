"""Rows of tokens and the SVM on them, against dense arrays and scikit-learn."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from gazestream.core.classify.signature import TOKENS
from gazestream.model.fit.svm import fit_svm
from gazestream.model.fit.tokens import WIDTH, TokenRows

USED = np.linspace(0, TOKENS - 1, 60).astype(np.int32)


def example(classes):
    """Rows of tokens, the same as a dense array over USED, and their labels. The first is empty."""
    rng, labels = np.random.default_rng(0), np.arange(12 * classes) % classes
    dense = rng.random((len(labels), len(USED))) < rng.random((classes, len(USED)))[labels]
    dense[0] = False
    return TokenRows.of(USED[row] for row in dense), dense, labels


@pytest.mark.parametrize("rows", [slice(None, None, 3), np.arange(36) % 5 > 0, np.array([7, 0, 7])])
def test_chosen_rows_are_counted_and_summed_without_a_copy_of_their_tokens(rows):
    tokens, dense, labels = example(3)
    chosen, dense, labels = tokens[rows], dense[rows], labels[rows]
    assert chosen.tokens is tokens.tokens
    assert [row.tolist() for row in chosen] == [USED[row].tolist() for row in dense]
    wanted = [dense[labels == label].sum(axis=0) for label in range(labels.max() + 1)]
    assert np.array_equal(chosen.counts(labels)[:, USED], wanted)
    table = np.random.default_rng(1).normal(size=(TOKENS, WIDTH + 3))
    assert chosen.sums(table) == pytest.approx(dense @ table[USED], abs=1e-4)


@pytest.mark.parametrize("classes", [2, WIDTH, WIDTH + 1, 2 * WIDTH + 3])
def test_each_class_gets_scikit_learns_svm_whichever_block_it_is_in(classes):
    tokens, dense, labels = example(classes)
    weights = np.random.default_rng(1).uniform(0.5, 2, TOKENS)
    features = dense * np.sqrt(weights[USED] / tokens.filled[:, None])
    scores = fit_svm(tokens, labels, weights, 0.5, tolerance=1e-6).scores(tokens)
    for label in range(classes):
        svm = LinearSVC(C=0.5, dual=False, tol=1e-8).fit(features, labels == label)
        assert scores[:, label] == pytest.approx(svm.decision_function(features), abs=1e-3)
