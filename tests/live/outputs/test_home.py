"""The home over a real Mosquitto: commands, and what Home Assistant is told."""

import asyncio
import json
import re
import signal
import sys
from contextlib import asynccontextmanager

import pytest

from gazestream import load_settings, shipped
from gazestream.live.outputs import home_assistant
from gazestream.live.service import running
from support.parts import Process, binary, connected, until
from support.scripted import config, positions

IDLE = [((0.5, 0.5), 1.0)]
LAMP = positions(config("home"), [*IDLE, ("lamp", 0.6), ("confirm", 0.6), *IDLE])
DEVICE = "homeassistant/device/gazestream_sofa"
SWITCH = "zigbee2mqtt/lamp/set"


@pytest.fixture
def switching(tmp_path):
    """The shipped config, with the lamp's own topic switched on."""
    text = shipped.find("home", "config", ".toml").read_text(encoding="utf-8")
    (path := tmp_path / "mine.toml").write_text(re.sub("# (topic|payload) =", r"\1 =", text))
    return path


@asynccontextmanager
async def home(broker, path="home"):
    settings = load_settings(path, broker=broker.url, web="off")
    async with running(settings.engine(), settings):
        yield


async def send(client, samples, stream="sofa"):
    await client.send(stream, binary(samples), "gaze/binary")


def fired(client):
    topics = "gazestream/sofa/event", SWITCH, f"{DEVICE}/command"
    return [len(client.payloads(topic)) for topic in topics]


async def test_a_command_fires_once_on_each_topic_and_is_not_retained(mosquitto, switching):
    async with home(mosquitto, switching), connected(mosquitto.port) as client:
        await client.status()
        for part in (LAMP[:180], LAMP[150:], LAMP):  # parts of it are delivered again
            await send(client, part)
        await client.end("sofa")
        async with connected(mosquitto.port) as newcomer:
            await newcomer.send("marker", b"", "mark")
            await until(lambda: newcomer.payloads("gazestream/marker/mark"))
    assert fired(client) == [1, 1, 1]
    assert client.payloads(SWITCH) == [b'{"state": "TOGGLE"}']
    assert 1 in [m["progress"] for m in client.messages("sofa", "dwell")]
    assert fired(newcomer) == [0, 0, 0]
    assert newcomer.payloads(f"{DEVICE}/config")


async def test_a_viewer_is_a_device_whose_sensors_follow_it(mosquitto):
    async with home(mosquitto), connected(mosquitto.port) as client:
        await client.status()
        await send(client, LAMP)
        await until(lambda: client.payloads(f"{DEVICE}/attention")[-1:] == [b"attentive"])
        await client.end("sofa")
        await until(lambda: client.payloads(f"{DEVICE}/presence")[-1] == b"OFF")
        await client.mqtt.publish("homeassistant/status", "offline")
        await client.mqtt.publish("homeassistant/status", "online")
        await until(lambda: len(client.payloads(f"{DEVICE}/config")) == 2)
    device = json.loads(client.payloads(f"{DEVICE}/config")[0])
    parts = device["components"].values()
    triggers = {part["subtype"]: part for part in parts if part["platform"] == "device_automation"}
    assert list(triggers) == ["lamp", "fan", "tv", "blinds", "rest", "resume"]
    assert client.payloads(triggers["lamp"]["topic"]) == [triggers["lamp"]["payload"].encode()]
    sensors = {p["name"]: client.payloads(p["state_topic"]) for p in parts if "name" in p}
    assert set(sensors) == {"Activity", "Presence", "Attention"}
    assert b"ON" in sensors["Presence"]
    assert sensors["Attention"][-1] == sensors["Activity"][-1] == b"unknown"
    assert device["availability_topic"] == "gazestream/status"


async def test_names_stay_text_and_devices_are_limited(mosquitto, monkeypatch):
    monkeypatch.setattr(home_assistant, "MAX_DEVICES", 3)
    names = ["a b", "a_b", "{{ é }}", "one too many"]

    def devices():
        return {t: json.loads(p) for t, p in client.heard if t.endswith("/config")}

    async with home(mosquitto), connected(mosquitto.port) as client:
        await client.status()
        for name in names:  # one by one, since waiting streams are served in any order
            await send(client, LAMP, name)
            await until(lambda name=name: client.messages(name, "event"))
        assert [device["device"]["name"] for device in devices().values()] == names[:3]
        await client.end(names[0])
        await send(client, LAMP, "takes its place")
        await until(lambda: len(devices()) == 4)
    assert all(re.fullmatch(r"homeassistant/device/[\w-]+/config", t, re.A) for t in devices())


async def test_an_outage_fires_nothing_late_and_discovery_comes_again(mosquitto, switching):
    async with home(mosquitto, switching):
        async with connected(mosquitto.port) as client:
            await client.status()
            await send(client, LAMP[:100])
            await until(lambda: client.payloads(f"{DEVICE}/config"))
        mosquitto.stop()
        await asyncio.sleep(4.5)  # the outage, through which the tracker keeps its gaze
        mosquitto.start()
        async with connected(mosquitto.port) as client:
            await client.status()
            await send(client, LAMP[100:])
            await client.end("sofa")
    assert client.payloads(f"{DEVICE}/config")
    assert fired(client) == [0, 0, 0]
    assert "'lamp' was not sent" in client.messages("sofa", "error")[0]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
async def test_gaze_that_queued_for_a_stalled_service_fires_nothing(mosquitto, switching, tmp_path):
    options = "--config", switching, "--web", "off", "--broker", mosquitto.url
    with Process(tmp_path, "serve", *options) as service:
        async with connected(mosquitto.port) as client:
            await client.status()
            await send(client, LAMP[:100], "known")
            await until(lambda: client.messages("known", "attention"))
            service.process.send_signal(signal.SIGSTOP)
            try:
                await send(client, LAMP[100:], "known")
                await send(client, LAMP)  # a stream that the service has not met
                await asyncio.sleep(4.5)
            finally:
                service.process.send_signal(signal.SIGCONT)
            await client.end("sofa")
    assert client.messages("sofa", "fixation")
    assert fired(client) == [0, 0, 0]


async def test_a_removed_command_is_sent_empty_and_then_left_out(mosquitto, switching):
    def commands(payload):
        parts = json.loads(payload)["components"]
        return {key[8:]: len(part) > 1 for key, part in parts.items() if key.startswith("command_")}

    async with connected(mosquitto.port) as client:
        for other in (b"[]", b"{", b'{"device": {"name": "sofa"}, "components": {"a": {}}}'):
            await client.mqtt.publish(
                f"homeassistant/device/{len(other)}/config", other, retain=True
            )
        async with home(mosquitto):
            await client.status()
            await send(client, LAMP)
            await until(lambda: client.payloads(f"{DEVICE}/config"))
        switching.write_text(switching.read_text().replace('"fan"', '"heater"'))
        async with home(mosquitto, switching):
            await until(lambda: len(client.payloads(f"{DEVICE}/config")) == 3)
    _, stubbed, last = map(commands, client.payloads(f"{DEVICE}/config"))
    assert last == dict.fromkeys(["lamp", "heater", "tv", "blinds", "rest", "resume"], True)
    assert stubbed == last | {"fan": False}
    assert sum(topic.endswith("/config") for topic, _ in client.heard) == 6
