"""The incremental dictionary, signature and score, against plain rebuilds of each."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC, LinearSVC

from gazestream import Engine, Model, Samples
from gazestream.core.classify import alphabets
from gazestream.core.classify.channels import WORDS, Channel, Encoding, patterns
from gazestream.core.classify.decision import Calibration
from gazestream.core.classify.dictionary import BEAT_MARK
from gazestream.core.classify.explain import describe, similarities
from gazestream.core.classify.model import Card
from gazestream.core.classify.signature import (
    LEVELS,
    PLACES,
    SLOTS,
    TOKENS,
    by_word,
    permutation,
    row_of,
)
from gazestream.model.fit.signatures import signatures
from gazestream.model.fit.svm import fit_svm, quantise, token_weights
from support.gaze import STYLES, dataset, simulated

CHANNELS = (*alphabets.movement(), *alphabets.position())
seeds = st.integers(0, 2**31 - 1)


def rebuilt_signature(counts, seed):
    """Each slot's smallest token, among the levels that the words' counts reach."""
    smallest, tokens = {}, permutation(seed)
    for word, count in counts.items():
        for token in tokens[word][np.array(LEVELS) <= count].tolist():
            smallest[token // PLACES] = min(token, smallest.get(token // PLACES, TOKENS))
    return sorted(smallest.values())


@given(seeds)
def test_the_hash_is_a_permutation(seed):
    assert np.array_equal(np.sort(permutation(seed), axis=None), np.arange(TOKENS))


@given(seeds, st.floats(0.5, 12), st.floats(0.2, 25), st.sampled_from(STYLES))
def test_dictionary_and_signature_equal_those_rebuilt_from_the_window(seed, span, seconds, style):
    samples = simulated(seconds, style, seed)
    sliding, whole = (
        Engine(Model.untrained(Encoding(channels=CHANNELS, span=length, seed=seed))).stream()
        for length in (span, 30)
    )
    sliding.push(samples)
    whole.push(samples)  # nothing has left this one, so its ring lists every word in order
    written = whole.ring[: whole.dictionary["head"]]
    marks = np.flatnonzero(written == BEAT_MARK)
    window = written[np.r_[-1, marks][max(len(marks) - round(span * 10), 0)] + 1 :]
    counts = Counter(window[window != BEAT_MARK].tolist())
    kept = sliding.dictionary["counts"]
    assert {word: kept[word] for word in np.flatnonzero(kept)} == counts
    assert sliding.signature().tolist() == rebuilt_signature(counts, seed)
    assert sliding.dictionary["signature"]["filled"] == len(sliding.signature())


@given(st.lists(st.integers(0, 3), min_size=2, max_size=60), st.integers(0, 2), st.booleans())
def test_words_are_those_of_the_string_of_zones(steps, gaps, reverse):
    zones = np.cumsum(np.array(steps) + 1) % 5  # none follows itself
    bins = {"zone": (0.5, 1.5, 2.5, 3.5)}
    channel = Channel(track="glance", bins=bins, lengths=(3,), gaps=gaps, reverse=reverse)
    encoding = Encoding(channels=(channel,), span=60, zones=tuple("abcde"))
    stream = Engine(Model.untrained(encoding)).stream()
    names = np.array([*("abcde"[zone] for zone in zones), "", ""], object)
    stream.push(Samples(np.arange(len(names)) * 0.5, zone=names))
    wanted = Counter(
        sum(5 ** (2 - k) * zones[end - ago] for k, ago in enumerate(agos))
        for agos in patterns(3, gaps, reverse)
        for end in range(max(agos), len(zones))
    )
    counts = stream.dictionary["counts"]
    assert {word: counts[word] for word in np.flatnonzero(counts)} == wanted


@pytest.fixture(scope="module")
def bank():
    recordings = dataset(2, 30, STYLES)
    encoding = Encoding(channels=CHANNELS, span=5)
    found = signatures(recordings, encoding, 30, 2.5)
    labels = np.array([STYLES.index(recordings[i].label) for i in found.recording])
    return encoding, found.tokens, labels, token_weights(found.tokens, labels, "contrast")


def explicit_similarities(rows, others, weights):
    """Straight from the definition: weighted matches ÷ √(filled × filled)."""
    return np.array(
        [
            [weights[np.intersect1d(a, b)].sum() / np.sqrt(len(a) * len(b)) for b in others]
            for a in rows
        ]
    )


def scoring_model(encoding, folded, bias, tokens, weights):
    """A model whose probabilities are the softmax of the present window's scores."""
    table, scale = quantise(np.c_[folded, np.zeros((TOKENS, 2))])
    card = Card(
        encoding=encoding,
        classes=STYLES,
        priors=(1 / 3,) * 3,
        scale=tuple(scale),
        bias=(*bias, 0, 0),
        calibration=Calibration(mixes=((0, 1, 0),) * 4),
    )
    places = np.zeros((len(tokens), SLOTS), np.uint8)
    for row, winners in zip(places, tokens, strict=True):
        row[winners // PLACES] = winners % PLACES + 1
    return Model(card, table, places, weights)


def live_scores(model, seed):
    """The engine's last scores, less their mean, and the signature that gave them."""
    stream = Engine(model).stream()
    messages = stream.push(simulated(6 + seed % 20, STYLES[seed % 3], seed)) + stream.finish()
    last = [message for message in messages if message.type == "prediction"][-1]
    scores = np.log(list(last.probabilities.values()))
    return scores - scores.mean(), stream.signature()


@pytest.fixture(scope="module")
def kernel_svms(bank):
    encoding, tokens, labels, weights = bank
    rows = list(tokens)
    gram = explicit_similarities(rows, rows, weights)
    svms = [SVC(kernel="precomputed").fit(gram, labels == k) for k in range(3)]
    folded = np.zeros((TOKENS, 3))
    for k, svm in enumerate(svms):
        for row, alpha in zip(svm.support_, svm.dual_coef_[0], strict=True):
            folded[rows[row], k] += alpha * weights[rows[row]] / np.sqrt(len(rows[row]))
    bias = [svm.intercept_[0] for svm in svms]
    return rows, svms, scoring_model(encoding, folded, bias, tokens, weights)


@given(seeds)
def test_the_folded_score_is_scikit_learns_on_similarities_to_the_bank(kernel_svms, seed):
    rows, svms, model = kernel_svms
    scores, signature = live_scores(model, seed)
    alike = explicit_similarities([signature], rows, model.weights)
    wanted = np.array([svm.decision_function(alike)[0] for svm in svms])
    assert scores == pytest.approx(wanted - wanted.mean(), abs=1e-3)
    assert similarities(model, signature) == pytest.approx(alike[0], rel=1e-4)


def test_the_trained_table_is_the_svm_on_those_similarities(bank):
    """Any square root of the similarity matrix gives one SVM, and so one score."""
    encoding, tokens, labels, weights = bank
    rows = list(tokens)
    gram = explicit_similarities(rows, rows, weights)
    root = np.linalg.cholesky(gram)
    svm = LinearSVC(C=0.5, dual=True, tol=1e-5, max_iter=10_000, random_state=0).fit(root, labels)
    folded = fit_svm(tokens, labels, weights, 0.5, tolerance=1e-6)
    model = scoring_model(encoding, folded.table, folded.bias, tokens, weights)
    for seed in range(12):
        scores, signature = live_scores(model, seed)
        alike = explicit_similarities([signature], rows, weights)[0]
        wanted = svm.decision_function([np.linalg.solve(root, alike)])[0]
        assert scores == pytest.approx(wanted - wanted.mean(), abs=1e-3)


def test_sums_do_not_drift_and_memory_does_not_grow(engine):
    stream = engine.stream()
    size = stream.states.nbytes + stream.ring.nbytes
    stream.rows(simulated(1800, "scan", rate=30))
    sums = stream.dictionary["signature"]["sums"][: engine.model.card.columns]
    assert np.array_equal(sums, engine.model.table[stream.signature()].sum(axis=0))
    assert stream.states.nbytes + stream.ring.nbytes == size <= 256_000


def test_every_word_has_a_description():
    encoding = Encoding(channels=(*CHANNELS, *alphabets.glances(2)), span=5, zones=("a", "b"))
    vocabulary = sum(channel.vocabulary for channel in encoding.channels)
    texts = [describe(encoding, word) for word in range(0, vocabulary, 3)]
    assert vocabulary <= WORDS
    assert not [text for text in texts if "inf" in text or "nan" in text or "e+" in text]
    assert "a saccade right, under 2°, then down, 2–5°" in [
        describe(encoding, word) for word in range(vocabulary // 4)
    ]


@given(seeds)
def test_the_kernels_table_has_each_tokens_row(seed):
    tokens = np.arange(TOKENS)
    rows = by_word(tokens[:, None], seed)
    assert np.array_equal(rows[row_of(tokens, seed), 0], tokens)
    assert not rows[TOKENS:].any()


@pytest.mark.parametrize("columns", [3, 16, 17, 34])
def test_sums_are_right_for_any_number_of_columns(columns):
    table = np.random.default_rng(0).integers(-32767, 32768, (TOKENS, columns), np.int16)
    model = replace(Model.untrained(Encoding(channels=CHANNELS, span=3)), table=table)
    (stream := Engine(model).stream()).rows(simulated(10))
    sums = stream.dictionary["signature"]["sums"][:columns]
    assert np.array_equal(sums, table[stream.signature()].sum(axis=0))


@pytest.mark.parametrize("edges", [1, 15, 16, 17, 64])
def test_a_bin_is_the_number_of_edges_below(edges):
    bins = tuple(np.linspace(0.01, 0.99, edges + 2)[1:-1].tolist())
    encoding = Encoding(channels=(Channel(track="beat", bins={"x": bins}),), span=5)
    for x in (0.0001, 0.277, 0.613, 0.9999):
        stream = Engine(Model.untrained(encoding)).stream()
        stream.push(Samples(np.arange(60) / 60, np.full(60, x), np.full(60, 0.5)))
        assert np.flatnonzero(stream.dictionary["counts"]).tolist() == [np.searchsorted(bins, x)]
