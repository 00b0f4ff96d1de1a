"""A worker's stand-in for the MQTT connection, so that its outputs need not know of NATS."""

import asyncio
import math
from contextlib import AbstractAsyncContextManager
from itertools import cycle
from time import perf_counter

from gazestream.live.cluster.jetstream.bus import Bus
from gazestream.live.cluster.jetstream.subjects import subject_of
from gazestream.live.mqtt.client import Client
from gazestream.live.mqtt.connection import PROBE_EVERY, Connection
from gazestream.live.mqtt.presence import Presence
from gazestream.settings import Settings


class Link(Connection):
    """Messages go by NATS, ahead of the checkpoint that covers them.

    Retained messages, the last will and subscriptions are MQTT's, so they go by a listener.
    """

    def __init__(self, bus: Bus, listeners: list[Settings]) -> None:
        status = f"{bus.settings.prefix}/status"
        super().__init__(listeners[0], status)
        self._bus, self._brokers = bus, cycle(s.broker for s in listeners if s.broker)
        self._pinged, self._bus_trip = math.inf, 0.0
        self._presence = Presence(self, bus.settings.prefix, alone=False)

    def publish(self, topic: str, payload: bytes | str, retain: bool = False) -> None:
        if retain:
            super().publish(topic, payload, retain)
        else:
            data = payload.encode() if isinstance(payload, str) else payload
            self._bus.send(subject_of(topic), data)

    def lag(self) -> float:
        waited = perf_counter() - self._pinged
        return max(self._bus_trip, waited) if self._bus.is_connected else math.inf

    def oldest(self) -> float:
        """The log stamps its gaze, so the hub knows that age, and only the way out is left."""
        return self.lag()

    async def probe(self) -> None:
        while True:
            self._pinged = perf_counter()
            self._bus_trip, self._pinged = await self._bus.round_trip(), math.inf
            await asyncio.sleep(PROBE_EVERY)

    def leave(self, last: bool) -> None:
        """Only the last worker says `offline` as it goes."""
        self._presence.leaving = True
        if not last:
            self.withdraw()

    def connected(self) -> AbstractAsyncContextManager[Client]:  # type: ignore[override]
        self.broker = next(self._brokers)
        return super().connected()
