"""One service to a prefix, or each command would go out twice.

A service that hears another say `online` answers with a claim: when it started. The younger of
the two stands by. It asks twice a second, and takes over when the older no longer answers.
"""

import asyncio
import json
import secrets
import time
from contextlib import suppress

from gazestream.live.mqtt.connection import Connection
from gazestream.settings import Settings

ASK_EVERY = 0.5
TAKE_OVER_AFTER = 2.0
"""Seconds without an answer after which a service that stands by takes over."""


class PrefixTaken(Exception):
    """An older service has this prefix."""


def _claims(prefix: str) -> str:
    return f"{prefix}/status/service/claim"


def _since(payload: bytes) -> str:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return str(json.loads(payload)["since"] or "")
    return ""


class Presence:
    """Keeps `status` true. Unless `alone`, others are welcome: they are a cluster's workers."""

    def __init__(self, connection: Connection, prefix: str, alone: bool = True) -> None:
        self.leaving = False
        self._connection, self._claims = connection, _claims(prefix)
        self._since = f"{time.time():017.6f}-{secrets.token_hex(4)}"
        self._alone, self._echoes = alone, 0
        self._taken = asyncio.Event()
        connection.on_connect.append(self._connected)
        connection.subscribe(f"{prefix}/status", self._hear_status)
        if alone:
            connection.subscribe(self._claims, self._hear_claim)

    async def run(self) -> None:
        await self._taken.wait()
        raise PrefixTaken

    def _connected(self) -> None:
        self._echoes = 1  # the connection has just said `online` itself

    def _hear_status(self, topic: str, status: bytes) -> None:
        if self.leaving:
            return
        if status == b"offline":  # another's last will
            self._echoes += 1
            self._connection.publish(topic, "online", retain=True)
        elif self._echoes:
            self._echoes -= 1
        elif self._alone:
            self._claim()

    def _hear_claim(self, _: str, payload: bytes) -> None:
        since = _since(payload)
        if self.leaving or since == self._since:
            return
        if since and since < self._since:
            self.leaving = True
            self._connection.withdraw()
            self._taken.set()
        else:
            self._claim()

    def _claim(self) -> None:
        self._connection.publish(self._claims, json.dumps({"since": self._since}))


async def stand_by(settings: Settings) -> None:
    """Return once no service answers on the prefix."""
    connection, answered = Connection(settings), asyncio.Event()
    topic = _claims(settings.prefix)
    connection.subscribe(topic, lambda _, payload: answered.set() if _since(payload) else None)
    async with asyncio.TaskGroup() as group:
        connected, unanswered = group.create_task(connection.run()), 0
        while unanswered * ASK_EVERY < TAKE_OVER_AFTER:
            await connection.ready.wait()
            answered.clear()
            connection.publish(topic, json.dumps({"since": None}))
            await asyncio.sleep(ASK_EVERY)
            unanswered = 0 if answered.is_set() else unanswered + 1
        connected.cancel()
