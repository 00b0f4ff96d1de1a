"""What holds for both brokers that `serve` starts."""

import asyncio
import json
import re
import signal
import sys
import time
from contextlib import suppress

import aiomqtt
import numpy as np
import psutil
import pytest
from playwright.async_api import expect

from gazestream import GazestreamError, Samples
from gazestream.live.broker import mosquitto
from gazestream.live.broker.embedded import embedded_broker
from gazestream.live.service import running
from gazestream.settings import load_settings
from support.packets import packet, publisher, send
from support.parts import MOSQUITTO, Process, binary, connected, free_port, listening, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
LAMP = {"name": "lamp", "rect": [0, 0, 0.3, 0.3], "dwell": 0.5}


@pytest.fixture(params=["mosquitto", "python"])
def kind(request):
    if request.param == "mosquitto" and not MOSQUITTO:
        pytest.skip("Mosquitto is not installed")
    return request.param


def settings_for(kind, **keys):
    return load_settings(embedded=kind, listen="127.0.0.1:0", web="off", **keys)


def look_at_the_lamp(seconds, rate):
    """Gaze that turns to the lamp 0.8 s before its end, so the dwell is done 0.3 s before it."""
    t = np.arange(seconds * rate) / rate
    x = np.where(t < seconds - 0.8, 0.8, 0.1) + np.random.default_rng(0).normal(0, 0.001, len(t))
    return Samples(t, x, x)


def broker_process(port):
    def listens(process):
        with suppress(psutil.Error):
            return any(c.laddr.port == port and not c.raddr for c in process.net_connections())

    return next(filter(listens, psutil.Process().children(recursive=True)))


async def test_25_trackers_in_single_samples_are_on_time_or_counted(kind):
    gaze, names = look_at_the_lamp(3, 500), [f"s{i}" for i in range(25)]
    samples = [binary(gaze[i : i + 1]) for i in range(len(gaze))]
    load = [packet(f"gazestream/{name}/gaze/binary", one) for one in samples for name in names]
    settings, delays = settings_for(kind, zones=[LAMP]), []

    async def time_commands(client):
        async for message in client.messages:
            delays.append(time.perf_counter() - start - json.loads(message.payload)["t"])

    async with running(settings.engine(), settings) as service:
        await service.connection.ready.wait()
        hub, port = service.hub, service.connection.broker.address.port
        async with aiomqtt.Client("127.0.0.1", port) as client:
            await client.subscribe("gazestream/+/event")
            timing, start = asyncio.create_task(time_commands(client)), time.perf_counter()
            await asyncio.to_thread(send, port, load, 3)
            await until(lambda: hub.received == len(load))
            await until(lambda: len(delays) == 25 or hub.counts["dropped"] or hub.counts["stale"])
            timing.cancel()
    assert max(delays, default=0) < 2


async def test_a_subscriber_that_returns_gets_no_old_command(kind):
    settings, look = settings_for(kind, zones=[LAMP]), binary(look_at_the_lamp(2, 50))
    async with running(settings.engine(), settings) as service:
        await service.connection.ready.wait()
        port = service.connection.broker.address.port
        session = {"identifier": "lamp", "clean_session": False}
        async with aiomqtt.Client("127.0.0.1", port, **session) as lamp:
            await lamp.subscribe("gazestream/+/event", qos=1)
        async with connected(port) as tracker:
            await tracker.send("old", look, "gaze/binary")
            await until(lambda: tracker.messages("old", "event"))
            async with aiomqtt.Client("127.0.0.1", port, **session) as lamp:
                await lamp.subscribe("gazestream/+/event", qos=1)
                await tracker.send("new", look, "gaze/binary")
                assert (await anext(lamp.messages)).topic.value == "gazestream/new/event"


async def test_a_wrong_password_is_refused_and_pushes_nobody_off(kind):
    password = "a: #long one, é"
    async with embedded_broker(settings_for(kind, username="u", password=password)) as broker:
        port, own = broker.address.port, {"username": "u", "password": password}
        async with connected(port, identifier="same", **own) as client:
            for wrong in (own | {"password": "wrong"}, own | {"username": "v"}, {}):
                with pytest.raises(aiomqtt.MqttError, match="Not authorized"):
                    async with connected(port, identifier="same", **wrong):
                        pass
            await client.send("s", b"still here", "event")
            await until(lambda: client.heard, 10)
    await until(lambda: not listening(port))


async def test_a_large_message_and_a_subscriber_that_never_reads_are_bounded(kind):
    async with embedded_broker(settings_for(kind)) as broker:
        process = broker_process(port := broker.address.port)
        with await asyncio.to_thread(publisher, port) as large, pytest.raises(ConnectionError):
            await asyncio.to_thread(large.sendall, packet("x", bytes(3 << 20)) * 10)
        with await asyncio.to_thread(publisher, port) as stalled:
            stalled.sendall(b"\x82\x06\x00\x01\x00\x01x\x00")  # SUBSCRIBE to x
            await asyncio.to_thread(stalled.recv, 5)
            before = process.memory_info().rss
            with suppress(ConnectionError):  # Mosquitto cuts the sender off
                await asyncio.to_thread(send, port, [packet("x", bytes(1 << 20))] * 320, 0.1)
            assert process.memory_info().rss - before < {"python": 80, "mosquitto": 270}[kind] << 20
        async with connected(port) as client:
            await client.send("s", b"still works", "event")
            await until(lambda: client.heard)


@posix
async def test_the_broker_ends_with_the_service_however_that_ends(kind, tmp_path):
    async def trial(ending):
        port, environment = free_port(), {"GAZESTREAM_EMBEDDED": kind}
        options = "--web", "off", "--listen", f"127.0.0.1:{port}"
        with Process(tmp_path, "serve", *options, env=environment) as service:
            async with connected(port) as client:
                await client.status()
                family = psutil.Process(service.process.pid).children(recursive=True)
                service.process.send_signal(ending)
                await client.status("offline")
            code = await asyncio.to_thread(service.process.wait, 20)
            assert code == (-9 if ending == signal.SIGKILL else 0)
            await until(lambda: all(map(gone, family)) and not listening(port))
        assert {"mosquitto": "started Mosquitto", "python": "Python broker"}[kind] in service.log()

    polite = signal.SIGINT if kind == "python" else signal.SIGTERM
    await asyncio.gather(trial(polite), trial(signal.SIGKILL))


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@posix
@pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
async def test_mosquitto_is_the_default_speaks_mqtt_5_and_is_started_again():
    async with embedded_broker(settings_for(None)) as broker:
        port = broker.address.port
        for victim in (lambda process: process, psutil.Process.parent):
            victim(old := broker_process(port)).kill()
            await until(lambda old=old: gone(old) and listening(port))
        async with connected(port, protocol=aiomqtt.ProtocolVersion.V5):
            pass


@pytest.mark.parametrize(("program", "cause"), [(None, "not installed"), (sys.executable, "start")])
async def test_python_stands_in_for_a_missing_mosquitto(monkeypatch, caplog, program, cause):
    caplog.set_level("INFO")
    monkeypatch.setattr(mosquitto, "find_mosquitto", lambda: program)
    async with embedded_broker(settings_for(None)) as broker, connected(broker.address.port):
        assert "started the Python broker" in caplog.text
    with pytest.raises(GazestreamError, match=cause):
        async with embedded_broker(settings_for("mosquitto")):
            pass


async def test_an_overloaded_python_broker_is_named_with_the_remedy(page, caplog):
    def flood():
        with publisher(service.connection.broker.address.port) as line:
            while not service.hub.broker_overloaded() and time.monotonic() < end:
                line.sendall(packet("x", b"") * 10_000)

    async def metrics():
        return await (await page.request.get(f"{url}/metrics")).text()

    settings = load_settings(embedded="python", listen="127.0.0.1:0", web="127.0.0.1:0")
    async with running(settings.engine(), settings) as service:
        await page.goto(url := service.dashboard.rstrip("/"))
        assert "gazestream_broker_overloaded 0.0" in await metrics()
        end = time.monotonic() + 30
        await asyncio.to_thread(flood)
        await expect(page.get_by_role("alert")).to_contain_text("Install Mosquitto")
        assert re.search(
            r"Install Mosquitto.*\n.*\ngazestream_broker_overloaded 1", await metrics()
        )
    assert "cannot keep up" in caplog.text
