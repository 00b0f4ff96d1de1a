"""Training and evaluating across set-ups: labels, folds, the general model and foreign gaze."""

import json
from dataclasses import replace

import numpy as np
import pytest

import gazestream as gs
from gazestream.cli.shared import output
from gazestream.core.classify import alphabets
from gazestream.core.classify.channels import WORDS, Encoding
from gazestream.core.classify.signature import permutation
from gazestream.model import metrics
from gazestream.model.corpus import labelled
from gazestream.model.evaluation import outer_split
from gazestream.model.fit.foreign import learn_foreign
from gazestream.model.fit.mirror import mirror_image, mirror_tokens
from gazestream.model.protocols import Outcomes, cold
from support.gaze import dataset, simulated, write_dataset
from support.parts import gazestream
from support.scripted import of

TRUSTING = {"rare": 1e9, "unnatural": 1e9}


def labs(*names, people=2, seconds=1):
    return [replace(r, dataset=name) for name in names for r in dataset(people, seconds)]


def test_labels_are_merged_or_dropped_in_all_data_sets_or_in_one():
    merged = gs.relabel(labs("a", "b", people=1), {"look": ["A/Scan"]}, ["scan"])
    assert [(r.dataset, r.label) for r in merged] == [("a", "read"), ("a", "look"), ("b", "read")]
    assert {r.label for r in gs.relabel(labs("a"), {"Read": ["scan"]})} == {"Read"}
    with pytest.raises(gs.GazestreamError, match="labelled 'b/scan'; the labels are read, scan"):
        gs.relabel(labs("a"), drop=["b/scan"])
    with pytest.raises(gs.GazestreamError, match="two ways"):
        gs.relabel(labs("a"), {"look": ["scan"]}, ["scan"])


def test_each_data_set_is_held_out_in_turn_but_never_a_person_who_is_in_two():
    recordings = labs(*"abcdefg")
    with pytest.raises(gs.GazestreamError, match=r"p0 is in both a and b.*--local-ids"):
        outer_split(recordings, "datasets")
    folds = list(outer_split(gs.relabel(recordings, local_ids=True), "datasets"))
    assert [{r.dataset for r in test} for _, test in folds] == [{name} for name in "abcdefg"]
    assert all(len(training) == 24 for training, _ in folds)


def test_right_and_wrong_are_means_over_data_sets_and_then_classes():
    truth, guess, reason = np.array([[0, 0, 0, 0, 1, 1], [0, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 3]])
    names = np.array(list("aaabaa"), object)
    outcomes = Outcomes(
        truth, names, np.zeros(6), np.eye(2)[guess], reason, np.zeros((6, 2)), names
    )
    assert metrics.right_and_wrong(outcomes) == pytest.approx({"right": 2 / 3, "wrong": 1 / 12})
    assert metrics.by_dataset(outcomes, "xy")["a"]["y"] == {"windows": 2, "right": 0.5, "wrong": 0}


def test_the_mirror_of_each_word_is_what_mirrored_gaze_spells():
    encoding = Encoding(channels=tuple(alphabets.scale_free()), span=30)
    recording, counts = gs.Recording("r", simulated(20)), []
    for source in (recording, mirror_image(recording)):
        stream = gs.Engine(gs.Model.untrained(encoding)).stream()
        stream.rows(source.samples)
        counts.append(stream.dictionary["counts"].astype(int))
    tokens = permutation(encoding.seed)[:, 0]
    word_of = dict(zip(tokens.tolist(), range(WORDS), strict=True))
    mirrored = [word_of[token] for token in mirror_tokens(encoding)[tokens].tolist()]
    assert np.abs(counts[0] - counts[1]).sum() > 0.5 * counts[0].sum()
    assert np.abs(counts[0] - counts[1][mirrored]).sum() < 0.01 * counts[0].sum()


@pytest.mark.parametrize("setup", [None, "screen", "head-mounted"])
@pytest.mark.parametrize(("rate", "fov"), [(25, (32, 19)), (60, None), (1000, (72, 42))])
def test_the_default_model_follows_text_either_way_on_any_tracker(engine, setup, rate, fov):
    read, scan = (gs.Recording("r", simulated(20, style, 1, rate)) for style in ("read", "scan"))
    for source, label in [(read, "read"), (mirror_image(read), "read"), (scan, "look")]:
        stream = engine.stream(fov=fov, setup=setup, explain=True)
        last = of(stream.push(source.samples), "prediction")[-1]
        assert (last.label, len(last.words), stream.mismatch) == (label, 5, None)


def test_the_default_model_knows_looking_in_a_lab_that_it_never_saw(engine, data):
    viewings = [gs.read_recordings(path)[0] for path in sorted(data.glob("lund/*.csv"))]
    viewings = labelled([replace(r, label="look", fov=gs.Fov(31.7, 25.2)) for r in viewings])
    outcomes = cold(engine, viewings, 20)
    found = metrics.right_and_wrong(outcomes[outcomes.age > 7])
    assert found["right"] > 0.8
    assert found["wrong"] < 0.1


def test_a_general_model_of_several_labs_as_commands(tmp_path):
    both = dataset(6, 12)
    folders = [
        write_dataset([replace(r, subject="p") for r in both[i : i + 4]], tmp_path / f"lab{i}")
        for i in (0, 4)
    ]
    asked = *folders, "--general", "--local-ids", "--merge", "look=scan"
    page = tmp_path / "report.html"
    printed = gazestream("evaluate", *asked, "--split", "datasets", "--json", "--report", page)
    found = json.loads(printed.stdout)
    assert (found["held_out"], list(found["by_dataset"])) == ("datasets", ["lab0", "lab4"])
    assert found["confusion"] == [[4, 0], [0, 4]]
    assert found["by_length"]["12"] == found["accuracy"]
    assert "lab4" in page.read_text(encoding="utf-8")


def test_foreign_gaze_changes_when_a_model_abstains_but_not_its_probabilities():
    def elsewhere(recordings):
        return [replace(r, fov=gs.Fov(80, 47)) for r in recordings]

    people = dataset(6, 20)
    model = gs.train(people[:8], 10, position=False, c=1)
    model = model.with_card(calibration=model.card.calibration.model_copy(update=TRUSTING))
    wary = learn_foreign(model, people[:8], elsewhere(people[:8]))
    before, after = (cold(gs.Engine(m), elsewhere(people[8:]), 10) for m in (model, wary))
    assert np.array_equal(before.probabilities, after.probabilities)
    assert np.mean(before.reason == 0) > 0.8 > 0.2 > np.mean(after.reason == 0)
    assert np.mean(cold(gs.Engine(wary), people[8:], 10).reason == 0) > 0.75


@pytest.mark.parametrize("name", ["manifest.csv", "p0_read.csv", "../lab/p0_scan.csv"])
def test_no_output_may_overwrite_a_file_of_a_data_set(tmp_path, name):
    folder = write_dataset(dataset(1, 1), tmp_path / "lab")
    for given in (folder, folder / "manifest.csv"):
        with pytest.raises(gs.GazestreamError, match="is also read as the data set"):
            output.check_outputs([given], None, folder / name)
    (folder / "old.html").touch()
    output.check_outputs([folder], folder / "old.html")


def test_long_work_shows_its_progress_in_a_log_too(monkeypatch, capsys):
    with output.progress_bar("Quick") as progress:
        progress(0.5)
    monkeypatch.setattr(output, "PATIENCE", 0)
    with output.progress_bar("Slow") as progress:
        for done in (0.1, 0.11, 0.5, 1):
            progress(done)
    assert capsys.readouterr() == ("", "Slow: 10%\nSlow: 50%\n")
