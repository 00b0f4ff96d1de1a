"""The car over a real Mosquitto: alerts, silence, VSS signals and speed."""

import asyncio
import json
from contextlib import asynccontextmanager

import numpy as np
import pytest

from gazestream import load_settings
from gazestream.live.mqtt.payloads import write_frame
from gazestream.live.outputs import vss
from gazestream.live.service import running
from gazestream.live.timing.silence import SILENT
from gazestream.live.tools.held_names import held
from support.parts import Process, connected, free_port, until
from support.scripted import joined, named

EYES, ATTENTIVE, DISTRACTION = (
    f"Vehicle.Driver.{name}"
    for name in ("IsEyesOnRoad", "AttentiveProbability", "DistractionLevel")
)
WORST = (False, 0, 100)
DRIVE = named([("forward", 7), ("cell_phone", 4), ("forward", 9)], 10)


@asynccontextmanager
async def car(broker, **options):
    settings = load_settings("car", broker=broker.url, web="off", **options)
    async with connected(broker.port) as client, running(settings.engine(), settings) as service:
        await client.status()
        if settings.vss_topic:
            await until(lambda: signals(client))
        yield client, service


async def send(client, stream, samples):
    kind, payload = write_frame(samples)
    await client.send(stream, payload, kind)


def signals(client):
    return [json.loads(payload) for payload in client.payloads("vehicle/driver")]


def values(signal):
    return signal[EYES], signal[ATTENTIVE], signal[DISTRACTION]


def onsets(client, stream):
    found = {}
    for message in client.messages(stream, "attention"):
        found = dict.fromkeys(message["alerts"], message["t"]) | found
    return found


async def test_alerts_and_predictions_go_out_and_are_not_retained(mosquitto):
    async with car(mosquitto, vss_topic="vehicle/driver") as (client, _):
        await send(client, "d", DRIVE)
        await until(lambda: any(signal["t"] == 20 for signal in signals(client)))
        async with connected(mosquitto.port) as newcomer:
            await newcomer.send("marker", b"", "mark")
            await until(lambda: newcomer.payloads("gazestream/marker/mark"))
        await client.end("d")
    assert onsets(client, "d") == {"attend": 9, "long_glance": 10, "addw": 10.5}
    labels = {round(m["t"]): m["label"] for m in client.messages("d", "prediction")}
    assert [labels[t] for t in (6, 10, 20)] == ["attentive", "distracted", "attentive"]
    assert not any(b"distracted" in payload for _, payload in newcomer.heard)
    at = {signal["t"]: values(signal) for signal in signals(client)}
    assert at[6] == (True, pytest.approx(94, abs=5), 0)
    assert at[8] == (False, pytest.approx(7, abs=7), 50)
    assert at[10] == WORST


async def test_silence_is_one_steady_unknown_that_keeps_the_alerts(mosquitto):
    async with car(mosquitto) as (client, _):
        await send(client, "d", DRIVE[:105])
        await until(lambda: any(m["t"] > 12.5 for m in client.messages("d", "attention")))
    silent = [m for m in client.messages("d", "attention") if m["t"] > 10.85]
    assert len(silent) >= 2
    assert all(m["state"] == "unknown" and "long_glance" in m["alerts"] for m in silent)


async def test_late_gaze_raises_no_alert_and_leaves_nobody_attentive(mosquitto):
    async with car(mosquitto, vss_topic="vehicle/driver") as (client, service):
        await send(client, "d", DRIVE[:50])
        await until(lambda: signals(client)[-1]["state"] == "attentive")
        service.hub.viewers["d"].clock.offset -= 60  # as if the rest had queued for a minute
        for sample in range(50, len(DRIVE)):
            await send(client, "d", DRIVE[sample : sample + 1])
            await asyncio.sleep(0.005)
        await until(lambda: values(signals(client)[-1]) == WORST)
        await client.end("d")
    assert not onsets(client, "d")


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_no_attentive_outlives_the_service(mosquitto, tmp_path, ending, embedded):
    port = free_port() if embedded else mosquitto.port
    options = "--config", "car", "--web", "off", "--listen" if embedded else "--broker"
    env = {"GAZESTREAM_VSS_TOPIC": "vehicle/driver"}
    with Process(tmp_path, "serve", *options, f"127.0.0.1:{port}", env=env) as service:
        async with connected(port) as client:
            await client.status()
            await until(lambda: signals(client))
            await send(client, "d", DRIVE[:50])
            await until(lambda: signals(client)[-1]["t"] == 4)
            assert signals(client)[-1]["state"] == "attentive"
            getattr(service.process, ending)()
            await until(lambda: client.payloads("gazestream/status")[-1] == b"offline", 10)
            await until(lambda: values(signals(client)[-1]) == WORST, 10)
        service.process.wait(20)


async def test_speed_from_a_topic_gates_alerts_only_while_it_is_sound(mosquitto, monkeypatch):
    own = named([("forward", 7), ("cell_phone", 4)], 10)
    own.speed_kmh = 0 * own.t + 80
    cases = [
        (b"5", DRIVE, set()),
        (b'{"Vehicle.Speed": 30}', DRIVE, {"attend", "long_glance"}),
        (b'{"value": 0}', DRIVE, set()),
        (b"fast", DRIVE, {"attend", "long_glance", "addw"}),
        (b"NaN", DRIVE, {"attend", "long_glance", "addw"}),
        (b"0", own, {"attend", "long_glance", "addw"}),
    ]
    async with car(mosquitto, speed_topic="vehicle/speed") as (client, _):
        for number, (speed, samples, alerts) in enumerate(cases):
            await client.mqtt.publish("vehicle/speed", speed)
            await send(client, f"d{number}", samples)
            await client.end(f"d{number}")
            assert set(onsets(client, f"d{number}")) == alerts, speed

        await send(client, "parked", DRIVE[:50])
        await until(lambda: client.messages("parked", "attention"))
        monkeypatch.setattr(vss, "SPEED_HOLDS", 0)
        await send(client, "parked", DRIVE[50:])
        await client.end("parked")
    assert "long_glance" in onsets(client, "parked")


def test_a_file_with_a_row_for_each_glance_is_replayed_without_pauses():
    engine = load_settings("car").engine()
    glances = named([("", 1.5), ("forward", 70), ("cell_phone", 5), ("forward", 0.1), ("", 3)])
    repeated = joined(held(glances))
    assert np.diff(repeated.t).max() < SILENT / 2
    for kind in ("prediction", "attention"):
        said = [[m for m in engine.stream().push(s) if m.type == kind] for s in (glances, repeated)]
        assert said[0] == said[1]

    camera = DRIVE[(DRIVE.t < 3) | (DRIVE.t > 6)]
    assert len(joined(held(camera))) == len(camera)
