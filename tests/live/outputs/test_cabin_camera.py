"""A cabin camera's signals on each way in, in a silence, and through a cluster's takeover."""

import json
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest

from gazestream import Samples, load_settings
from gazestream.live.cluster.partitions.hub import Holding, WorkerHub
from gazestream.live.cluster.partitions.viewers import restore_viewers, save_viewers
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.payloads import write_frame
from gazestream.live.output import Listener
from gazestream.live.service import running
from gazestream.live.tools.replay import replay
from gazestream.recordings import read_dataset
from support.desk import Desk
from support.lsl import outlet, send
from support.parts import Process, connected, until
from support.scripted import cabin, of, onsets

DRIVE = cabin(
    [("open", 5), ("hidden", 4, "left_window"), ("open", 4), ("shut", 7), ("open", 3)], 20
)
KEYS = ("yaw", "pitch", "head_yaw", "head_pitch", "eyelid")


def verdicts(messages):
    return [(round(m["t"], 2), m["alerts"], m["signal"], m["perclos"]) for m in messages]


async def test_every_way_in_gives_the_same_alerts_and_vss_has_them(mosquitto, tmp_path):
    options = {"broker": mosquitto.url, "web": "off", "lsl": True, "vss_topic": "vehicle/driver"}
    settings = load_settings("car", **options)
    said = of(settings.engine().stream().push(DRIVE), "attention")
    expected = verdicts(map(asdict, said))
    assert {alert for m in said for alert in m.alerts} >= {"long_glance", "sleep"}
    async with connected(mosquitto.port) as client, running(settings.engine(), settings):
        await client.status()
        with Process(tmp_path, "record", tmp_path / "set", "--broker", mosquitto.url) as recorder:
            await until(lambda: "connected to" in recorder.log())
            for i, t in enumerate(DRIVE.t):  # one at a time, and without the keys that are unknown
                known = {k: v for k in KEYS if np.isfinite(v := getattr(DRIVE, k)[i])}
                await client.send("mqtt", {"t": t, "yaw": None, "pitch": None} | known)
            await client.end("mqtt")
            await until(lambda: "'mqtt' ended" in recorder.log())
        (recording,) = read_dataset(tmp_path / "set")
        recording.name = "replayed"
        await replay([recording], Connection(settings), settings.prefix, 50)
        camera = outlet("lsl", list(KEYS), rate=20)
        await send(camera, DRIVE.t + 1000, *(getattr(DRIVE, key) for key in KEYS))
        await until(lambda: any(m["perclos"] for m in client.messages("lsl", "attention")))
        await until(lambda: not client.messages("lsl", "attention")[-1]["alerts"])
    for name in ("mqtt", "replayed"):
        assert verdicts(client.messages(name, "attention"))[: len(expected)] == expected
    by_lsl = verdicts(client.messages("lsl", "attention"))[: len(expected)]
    assert [row[1:3] for row in by_lsl] == [row[1:3] for row in expected]
    vss = [m for m in map(json.loads, client.payloads("vehicle/driver")) if m["stream"] == "mqtt"]
    fatigue = {round(m["t"] or 0): m["Vehicle.Driver.FatigueLevel"] for m in vss}
    assert [fatigue[t] for t in (0, 4, 16, 22)] == [
        None,
        0,
        100,
        pytest.approx(83, abs=1),
    ]  # 7 s of 56
    assert any(m["unresponsive"] and "sleep" in m["alerts"] for m in vss)


def pixels(i):
    return write_frame(Samples(np.array([i / 10]), np.array([900.0 + i]), np.array([500.0])))


@pytest.mark.parametrize("good", [0, 3])
@pytest.mark.parametrize(
    "then",
    [
        lambda i: ("gaze", b"{broken"),
        lambda i: ("gaze", b'{"t": %f, "yaw": null, "pitch": null}' % (i / 10)),
        pixels,
        None,
    ],
)
async def test_not_seen_comes_by_the_wall_clock(monkeypatch, good, then):
    desk = Desk(monkeypatch, config="car")
    start, road = desk.now, cabin([("open", 3)], 10)
    for i in range(140):
        if i < 10 * good or (i == 0 and then is None):
            desk.read([("s", *write_frame(road[i : i + 1]))])
        elif then:
            desk.read([("s", *then(i))])
        desk.wait(start + (i + 1) / 10 - desk.now)
    unseen = [(at, m) for at, m in desk.said if m.type == "attention" and m.alerts]
    assert {(m.state, m.signal, *m.alerts) for _, m in unseen} == {("unknown", None, "not_seen")}
    assert 9.8 < unseen[0][0] - start - good < 10.5
    assert not any("two sources" in m.message for _, m in desk.said if m.type == "error")


def test_alerts_survive_a_takeover_and_a_silence():
    settings, said, now = load_settings("car"), [], SimpleNamespace(t=0.0)
    samples = cabin([("open", 3), *[("shut", 0.9), ("open", 0.6)] * 11, ("shut", 4)], 10)

    def worker(since, saved=b""):
        hub = WorkerHub(settings.engine(), settings, "e", lambda: now.t)
        holding = Holding(SimpleNamespace(since=since, until=1e3, fired=since))
        hub.attach(Listener(said.append))
        restore_viewers(hub, holding, saved)
        return hub, holding

    hub, holding = worker(-1)
    for i in range(400):
        now.t = i / 10
        if i in (200, 230, 300):
            hub, holding = worker(now.t - 0.05, save_viewers(hub, holding))
        if i < len(samples):
            hub.take(holding, i, now.t, "s", *write_frame(samples[i : i + 1]))
        hub.tick_partition(holding, now.t)
    said = of(said, "attention")
    starts = [onsets(said, alert) for alert in ("drowsy", "microsleep", "sleep", "not_seen")]
    assert starts == [[pytest.approx(t, abs=0.3)] for t in (17.4, 20.5, 22.5, 33.5)]
    assert {m.state for m in said if m.t > 17.6} == {"distracted"}
    assert said[-1].alerts == ["microsleep", "sleep", "drowsy", "not_seen"]
