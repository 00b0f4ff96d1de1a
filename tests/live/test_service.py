"""The service as a process, behind a real broker."""

import asyncio
import json
import sys

import pytest

from gazestream.core.messages import to_json
from support.gaze import simulated, write
from support.parts import (
    MOSQUITTO,
    Mosquitto,
    Process,
    binary,
    connected,
    free_port,
    gazestream,
    until,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def expected(engine, name, samples, kind="prediction"):
    stream = engine.stream(name)
    messages = stream.push(samples) + stream.finish()
    return [json.loads(to_json(message)) for message in messages if message.type == kind]


def frame(samples):
    x, y = ([None if v != v else v for v in axis.tolist()] for axis in (samples.x, samples.y))
    return {"t": samples.t.tolist(), "x": x, "y": y}


def spoken(client, stream):
    """The predictions, less any that a stall of the test made the wall clock add."""
    return [m for m in client.messages(stream, "prediction") if m["reason"] != "tracking_lost"]


@pytest.fixture(scope="module", params=["mosquitto", "embedded"])
def port(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    if request.param == "embedded":
        port = free_port()
        with Process(folder, "serve", "--web", "off", "--listen", f"127.0.0.1:{port}"):
            yield port
    elif not MOSQUITTO:
        pytest.skip("Mosquitto is not installed")
    else:
        with (
            Mosquitto(folder) as broker,
            Process(folder, "serve", "--web", "off", "--broker", broker.url),
        ):
            yield broker.port


@pytest.fixture
async def client(port):
    async with connected(port) as client:
        await client.status()
        yield client


async def test_samples_frames_and_binary_interleaved_equal_the_engine(client, engine):
    samples = simulated(8, rate=30)
    for start in range(0, len(samples), 7):
        part = samples[start : start + 7]
        await client.send("frames", frame(part))
        await client.send("binary", binary(part), "gaze/binary")
        for t, x, y in zip(*frame(part).values(), strict=True):
            await client.send("single", {"t": t, "x": x, "y": y})
    for name in ("frames", "binary", "single"):
        await client.end(name)
        assert spoken(client, name) == expected(engine, name, samples)
        assert client.messages(name, "fixation") == expected(engine, name, samples, "fixation")


async def test_replay_equals_predict(client, port, tmp_path):
    files = [write(simulated(30, seed=i, start=1.7e9), tmp_path / f"r{i}.csv") for i in range(3)]
    url = f"mqtt://127.0.0.1:{port}"
    await asyncio.to_thread(gazestream, "replay", *files, "--broker", url, "--speed", 100)
    printed = (await asyncio.to_thread(gazestream, "predict", *files)).stdout.splitlines()
    await until(lambda: all(client.messages(file.stem, "health") for file in files))
    assert [m for f in files for m in spoken(client, f.stem)] == list(map(json.loads, printed))


async def test_bad_messages_are_named_and_harm_nothing(client, engine):
    samples = simulated(5)
    bad = {
        b'{"t": 1, "x": 0.': "Invalid JSON",
        b"\xff\xfe": "Invalid JSON",
        b'{"t": "one", "x": 0.1, "y": 0.1}': "t: Input should be a valid number",
        b'{"t": [1, 2], "x": [0.1], "y": [0.1, 0.2]}': "t has 2 values, but x has 1",
        b'{"t": 1, "zone": "lamp"}': "began with x and y",
        b" " * (1 << 20) + b"{}": "limit is 1 MiB",
    }
    await client.send("bad", frame(samples[:100]))
    for payload in bad:
        await client.send("bad", payload)
    await client.send("bad", b"x" * 17, "gaze/binary")
    await client.send("bad", frame(samples[100:]))
    await client.end("bad")
    errors = [error["message"] for error in client.messages("bad", "error")]
    for cause, error in zip([*bad.values(), "16 bytes a sample"], errors, strict=True):
        assert cause in error
    assert spoken(client, "bad") == expected(engine, "bad", samples)


async def test_silence_is_reported_and_changes_nothing(client, engine):
    samples = simulated(8)
    await client.send("quiet", frame(samples[:300]))
    await until(lambda: '"tracking_lost"' in json.dumps(client.messages("quiet", "prediction")))
    await client.send("quiet", frame(samples[300:]))
    await client.end("quiet")
    assert spoken(client, "quiet") == expected(engine, "quiet", samples)


async def test_waits_for_the_broker_and_keeps_state_over_its_restart(mosquitto, engine, tmp_path):
    samples = simulated(10)
    mosquitto.stop()
    with Process(tmp_path, "serve", "--web", "off", "--broker", mosquitto.url) as service:
        await until(lambda: "trying again" in service.log(), 120)
        mosquitto.start()
        async with connected(mosquitto.port) as client:
            await client.status()
            await client.send("kept", frame(samples[:300]))
            await until(lambda: client.messages("kept", "fixation"))
        mosquitto.stop()
        mosquitto.start()
        async with connected(mosquitto.port) as client:
            await client.status()
            await client.send("kept", frame(samples[300:]))
            await client.end("kept")
    later = [m for m in expected(engine, "kept", samples) if m["t"] > samples.t[299]]
    assert spoken(client, "kept") == later


async def test_a_retained_sample_is_ignored_and_death_sets_offline(mosquitto, tmp_path):
    async with connected(mosquitto.port) as client:
        await client.send("old", frame(simulated(5)), retain=True, qos=1)
        with Process(tmp_path, "serve", "--web", "off", "--broker", mosquitto.url) as service:
            await client.status()
            await client.send("new", frame(simulated(5)))
            await client.end("new")
            service.process.kill()
            await client.status("offline")
    assert client.messages("new", "prediction")
    assert not client.messages("old", "prediction")
