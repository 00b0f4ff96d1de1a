"""The connection to an MQTT broker: kept up, probed for lag, and routed by topic."""

import asyncio
import logging
import math
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import lru_cache
from time import perf_counter
from typing import Any

import aiomqtt
from paho.mqtt import client as paho

from gazestream.errors import GazestreamError
from gazestream.live.mqtt.client import Client
from gazestream.live.mqtt.refusals import Refused, explained
from gazestream.live.mqtt.tls import tls_context
from gazestream.settings import Broker, Settings

log = logging.getLogger(__name__)

PROBE_EVERY = 0.25
TIMEOUT = 10.0
"""A broker that does not answer for this long is taken to be gone."""
MAX_BACKOFF = 2.0

Handler = Callable[[str, Any], None]
"""Takes the topic and the payload's bytes."""


class Connection:
    """All goes at QoS 0 in a clean session, so nothing is ever sent twice, or after an outage."""

    def __init__(
        self, settings: Settings, status: str | None = None, will: tuple[str, str] | None = None
    ) -> None:
        """`status` is a topic that is to hold `online`, and `offline` as the last will.

        Or `will` is a topic and a payload, which go out however the connection ends.
        """
        if settings.clustered:
            raise GazestreamError(f"{settings.broker} is for workers; give its MQTT listener here")
        self._will = aiomqtt.Will(status, "offline", 1, True) if status else None
        if will:
            self._will = aiomqtt.Will(*will)
        self.broker = settings.broker or Broker("mqtt", settings.listen)
        self.on_connect: list[Callable[[], None]] = []
        self.ready = asyncio.Event()
        self._credentials, self._status = settings.credentials(), status
        self._tls = tls_context(settings, self.broker)
        # With one name, the broker ends a dead connection, and sends its will, before the new one.
        self._name = f"gazestream{secrets.token_hex(6)}"
        self.read_at = 0.0
        """When the message that is being handled was read from the socket."""
        self._handlers: list[tuple[str, Handler]] = []
        self._route = lru_cache(8192)(self._find_handlers)
        self._client: Client | None = None
        self._asked, self._round_trip = math.inf, 0.0
        self._drained = -math.inf

    def subscribe(self, topics: str, handler: Handler) -> None:
        """Call this before connecting. Retained messages are old, and ignored."""
        self._handlers.append((topics, handler))

    def publish(self, topic: str, payload: bytes | str, retain: bool = False) -> None:
        """Send at once, or never if the broker is away."""
        if self._client:
            self._client.send(topic, payload, retain=retain)

    def withdraw(self) -> None:
        """Leave without a last word, as another service goes on under the same status."""
        self._status = self._will = None

    def lag(self) -> float:
        """Seconds that a message takes to the broker and back, with all the queues on the way."""
        return max(self._round_trip, perf_counter() - self._asked) if self._client else math.inf

    def oldest(self) -> float:
        """The most seconds that a message arriving now may have waited, our own stalls included."""
        return perf_counter() - self._drained if self._client else math.inf

    async def flush(self) -> None:
        """Wait until the broker has read all that was sent, and we all that it sent before."""
        if self._client:
            asked = self._asked = perf_counter()
            # Unlike a message to ourselves, this needs no permission and is never dropped.
            await self._client.unsubscribe("gazestream-probe")
            self._round_trip, self._asked = perf_counter() - self._asked, math.inf
            self._drained = asked

    async def run(self) -> None:
        """Stay connected until cancelled. Only a refusal of the very first attempt is raised."""
        backoff, complaint, worked = 0.0, "", False
        while True:
            try:
                async with self.connected() as client:
                    log.info("connected to %s", self.broker)
                    backoff, complaint, worked = 0.0, "", True
                    await self._watch(client)
            except GazestreamError as error:
                if isinstance(error, Refused) and not worked:
                    raise
                if str(error) != complaint:
                    log.warning("%s; trying again", complaint := str(error))
            await asyncio.sleep(backoff := min(2 * backoff + 0.1, MAX_BACKOFF))

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Client]:
        """One connection, with its subscriptions."""
        client = Client(
            self._dispatch,
            self._reading,
            *self.broker.address,
            identifier=self._name,
            username=self._credentials[0],
            password=self._credentials[1],
            will=self._will,
            tls_context=self._tls,
            timeout=TIMEOUT,
            keepalive=int(TIMEOUT),
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        try:
            async with client:
                try:
                    await self._open(client)
                    yield client
                finally:
                    if will := self._will:
                        self.publish(will.topic, str(will.payload), will.retain)
                    self._client = None
                    self.ready.clear()
                    client.timeout = 1  # a frozen broker must not hold up the goodbye
        except aiomqtt.MqttError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            raise explained(self.broker, error, client.packets.ended, client.opened) from None
        finally:
            client.close()

    def _reading(self) -> None:
        self.read_at = perf_counter()

    async def _open(self, client: Client) -> None:
        self._client, self._asked, self._round_trip = client, math.inf, 0.0
        self._drained = perf_counter()
        for topics, _ in self._handlers:
            if any(getattr(code, "is_failure", False) for code in await client.subscribe(topics)):
                raise Refused(f"{self.broker} does not let this user subscribe to {topics}")
        if self._status:
            self.publish(self._status, "online", retain=True)
        self.ready.set()
        for callback in self.on_connect:
            callback()

    async def _watch(self, client: Client) -> None:
        """Probe the broker until it goes away. No message reaches the iterator, only that news."""
        gone = asyncio.ensure_future(anext(client.messages))
        probing = asyncio.ensure_future(self._probe())
        try:
            await asyncio.gather(gone, probing)
        finally:
            gone.cancel()
            probing.cancel()

    async def _probe(self) -> None:
        while True:
            await asyncio.sleep(PROBE_EVERY)
            await self.flush()

    def _find_handlers(self, raw: bytes) -> tuple[str, list[Handler]]:
        topic = raw.decode(errors="replace")
        return topic, [
            handler for topics, handler in self._handlers if paho.topic_matches_sub(topics, topic)
        ]

    def _dispatch(self, raw: bytes, payload: bytes, retained: int) -> None:
        if retained:
            return
        try:
            route = self._route if len(raw) < 1024 else self._find_handlers
            topic, handlers = route(raw)
            for handler in handlers:
                handler(topic, payload)
        except Exception:  # it would end the connection, for every stream
            log.exception("a message could not be handled")
