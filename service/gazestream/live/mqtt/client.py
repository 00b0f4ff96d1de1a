"""One MQTT session, at QoS 0, that reads and writes its socket in bulk."""

import asyncio
import math
import re
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from typing import Any

from gazestream.live.mqtt import packets as p

KEPT = 5 << 18
"""The bytes of a packet that are kept: enough to see that a payload exceeds 1 MiB."""
_ANSWERS = {p.CONNACK: 2, p.SUBACK: 3, p.PINGRESP: 0}
"""The packets that a broker may answer with, and the size of each one's body."""


@lru_cache(8192)
def _topic_field(topic: str) -> bytes:
    if not topic or re.search("[+#\0]", topic):  # the broker would hang up, on every stream
        raise ValueError(f"{topic!r} is not a topic to publish to")
    return p.field(topic)


class ConnectionLost(Exception):
    """Not an OSError itself, so that a caller's own errors are never blamed on the broker."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class Client(asyncio.Protocol):
    """Messages go straight to `deliver`. A request that fails raises ConnectionLost."""

    def __init__(self, deliver: p.Deliver, on_read: Callable[[], None], timeout: float) -> None:
        self._packets = p.Packets(deliver, self._answered, KEPT)
        self._on_read, self._timeout = on_read, timeout
        self._asked = {kind: deque[asyncio.Future[bytes]]() for kind in _ANSWERS}
        self._ended = asyncio.Event()
        self._cause: OSError = ConnectionResetError()
        self._transport: asyncio.Transport | None = None

    async def connect(self, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        """The event loop turns Nagle's algorithm off, which would add 40 ms."""
        async with self._in_time():
            await asyncio.get_running_loop().create_connection(lambda: self, host, port, ssl=tls)

    async def log_in(
        self, name: str, will: p.Will | None, username: str | None, password: str | None
    ) -> int:
        """The broker's code: `packets.ACCEPTED`, or why not."""
        hello = p.connect_packet(name, math.ceil(self._timeout), will, username, password)
        return (await self._ask(hello, p.CONNACK))[-1]

    async def subscribe(self, topics: str) -> bool:
        """Whether the broker allows it."""
        request = p.packet(p.SUBSCRIBE, b"\0\1" + p.field(topics) + b"\0")
        return (await self._ask(request, p.SUBACK))[-1] != p.SUBSCRIPTION_REFUSED

    def send(self, topic: str, payload: bytes | str, retain: bool = False) -> None:
        data = payload.encode() if isinstance(payload, str) else payload
        self._outbox.add(p.packet(p.PUBLISH | retain, _topic_field(topic) + data))

    async def ping(self) -> None:
        """Unlike a message to ourselves, this needs no permission and is never dropped."""
        await self._ask(p.packet(p.PINGREQ), p.PINGRESP)

    async def keep_alive(self) -> None:
        """Show the broker that an idle client is still there."""
        with suppress(ConnectionLost):
            while True:
                await self.wait(self._timeout / 2)
                await self.ping()

    async def wait(self, seconds: float) -> None:
        """Sleep, but raise as soon as the connection is lost."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._ended.wait()
        if self._ended.is_set():
            raise ConnectionLost(self._cause)

    async def say_goodbye(self) -> None:
        """The broker hangs up once it has read everything. A frozen one gets a second."""
        self._outbox.add(p.packet(p.DISCONNECT))
        with suppress(ConnectionLost):
            await self.wait(1)

    def close(self) -> None:
        if self._transport and not self._ended.is_set():
            self._transport.abort()

    def connection_made(self, transport: Any) -> None:
        self._transport, self._outbox = transport, p.Outbox(transport)

    def data_received(self, data: bytes) -> None:
        self._on_read()
        self._outbox.flush_due = True
        try:
            self._packets.feed(data)
        except ValueError:
            self._cause = ConnectionError("its answer is not MQTT")
            self.close()
        finally:
            self._outbox.flush()

    def connection_lost(self, error: Exception | None) -> None:
        self._cause = error if isinstance(error, OSError) else self._cause
        self._ended.set()
        for waiting in self._asked.values():
            for answer in waiting:
                if not answer.done():
                    answer.set_exception(self._cause)

    async def _ask(self, request: bytes, kind: int) -> bytes:
        if self._ended.is_set():
            raise ConnectionLost(self._cause)
        answer = asyncio.get_running_loop().create_future()
        self._asked[kind].append(answer)
        self._outbox.add(request)
        async with self._in_time():
            return await answer

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._timeout):
                yield
        except OSError as error:  # which a TimeoutError is too
            raise ConnectionLost(error) from None

    def _answered(self, kind: int, body: bytes) -> None:
        """A broker answers the requests of each kind in order."""
        if not self._asked.get(kind) or len(body) != _ANSWERS[kind]:
            raise ValueError("nothing of the kind was asked for")
        if not (answer := self._asked[kind].popleft()).done():
            answer.set_result(body)
