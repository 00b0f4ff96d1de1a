"""Each viewer as a Home Assistant device, by MQTT discovery: sensors, and a trigger a command."""

import asyncio
import hashlib
import json
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from time import perf_counter
from typing import Any

from gazestream.core.messages import Event, Message
from gazestream.live.hub import TICK, Hub
from gazestream.live.limits import Allowance
from gazestream.live.mqtt.connection import Connection
from gazestream.live.outputs.latest import Latest, State

log = logging.getLogger(__name__)

MAX_DEVICES = 100
REPEAT = 5.0
"""Seconds between repeats of a device's state, which keep it from expiring."""
EXPIRE = 12
"""Seconds for which a state holds. Otherwise one from before a crash would come back later."""
SETTLE = 1.0
"""Seconds that Home Assistant is given to subscribe, before a new device's state is sent again."""


def identifier(text: str) -> str:
    """Text as an id, which Home Assistant would neither refuse nor run as a template."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return text if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


@dataclass
class Device:
    name: str
    id: str
    topic: str
    values: dict[str, str] = field(default_factory=dict)
    due: float = 0.0
    announced: Collection[str] = ()
    """The ids of the components that Home Assistant was last told of."""


class HomeAssistant(Latest):
    def __init__(self, hub: Hub, connection: Connection) -> None:
        super().__init__()
        self._hub, self._connection = hub, connection
        self._root, self._engine = hub.settings.home_assistant_prefix, hub.engine
        self._origin = {"name": "gazestream", "sw_version": version("gazestream")}
        self._devices: dict[str, Device] = {}
        self._warnings = Allowance(1, 1 / 60)
        connection.on_connect.append(self._announce_all)
        connection.subscribe(f"{self._root}/status", self._on_status)
        connection.recall(f"{self._root}/device/+/config", self._recalled)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            now = perf_counter()
            if self._engine is not self._hub.engine:
                self._engine = self._hub.engine
                self._announce_all()
            for device in self._devices.values():
                if now >= device.due:
                    self._repeat(device, REPEAT)

    def _config(self, device: Device) -> dict[str, Any]:
        def sensor(key: str, platform: str = "sensor", **more: str) -> dict[str, Any]:
            return {
                "platform": platform,
                "name": key.title(),
                "unique_id": f"{device.id}_{key}",
                "state_topic": f"{device.topic}/{key}",
                "expire_after": EXPIRE,
                **more,
            }

        components = {
            "activity": sensor("activity", icon="mdi:eye"),
            "presence": sensor("presence", "binary_sensor", device_class="occupancy"),
            "attention": sensor("attention", icon="mdi:eye-check"),
        }
        for command in self._hub.engine.station(device.name).rules.commands:
            components[f"command_{identifier(command.name)}"] = {
                "platform": "device_automation",
                "automation_type": "trigger",
                "type": "command",
                "subtype": command.name,
                "topic": f"{device.topic}/command",
                "payload": identifier(command.name),
            }
        return {
            "device": {"identifiers": [device.id], "name": device.name, "model": "gazestream"},
            "origin": self._origin,
            "availability_topic": f"{self._hub.settings.prefix}/status",
            "components": components,
        }

    def say(self, message: Message) -> None:
        super().say(message)
        if isinstance(message, Event) and (device := self._device(message.stream)):
            self._connection.publish(f"{device.topic}/command", identifier(message.name))

    def leave(self, stream: str, moved: bool) -> None:
        super().leave(stream, moved)
        if not self._hub.alone:  # or this worker would go on contradicting the viewer's next one
            self._devices.pop(stream, None)

    def _on_status(self, topic: str, payload: bytes) -> None:
        if payload == b"online":
            self._announce_all()

    def _announce_all(self) -> None:
        for device in self._devices.values():
            self._announce(device)

    def _recalled(self, topic: str, payload: bytes) -> None:
        """An earlier run may have announced commands that the config no longer has."""
        with suppress(ValueError, LookupError, TypeError):  # it is another program's device
            old = json.loads(payload)
            device = self._new_device(old["device"]["name"])
            if topic == f"{device.topic}/config":
                device.announced = set(old["components"])
                if device.announced - self._config(device)["components"].keys():
                    self._publish_config(device)

    def _announce(self, device: Device) -> None:
        if not self._connection.ready.is_set():  # it would replace what is yet to be recalled
            return
        self._publish_config(device)
        self._repeat(device, SETTLE)

    def _publish_config(self, device: Device) -> None:
        config, topic = self._config(device), f"{device.topic}/config"
        components = config["components"]
        # Home Assistant keeps a command that is merely left out. It must first be sent empty.
        if removed := [key for key in device.announced if key not in components]:
            stubs = {key: {"platform": "device_automation"} for key in removed}
            self._connection.publish(
                topic, json.dumps(config | {"components": components | stubs}), retain=True
            )
        self._connection.publish(topic, json.dumps(config), retain=True)
        device.announced = set(components)

    def _repeat(self, device: Device, again: float) -> None:
        device.due = perf_counter() + again
        for key, value in device.values.items():
            self._connection.publish(f"{device.topic}/{key}", value)

    def _device(self, name: str) -> Device | None:
        """A viewer's device, which is announced if it is new. One that has left makes room."""
        if device := self._devices.get(name):
            return device
        if len(self._devices) >= MAX_DEVICES:
            gone = next((other for other in self._devices if other not in self._hub.viewers), None)
            if gone is None:
                if self._warnings.take(perf_counter()):
                    log.warning("%r is not shown in Home Assistant: it has %d", name, MAX_DEVICES)
                return None
            del self._devices[gone]
        device = self._devices[name] = self._new_device(name)
        self._announce(device)
        return device

    def _new_device(self, name: str) -> Device:
        own = f"{identifier(self._hub.settings.prefix)}_{identifier(name)}"
        return Device(name, own, f"{self._root}/device/{own}")

    def changed(self, state: State, message: Message | None) -> None:
        if device := self._device(state.stream):
            for key, value in _values(state).items():
                if device.values.get(key) != value:
                    device.values[key] = value
                    self._connection.publish(f"{device.topic}/{key}", value)


def _values(state: State) -> dict[str, str]:
    said, attention = state.prediction, state.attention
    present = said is not None and said.reason != "tracking_lost"
    if attention and (said is None or said.reason == "unfamiliar"):  # which hides any loss
        present = attention.state != "unknown"
    return {
        "activity": (said and said.label) or "unknown",
        "presence": "ON" if present else "OFF",
        "attention": attention.state if attention else "unknown",
    }
