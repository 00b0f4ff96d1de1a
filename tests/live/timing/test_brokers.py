"""Never late, never twice and never falsely attentive, through a real broker."""

import asyncio
import signal
import time
from itertools import groupby

import numpy as np
import pytest

from gazestream import Recording, load_settings, shipped
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.payloads import write_frame
from gazestream.live.service import running
from gazestream.live.tools.replay import replay
from support.parts import Process, connected, until
from support.scripted import named

LAMP = '[[zones]]\nname = "lamp"\ndwell = 0.3\n'
LOOKS = named([("wall", 0.6), ("lamp", 0.4)] * 60, 20)
"""A command is due at 0.9 s, and then each second."""


async def send(client, name, gaze, times):
    """Each sample at its time. Return the start, and the time at which each event was heard."""
    start, heard = time.monotonic(), []
    for i, at in enumerate(times):
        await asyncio.sleep(start + at - time.monotonic())
        kind, payload = write_frame(gaze[i : i + 1])
        await client.send(name, payload, kind)
        events = client.messages(name, "event")[len(heard) :]
        heard += [(time.monotonic() - start, event["t"]) for event in events]
    return heard


def errors(client, name):
    return " ".join(m["message"] for m in client.messages(name, "error"))


def states(client, name):
    return [state for state, _ in groupby(m["state"] for m in client.messages(name, "attention"))]


async def test_weak_links_bursts_useless_messages_and_rivals(mosquitto, tmp_path):
    car = shipped.find("car", "config", ".toml").read_text(encoding="utf-8")
    (config := tmp_path / "both.toml").write_text(car + LAMP.replace("[[", '[[streams."sofa*".'))
    settings = load_settings(config, broker=mosquitto.url, web="off")
    road, looks = named([("forward", 9)], 20), LOOKS[:110]
    stuck = named([("forward", 9)], 20)
    stuck.t = np.minimum(stuck.t, 3)
    phone = named([("cell_phone", 6)], 20, origin=2)
    drive = named([("forward", 4), ("cell_phone", 5)], 20)
    strays = named([("cell_phone", 1.4), ("forward", 1 / 30)] * 3, 30)
    slow = [Recording("sofa-slow", LOOKS[:85])]
    async with connected(mosquitto.port) as client, running(settings.engine(), settings):
        await client.status()
        weak, *_ = await asyncio.gather(
            send(client, "sofa", looks, looks.t / 0.6),
            send(client, "stuck", stuck, road.t),
            send(client, "strays", strays, strays.t),
            send(client, "twins", road, road.t),
            send(client, "twins", phone, phone.t + 1.01),
            send(
                client, "bursts", drive, np.where(drive.t < 1.5, drive.t, np.ceil(drive.t / 3) * 3)
            ),
            replay(slow, Connection(settings), settings.prefix, 0.5),
        )
        await until(lambda: "distracted" in states(client, "bursts"))
        await client.end("sofa")
    assert weak and all(at - t < 2.2 for at, t in weak)
    assert "s old" in errors(client, "sofa") and client.messages("sofa", "health")[-1]["delay"] > 3
    assert len(client.messages("sofa-slow", "event")) == 4
    assert states(client, "stuck") == states(client, "twins") == ["unknown", "attentive", "unknown"]
    assert states(client, "strays")[:2] == ["unknown", "distracted"]
    assert "attentive" not in states(client, "strays")
    alerts = [(a, m["t"]) for m in client.messages("strays", "attention") for a in m["alerts"]]
    assert dict(reversed(alerts)) == {"attend": 2, "long_glance": 3, "addw": 3.5}
    assert "two sources" in errors(client, "twins")
    assert states(client, "bursts") == ["unknown", "attentive", "unknown", "distracted"]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="this system cannot freeze a process")
async def test_a_frozen_or_second_service_fires_nothing_late_or_twice(mosquitto, tmp_path):
    (config := tmp_path / "home.toml").write_text(LAMP)
    command = tmp_path, "serve", "--config", config, "--web", "off", "--broker", mosquitto.url
    async with connected(mosquitto.port) as client:

        def fired(name="sofa"):
            return [m["t"] for m in client.messages(name, "event")]

        async def one_more():
            count = len(fired())
            await until(lambda: len(fired()) > count)

        with Process(*command) as first:
            await client.status()
            start = time.monotonic()
            sending = asyncio.create_task(send(client, "sofa", LOOKS, LOOKS.t))
            await one_more()
            first.process.send_signal(signal.SIGSTOP)
            await send(client, "newcomer", LOOKS[:20], LOOKS.t[:20])
            await asyncio.sleep(2.5)  # for which the gaze must wait
            before, thawed = len(fired()), time.monotonic() - start
            first.process.send_signal(signal.SIGCONT)
            await one_more()
            assert all(thawed - t < 2 for t in fired()[before:]) and not fired("newcomer")
            with Process(*command) as second:
                await until(lambda: "stands by" in second.log())
                await one_more()
                assert b"offline" not in client.payloads("gazestream/status")
                first.process.terminate()
                await until(lambda: "taking over" in second.log())
                await client.status()
                await one_more()
        sending.cancel()
        await client.status("offline")
    assert len(set(fired())) == len(fired())
