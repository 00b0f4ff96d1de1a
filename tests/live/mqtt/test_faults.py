"""Brokers that freeze or die, and publishers that misbehave. test_service.py has restarts."""

import asyncio
import json
import signal
import socket
import sys
from contextlib import asynccontextmanager, suppress

import numpy as np
import psutil
import pytest

from gazestream import Samples
from gazestream.live import backlog
from gazestream.live.mqtt import connection
from gazestream.live.output import Listener
from gazestream.live.service import running
from gazestream.settings import load_settings
from support.gaze import simulated, write
from support.outputs import Watcher
from support.packets import packet, publisher, send
from support.parts import Process, binary, connected, gazestream, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
LAMP = {"name": "lamp", "rect": [0, 0, 0.3, 0.3], "dwell": 0.5}


@pytest.fixture(params=["mosquitto", "python"])
def broker(request):
    return request.getfixturevalue("mosquitto") if request.param == "mosquitto" else None


@asynccontextmanager
async def serving(broker, **keys):
    """The service in this process, with its broker's `port` and `process`."""
    keys |= {"broker": broker.url} if broker else {"listen": "127.0.0.1:0", "embedded": "python"}
    settings = load_settings(web="off", **keys)
    before = psutil.Process().children()
    async with running(settings.engine(), settings) as service:
        await service.connection.ready.wait()
        service.port = service.connection.broker.address.port
        (service.process,) = (
            [psutil.Process(broker.process.pid)]
            if broker
            else set(psutil.Process().children()) - set(before)
        )
        yield service


def taken(service, name):
    viewer = service.hub.viewers.get(name)
    return viewer.stream.health().samples if viewer and viewer.stream else 0


def frames(name, samples, size):
    starts = range(0, len(samples), size)
    return [packet(f"gazestream/{name}/gaze/binary", binary(samples[i : i + size])) for i in starts]


@posix
async def test_a_frozen_broker_is_noticed_and_state_and_status_survive(broker, monkeypatch, caplog):
    monkeypatch.setattr(connection, "TIMEOUT", 2.0)
    samples = simulated(10)
    async with serving(broker) as service:
        await asyncio.to_thread(send, service.port, frames("s", samples[:300], 300), 0.01)
        await until(lambda: taken(service, "s") == 300)
        service.process.suspend()
        try:
            await until(lambda: "it does not answer" in caplog.text)
            assert service.hub.lag() == np.inf
            await asyncio.sleep(0.3)  # so that a new attempt waits beside the old connection
        finally:
            service.process.resume()
        await service.connection.ready.wait()
        await asyncio.to_thread(send, service.port, frames("s", samples[300:], 301), 0.01)
        await until(lambda: taken(service, "s") == len(samples))
        async with connected(service.port) as client:
            await until(lambda: client.payloads("gazestream/status"))
            assert client.payloads("gazestream/status") == [b"online"]


@posix
async def test_gaze_that_a_frozen_broker_held_fires_no_command(mosquitto):
    t = np.arange(0, 1.5, 0.02)
    x = np.where(t < 0.3, 0.8, 0.1) + np.random.default_rng(0).normal(0, 0.002, len(t))
    look = Samples(t, x, x)
    async with serving(mosquitto, zones=[LAMP]) as service, connected(service.port) as client:
        await client.send("s", binary(look[:5]), "gaze/binary")
        await until(lambda: taken(service, "s"))
        service.process.suspend()
        try:
            await client.send("s", binary(look[5:]), "gaze/binary")
            await until(lambda: service.hub.lag() > 3.5)
        finally:
            service.process.resume()
        await until(lambda: client.messages("s", "error"))
        assert "'lamp' was not sent" in client.messages("s", "error")[0]["message"]
        await until(lambda: service.connection.oldest() < 0.5)
        await client.send("fresh", binary(look), "gaze/binary")
        await until(lambda: client.messages("fresh", "event"))
        assert not client.messages("s", "event")


async def test_the_embedded_broker_is_started_again(caplog):
    samples = simulated(10)
    async with serving(None) as service:
        await asyncio.to_thread(send, service.port, frames("s", samples[:300], 300), 0.01)
        await until(lambda: taken(service, "s") == 300)
        service.process.kill()
        await until(lambda: "starting it again" in caplog.text)
        await service.connection.ready.wait()
        await asyncio.to_thread(send, service.port, frames("s", samples[300:], 301), 0.01)
        await until(lambda: taken(service, "s") == len(samples))


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_port_in_use_gets_one_message(form):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        done = gazestream("serve", "--listen", address, "--web", "off", "--log", form, check=False)
    last = done.stderr.splitlines()[-1]
    assert f"cannot listen on {address}" in (
        json.loads(last)["message"] if form == "json" else last
    )


async def test_any_quality_of_service_and_a_hasty_goodbye_lose_nothing(broker):
    samples = simulated(10)
    async with serving(broker) as service, connected(service.port, identifier="") as client:
        for at in range(0, len(samples), 20):
            await client.send("qos", binary(samples[at : at + 20]), "gaze/binary", qos=at % 3)
        for name in "abcdefgh":
            with await asyncio.to_thread(publisher, service.port) as line:
                line.sendall(b"".join(frames(name, samples, 4)) + b"\xe0\x00")  # DISCONNECT
        await until(lambda: all(taken(service, n) == len(samples) for n in ["qos", *"abcdefgh"]))


async def test_a_message_of_100_mb_is_never_held(broker):
    def send_huge(port):
        topic, size = b"\x00\x14gazestream/huge/gaze", 100 << 20
        with suppress(ConnectionError), publisher(port) as line:
            line.sendall(b"\x30\x96\x80\x80\x32" + topic)
            for _ in range(100):
                line.sendall(bytes(size // 100))

    async with serving(broker) as service, connected(service.port) as client:
        holder, sizes = psutil.Process() if broker else service.process, []
        sending = asyncio.ensure_future(asyncio.to_thread(send_huge, service.port))
        await until(lambda: sizes.append(holder.memory_info().rss) or sending.done())
        if broker:
            await until(lambda: client.messages("huge", "error"))
            assert "limit is 1 MiB" in client.messages("huge", "error")[0]["message"]
        await client.send("next", binary(simulated(2)), "gaze/binary")
        await until(lambda: taken(service, "next"))
        assert broker or max(sizes) - sizes[0] < 30 << 20


@pytest.mark.parametrize(("size", "seconds"), [(1, 100), (1 << 16, 4000)])
async def test_a_flood_is_dropped_and_counted_and_others_lose_nothing(
    mosquitto, monkeypatch, size, seconds
):
    monkeypatch.setattr(backlog, "MAX_BYTES", 4 << 20)
    t = np.arange(seconds * 500) / 500
    flood, light = frames("flood", Samples(t, t * np.nan, t * np.nan), size), simulated(5)
    load = list(flood)
    for i, message in enumerate(own := frames("light", light, 3)):
        load.insert(i + i * len(flood) // len(own), message)
    async with serving(mosquitto) as service, connected(service.port) as client:
        await client.mqtt.subscribe("gazestream/+/health")
        await client.mqtt.subscribe("gazestream/+/error")
        await client.mqtt.unsubscribe("#")
        slow = Watcher(lambda viewer, samples: sum(range(20_000)))
        service.hub.attach(slow)  # so that any machine is overloaded
        await asyncio.to_thread(send, service.port, load, 0.5)
        await until(lambda: taken(service, "light") == len(light))
        service.hub.detach(slow)
        await until(lambda: service.hub.received == len(load))
        dropped = service.hub.counts["dropped"]
        await until(lambda: dropped in [m["dropped"] for m in client.messages("flood", "health")])
    assert dropped > 0
    assert "some is dropped" in client.messages("flood", "error")[0]["message"]
    assert not any("dropped" in m["message"] for m in client.messages("light", "error"))


async def test_a_fast_replay_of_many_recordings_loses_nothing(broker, tmp_path):
    every = [simulated(60, seed=i, rate=250) for i in range(10)]
    files = [write(samples, tmp_path / f"r{i}.csv") for i, samples in enumerate(every)]
    async with serving(broker) as service:
        said, url = [], f"mqtt://127.0.0.1:{service.port}"
        service.hub.attach(Listener(said.append))
        await asyncio.to_thread(gazestream, "replay", *files, "--broker", url, "--speed", 100)
        await until(lambda: said and not service.hub.viewers)
    health = {m.stream: (m.samples, m.dropped) for m in said if m.type == "health"}
    assert health == {f"r{i}": (len(samples), 0) for i, samples in enumerate(every)}


@posix
async def test_ctrl_c_during_work_gives_no_traceback(tmp_path):
    with Process(
        tmp_path, "predict", *[write(simulated(600), tmp_path / "r.csv")] * 200
    ) as command:
        await until(command.log, 120)
        command.process.send_signal(signal.SIGINT)
        assert await asyncio.to_thread(command.process.wait) == 130


async def test_a_message_sent_as_the_socket_closes_logs_no_traceback(mosquitto, caplog):
    line = connection.Connection(load_settings(broker=mosquitto.url))
    async with line.connected() as client:
        line.publish("last", b"word")
        client.close()
        await asyncio.sleep(0)
    assert "Exception in callback" not in caplog.text
