"""Reads one partition of the log: each message once, in order."""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import suppress

from gazestream.live.cluster.jetstream.bus import Bus, Unavailable
from gazestream.live.cluster.jetstream.layout import Layout
from gazestream.live.cluster.jetstream.subjects import levels_of
from gazestream.live.cluster.partitions.lease import Lease

POLL = 0.3
"""Seconds for which a request waits for gaze. If it times out, all gaze so far has been read."""
STALLED = 1.5
"""Seconds without an answer after which the consumer is replaced."""
MAX_BYTES = 2 << 20

Take = Callable[[int, float, str, str, bytes], None]
"""Takes a message's place in the log, when it came, its stream, its kind and its payload."""


class Reader:
    """The server's consumer is thrown away at any doubt, and another starts after `position`."""

    def __init__(self, bus: Bus, layout: Layout, partition: int, lease: Lease, take: Take) -> None:
        self._bus, self._log, self._partition = bus, layout.log, partition
        self._lease, self._take = lease, take
        self.position = lease.terms.covered
        self.read_to = 0.0
        """All gaze that came before this time has been read."""
        self.batch = 64
        self._pull_subject = self._inbox = b""
        self._delivered, self._asked, self._heard = 0, 0.0, 0.0
        self._broken = asyncio.Event()

    def stop(self) -> None:
        """Take nothing more from the present consumer."""
        self._pull_subject = b""
        self._broken.set()

    async def run(self) -> None:
        while True:
            if self._bus.now() < self._lease.until:
                with suppress(Unavailable):
                    await self._read()
            await asyncio.sleep(0.05)

    async def _read(self) -> None:
        bus, name = self._bus, secrets.token_hex(8)
        config = {
            "name": name,
            "filter_subject": f"{self._partition}.>",
            "deliver_policy": "by_start_sequence",
            "opt_start_seq": self.position + 1,
            "ack_policy": "none",
            "inactive_threshold": 5 * 10**9,
            "num_replicas": 1,
            "mem_storage": True,
        }
        stop_listening = await bus.listen(inbox := bus.new_inbox(), self._receive)
        try:
            call = f"CONSUMER.CREATE.{self._log}.{name}"
            await bus.api(call, 1, stream_name=self._log, config=config)
            self._pull_subject = f"$JS.API.CONSUMER.MSG.NEXT.{self._log}.{name}".encode()
            self._inbox, self._delivered = inbox.encode(), 0
            self._broken.clear()
            self._ask()
            while self._pull_subject and bus.now() < self._heard + STALLED:
                with suppress(TimeoutError):
                    async with asyncio.timeout(STALLED / 3):
                        await self._broken.wait()
        finally:
            self.stop()
            await stop_listening()

    def _ask(self) -> None:
        # With max_bytes, the server ends every request with a status, also a full one.
        request = {"batch": self.batch, "max_bytes": MAX_BYTES, "expires": round(POLL * 1e9)}
        self._asked = self._heard = self._bus.now()
        self._bus.send(self._pull_subject, json.dumps(request).encode(), self._inbox)

    def _receive(self, subject: bytes, reply: bytes, payload: bytes, headers: bytes | None) -> None:
        if not self._pull_subject:
            return
        if not reply:
            self._request_ended(headers or b"")
            return
        _, position, delivered, nanoseconds, _ = reply.rsplit(b".", 4)
        came, self._heard = int(nanoseconds) / 1e9, self._bus.now()
        self._delivered += 1
        if int(delivered) != self._delivered or max(came, self._heard) > self._lease.until:
            self.stop()
        elif (at := int(position)) > self.position:
            self.position, self.read_to = at, came
            _, name, *kind = levels_of(subject)
            if not _early_copy(headers) or kind[-1] == "info":
                self._take(at, came, name, "/".join(kind), payload)

    def _request_ended(self, status: bytes) -> None:
        if status.startswith(b"NATS/1.0 408"):
            self.read_to = max(self.read_to, self._asked + POLL)
        elif b"Batch Completed" not in status and b"Exceeds MaxBytes" not in status:
            self.stop()
            return
        self._ask()


def _early_copy(headers: bytes | None) -> bool:
    """The log has a QoS 1 message twice: as it was sent on, and safely, as it was acknowledged.

    Only `info` is taken both times, so that it is never behind the QoS 0 samples that follow it.
    """
    return (
        headers is not None
        and b"Nmqtt-Pub:0" not in headers
        and b"Nmqtt-Pub:" in headers
        and b"Nats-Stream-Source:" not in headers
    )
