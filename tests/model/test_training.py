"""Training, folds and evaluation, on simulated gaze and on the public recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

import gazestream as gs
from gazestream.model import metrics
from gazestream.model.evaluation import outer_split
from gazestream.model.protocols import Outcomes, cold
from gazestream.model.splits import GAP, best_split, split
from gazestream.model.windows import cold_windows, cut, steady, switching
from support.gaze import dataset, simulated, write_dataset
from support.parts import gazestream
from support.rates import resampled, words_at_other_rates
from support.scripted import named


def test_fold_k_tests_the_people_whose_index_is_k_modulo_6():
    recordings = dataset(8, 1)[::-1]
    folds = list(split(recordings, 6, "people"))
    tested = [sorted({r.subject for r in test}) for _, test in folds]
    assert tested == [["p0", "p6"], ["p1", "p7"], ["p2"], ["p3"], ["p4"], ["p5"]]
    assert all(not {r.subject for r in a} & {r.subject for r in b} for a, b in folds)


def test_held_out_time_leaves_a_gap():
    folds = best_split(dataset(1, 60), 3)
    assert folds.by == "time"
    for training, test in folds:
        nearest = min(np.abs(r.samples.t[:, None] - test[0].samples.t).min() for r in training)
        assert nearest >= GAP - 1e-6


def test_one_person_is_split_by_recording_or_refused():
    alone = [replace(r, subject="p") for r in dataset(2, 1)]
    assert outer_split(alone).by == "recordings"
    with pytest.raises(gs.GazestreamError, match=r"only one person.*only one recording"):
        gs.evaluate(alone[:2])


def test_a_class_of_one_person_is_refused():
    recordings = dataset(3, 1)
    with pytest.raises(gs.GazestreamError, match="'own' comes only from p0"):
        gs.evaluate([*recordings, replace(recordings[0], label="own")])


def test_the_two_people_of_a_class_never_share_a_fold():
    recordings = [r for r in dataset(8, 1) if r.label == "read" or r.subject in ("p0", "p6")]
    folds = list(outer_split(recordings))
    assert len(folds) == 6
    for training, test in folds:
        assert {r.label for r in training} == {"read", "scan"}
        assert not {r.subject for r in training} & {r.subject for r in test}


@pytest.mark.parametrize("others", [1, 4])
def test_one_short_recording_of_a_class_is_enough_to_train(others):
    recordings = [r for r in dataset(others, 12) if r.label == "read" or r.subject == "p0"]
    engine = gs.Engine(gs.train(recordings))
    outcomes = cold(engine, dataset(6, 12)[-2:], 12)
    assert outcomes.guess.tolist() == outcomes.truth.tolist() == [0, 1]


@pytest.mark.parametrize("options", [{}, {"general": True}, {"foreign": dataset(1, 20)}])
def test_progress_rises_in_small_steps_to_near_the_end(options):
    shares = []
    gs.train(dataset(3, 20), progress=shares.append, **options)
    steps = np.diff([0, *shares, 1])
    assert -1e-9 < steps.min() <= steps.max() < 0.2


def test_a_test_set_may_not_share_a_person():
    with pytest.raises(gs.GazestreamError, match="p1 would be in both"):
        gs.evaluate(dataset(2, 1), dataset(3, 1)[2:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "read"}, "needs 2 to 32 labels"),
        ({"label": None}, "has no label"),
        ({"samples": named([("a", 1), ("b", 1)])}, "one kind of source"),
        (
            {"samples": gs.Samples(np.arange(900) / 30, *np.full((2, 900), np.nan))},
            "too little gaze",
        ),
    ],
)
def test_data_that_cannot_make_a_model_is_refused_with_the_cause(change, cause):
    recordings = [replace(r, **change) if r.label == "scan" else r for r in dataset(2, 10)]
    with pytest.raises(gs.GazestreamError, match=cause):
        gs.train(recordings)


def test_cold_windows_end_every_ten_seconds():
    windows = list(cold_windows(simulated(61, start=1e9), 30))
    assert [(round(w.t[0] - 1e9), round(w.t[-1] - 1e9)) for w in windows] == [
        (start, start + 30) for start in (0, 10, 20, 30)
    ]
    assert len(list(cold_windows(simulated(6), 30))) == 1


def test_a_zone_holds_through_a_cut():
    part = cut(named([("a", 4), ("b", 4), ("c", 4)]), 2, 6)
    assert (part.t.tolist(), part.zone.tolist()) == ([2, 4, 6], ["a", "b", "b"])


def test_switching_takes_a_minute_of_each_label_in_turn():
    joined, starts, labels = switching(dataset(1, 120)[::-1])
    assert labels == ["read", "scan", "read", "scan"]
    assert starts == pytest.approx([0, 60, 120, 180], abs=0.01)
    assert np.diff(joined.samples.t).min() > 0


def test_a_clock_that_restarts_loses_no_training_data():
    samples = simulated(20)
    samples.t[600:] -= 1000
    samples.t[100] = 1e6
    kept = steady(gs.Recording("r", samples)).samples
    assert len(kept) == len(samples) - 1
    assert np.diff(kept.t).min() > 0
    assert np.ptp(kept.t) == pytest.approx(21, abs=0.1)


def test_metrics_on_a_worked_example():
    shares = np.array([[0.9, 0.1], [0.9, 0.1], [0.9, 0.1], [0.4, 0.6], [0.4, 0.6], [0.9, 0.1]])
    truth, subject = np.array([0, 0, 1, 1, 1, 0]), np.array(["a"] * 4 + ["b"] * 2, object)
    outcomes = Outcomes(
        truth, subject, np.arange(6), shares, np.zeros(6, int), np.zeros((6, 2)), subject
    )
    assert metrics.confusion(outcomes).tolist() == [[3, 0], [1, 2]]
    assert metrics.macro_f1(outcomes) == pytest.approx((6 / 7 + 4 / 5) / 2)
    assert metrics.calibration_error(outcomes) == pytest.approx((4 * 0.15 + 2 * 0.4) / 6)
    assert metrics.by_subject(outcomes) == {"a": 0.75, "b": 1.0}
    assert metrics.interval(outcomes[np.array([0, 1, 4, 5])]) == pytest.approx((0.025**0.25, 1))
    assert metrics.changes_a_minute(outcomes, answered=False) == 20
    assert metrics.median_delay(outcomes) == 1.5


def test_train_predict_and_evaluate_as_commands(tmp_path):
    recordings = dataset(4, 70)
    known = write_dataset(recordings[:6], tmp_path / "known")
    new = write_dataset(recordings[6:], tmp_path / "new")
    gazestream("train", known, "-o", tmp_path / "m.model", "--window", 10, "--fov", "50x30")
    model = gs.load_model(tmp_path / "m.model")
    assert (model.card.window, model.card.fov, model.card.rate_hz) == (10, (50, 30), 30)
    again = gs.train([replace(r, fov=gs.Fov(50, 30)) for r in recordings[:6]], 10)
    assert again.fingerprint == model.fingerprint

    lines = gazestream("predict", new / "p3_read.csv", "--model", tmp_path / "m.model").stdout
    last = json.loads(lines.splitlines()[-1])
    assert (last["stream"], last["t"], last["label"]) == ("p3_read", 70, "read")

    page = tmp_path / "report.html"
    printed = gazestream(
        "evaluate", known, "--test", new, "--json", "--switching", "--report", page
    )
    found = json.loads(printed.stdout)
    assert found["confusion"] == [[5, 0], [0, 5]]
    assert found["accuracy"] == found["macro_f1"] == 1
    assert found["switching"]["median_delay"] < 15
    assert page.read_text(encoding="utf-8").count("<svg") == 4
    assert "people held out" in gazestream("evaluate", known, "--window", 10).stdout


def test_letter_scanpaths_are_trained_evaluated_and_predicted_whole(tmp_path):
    ends = {"left": "ABABABAB", "right": "CDCDCDCD"}
    rows = [
        f"{label}{i},{label},{'EF' * lead}{end}\n"
        for label, end in ends.items()
        for i, lead in enumerate([0, 0, 1, 1, 2, 9])
    ]
    table = tmp_path / "letters.csv"
    table.write_text("subject,label,scanpath\n" + "".join(rows))
    recordings = gs.read_dataset(table)
    with parallel_config("sequential"):
        found = gs.evaluate(recordings).summary()
    assert found["confusion"] == [[6, 0], [0, 6]]
    assert "warming_up" not in found["abstained"]

    gs.save_model(gs.train(recordings), tmp_path / "m.model")
    printed = gazestream("predict", table, "--model", tmp_path / "m.model")
    last = {m["stream"]: m["probabilities"] for m in map(json.loads, printed.stdout.splitlines())}
    assert {name: max(p, key=p.get) for name, p in last.items()} == {
        r.name: r.label for r in recordings
    }


def test_evaluate_says_when_no_recording_fills_the_window(tmp_path):
    folder = write_dataset(dataset(1, 8), tmp_path / "short")
    gs.save_model(gs.train(dataset(2, 8)), model := tmp_path / "m.model")
    printed = gazestream("evaluate", folder, "--model", model, "--window", 60)
    assert printed.stderr.endswith("no recording fills the 60 s window; the longest is 8 s\n")


def test_a_test_set_of_another_kind_of_source_is_refused():
    zones = gs.Recording("cabin", named([("a", 1), ("b", 1)]), "read", "new")
    with pytest.raises(gs.GazestreamError, match="cabin is zones"):
        gs.evaluate(dataset(2, 1), [zones])


def test_the_estimator_works_with_scikit_learn():
    recordings = dataset(4, 20)
    labels, groups = [r.label == "read" for r in recordings], [r.subject for r in recordings]
    classifier = gs.ScanpathClassifier(position=False, C=1)
    scores = cross_val_score(classifier, recordings, labels, groups=groups, cv=GroupKFold(2))
    assert scores.tolist() == [1, 1]
    search = GridSearchCV(clone(classifier), {"C": [0.5, 2]}, cv=GroupKFold(2), error_score="raise")
    search.fit([r.samples for r in recordings], labels, groups=groups)
    assert search.predict([simulated(20, "read", 99), simulated(20, "scan", 99)]).tolist() == [1, 0]
    assert search.predict_proba(recordings).sum(axis=1) == pytest.approx(1)


def test_new_people_on_a_head_mounted_tracker_at_any_rate(data):
    training, test = next(iter(split(gs.read_dataset(data / "desktop"), 3, "people")))
    model = gs.train(training)
    assert model.card.training["position"] is False
    plain = metrics.accuracy(cold(gs.Engine(model), test, 30))
    fast = [resampled(recording, 120, np.random.default_rng(0)) for recording in test]
    assert plain > 0.65  # with five people to learn from, not seven
    assert metrics.accuracy(cold(gs.Engine(model), fast, 30)) > plain - 0.02


def test_fast_and_thinned_gaze_give_nearly_the_same_words(data):
    same, others = words_at_other_rates(data)["cosine of word counts"]
    assert same > 0.95 > 0.6 > others
