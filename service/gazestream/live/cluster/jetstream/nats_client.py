"""nats-py's client, with the few things that its public parts cannot do.

Only this file uses the library's private names. pyproject.toml holds it to the series that was
tested, and test_nats_client.py fails if one of these names changes.
"""

import logging
from collections.abc import Callable
from contextlib import suppress

from nats.aio.client import Client
from nats.aio.subscription import Subscription

log = logging.getLogger(__name__)

Handler = Callable[[bytes, bytes, bytes, bytes | None], None]
"""Takes the subject, the reply subject, the payload and the headers, all as they came."""


class NatsClient(Client):
    def __init__(self) -> None:
        super().__init__()
        self._handlers: dict[int, Handler] = {}

    def server_has(self, feature: str) -> bool:
        """Whether its greeting names `jetstream` or `cluster`. The library does not show that."""
        return bool(self._server_info.get(feature))

    def divert(self, subscription: Subscription, handler: Handler | None) -> None:
        """Hand messages straight to `handler`. The library's queue costs more than the engine."""
        if handler:
            self._handlers[subscription._id] = handler
        else:
            del self._handlers[subscription._id]

    def write(self, commands: bytes) -> None:
        """Send now or never. `publish` must be awaited, and would send again after an outage."""
        if self.is_connected and self._transport:
            with suppress(RuntimeError):  # uvloop's word for a socket that has just closed
                self._transport.write(commands)

    async def _process_msg(
        self, sid: int, subject: bytes, reply: bytes, data: bytes, headers: bytes
    ) -> None:
        if (handler := self._handlers.get(sid)) is None:
            await super()._process_msg(sid, subject, reply, data, headers)
            return
        try:
            handler(subject, reply, data, headers)
        except Exception:  # it would end the connection, for every stream
            log.exception("a message could not be handled")

    async def _process_op_err(self, e: Exception) -> None:
        # The library would wait 30 s for a frozen server to say goodbye, before it tries another.
        if writer := getattr(self._transport, "_io_writer", None):
            writer.transport.abort()
        await super()._process_op_err(e)
