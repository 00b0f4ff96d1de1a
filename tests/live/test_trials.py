"""Trials through the running service, from each source, against the same gaze from a file."""

import asyncio
import json
from dataclasses import asdict

import numpy as np
import pytest
import tomli_w

from gazestream import Engine, Recording, Samples, load_settings, measures, read_dataset
from gazestream.recordings.dataset import read_any
from support.desk import Desk
from support.gaze import simulated
from support.lsl import outlet, send
from support.parts import Process, binary, connected, gazestream, until
from support.scripted import of
from support.study import RULES, ZONES, session, with_columns, write_table


def from_file(gaze):
    stream = Engine(None, RULES).stream("")
    return [asdict(trial) for trial in of(stream.push(gaze) + stream.finish(), "trial")]


def alike(found, expected):
    keys = "trial", "stimulus", "start", "end", "zones"
    return [[t[key] for key in keys] for t in found] == [[t[key] for key in keys] for t in expected]


async def test_every_source_gives_the_measures_of_a_file_and_all_is_saved(mosquitto, tmp_path):
    (config := tmp_path / "study.toml").write_text(
        tomli_w.dumps({"zones": ZONES, "fov": [47.7, 28]})
    )
    full, markers = session(5, 20, start=100)
    gaze = Samples(full.t, full.x, full.y)
    plain = from_file(with_columns(gaze, markers))
    for name in ("replayed", "on-lsl"):
        write_table([Recording(name, with_columns(full, markers))], tmp_path / f"{name}.csv")
    rich = from_file(read_any(tmp_path / "replayed.csv")[0].samples)
    options = "--config", config, "--broker", mosquitto.url

    async def late_over_mqtt():
        waiting = list(markers)
        for at in range(0, len(gaze), 10):
            await client.send("late", binary(part := gaze[at : at + 10]), "gaze/binary")
            while waiting and waiting[0].t + 1 <= part.t[-1]:
                await client.send("late", waiting.pop(0)._asdict(), "gaze/marker")
        for marker in waiting:
            await client.send("late", marker._asdict(), "gaze/marker")

    async def eyelink_words_over_lsl():
        tracker, words = (
            outlet("rig", ["x", "y"]),
            outlet("rig-markers", 1, "Markers", form="string"),
        )
        await until(words.have_consumers)
        await send(tracker, gaze.t[:1], gaze.x[:1], gaze.y[:1])
        for t, trial, stimulus in markers:
            for text in (
                [f"TRIALID {trial}", f"!V IMGLOAD FILL {stimulus}"] if trial else ["TRIAL_RESULT 0"]
            ):
                words.push_sample([text], t)
            words.push_sample(["keypress"], t + 0.1)
        await asyncio.sleep(0.3)
        await send(tracker, gaze.t[1:], gaze.x[1:], gaze.y[1:])
        await until(lambda: len(client.messages("rig", "trial")) >= len(plain) - 1)
        await until(
            lambda: any(
                p["reason"] == "tracking_lost" and p["t"] > 120
                for p in client.messages("rig", "prediction")
            )
        )

    folder = tmp_path / "saved"
    async with connected(mosquitto.port) as client:
        with Process(tmp_path, "serve", *options, "--web", "off", "--lsl", "--save", folder):
            await client.status()
            await asyncio.gather(
                late_over_mqtt(),
                eyelink_words_over_lsl(),
                asyncio.to_thread(
                    gazestream, "replay", tmp_path / "replayed.csv", *options, "--speed", 20
                ),
                asyncio.to_thread(
                    gazestream, "replay", tmp_path / "on-lsl.csv", "--lsl", "--speed", 10
                ),
            )
            await client.end("late")
            for name, expected in {"late": plain, "replayed": rich, "on-lsl": rich}.items():
                await until(lambda: len(client.messages(name, "trial")) == len(expected))  # noqa: B023
                assert alike(client.messages(name, "trial"), expected), name
    saved = {recording.subject: recording for recording in read_dataset(folder)}
    for name, expected in {"late": plain, "rig": plain, "replayed": rich, "on-lsl": rich}.items():
        assert alike(from_file(saved[name].samples), expected), name
        lines = (folder / f"{saved[name].name}.results.jsonl").read_text().splitlines()
        results = list(map(json.loads, lines))
        assert alike([m for m in results if m["type"] == "trial"], expected), name
        assert {"prediction", "fixation", "health"} <= {m["type"] for m in results}
    assert len(measures(saved.values(), load_settings(config))) == 4 * sum(
        len(t["zones"]) for t in plain
    )


def marker(name, **keys):
    return name, "gaze/marker", json.dumps(keys).encode()


def said(desk, kind):
    return [(when, message) for when, message in desk.said if message.type == kind]


@pytest.mark.parametrize("after", ["silence", "stare"])
async def test_a_trial_does_not_wait_for_gaze_that_stops_or_stares(monkeypatch, after):
    desk, t = Desk(monkeypatch, config="lab"), np.arange(600 if after == "stare" else 180) / 60
    gaze = Samples(t, *np.random.default_rng(0).normal(0.5, 0.001, (2, len(t))))
    desk.read([marker("s", trial=7), marker("s", t=3, trial=None)])
    start = desk.now
    desk.play({"s": (gaze, 1)}, 6)
    desk.read([("s", "gaze/end", b"")])
    ((when, trial),) = said(desk, "trial")
    assert 3 < when - start < 4.6
    assert (trial.trial, trial.start, trial.end) == ("7", 0, t[179])
    assert trial.zones["screen"].dwell_s == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"t": 1}, "needs trial or stimulus"),
        ({"t": "soon", "trial": 1}, "t: "),
        ({"t": 1.7e9, "trial": 1}, "on the gaze's clock"),
        ({"t": 1, "trial": 1}, "after its gaze"),
    ],
)
async def test_a_marker_that_does_not_fit_gets_an_error(monkeypatch, keys, cause):
    desk = Desk(monkeypatch)
    desk.read([("s", "gaze/binary", binary(simulated(8))), marker("s", **keys)])
    desk.wait(0.1)
    assert cause in said(desk, "error")[0][1].message


async def test_markers_are_kept_when_gaze_is_dropped(monkeypatch):
    desk, gaze = Desk(monkeypatch, cost=0.2), simulated(100)
    frames = [("s", "gaze/binary", binary(gaze[at : at + 30])) for at in range(0, 6000, 30)]
    frames[150:150] = [marker("s", trial="kept")]
    desk.read(frames)
    desk.wait(20)
    assert desk.health("s").dropped > 100 and desk.health("s").trial == "kept"
