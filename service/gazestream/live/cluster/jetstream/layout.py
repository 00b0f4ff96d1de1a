"""What `cluster prepare` makes: a log of gaze, and a store of leases and checkpoints."""

import asyncio
import hashlib
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from gazestream.errors import GazestreamError
from gazestream.live.cluster.jetstream.bus import Bus, Missing, Unavailable
from gazestream.live.cluster.jetstream.subjects import subject_of
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.refusals import Refused
from gazestream.settings import Broker, HostPort, Settings

log = logging.getLogger(__name__)

VERSION = 1
QOS1_STREAM = "$MQTT_msgs"
"""The MQTT listener's own stream. It has stored a QoS 1 message before it acknowledges it."""
STARTUP_TIMEOUT = 30.0
"""Seconds for which `prepare` waits for servers that are starting."""
_GAZE_SUFFIXES = ("gaze", "gaze.>")

T = TypeVar("T")


def _key(prefix: str) -> str:
    return hashlib.sha256(prefix.encode()).hexdigest()[:8]


class Layout(BaseModel):
    """It is kept with the log, so that all workers agree on it."""

    version: int = VERSION
    prefix: str
    epoch: str = Field(default_factory=lambda: secrets.token_hex(3))
    """Tells this log's sequence numbers from those of one that was removed."""
    partitions: int
    checkpoint_every: float
    keep: float
    replicas: int
    servers: list[HostPort]
    mqtt: list[HostPort]

    @property
    def log(self) -> str:
        return log_name(self.prefix)

    @property
    def store(self) -> str:
        return f"gazestream-state-{_key(self.prefix)}"

    def subject(self, *tokens: object) -> str:
        return ".".join(map(str, ("$GAZE", self.epoch, *tokens)))

    def listeners(self, settings: Settings) -> list[Settings]:
        """The settings for each MQTT listener. With TLS to NATS, no password goes in the clear."""
        assert settings.broker
        scheme, _, *login = settings.broker
        brokers = [Broker("mqtts" if scheme == "tls" else "mqtt", at, *login) for at in self.mqtt]  # type: ignore[arg-type]
        return [settings.model_copy(update={"broker": broker}) for broker in brokers]


def log_name(prefix: str) -> str:
    return f"gazestream-gaze-{_key(prefix)}"


async def read_layout(bus: Bus) -> Layout:
    prefix = bus.settings.prefix
    try:
        info = await bus.stream_info(log_name(prefix))
    except Missing:
        raise Missing(
            f"{bus.broker} has no cluster for the prefix {prefix!r}; run gazestream cluster prepare"
        ) from None
    layout = Layout.model_validate_json(info["config"]["metadata"]["gazestream"])
    if layout.version > VERSION:
        raise Refused(f"the cluster has format {layout.version}; this release reads {VERSION}")
    return layout


async def retrying(attempt: Callable[[], Awaitable[T]], seconds: float | None = None) -> T:
    """Try again while JetStream is unavailable: for `seconds`, or with None for ever."""
    loop, complaint = asyncio.get_running_loop(), ""
    start = loop.time()
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            if seconds is not None and loop.time() > start + seconds:
                raise
            if str(error) != complaint and loop.time() > start + 2:
                log.warning("%s; trying again", complaint := str(error))
        await asyncio.sleep(0.2)


async def prepare(bus: Bus, wanted: Layout) -> Layout:
    """Make the streams, or bring them up to date. Workers may run meanwhile."""
    verb = "CREATE"
    with suppress(Missing):
        found = await retrying(lambda: read_layout(bus), STARTUP_TIMEOUT)
        if found.partitions != wanted.partitions:
            raise GazestreamError(
                f"--partitions: the cluster has {found.partitions}; to change that, stop the "
                "workers and run gazestream cluster remove"
            )
        verb, wanted = "UPDATE", wanted.model_copy(update={"epoch": found.epoch})
    await retrying(lambda: _connect_to_listener(bus, wanted), STARTUP_TIMEOUT)
    if verb == "CREATE":  # clear what an interrupted `prepare` or `remove` left behind
        await _delete(bus, wanted)
    consumer = _qos1_consumer(wanted)
    call = f"CONSUMER.CREATE.{QOS1_STREAM}.{consumer['durable_name']}"
    await _call(bus, call, stream_name=QOS1_STREAM, config=consumer)
    for config in _streams(wanted):
        await _call(bus, f"STREAM.{verb}.{config['name']}", **config)
    return wanted


async def remove(bus: Bus) -> None:
    await _delete(bus, await retrying(lambda: read_layout(bus), STARTUP_TIMEOUT))


async def _delete(bus: Bus, layout: Layout) -> None:
    for call in (
        f"CONSUMER.DELETE.{QOS1_STREAM}.{layout.log}",
        f"STREAM.DELETE.{layout.store}",
        f"STREAM.DELETE.{layout.log}",
    ):
        with suppress(Missing):
            await _call(bus, call)


async def _call(bus: Bus, call: str, **body: Any) -> None:
    await retrying(lambda: bus.api(call, 5, **body), STARTUP_TIMEOUT)


async def _connect_to_listener(bus: Bus, layout: Layout) -> None:
    """The server makes its stream for QoS 1 when the first MQTT client comes."""
    connection = Connection(layout.listeners(bus.settings)[0])
    advice = "give the NATS server's MQTT listener with --mqtt"
    try:
        async with connection.connected():
            await bus.stream_info(QOS1_STREAM)
    except Missing:
        raise Refused(f"{connection.broker} is not a part of {bus.broker}; {advice}") from None
    except Refused:
        raise
    except GazestreamError as error:
        if "refused" in str(error):
            raise Refused(f"{error}; {advice}") from None
        raise Unavailable(f"{error}; {advice}") from None


def _qos1_consumer(layout: Layout) -> dict[str, Any]:
    """The consumer that holds acknowledged gaze until the log has it.

    The one that the server would make by itself never resumes while anyone subscribes to `#`.
    """
    root = subject_of(layout.prefix).decode()
    return {
        "durable_name": layout.log,
        "deliver_subject": layout.subject("acknowledged"),
        "filter_subjects": [f"$MQTT.msgs.{root}.*.{end}" for end in _GAZE_SUFFIXES],
        "ack_policy": "flow_control",
        "flow_control": True,
        "idle_heartbeat": 10**9,
        "max_ack_pending": 20_000,
    }


def _streams(layout: Layout) -> list[dict[str, Any]]:
    root, name = subject_of(layout.prefix).decode(), "{{wildcard(1)}}"
    both = {"max_age": round(layout.keep * 1e9), "num_replicas": layout.replicas}
    store = {"name": layout.store, "subjects": [layout.subject("state", ">")]}
    source = {
        "name": QOS1_STREAM,
        "consumer": {"name": layout.log, "deliver_subject": layout.subject("acknowledged")},
        "subject_transforms": [{"src": "$MQTT.msgs.>", "dest": ">"}],
    }
    partition = f"{{{{partition({layout.partitions},1)}}}}"
    gaze = {
        "name": layout.log,
        "subjects": [f"{root}.*.{end}" for end in _GAZE_SUFFIXES],
        "sources": [source],
        "subject_transform": {"src": f"{root}.*.>", "dest": f"{partition}.{name}.>"},
        "metadata": {"gazestream": layout.model_dump_json()},
    }
    return [store | both | {"max_msgs_per_subject": 1}, gaze | both]
