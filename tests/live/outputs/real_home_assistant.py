"""Check the discovery against Home Assistant's own core and MQTT integration, on loopback.

    HA/bin/python tests/live/outputs/real_home_assistant.py .venv/bin/gazestream

HA is an environment with `homeassistant`, `paho-mqtt` and `aiohasupervisor`.
Mosquitto must be on the path.
"""

import asyncio
import logging
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components.mqtt.device_trigger import async_get_triggers
from homeassistant.const import __version__
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component

VIEWER = "Zoë's {{ sofa }}"
PRESENCE = "binary_sensor.zoe_s_sofa_presence"
ATTENTION, ACTIVITY = "sensor.zoe_s_sofa_attention", "sensor.zoe_s_sofa_activity"


async def until(condition, what):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
    print("ok:", what, flush=True)


async def home_assistant(folder, port):
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(["http", "file_upload"])  # the web server is not needed
    await async_setup_component(hass, "homeassistant", {})
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        data={"broker": "127.0.0.1", "port": port},
        **{"version": 1, "minor_version": 1, "title": "", "source": "user", "unique_id": None},
        **{"options": {}, "discovery_keys": {}, "subentries_data": None},
    )
    await hass.config_entries.async_add(entry)
    return hass


async def check(gazestream, folder, start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    (folder / "broker.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n"
    )
    looks = [(0.5, 0.5)] * 300 + [(0.14, 0.9)] * 60 + [(0.9, 0.14)] * 60 + [(0.5, 0.5)] * 60
    rows = (f"{i / 60},{x + i % 3 / 999},{y}\n" for i, (x, y) in enumerate(looks))
    (gaze := folder / f"{VIEWER}.csv").write_text("t,x,y\n" + "".join(rows))
    broker = ["--broker", f"mqtt://127.0.0.1:{port}"]
    serve = [gazestream, "serve", "--config", "home", "--web", "off", *broker]
    start("mosquitto", "-c", folder / "broker.conf")
    service, hass = start(*serve), await home_assistant(folder, port)

    def state(entity):
        return getattr(hass.states.get(entity), "state", None)

    async def look():
        await asyncio.sleep(5)  # for the service to start
        player = start(gazestream, "replay", gaze, *broker)
        await until(lambda: state(ATTENTION) == "attentive", "attentive")
        await until(lambda: state(PRESENCE) == "on", "present")
        return player

    player, fired = await look(), []
    entity = entity_registry.async_get(hass).async_get(PRESENCE)
    device = device_registry.async_get(hass).async_get(entity.device_id)
    hass.bus.async_listen("fired", lambda event: fired.append(event.data["name"]))
    trigger = {"trigger": "device", "domain": "mqtt", "device_id": device.id, "type": "command"}
    automations = [
        {
            "triggers": [trigger | {"subtype": name}],
            "actions": [{"event": "fired", "event_data": {"name": name}}],
        }
        for name in ("lamp", "fan")
    ]
    assert await async_setup_component(hass, "automation", {"automation": automations})
    await until(lambda: player.poll() == 0 and state(PRESENCE) == "off", "absent at the end")
    assert (device.name, fired, state(ACTIVITY)) == (VIEWER, ["lamp"], "unknown")
    print("ok: the lamp's automation ran once, and the fan's did not")

    async def commands():
        return {each["subtype"] for each in await async_get_triggers(hass, device.id)}

    player = await look()
    service.kill()
    player.kill()
    await until(lambda: state(ATTENTION) == "unavailable", "unavailable after a crash")
    await asyncio.sleep(12)
    assert await commands() == {"lamp", "fan", "tv", "blinds", "rest", "resume"}
    shipped = (Path(__file__).parents[3] / "config" / "home.toml").read_text(encoding="utf-8")
    (changed := folder / "home.toml").write_text(shipped.replace('"fan"', '"heater"'), "utf-8")
    start(*serve, "--config", changed)
    await asyncio.sleep(10)
    assert await commands() == {"lamp", "heater", "tv", "blinds", "rest", "resume"}
    print("ok: a command that left the config is gone")
    assert state(ATTENTION) == "unavailable"
    print("ok: the old state does not return with the service")
    await hass.async_stop()


def main(gazestream):
    logging.basicConfig(level=logging.WARNING)
    print("Home Assistant", __version__)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        asyncio.run(check(gazestream, Path(folder), start))


if __name__ == "__main__":
    main(sys.argv[1])
