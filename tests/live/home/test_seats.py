"""What stands behind the board, on a clock that the test moves."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gazestream import Samples
from gazestream.core.signal.correction import Correction
from gazestream.live.home.corrections import FOLDER, Corrections
from gazestream.live.home.devices import read_state
from gazestream.live.home.seats import Seats
from gazestream.live.hub import IDLE
from support.desk import Desk
from support.scripted import FOV, config, positions

HOME = config("home")
STORED = Path(__file__).parents[2] / "stored" / "version-1-calibrations"
LAMP = [("lamp", 1), ("confirm", 1), ((0.5, 0.5), 1)]
SUMMONS = [((0.025, 0.5), 0.6), ((0.975, 0.5), 0.6)] * 4


class Sofa:
    """A viewer in front of an open board, whose tracker is `off` by some degrees."""

    def __init__(self, monkeypatch, folder, config="home"):
        self.desk = desk = Desk(monkeypatch, config=config, teach_folder=folder)
        self.off, self.devices = np.zeros(2), {}
        line = SimpleNamespace(subscribe=self.devices.__setitem__, recall=lambda *_: None)
        self.seats = Seats(desk.hub, line)
        self._taken = self.seats.taken("sofa", lambda message: None)
        self.seat = self._taken.__enter__()

    def look(self, script):
        gaze = positions(HOME, script, 30)[:-1]
        x, y = (gaze.x, gaze.y) + (self.off / FOV)[:, None]
        for at in range(0, len(gaze), 3):
            part = Samples(gaze.t - gaze.t[at] + self.desk.now, x, y)[at : at + 3]
            self.desk.wait(0.1)
            self.desk.hub.push(self.desk.hub.admit("sofa"), part)
            self.seat.tick()

    def follow(self, aim=lambda run: run["target"]):
        """Look at the targets until the calibration ends, and return what the board then says."""
        while run := self.seat.state()["calibration"]:
            self.look([(tuple(aim(run) or (0.5, 0.5)), 0.1)])
        return self.news

    @property
    def news(self):
        return self.seat.state()["news"]["text"]

    @property
    def fired(self):
        return [message.name for _, message in self.desk.said if message.type == "event"]


@pytest.fixture
async def sofa(monkeypatch, tmp_path):
    return Sofa(monkeypatch, tmp_path)


@pytest.mark.parametrize("off", [(0, -4), (12, 0), (-9, 9)])
async def test_gaze_alone_calibrates_a_tracker_that_is_far_off(sofa, monkeypatch, tmp_path, off):
    sofa.off = np.array(off)
    sofa.look(SUMMONS)
    assert sofa.follow() == f"Calibrated: 0.0° off, from {np.hypot(*off):.1f}°."
    assert sofa.fired == []  # though the targets lie on the controls

    restarted = Sofa(monkeypatch, tmp_path)
    restarted.off = sofa.off
    restarted.look(LAMP)
    assert restarted.fired == ["lamp"]
    assert restarted.desk.hub.engine.station("other").correction is None
    assert Sofa(monkeypatch, tmp_path, "lab").seat.station.correction is None


async def test_a_fit_that_is_no_better_is_refused(sofa, tmp_path):
    sofa.look(LAMP)
    for aim, cause in [
        (lambda run: run["target"], "no better"),
        (
            lambda run: (
                run["target"] and np.add(run["target"], 0.1 * (not run["checking"])).tolist()
            ),
            "no better",
        ),
        (lambda run: (0.4, 0.4), "did not follow"),
        (lambda run: (np.nan, np.nan), "were not seen"),
    ]:
        sofa.seat.calibrate(5)
        assert cause in sofa.follow(aim)
    assert sofa.seat.station.correction is None
    assert not (tmp_path / FOLDER).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
async def test_a_teach_folder_that_a_calibration_makes_is_private(monkeypatch, tmp_path):
    assert Sofa(monkeypatch, tmp_path / "teach").seats.corrections.keep("sofa", Correction(), 0.5)
    assert (tmp_path / "teach").stat().st_mode & 0o777 == 0o700


async def test_confirmed_commands_follow_drift_once_calibrated(sofa, monkeypatch, tmp_path):
    sofa.off = np.array([0.0, 1.0])
    sofa.look(LAMP)
    assert sofa.seat.station.correction is None
    sofa.seats.corrections.keep("sofa", Correction(), 0.5)
    for _ in range(12):
        sofa.off += 0.5
        sofa.look(LAMP)
    assert sofa.fired == ["lamp"] * 13
    kept = Sofa(monkeypatch, tmp_path).seat.station.correction
    assert np.array([kept.c, kept.f]) * FOV == pytest.approx(-sofa.off, abs=1.3)


async def test_the_pointer_does_not_get_the_trackers_correction(sofa):
    sofa.seats.corrections.keep("sofa", tracker := Correction(c=0.2), 0.5)
    with sofa.seats.corrections.pointer("sofa"):
        assert sofa.seat.station.correction == Correction()
    assert sofa.seat.station.correction == tracker


async def test_a_stored_calibration_opens_until_the_config_has_its_own(
    monkeypatch, tmp_path, caplog
):
    shutil.copytree(STORED, tmp_path / FOLDER)
    (tmp_path / FOLDER / "damaged.json").write_text("{")
    for own, expected in (None, Correction(1.02, 0, -0.08, 0, 0.97, 0.05)), (Correction(),) * 2:
        hub = Desk(monkeypatch, config="home", teach_folder=tmp_path, correction=own).hub
        hub.engine = hub.engine.changed("", correction=own)
        Corrections(hub)
        assert hub.engine.station("sofa").correction == expected
    assert "damaged.json is not used" in caplog.text


async def test_a_calibration_that_cannot_be_saved_still_holds(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    sofa = Sofa(monkeypatch, tmp_path / "file")
    sofa.off = np.array([3, 3])
    sofa.seat.calibrate(5)
    assert "cannot be saved" in sofa.follow()
    assert sofa.seat.station.correction


async def test_rest_outlasts_a_nap(sofa):
    sofa.look([("rest", 1), ("confirm", 1)])
    sofa.desk.wait(IDLE + 5)
    assert "sofa" not in sofa.desk.hub.viewers
    assert sofa.seat.state()["paused"]
    sofa.look(LAMP)
    assert sofa.fired == ["rest"]


@pytest.mark.parametrize(
    ("payload", "key", "state"),
    [
        (b"ON", None, "on"),
        (b" off\n", None, "off"),
        (b"true", None, "on"),
        (b"0", None, "off"),
        (b'{"state": "OPEN", "position": 40}', None, "on"),
        (b'{"POWER": "OFF"}', "POWER", "off"),
        (b'{"linkquality": 3}', None, None),
        (b"unavailable", None, None),
        (b"\xff" + b"[" * 5000, None, None),
        (b"[" * 5000, None, None),
    ],
)
def test_states_as_devices_write_them(payload, key, state):
    assert read_state(payload, key) == state
