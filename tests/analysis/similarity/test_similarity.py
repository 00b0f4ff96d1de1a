import csv
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import GazestreamError, Recording, Samples
from gazestream.analysis.evaluation import evaluate_method
from gazestream.analysis.scanpaths import engine_words
from gazestream.analysis.similarities import in_windows, nearest, similarity
from gazestream.analysis.similarity import minhash
from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.analysis.similarity.methods import Method
from gazestream.analysis.similarity.signatures import EMPTY, signature
from gazestream.analysis.words import Words, first_codes
from gazestream.core.classify.signature import LEVELS, PLACES
from gazestream.model.windows import cold_windows
from support.gaze import dataset, simulated
from support.letters import drawn, each_a_person, lettered

METHODS = ["signature", "minhash", "subsmatch", "jaccard", "needleman-wunsch", "levenshtein"]
PAIRS = Words(lengths=(2,), gaps=0)
texts = st.text("ABCD", min_size=2, max_size=25)


def alike(a, b, method, **settings):
    return similarity(each_a_person([a, b]), method, **settings).matrix[0, 1]


def grams(text, n=2):
    return Counter(text[i : i + n] for i in range(len(text) - n + 1))


@pytest.mark.parametrize("method", METHODS)
def test_a_matrix_is_symmetric_and_agrees_with_its_nearest(method):
    rng = np.random.default_rng(1)
    paths = [drawn(rng, rng.integers(5, 60)) for _ in range(70)]
    recordings = each_a_person([*paths, paths[3], "XYZXYZ", "A", "A", ""])
    matrix = similarity(recordings, method).matrix
    assert np.isnan(matrix[-1]).all() and np.isnan(matrix[:, -1]).all()
    matrix = matrix[:-1, :-1]
    assert (matrix == matrix.T).all() and 0 <= matrix.min() <= matrix.max() <= 1
    assert [*matrix.diagonal(), matrix[3, 70], matrix[72, 73]] == pytest.approx([1] * 76, abs=1e-5)
    assert matrix[71, :70].max() < 0.02
    found = nearest(recordings, "s040", 100, method)
    row = {f"s{i:03}": value for i, value in enumerate(matrix[40]) if i != 40}
    assert {n.recording: n.similarity for n in found} == pytest.approx(row, abs=1e-6)
    assert [n.similarity for n in found] == sorted((n.similarity for n in found), reverse=True)


@given(texts, texts)
def test_jaccard_and_subsmatch_are_exact(a, b):
    p, q = grams(a), grams(b)
    jaccard = len(p.keys() & q.keys()) / len(p.keys() | q.keys())
    assert alike(a, b, "jaccard", words=PAIRS) == pytest.approx(jaccard, abs=1e-6)
    apart = sum(abs(p[w] / p.total() - q[w] / q.total()) for w in p | q) / 2
    assert alike(a, b, "subsmatch", words=PAIRS) == pytest.approx(1 - apart, abs=1e-6)


def best_alignment(a, b, match, mismatch, gap):
    row = [gap * j for j in range(len(b) + 1)]
    for i, x in enumerate(a, 1):
        above, row = row, [gap * i]
        for j, y in enumerate(b):
            row.append(
                max(above[j] + (match if x == y else mismatch), above[j + 1] + gap, row[j] + gap)
            )
    return row[-1]


@given(texts, texts, st.sampled_from([(1, -1, -1), (2, -1, -2), (1, -5, -1), (1, 0, 0)]))
def test_alignments_equal_the_textbook_recurrence(a, b, scores):
    edits = -best_alignment(a, b, 0, -1, -1)
    assert alike(a, b, "levenshtein") == pytest.approx(1 - edits / max(len(a), len(b)), abs=1e-6)
    worst, best = best_alignment(a, b.lower(), *scores), scores[0] * (len(a) + len(b)) / 2
    expected = (best_alignment(a, b, *scores) - worst) / (best - worst)
    assert alike(a, b, "needleman-wunsch", scores=scores) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("reading", ["pair", "shares", "global", "cosine"])
def test_minhash_equals_algorithm_2_as_printed(reading):
    rng, hashes, steps = np.random.default_rng(2), 40, 8
    paths = [drawn(rng, length, "ABCD") for length in (30, 45, 90, 12)]
    bags = [Words().count([ord(c) - 65 for c in path], 4) for path in paths]
    counts = [Counter(dict(zip(*bag, strict=True))) for bag in bags]
    keys, shifts = minhash.random_draws(hashes, 1)
    hashed = {w: minhash.first_words(np.array([w]), keys) for w in set().union(*counts)}
    result = similarity(
        each_a_person(paths), "minhash", hashes=hashes, thresholds=steps, reading=reading
    )
    for i, j in [(0, 1), (0, 2), (1, 3), (2, 3)]:
        total = c = 0
        vectors = []
        for h in range(hashes):
            for word in sorted(hashed, key=lambda w: hashed[w][h]):  # the global dictionary
                a, b = counts[i][word], counts[j][word]
                if a or b:
                    break
            f = 1.2 if word >= first_codes(4, 3)[3] else 1
            c += f
            if reading == "shares":
                a, b = a / counts[i].total(), b / counts[j].total()
            top = max(max(n.values()) for n in counts) if reading == "global" else max(a, b)
            thresholds = (np.arange(steps) + shifts[h]) / steps * top
            total += sum(f / steps for t in thresholds if (a > t) == (b > t))
            vectors.append(np.sqrt(f) * np.array([a, b]))
        u, v = np.transpose(vectors)
        expected = u @ v / np.sqrt(u @ u * (v @ v)) if reading == "cosine" else total / c
        assert result.matrix[i, j] == pytest.approx(expected, abs=1e-5)
        assert result.confidence[i, j] == pytest.approx(c, rel=1e-5)


@pytest.mark.parametrize("letters", ["ABCDEFGH", "".join(chr(0x4E00 + i) for i in range(300))])
def test_estimates_are_unbiased_and_sharpen_with_more_hashes(letters):
    rng, words = np.random.default_rng(3), Words(lengths=(3,), gaps=0)
    base = drawn(rng, 3000, letters)
    paths = [base, base[:1500] + drawn(rng, 1500, letters)]
    p, q = map(lambda path: grams(path, 3), paths)  # noqa: C417
    tokens = [{(w, k) for w in c for k in LEVELS if c[w] >= k} for c in (p, q)]
    exact = {
        "signature": len(tokens[0] & tokens[1]) / len(tokens[0] | tokens[1]),
        "minhash": np.mean([min(p[w], q[w]) / max(p[w], q[w]) for w in p | q]),
    }
    for method, truth in exact.items():
        few, many = (
            np.array([alike(*paths, method, words=words, hashes=n, seed=s) for s in range(20)])
            - truth
            for n in (64, 1024)
        )
        assert abs(many.mean()) < 0.012 and many.std() < min(0.025, few.std() / 2)


def test_the_signature_of_engine_words_is_the_engines_own():
    recording = Recording("r", simulated(20))
    words = engine_words.EngineWords([recording])
    stream = words.engine.stream()
    stream.rows(recording.samples, finish=True)
    places = signature(next(iter(words)), seed=words.encoding.seed)
    slots = np.flatnonzero(places != EMPTY)
    assert len(slots) > 500
    assert (slots * PLACES + places[slots]).tolist() == stream.signature().tolist()


def test_a_long_recording_is_counted_to_its_end():
    totals = [
        next(iter(engine_words.EngineWords([Recording("r", simulated(s, rate=30))]))).counts.sum()
        for s in (130, 1300)
    ]
    assert totals[1] == pytest.approx(10 * totals[0], rel=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_gaze_that_is_all_lost_is_like_nothing(method):
    nothing = np.full(90, np.nan, np.float32)
    lost = Recording("lost", Samples(np.arange(90) / 30, nothing, nothing))
    result = similarity([*dataset(1, 5), lost], method)
    assert result.blank == ["lost"] and 0 <= result.matrix[0, 1] < 1


def test_the_csv_keeps_names_as_text():
    names = ["=1+1", 'a,"b"', "two\nlines", "é", "é"]
    recordings = [lettered("ABCAB"[i:], name=name) for i, name in enumerate(names)]
    result, file = similarity([*recordings, lettered("")], "levenshtein"), io.BytesIO()
    result.write_csv(file)
    header, *rows = csv.reader(io.StringIO(file.getvalue().decode()))
    assert header[1:] == [row[0] for row in rows] == ["'=1+1", *names[1:4], "é (2)", "s"]
    values = [[float(cell or "nan") for cell in row[1:]] for row in rows]
    np.testing.assert_allclose(values, result.matrix, atol=1e-4)


def test_windows_do_not_overlap():
    windows = in_windows(dataset(1, 25)[:1], 10)
    assert [(w.name, w.samples.t[0]) for w in windows] == [("p0_read@1", 0), ("p0_read@2", 10)]


def test_rows_find_a_class_that_forms_no_cluster():
    # The second class is no more like itself than like the first: the paper's case for rows.
    labels = np.arange(40) % 2
    matrix = np.where(
        labels[:, None] + labels == 0, 0.9, np.where(labels[:, None] & labels, 0.3, 0.35)
    )
    fold = [(np.arange(30), np.arange(30, 40))]
    right = {
        name: np.mean(
            next(Classifier(name=name).held_out(matrix, labels, 2, fold)).argmax(1) == labels[30:]
        )
        for name in ("knn", "knn-rows", "svm", "tree")
    }
    assert right == {"knn": 0.5, "knn-rows": 1, "svm": 1, "tree": 1}


def test_evaluation_holds_people_out():
    # Each person has a twin recording under the same label, and labels are otherwise noise.
    rng = np.random.default_rng(4)
    people = each_a_person([drawn(rng, 40) for _ in range(60)], "abbaabb")
    found = evaluate_method(people * 2, Method(name="jaccard"), Classifier(name="knn", k=1))
    assert len(found.cold) == 120 and found.summary()["accuracy"] < 0.7
    with pytest.raises(GazestreamError, match="both training and test"):
        evaluate_method(people, Method(), Classifier(), people[:2])


def test_evaluation_scores_the_cold_windows_of_a_test_set():
    recordings = dataset(3, 30)
    found = evaluate_method(recordings[:4], Method(), Classifier(), recordings[4:], 10)
    assert len(found.cold) == sum(len(list(cold_windows(r.samples, 10))) for r in recordings[4:])
    assert set(found.cold.subject) == {"p2"} and (found.cold.guess == found.cold.truth).all()
