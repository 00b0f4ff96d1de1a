"""What waits to go down one WebSocket. A client that falls behind is dropped, never waited for."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import WSMsgType, web

MAX_WAITING = 4 << 20
"""Bytes that may wait for one client before it is dropped."""
MAX_CLIENTS = 64
BATCH_EVERY = 0.008
"""Seconds from one send to the next, at least, so that a busy service writes in batches."""


class Outbox:
    def __init__(
        self, request: web.Request, counts: Counter[str], as_arrays: bool, largest: int
    ) -> None:
        self._request, self._counts, self._as_arrays = request, counts, as_arrays
        self._socket = web.WebSocketResponse(compress=False, heartbeat=30, max_msg_size=largest)
        self._waiting: list[bytes] = []
        self._bytes = 0
        self._due = asyncio.Event()
        self._dropped = False

    def put(self, text: bytes, now: bool = True) -> None:
        """Queue one JSON value. Unless `now`, it goes with the next that is."""
        self._waiting.append(text)
        self._bytes += len(text)
        if self._bytes > MAX_WAITING:
            self.drop()
        elif now:
            self._due.set()

    def flush(self) -> None:
        if self._waiting:
            self._due.set()

    def drop(self) -> None:
        self._counts["dropped"] += not self._dropped
        self._dropped = True
        self.close()

    def close(self) -> None:
        """A closing handshake would wait behind all that the client has not read."""
        self._waiting, self._bytes = [], 0
        if transport := self._request.transport:
            transport.abort()

    async def serve(
        self, take: Callable[[str], None], take_bytes: Callable[[bytes], None] | None = None
    ) -> web.WebSocketResponse:
        """Send, and hand on each message that comes, until either side closes."""
        await self._socket.prepare(self._request)
        sender = asyncio.create_task(self._send())
        try:
            async for frame in self._socket:
                if frame.type == WSMsgType.TEXT:
                    take(frame.data)
                elif frame.type == WSMsgType.BINARY and take_bytes:
                    take_bytes(frame.data)
        finally:
            sender.cancel()
        return self._socket

    async def _send(self) -> None:
        with suppress(ConnectionError):
            while await self._due.wait():
                self._due.clear()
                texts, self._waiting, self._bytes = self._waiting, [], 0
                for text in [b"[%b]" % b",".join(texts)] if self._as_arrays else texts:
                    await self._socket.send_str(text.decode())
                await asyncio.sleep(BATCH_EVERY)


class Clients:
    """All open WebSockets."""

    def __init__(self) -> None:
        self.open: set[Outbox] = set()
        self.counts = Counter[str]()

    @asynccontextmanager
    async def welcome(
        self, request: web.Request, as_arrays: bool, largest: int = 4096
    ) -> AsyncIterator[Outbox]:
        """`largest` is the most bytes that the client may send in one message."""
        if len(self.open) >= MAX_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_CLIENTS} WebSockets are open already")
        self.open.add(outbox := Outbox(request, self.counts, as_arrays, largest))
        try:
            yield outbox
        finally:
            self.open.remove(outbox)

    def close(self) -> None:
        for outbox in self.open:
            outbox.close()
