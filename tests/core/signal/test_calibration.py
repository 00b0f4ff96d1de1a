"""Fitting a correction, and applying it on entry."""

import csv
import json
import tomllib

import numpy as np
import pytest
from typer.testing import CliRunner

from gazestream import Samples, load_settings
from gazestream.cli import app
from gazestream.core.engine import Engine
from gazestream.core.signal.calibration import Looks, calibrate, looks_at_targets
from gazestream.core.signal.correction import Correction
from gazestream.errors import GazestreamError
from gazestream.live.home.targets import FIVE, NINE
from gazestream.recordings import read_dataset
from gazestream.recordings.export import to_table
from gazestream.recordings.simulate.commands import simulate_targets
from support.scripted import FOV, config, positions

ABSURD = np.full((2, 9), 1e300)
SHIFT = Correction(c=0.125, f=0.25)


@pytest.mark.parametrize("places", [FIVE, NINE])
@pytest.mark.parametrize("seed", range(5))
def test_an_affine_error_is_undone(places, seed):
    rng, targets = np.random.default_rng(seed), np.array(places)
    bend, shift = np.eye(2) + rng.normal(0, 0.1, (2, 2)), rng.normal(0, 0.2, 2)
    correction, errors = calibrate(Looks(targets, targets @ bend + shift), FOV)
    others = rng.random((20, 2))
    assert Looks(others, others @ bend + shift).errors(correction, FOV).max() < 1e-3
    assert errors.max() < 1e-3


def test_one_missed_target_does_not_spoil_the_fit():
    targets = np.array(NINE)
    gaze = targets + 0.1
    gaze[1] = 0.5, 0.5
    correction, _ = calibrate(Looks(targets, gaze), FOV)
    assert Looks(targets, targets + 0.1).errors(correction, FOV).max() < 0.5


def test_gaze_that_is_right_is_left_alone():
    assert calibrate(Looks(np.array(NINE), np.array(NINE)), FOV)[0] == Correction()


@pytest.mark.parametrize("spread", [0, 0.01, 0.3])
def test_gaze_that_ignores_the_targets_is_refused(spread):
    for seed in range(10):
        gaze = np.random.default_rng(seed).normal(0.5, spread, (9, 2))
        with pytest.raises(GazestreamError, match="did not follow"):
            calibrate(Looks(np.array(NINE), gaze), FOV)


def test_targets_in_a_line_say_nothing_of_the_other_axis():
    targets = np.column_stack([np.linspace(0.1, 0.9, 5), np.full(5, 0.5)])
    gaze = targets + 0.1 + np.random.default_rng(0).normal(0, 0.005, (5, 2))
    assert calibrate(Looks(targets, gaze), FOV)[0].e == 1


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (Samples(np.arange(9.0), zone=np.full(9, "a", object)), "holds zones"),
        (Samples(*np.ones((3, 9))), "target_x and target_y"),
        (Samples(np.arange(9.0), *ABSURD, target_x=np.ones(9), target_y=np.ones(9)), "at 0"),
        (Samples(np.arange(9.0), *np.ones((2, 9)), target_x=ABSURD[0], target_y=ABSURD[1]), "at 0"),
        (
            Samples(np.arange(9.0), *np.ones((2, 9)), target_x=np.ones(9), target_y=np.ones(9)),
            "at 1",
        ),
    ],
)
def test_what_cannot_be_calibrated_says_why(samples, cause):
    with pytest.raises(GazestreamError, match=cause):
        calibrate(looks_at_targets(samples), FOV)


def test_real_trackers_improve_on_targets_left_out(data):
    found = read_dataset(data / "targets" / "targets_etdq")
    errors = [calibrate(looks_at_targets(r.samples), r.fov)[1].mean() for r in found]
    assert np.mean(errors) < 0.45


@pytest.mark.parametrize("marker", [0.0, -1.0, np.nan])
def test_loss_is_not_corrected_into_gaze(marker):
    onto_lamp = Correction(0, 0, 0.15, 0, 0, 0.85)
    stream = Engine(None, config("home")).corrected("a", onto_lamp).stream("a")
    lost = Samples(np.arange(200) / 100, *np.full((2, 200), marker))
    assert {m.type for m in stream.push(lost) + stream.finish()} <= {"attention"}
    assert stream.health().lost == 1


def test_angles_are_corrected_as_positions_are_and_the_input_is_untouched():
    engine = Engine(fov=FOV).corrected("a", SHIFT)
    t, zeros = np.arange(50) / 100, np.zeros(50)
    for samples in Samples(t, zeros + 0.5, zeros + 0.5), Samples(t, yaw=zeros, pitch=zeros):
        for _ in range(2):
            stream = engine.stream("a")
            (fixation,) = stream.push(samples) + stream.finish()
            assert (fixation.x, fixation.y) == (0.625, 0.75)
    assert engine.station("b").correction is None


@pytest.mark.parametrize("value", ["[1, 0]", "[1, 0, 0, 0, 1, nan]", '"a"'])
def test_a_bad_correction_is_named(tmp_path, value):
    (path := tmp_path / "c.toml").write_text(f"correction = {value}")
    with pytest.raises(GazestreamError, match=r"c\.toml: correction"):
        load_settings(path)


def gazestream(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_from_a_file_of_targets_to_the_right_command(tmp_path):
    offset, home = np.array([-4.0, -4.0]), config("home")
    targets = simulate_targets(NINE, 1.5, FOV, np.random.default_rng(0), offset)
    to_table(targets).write_csv(tmp_path / "targets.csv")
    line = gazestream("calibrate", tmp_path / "targets.csv", "--fov", "47.7x28").stdout
    assert list(tomllib.loads(line)) == ["correction"]

    path, looks = tmp_path / "mine.toml", positions(home, [("fan", 1), ("confirm", 1)])
    shipped = load_settings("home").rules.zones[1]
    path.write_text(
        f"[[zones]]\nname = 'fan'\nrect = {list(shipped.rect)}\ndwell = 0.5\n[streams.sofa]\n{line}"
    )
    off = Samples(looks.t, *((looks.x, looks.y) + (offset / FOV)[:, None]))
    for name in ("sofa", "other"):
        to_table(off).write_csv(tmp_path / f"{name}.csv")
    files = tmp_path / "sofa.csv", tmp_path / "other.csv"
    said = map(
        json.loads, gazestream("predict", *files, "--all", "--config", path).stdout.splitlines()
    )
    assert [m["stream"] for m in said if m["type"] == "event"] == ["sofa"]
    rows = gazestream("fixations", files[0], "--config", path).stdout.splitlines()
    first = next(csv.DictReader(rows))
    assert [float(first[key]) for key in "xy"] == pytest.approx([looks.x[0], looks.y[0]], abs=0.03)
