"""amqtt with bounds. Its own queues have none, and it forgets what a client sent as it left."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.errors import AMQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, ConnackPacket
from amqtt.mqtt.connect import ConnectPacket

MAX_PACKET = 2 << 20
MAX_UNREAD = 32 << 20
"""Bytes that may wait for one subscriber. Then it is cut off."""
MAX_QUEUED = 16
"""Messages on their way through. Publishers then wait in turn, with the rest in their sockets."""
LOGIN_SECONDS = 10


class BoundedBroker(Broker):  # type: ignore[misc]
    def __init__(self, username: str | None, password: str | None) -> None:
        """With a password, every client must give it and the user name."""
        super().__init__({"listeners": {"default": {"type": "external"}}, "plugins": {}})
        self._login = f"{username}\0{password}".encode() if password else None
        self._clients: dict[str, tuple[asyncio.StreamWriter, asyncio.Event]] = {}

    async def accept(self, incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter) -> None:
        reader, writer = _Reader(incoming, self._broadcast_queue), _Writer(outgoing)
        with closing(outgoing), closing(reader), suppress(Exception):  # it ends only this client
            # amqtt would first throw out whoever has the same client id, and only then check.
            hello = await asyncio.wait_for(ConnectPacket.from_stream(reader), LOGIN_SECONDS)
            given = f"{hello.username}\0{hello.password}".encode()
            if self._login and not hmac.compare_digest(given, self._login):
                await ConnackPacket.build(0, NOT_AUTHORIZED).to_stream(writer)
            else:
                reader.rewind()
                async with self._only_one(hello.client_id, outgoing):
                    await self.external_connected(reader, writer, "default")

    @asynccontextmanager
    async def _only_one(self, name: str, line: asyncio.StreamWriter) -> AsyncIterator[None]:
        """End an older connection of this name first, or its last will would come after us."""
        older, ours = self._clients.get(name), (line, asyncio.Event())
        self._clients[name] = ours
        try:
            if older:
                older[0].transport.abort()
                await asyncio.wait_for(older[1].wait(), LOGIN_SECONDS)
            yield
        finally:
            ours[1].set()
            if self._clients.get(name) is ours:
                del self._clients[name]

    async def _publish_retained_messages_for_subscription(self, wanted: Any, session: Any) -> None:
        """Only to subscribers. Data that a publisher never reads can cost it its last messages."""
        if any(session is other for other, _ in self._subscriptions.get(wanted[0], ())):
            await super()._publish_retained_messages_for_subscription(wanted, session)

    async def _authenticate(self, *details: Any) -> bool:
        return True

    async def _initialize_client_session(self, reader: "_Reader", *details: Any) -> Any:
        handler, reader.session = await super()._initialize_client_session(reader, *details)
        return handler, reader.session


class _Reader(StreamReaderAdapter):  # type: ignore[misc]
    def __init__(self, reader: asyncio.StreamReader, passing: asyncio.Queue[Any]) -> None:
        super().__init__(reader)
        self._passing, self._first, self._rewound = passing, b"", False
        self.session: Any = None

    def rewind(self) -> None:
        """Give all that was read so far once more."""
        self._rewound = True

    def close(self) -> None:
        self.session = None

    async def read(self, n: int = -1) -> bytes:
        if not 0 <= n <= MAX_PACKET:
            raise AMQTTError("the packet is too large")
        if self._rewound and self._first:
            data, self._first = self._first[:n], self._first[n:]
            return data
        if n == 1:  # a header: the last message must have gone on, and there must be room
            await asyncio.sleep(0)
            while self.session and self.session.delivered_message_queue.qsize():
                await asyncio.sleep(0)
            while self._passing.qsize() > MAX_QUEUED:
                await asyncio.sleep(0.001)
        data = await super().read(n)
        if not self._rewound:
            self._first += data
        return data


class _Writer(StreamWriterAdapter):  # type: ignore[misc]
    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        """Never wait, or each message would keep a task."""
        if self._writer.transport.get_write_buffer_size() > MAX_UNREAD:
            self._writer.transport.abort()
