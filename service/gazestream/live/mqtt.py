"""The topics: gaze in from MQTT to the hub, and the hub's messages out."""

from collections.abc import Callable

from gazestream.core.messages import Event, Message, to_json
from gazestream.core.samples import Fov
from gazestream.errors import GazestreamError
from gazestream.live.connection import Connection
from gazestream.live.hub import Hub
from gazestream.live.payloads import read_binary, read_info, read_json

MAX_COMMAND_LAG = 1.5
"""Seconds. A command handed to a broker that is slower than this might fire late."""


def take_gaze(hub: Hub, name: str, kind: str, payload: bytes) -> None:
    """Take a message from the topic `<prefix>/<name>/<kind>`."""
    if kind == "gaze/end":
        hub.end(name)
    elif viewer := hub.admit(name):
        try:
            if kind == "gaze/binary":
                hub.push(viewer, read_binary(payload))
            elif kind == "gaze":
                hub.push(viewer, read_json(payload))
            elif kind == "gaze/info":
                info = read_info(payload)
                fov = info.get("fov")
                hub.describe(viewer, Fov(*fov) if fov else None, info.get("setup"))
            else:
                raise GazestreamError(f"there is no topic {kind[:64]!r}; use gaze or gaze/binary")
        except GazestreamError as error:
            hub.refuse(viewer, str(error))


def receive_gaze(hub: Hub, connection: Connection) -> None:
    prefix = hub.settings.prefix
    start = len(prefix) + 1

    def handle(topic: str, payload: bytes) -> None:
        name, _, kind = topic[start:].partition("/")
        take_gaze(hub, name, kind, payload)

    connection.subscribe(f"{prefix}/+/gaze/#", handle)
    hub.lag = connection.lag


def publish_messages(
    hub: Hub, connection: Connection, encode: Callable[[Message], bytes] = to_json
) -> None:
    prefix = hub.settings.prefix

    def publish(message: Message) -> None:
        if isinstance(message, Event):
            if connection.oldest() > MAX_COMMAND_LAG:
                hub.counts["stale"] += 1
                return
            if command := hub.engine.rules.command(message.name):
                connection.publish(*command)
        connection.publish(f"{prefix}/{message.stream}/{message.type}", encode(message))

    hub.listeners.append(publish)
