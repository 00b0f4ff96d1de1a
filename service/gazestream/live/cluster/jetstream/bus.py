"""The connection to NATS. Only this file and nats_client.py know the library."""

import asyncio
import json
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

import nats.errors

from gazestream.errors import GazestreamError
from gazestream.live.cluster.jetstream.nats_client import Handler, NatsClient
from gazestream.live.mqtt.refusals import Refused, tls_refusal
from gazestream.live.mqtt.tls import tls_context
from gazestream.settings import Address, Settings

log = logging.getLogger(__name__)

MIN_SERVER_VERSION = (2, 14)
"""From this version on, a stream can take the MQTT listener's QoS 1 messages without loss."""
NOT_FOUND, CONFLICT = (10014, 10037, 10059), (10071, 10164)
"""JetStream's codes for no such consumer, message or stream, and for a write that came second."""

T = TypeVar("T")


class Unavailable(GazestreamError):
    """No answer, or none yet: a server is away, or the others are electing a leader."""


class Missing(Refused):
    """There is no such stream or message."""


class Conflict(Refused):
    """Another worker has written to the subject first."""


async def _cancellable(call: Awaitable[T]) -> T:
    """The library, and `wait_for` in Python 3.11, can swallow a cancellation."""
    task = asyncio.current_task()
    assert task
    before = task.cancelling()
    try:
        return await call
    finally:
        if task.cancelling() > before:
            raise asyncio.CancelledError


class Bus(NatsClient):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        if not (settings.broker and settings.clustered):
            raise GazestreamError("--broker: a cluster needs nats://HOST:PORT or tls://HOST:PORT")
        self.settings, self.broker = settings, settings.broker
        self.on_disconnect: list[Callable[[], None]] = []
        self._outbox: list[bytes] = []
        self._skew, self._complaint = 0.0, ""

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Connect, or raise. Once connected, move to any other server when this one goes."""
        settings = self.settings
        user, password = settings.credentials()
        try:
            connecting = self.connect(
                str(self.broker),
                user=user,
                password=password,
                tls=tls_context(settings, self.broker),
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                ping_interval=1,
                max_outstanding_pings=3,
                inbox_prefix="$GAZE.inbox",  # MQTT's # leaves out what begins with $
                error_cb=self._complain,
                disconnected_cb=self._disconnected,
            )
            await _cancellable(connecting)
        except (OSError, nats.errors.Error) as error:
            await self.close()
            raise self._explained(error) from None
        self.options.update(
            allow_reconnect=True, max_reconnect_attempts=-1, reconnect_time_wait=0.2
        )
        try:
            version = self.connected_server_version
            if (found := (version.major, version.minor, version.patch)) < MIN_SERVER_VERSION:
                has, needed = (
                    ".".join(map(str, numbers)) for numbers in (found, MIN_SERVER_VERSION)
                )
                raise Refused(f"{self.broker} is nats-server {has}; {needed} or later is needed")
            if not self.server_has("jetstream"):
                raise Refused(f"{self.broker} runs without JetStream; see config/nats.conf")
            yield
        finally:
            self.on_disconnect.clear()
            self.send_now()
            with suppress(OSError):
                async with asyncio.timeout(1):
                    await self.close()

    @property
    def in_server_cluster(self) -> bool:
        """Whether the server is one of a cluster."""
        return self.server_has("cluster")

    def add_servers(self, servers: list[Address]) -> None:
        """Where else to connect. Over TLS, the library trusts no list that a server sends first."""
        urls = [f"{self.broker.scheme}://{at}" for at in {self.broker.address, *servers}]
        self.set_server_pool(urls)

    def now(self) -> float:
        """The time on the servers' clock, which stamps the gaze."""
        return time.time() + self._skew

    async def stream_info(self, name: str) -> dict[str, Any]:
        """A stream's config and state. A quick answer also sets the clock."""
        asked = time.time()
        info = await self.api(f"STREAM.INFO.{name}")
        server, answered = datetime.fromisoformat(info["ts"]).timestamp(), time.time()
        self._skew = min(max(self._skew, server - answered), server - asked)
        return info

    async def api(self, call: str, timeout: float = 2, **body: Any) -> dict[str, Any]:
        return await self.ask(
            f"$JS.API.{call}", json.dumps(body).encode() if body else b"", timeout
        )

    async def ask(
        self, subject: str, payload: bytes, timeout: float, headers: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """JetStream's answer to a request, or to a message that it is to store."""
        self.send_now()
        if not self.is_connected:
            raise Unavailable(f"no connection to {self.broker}")
        try:
            reply = await _cancellable(self.request(subject, payload, timeout, headers=headers))
        except (OSError, nats.errors.Error):
            raise Unavailable(f"JetStream at {self.broker} does not answer") from None
        answer = json.loads(reply.data)
        if error := answer.get("error"):
            code, kind = error.get("err_code"), Unavailable if error["code"] >= 500 else Refused
            kind = Missing if code in NOT_FOUND else Conflict if code in CONFLICT else kind
            raise kind(f"JetStream at {self.broker}: {error['description']}")
        return answer

    async def round_trip(self) -> float:
        asked = time.perf_counter()
        try:
            await _cancellable(self.flush(2))
        except (OSError, nats.errors.Error):
            return math.inf
        return time.perf_counter() - asked

    async def listen(self, subject: str, handler: Handler) -> Callable[[], Awaitable[None]]:
        """Subscribe, and return the way to stop."""
        subscription = await _cancellable(self.subscribe(subject))
        self.divert(subscription, handler)

        async def stop() -> None:
            self.divert(subscription, None)
            with suppress(nats.errors.Error):
                await _cancellable(subscription.unsubscribe())

        return stop

    def send(self, subject: bytes, payload: bytes, reply: bytes = b"") -> None:
        """Publish with the others of this turn of the loop, or never if the server is away."""
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self.send_now)
        self._outbox.append(b"PUB %b %b %d\r\n%b\r\n" % (subject, reply, len(payload), payload))

    def send_now(self) -> None:
        if self._outbox:
            self.write(b"".join(self._outbox))
            self._outbox.clear()

    async def _disconnected(self) -> None:
        for callback in self.on_disconnect:
            callback()

    async def _complain(self, error: Exception) -> None:
        if self.options["allow_reconnect"] and str(error) != self._complaint:
            self._complaint = str(error)
            log.warning("NATS: %s", str(error).removeprefix("nats: ") or "no answer")

    def _explained(self, error: Exception) -> GazestreamError:
        if refusal := tls_refusal(self.broker, error):
            return Refused(refusal)
        if isinstance(error, nats.errors.SecureConnWantedError):
            return Refused(f"{self.broker} does not offer TLS")
        if "authorization violation" in str(error).lower():
            return Refused(f"{self.broker} refused the user name and password, or the lack of them")
        return Unavailable(f"no connection to {self.broker}: does a NATS server listen there?")
