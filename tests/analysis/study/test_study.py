"""The tables of a study, and trials as units of analysis."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
import tomli_w
from PIL import Image
from typer.testing import CliRunner

import gazestream as gs
from gazestream.cli import app
from gazestream.core.samples import join
from gazestream.core.trials.marks import Marker
from support.gaze import simulated, write
from support.study import ZONES, plain_count, session, with_columns, write_table

FOV = gs.Fov(47.7, 28)


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def table(*arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments).stdout)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(tomli_w.dumps({"zones": ZONES}))
    people = [
        gs.Recording(f"r{i}", with_columns(*session(i)), "ab"[i % 2], f"p{i}") for i in range(6)
    ]
    write_table(people, folder / "gaze.csv")
    return folder / "gaze.csv", "--config", folder / "study.toml"


def test_the_printed_measures_are_a_count_over_the_printed_fixations(study):
    fixations, rows = table("fixations", *study), table("measures", *study)
    assert list(fixations[0]) == [
        "start",
        "end",
        "x",
        "y",
        "recording",
        "zone",
        "trial",
        "stimulus",
    ]
    assert ",".join(rows[0]).startswith(
        "recording,subject,label,trial,stimulus,zone,fixations,dwell_s,first_fixation_s,visits,"
    )
    for recording in gs.read_recordings(study[0]):
        own = [f for f in fixations if f["recording"] == recording.name]
        places = [[float(f[key]) for key in ("start", "end", "x", "y")] for f in own]
        expected = plain_count(recording.samples, places)
        found = {(r["trial"], r["zone"]): r for r in rows if r["recording"] == recording.name}
        assert list(found) == list(expected)
        for key, figures in expected.items():
            names = "fixations", "dwell_s", "first_fixation_s", "visits", "first_pass_s", "pupil"
            printed = [float(found[key][name]) if found[key][name] else None for name in names]
            assert printed == pytest.approx(figures, abs=1e-4)
    in_python = gs.measures(gs.read_recordings(study[0]), gs.load_settings(study[2]))
    assert [str(row.dwell_s) for row in in_python] == [row["dwell_s"] for row in rows]


def test_no_trials_is_one_trial_and_adds_no_columns(study, tmp_path):
    path = write(simulated(10), tmp_path / "plain.csv")
    assert list(table("fixations", path)[0]) == ["start", "end", "x", "y"]
    (row,) = table("measures", path, *study[1:])
    assert (row["recording"], row["trial"], row["zone"]) == ("plain", "", "top")
    assert "No trial shows 'a.png'" in run("measures", path, *study[1:]).stderr
    assert [row["duration_s"] for row in table("quality", path)] == ["10.0"]
    with pytest.raises(gs.GazestreamError, match="needs zones"):
        run("measures", path)


@pytest.mark.parametrize(("rate", "noise"), [(30, 0.5), (60, 0.3), (1000, 0.02)])
@pytest.mark.parametrize("rows", ["kept", "left out"])
def test_quality_finds_what_was_put_in(rate, noise, rows):
    t, rng = np.arange(18 * rate) / rate, np.random.default_rng(0)
    grid = np.array([(x, y) for x in (0.2, 0.5, 0.8) for y in (0.2, 0.5, 0.8)])
    target, gaze = (grid[((t - lag).clip(0) // 2).astype(int)] for lag in (0, 0.3))
    gaze = gaze + (rng.normal(0, noise, gaze.shape) + np.array([0.6, 0.8])) / FOV
    gaze[(t % 2 >= 1.2) & (t % 2 < 1.4)] = np.nan
    samples = gs.Samples(t, *gaze.T, target_x=target[:, 0], target_y=target[:, 1])
    samples = samples[~samples.lost] if rows == "left out" else samples
    (row,) = gs.quality([gs.Recording("r", samples, fov=FOV)])
    assert (row.rate_hz, row.targets) == (rate, 9)
    assert row.lost == pytest.approx(0.1, abs=0.01)
    assert row.precision_deg == pytest.approx(2 * noise, rel=0.1)
    assert row.accuracy_deg == pytest.approx(1, abs=0.1)


def test_quality_on_real_validations_agrees_with_a_plain_calculation(data):
    for recording in gs.read_dataset(data / "targets" / "targets_etdq"):
        s, offsets, steps = recording.samples, [], []
        for target in set(zip(s.target_x.tolist(), s.target_y.tolist(), strict=True)):
            rows = np.flatnonzero((s.target_x == target[0]) & (s.target_y == target[1]))
            if len(rows):
                error = (np.c_[s.x, s.y][rows[len(rows) // 2 :]] - target) * recording.fov
                offsets.append(np.hypot(*np.nanmean(error, axis=0)))
                steps.append(np.sqrt(np.nanmean(np.sum(np.diff(error, axis=0) ** 2, axis=1))))
        (row,) = gs.quality([recording])
        assert row.accuracy_deg == pytest.approx(np.mean(offsets), abs=0.1)
        assert row.precision_deg == pytest.approx(np.median(steps), rel=0.6)


def test_quality_of_zones_and_of_clocks_that_start_again():
    zones = gs.Samples(np.array([0, 2, 3, 4.0]), zone=np.array(["a", "", "b", "b"], object))
    twice = join([simulated(5, blinks=False)] * 2)
    named, restarted = gs.quality([gs.Recording("z", zones), gs.Recording("r", twice)])
    assert (named.lost, named.precision_deg) == (pytest.approx(0.2, abs=0.02), None)
    assert restarted[4:7] == pytest.approx((10, 60, 0), abs=0.02)


def test_the_report_draws_each_person_and_each_stimulus_over_its_picture(study, tmp_path):
    Image.new("RGB", (64, 36), "green").save(tmp_path / "A.png")
    (tmp_path / "b.png").write_text("no picture")
    rows = table("quality", *study, "--report", tmp_path / "q.html", "--pictures", tmp_path)
    page = (tmp_path / "q.html").read_text(encoding="utf-8")
    assert f"People: 6. Trials: {len(rows)}." in page and "b.png cannot be read" in page
    images = {part[:5]: part.count("<image") for part in page.split("<h3>")[1:]}
    assert images == {"a.png": 3, "b.png": 1, "c.png": 1}


def test_a_model_is_trained_and_tested_on_trials_with_people_held_out(tmp_path):
    people = []
    for person in range(3):
        parts = [
            simulated(8, style, 10 * person + i, 30, 9 * i)
            for i, style in enumerate(["read", "scan"] * 2)
        ]
        markers = [Marker(9 * i, str(i), name) for i, name in enumerate(["text", "scene"] * 2)]
        people.append(
            gs.Recording(f"r{person}", with_columns(join(parts), markers), "x", f"p{person}")
        )
    write_table(people, path := tmp_path / "gaze.csv")
    found = json.loads(run("evaluate", path, "--label-by-stimulus", "--json").stdout)
    assert (found["classes"], found["held_out"]) == (["scene", "text"], "people")
    run("train", path, "--label-by-stimulus", "-o", tmp_path / "own.model")
    assert list(gs.load_model(tmp_path / "own.model").classes) == ["scene", "text"]


def test_trials_are_units_and_people_are_still_the_unit_of_the_test(study):
    trials = gs.by_trial(gs.read_dataset(study[0]), ["[ab].png"])
    assert trials[0].name.startswith("r0#") and {t.subject for t in trials} == {
        f"p{i}" for i in range(6)
    }
    assert all(len(set(t.samples.trial)) == 1 and t.samples.stimulus[0] != "c.png" for t in trials)
    assert len(table("similarity", *study, "--stimulus", "[ab].png")) == len(trials)
    found = gs.compare(trials, shuffles=100)
    assert sum(group.recordings for group in found.summaries) == len(trials)
    assert "only 20 ways" in " ".join(found.notes)  # six people, however many trials
    text = run("compare", *study, "--stimulus", "[ab].png", "--label-by-stimulus", "--json").stdout
    assert '"groups": ["a.png", "b.png"]' in text and "word" in text
    with pytest.raises(gs.GazestreamError, match=r"no trial shows 'x'.*'a.png'"):
        gs.by_trial(trials, ["x"])
    lost = replace(trials[0], samples=replace(trials[0].samples, x=trials[0].samples.x * np.nan))
    assert len(gs.by_trial([lost, trials[1]])) == 1
