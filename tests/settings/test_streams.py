"""Settings for each stream."""

import json

import pytest

from gazestream import GazestreamError, load_model, load_settings
from gazestream.core.messages import to_json
from gazestream.live.service import running
from support.gaze import simulated, write
from support.parts import binary, connected, gazestream

CONFIG = """
fov = [40, 30]
[attention]
long_glance = 5
[[zones]]
name = "left"
rect = [0, 0, 0.5, 1]
[[zones]]
name = "right"
rect = [0.5, 0, 1, 1]
[[gestures]]
name = "across"
zones = ["left", "right"]

[streams."booth-*"]
model = "head-mounted"
fov = "100x56"
attention = { blink = 0.3 }
[[streams."booth-*".zones]]
name = "all"
rect = [0, 0, 1, 1]

[streams."*-1"]
screen = [1000, 500]
"""


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "lab.toml").write_text(CONFIG)
    return path


def test_the_first_table_that_matches_replaces_the_general_values(config, monkeypatch):
    monkeypatch.setenv("GAZESTREAM_EXPLAIN", "true")
    settings = load_settings(config, model="screen", fov="50x30")
    booth, desk, other = map(settings.of, ["booth-1", "desk-1", "Booth-2"])
    assert (booth.model, booth.fov, booth.screen) == ("head-mounted", (100, 56), None)
    assert (desk.model, desk.fov, desk.screen) == ("screen", (50, 30), (1000, 500))
    assert (booth.explain, other, desk.rules) == (True, settings, settings.rules)
    assert ([zone.name for zone in booth.rules.zones], booth.rules.gestures) == (["all"], ())
    assert (booth.rules.attention.long_glance, booth.rules.attention.blink) == (5, 0.3)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('fov = "wide"', "streams.a.fov: expected width x height"),
        ('prefix = "x"', "streams.a.prefix: unknown key"),
        ('zones = [{name = "z", rect = [1, 1, 0, 0]}]', r"streams.a.zones\[1\].rect: the rect"),
    ],
)
def test_a_mistake_in_a_table_names_its_place(tmp_path, lines, cause):
    (path := tmp_path / "bad.toml").write_text(f"[streams.a]\n{lines}\n")
    with pytest.raises(GazestreamError, match=cause):
        load_settings(path)


def test_the_printed_config_means_the_same(config):
    (again := config.with_name("again.toml")).write_text(
        gazestream("config", "--config", config).stdout
    )
    assert load_settings(again).streams == load_settings(config).streams


async def test_predict_serve_and_python_agree(config, mosquitto, tmp_path):
    gaze, names = simulated(8), ["booth-7", "desk"]
    files = [write(gaze, tmp_path / f"{name}.csv") for name in names]
    lines = gazestream("predict", "--all", "--config", config, *files).stdout.splitlines()
    settings = load_settings(config, broker=mosquitto.url, web="off")
    async with connected(mosquitto.port) as client, running(settings.engine(), settings):
        await client.status()
        for name in names:
            await client.send(name, binary(gaze), "gaze/binary")
            await client.end(name)
    for name in names:
        stream = settings.engine().stream(name)
        pushed = [json.loads(to_json(m)) for m in stream.push(gaze) + stream.finish()]
        for kind in "prediction", "fixation":
            printed = [
                m for m in map(json.loads, lines) if (m["stream"], m["type"]) == (name, kind)
            ]
            assert (
                printed == client.messages(name, kind) == [m for m in pushed if m["type"] == kind]
            )
    booth = client.messages("booth-7", "prediction")[-1]
    assert tuple(booth["probabilities"]) == load_model("head-mounted").classes
    assert {m["zone"] for m in client.messages("booth-7", "fixation")} == {"all"}
    assert {m["zone"] for m in client.messages("desk", "fixation")} == {"left", "right"}


def test_pixels_are_read_by_the_screen_of_the_recordings_own_table(config, tmp_path):
    rows = [f"{name},{i / 60},{250 + i % 2 / 9},250" for name in ("a-1", "b-1") for i in range(60)]
    (path := tmp_path / "study.csv").write_text("\n".join(["recording,time,gx,gy", *rows]))
    options = "--all", "--config", config, "--columns", "t=time,x=gx:px,y=gy:px"
    said = map(json.loads, gazestream("predict", *options, path).stdout.splitlines())
    places = [(round(m["x"], 2), m["y"]) for m in said if m["type"] == "fixation"]
    assert places == [(0.25, 0.5)] * 2
