"""`alerts`, its report, and the scripted drives."""

import csv
import io

import numpy as np
import pytest
from typer.testing import CliRunner

from gazestream import GazestreamError, Samples
from gazestream.cli import app
from gazestream.recordings.export import to_table
from support.scripted import cabin

OWN = """
[[drives]]
name = "phone"
steps = [{ for = 5 }, { look = "cell_phone", for = 5 }]
due = { long_glance = [8], addw = [9], attend = [], sleep = [] }
"""


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    return list(csv.DictReader(io.StringIO(result.stdout))), result


@pytest.mark.filterwarnings("error:This figure was using a layout engine")
def test_alerts_has_a_row_for_each_alert_and_draws_them(tmp_path):
    samples = cabin([("open", 5), ("open", 4, "left_window"), ("open", 3), ("shut", 3.5)])
    samples.speed_kmh = np.full(len(samples), 60.0)
    to_table(samples).write_csv(tmp_path / "=a<b>.csv")
    (tmp_path / "calm.csv").write_text("t,zone\n0,forward\n5,foward\n6,forward\n9,forward\n")
    report = tmp_path / "report.html"
    rows, result = command("alerts", *sorted(tmp_path.glob("*.csv")), "--report", report)
    assert {row["recording"] for row in rows} == {"'=a<b>"}
    found = [(r["alert"], round(float(r["start"]), 1), round(float(r["end"]), 1)) for r in rows]
    glance = [("attend", 7, 9.1), ("long_glance", 8, 9)]
    assert found == [*glance, ("microsleep", 13, 15.5), ("sleep", 15, 15.5)]
    assert result.stderr.count("did you mean 'forward'") == 1
    page = report.read_text(encoding="utf-8")
    assert page.count("<svg") == 2 and "a<b>" not in page
    assert all(f">{text}<" in page for text in ("left_window", "Eyelid", "Speed, km/h", "sleep"))


@pytest.mark.parametrize("yaw", [1, 25])
def test_alerts_refuses_degrees_as_positions(tmp_path, yaw):
    x, y = np.random.default_rng(0).normal((yaw, -1), 1, (300, 2)).T
    to_table(Samples(np.arange(300) / 30, x, y)).write_csv(tmp_path / "degrees.csv")
    rows, result = command("alerts", tmp_path / "degrees.csv")
    assert not rows and isinstance(result.exception, GazestreamError)
    assert "yaw" in str(result.exception)


def test_the_shipped_drives_are_on_time():
    rows, result = command("drives")
    assert [row for row in rows if row["ok"] != "yes"] == [] and result.exit_code == 0
    assert {row["rate_hz"] for row in rows} == {"10", "30", "60"}


def test_a_drive_of_ones_own_fails_where_an_alert_is_off_or_unexpected(tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN)
    rows, result = command("drives", path)
    assert [row["ok"] for row in rows[:4]] == ["yes", "NO", "NO", "yes"]
    assert str(result.exception) == "6 of 12 checks failed"


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [("cell_phone", "moon", "no zone 'moon'"), ("for = 5 }]", "fro = 5 }]", "steps[2]")],
)
def test_a_mistake_in_a_drive_is_named(tmp_path, right, wrong, cause):
    (path := tmp_path / "own.toml").write_text(OWN.replace(right, wrong))
    assert cause in str(command("drives", path)[1].exception)


def test_a_drive_is_checked_with_zones_in_pixels(tmp_path):
    (config := tmp_path / "cabin.toml").write_text(
        "screen = [1000, 500]\nzones = [\n"
        '{ name = "forward", role = "road", rect = [400, 150, 600, 350], unit = "px" },\n'
        '{ name = "cell_phone", role = "cabin", rect = [700, 350, 900, 490], unit = "px" }]'
    )
    (drive := tmp_path / "own.toml").write_text(OWN.partition("due")[0] + "due.long_glance = [8]")
    rows, _ = command("drives", drive, "--config", config)
    assert [row["ok"] for row in rows] == ["yes"] * 3
