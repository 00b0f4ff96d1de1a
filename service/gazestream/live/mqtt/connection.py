"""The connection to an MQTT broker: kept up, probed for lag, and routed by topic."""

import asyncio
import logging
import math
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import perf_counter
from typing import Any

from gazestream.errors import GazestreamError
from gazestream.live.mqtt.client import Client, ConnectionLost
from gazestream.live.mqtt.packets import Will, matches
from gazestream.live.mqtt.refusals import Refused, explained, login_refusal
from gazestream.live.mqtt.tls import tls_context
from gazestream.settings import Broker, Settings

log = logging.getLogger(__name__)

PROBE_EVERY = 0.25
TIMEOUT = 10.0
"""A broker that does not answer for this long is taken to be gone."""
MAX_BACKOFF = 2.0

MAX_ROUTES, LONGEST_ROUTED = 1 << 14, 1024
"""The topics whose handlers are remembered, and the bytes of each."""

Handler = Callable[[Any, bytes], None]
"""Takes the topic, or what was read from it, and the payload."""
_Route = tuple[tuple[Handler, object], ...]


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
        self._will = Will(status, b"offline", retain=True) if status else None
        if will:
            self._will = Will(will[0], will[1].encode())
        self.broker = settings.broker or Broker("mqtt", settings.listen)
        self.on_connect: list[Callable[[], None]] = []
        self.ready = asyncio.Event()
        self._credentials, self._status = settings.credentials(), status
        self._tls = tls_context(settings, self.broker)
        # With one name, the broker ends a dead connection, and sends its will, before the new one.
        self._name = f"gazestream{secrets.token_hex(6)}"
        self.read_at = 0.0
        """When the message that is being handled was read from the socket."""
        self._handlers: list[tuple[str, Handler, Callable[[str], object]]] = []
        self._recalls: dict[str, Handler] = {}
        self._routes: dict[bytes, _Route] = {}
        self._client: Client | None = None
        self._asked, self._round_trip = math.inf, 0.0
        self._drained = -math.inf

    def subscribe(self, topics: str, handler: Handler, read: Callable[[str], object] = str) -> None:
        """Call this before connecting. Retained messages are old, and ignored.

        `read` takes a topic apart for the handler, once for all of that topic's messages.
        """
        self._handlers.append((topics, handler, read))

    def recall(self, topics: str, handler: Handler) -> None:
        """As `subscribe`, but only for what the broker has retained, and only if it allows that."""
        self._recalls[topics] = handler

    def publish(self, topic: str, payload: bytes | str, retain: bool = False) -> None:
        """Send with the others of this turn of the event loop, or never if the broker is away."""
        if self._client:
            self._client.send(topic, payload, retain)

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
            await self._client.ping()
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
                    while True:
                        await client.wait(PROBE_EVERY)
                        await self.flush()
            except GazestreamError as error:
                if isinstance(error, Refused) and not worked:
                    raise
                if str(error) != complaint:
                    log.warning("%s; trying again", complaint := str(error))
            await asyncio.sleep(backoff := min(2 * backoff + 0.1, MAX_BACKOFF))

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Client]:
        """One connection, with its subscriptions."""
        client, accepted = Client(self._dispatch, self._reading, TIMEOUT), False
        try:
            await self._log_in(client)
            accepted, pinging = True, asyncio.create_task(client.keep_alive())
            try:
                await self._open(client)
                yield client
            finally:
                pinging.cancel()
                if self._will:
                    client.send(*self._will)
                self._client = None
                self.ready.clear()
                await client.say_goodbye()
        except ConnectionLost as lost:
            raise explained(self.broker, lost.cause, accepted) from None
        finally:
            client.close()

    async def _log_in(self, client: Client) -> None:
        await client.connect(*self.broker.address, self._tls)
        if code := await client.log_in(self._name, self._will, *self._credentials):
            raise login_refusal(self.broker, code)

    def _reading(self) -> None:
        self.read_at = perf_counter()

    async def _open(self, client: Client) -> None:
        self._client, self._asked, self._round_trip = client, math.inf, 0.0
        self._drained = perf_counter()
        for topics, *_ in self._handlers:
            if not await client.subscribe(topics):
                raise Refused(f"{self.broker} does not let this user subscribe to {topics}")
        for topics in self._recalls:
            await client.subscribe(topics)
        if self._status:
            self.publish(self._status, "online", retain=True)
        self.ready.set()
        for callback in self.on_connect:
            callback()

    def _route(self, raw: bytes) -> _Route:
        topic = raw.decode(errors="replace")
        route = tuple((h, read(topic)) for t, h, read in self._handlers if matches(t, topic))
        if len(self._routes) >= MAX_ROUTES:
            self._routes.clear()
        if len(raw) <= LONGEST_ROUTED:
            self._routes[raw] = route
        return route

    def _recalled(self, raw: bytes) -> _Route:
        topic = raw.decode(errors="replace")
        return tuple((h, topic) for topics, h in self._recalls.items() if matches(topics, topic))

    def _dispatch(self, raw: bytes, payload: bytes, retained: int) -> None:
        try:
            route = self._recalled(raw) if retained else self._routes.get(raw) or self._route(raw)
            for handler, topic in route:
                handler(topic, payload)
        except Exception:  # it would end the connection, for every stream
            log.exception("a message could not be handled")
