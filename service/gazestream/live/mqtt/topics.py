"""The topics: gaze in from MQTT to the hub, and the hub's messages out."""

import re
from collections.abc import Callable
from sys import intern
from time import perf_counter
from typing import Any

from gazestream.core.messages import Message, to_json
from gazestream.core.samples import NARROW, Fov, Samples
from gazestream.errors import GazestreamError
from gazestream.live.backlog import SLICE, Backlog
from gazestream.live.hub import Hub
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.payloads import (
    BRIEF_SIZES,
    read_binary,
    read_info,
    read_json,
    read_marker,
)
from gazestream.live.output import Output
from gazestream.live.viewer import Viewer

STALLED = 1.0
"""Seconds. Ordinarily the connection can vouch for far less."""
PART = 1024
"""The samples of one turn. A frame of 1 MiB may hold half an hour of gaze."""
BRIEF_JSON = 16 << 10
"""Bytes. A longer message would not fit a lane, and is not read twice to find that out."""


def topic_level(name: str) -> str:
    """A name as one level of a topic."""
    return re.sub("[/+#]", "_", "".join(filter(str.isprintable, name)))[:120] or "_"


def flow_gaze(hub: Hub, name: str, kind: str, payload: bytes, came: float) -> bool:
    """Whether a message went by its stream's lane. If not, give it to `take_gaze`."""
    if kind == "gaze/binary":
        return len(payload) in BRIEF_SIZES and hub.flow(name, payload, NARROW, came)
    if kind != "gaze" or name not in hub.lanes.by_name or len(payload) > BRIEF_JSON:
        return False
    try:
        samples = read_json(payload)
    except GazestreamError:  # which `take_gaze` tells the sender
        return False
    return bool(samples.frame) and hub.flow(name, samples.frame, samples.width, came)


def take_gaze(
    hub: Hub,
    name: str,
    kind: str,
    payload: bytes,
    push: Callable[[Viewer, Samples], None] | None = None,
) -> None:
    """Take a message from the topic `<prefix>/<name>/<kind>`. `push` stands in for the hub's."""
    if kind == "gaze/end":
        hub.end(name)
    elif viewer := hub.admit(name):
        try:
            if kind == "gaze/binary":
                (push or hub.push)(viewer, read_binary(payload))
            elif kind == "gaze":
                (push or hub.push)(viewer, read_json(payload))
            elif kind == "gaze/marker":
                hub.mark(viewer, read_marker(payload))
            elif kind == "gaze/info":
                info = read_info(payload)
                fov = info.get("fov")
                hub.describe(
                    viewer, Fov(*fov) if fov else None, info.get("setup"), info.get("speed")
                )
            else:
                known = "gaze, gaze/binary or gaze/marker"
                raise GazestreamError(f"there is no topic {kind[:64]!r}; use {known}")
        except GazestreamError as error:
            hub.refuse(viewer, str(error))


def receive_gaze(hub: Hub, connection: Connection, patient: bool = False) -> Backlog:
    prefix = hub.settings.prefix
    start = len(prefix) + 1

    def push(viewer: Viewer, samples: Samples) -> None:
        if len(samples) > PART:
            parts = [samples[at : at + PART] for at in range(PART, len(samples), PART)]
            backlog.put_back(viewer.name, parts, viewer.seen - viewer.waited)
            samples = samples[:PART]
        hub.push(viewer, samples)

    def take(name: str, kind: str, payload: Any, came: float) -> None:
        if not isinstance(payload, Samples):
            if not flow_gaze(hub, name, kind, payload, came):
                take_gaze(hub, name, kind, payload, push)
        elif viewer := hub.viewers.get(name):
            viewer.seen = perf_counter()
            hub.push(viewer, payload)

    def name_and_kind(topic: str) -> tuple[str, str]:
        name, _, kind = topic[start:].partition("/")
        return intern(name), intern(kind)  # which are then compared without being read

    def handle(topic: tuple[str, str], payload: bytes) -> None:
        name, kind = topic
        waiting, in_time = backlog.queues, (now := perf_counter()) - connection.read_at <= SLICE
        # A lane is as quick as the backlog, so it need not wait for other streams.
        if in_time and name not in waiting and flow_gaze(hub, name, kind, payload, now):
            return
        if in_time and not waiting:
            take_gaze(hub, name, kind, payload, push if len(payload) > PART else None)
            return
        backlog.add(name, kind, payload, connection.read_at)
        # The connection soon forgets that it was held up, but this gaze is still waiting.
        if (queued := connection.oldest()) > STALLED and (viewer := hub.viewers.get(name)):
            viewer.queued = max(viewer.queued, queued)

    backlog = Backlog(hub, take, patient)
    connection.subscribe(f"{prefix}/+/gaze/#", handle, name_and_kind)
    hub.lag, hub.oldest = connection.lag, connection.oldest
    return backlog


class Topics(Output):
    """Each message on its own topic, and each command on the topic that the config gives it."""

    def __init__(
        self, hub: Hub, connection: Connection, encode: Callable[[Message], bytes] = to_json
    ) -> None:
        self._hub, self._prefix = hub, hub.settings.prefix
        self._publish, self._encode = connection.publish, encode

    def say(self, message: Message) -> None:
        if message.type == "event":
            rules = self._hub.engine.station(message.stream).rules
            if command := rules.command(message.name):
                self._publish(*command)
        self._publish(f"{self._prefix}/{message.stream}/{message.type}", self._encode(message))

    repeat = say
