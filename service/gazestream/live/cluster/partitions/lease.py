"""Who has a partition, and its checkpoint. JetStream's compare-and-set decides both."""

import asyncio
import base64
import secrets
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from gazestream.errors import GazestreamError
from gazestream.live.cluster.jetstream.bus import Bus, Conflict, Missing, Unavailable
from gazestream.live.cluster.jetstream.layout import Layout, retrying

LEASE = 1.2
"""Seconds for which a partition stays with a worker that has gone silent."""
RENEW_EVERY = 0.3
PIECE = 256 << 10
"""Bytes of a checkpoint in one message. A server takes 1 MiB by default."""


class LeaseLost(GazestreamError):
    """Another worker has the partition."""


class Terms(BaseModel):
    """A lease as it is stored."""

    holder: str = ""
    until: float = 0.0
    """On the servers' clock. No holder so far has acted on gaze that came later."""
    fired: float | None = None
    """No holder has sent a command for gaze that came later. Without it, `until` says that."""
    covered: int = 0
    """The last message of the log that is in the checkpoint."""
    pieces: list[int] = []
    """The checkpoint, as messages of the store."""


class Lease:
    def __init__(self, bus: Bus, layout: Layout, partition: int) -> None:
        self._bus, self._store = bus, layout.store
        self._subject = layout.subject("state", "lease", partition)
        self._pieces = layout.subject("state", "checkpoint", partition)
        self._revision, self._writing = 0, asyncio.Lock()
        self.terms = Terms()
        self.since = self.until = 0.0
        """Gaze that came between these times is ours alone to act on."""
        self.fired = 0.0
        """Commands for gaze that came after this were sent by no earlier holder."""

    async def claim(self) -> bool:
        """Take the partition if it is free, or soon will be."""
        with suppress(Conflict, Unavailable):
            self._revision, found = await self._read()
            await asyncio.sleep(min(found.until - self._bus.now() + 0.002, LEASE))
            if self._bus.now() > found.until:
                self.since = found.until
                self.fired = found.until if found.fired is None else found.fired
                ours = {"holder": secrets.token_hex(8), "fired": self.fired}
                self.terms = found.model_copy(update=ours)
                await self._write(self._bus.now() + LEASE)
                return True
        return False

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(RENEW_EVERY)
            await retrying(self._renew)

    async def note_fired(self, came: float) -> None:
        """Store that commands up to this time are ours, before they are sent."""
        self.terms.fired = came
        await retrying(self._renew)

    async def release(self, acted: float) -> None:
        """Leave to the next holder all gaze that came after this time."""
        self.until = 0.0
        await retrying(lambda: self._renew(max(acted, self.since)), LEASE)

    async def load(self) -> bytes | None:
        """The checkpoint, or None if it has expired."""
        try:
            return b"".join([(await self._get(seq=piece))[1] for piece in self.terms.pieces])
        except Missing:
            return None

    async def save(self, covered: int, checkpoint: bytes) -> None:
        """A checkpoint is valid only once the lease names it, so an old holder overwrites none."""
        before, pieces = self.terms.pieces, []
        for start in range(0, len(checkpoint), PIECE):
            subject = f"{self._pieces}.{secrets.token_hex(8)}"
            stored = await self._bus.ask(subject, checkpoint[start : start + PIECE], 3)
            pieces.append(stored["seq"])
        async with self._writing:
            self.terms.covered, self.terms.pieces = covered, pieces
        await self._renew()
        if before:
            older = {"filter": f"{self._pieces}.*", "seq": max(before) + 1}
            await self._bus.api(f"STREAM.PURGE.{self._store}", 2, **older)

    async def _renew(self, until: float | None = None) -> None:
        async with self._writing:
            try:
                await self._write(until)
            except Conflict:  # with another worker, or with a write of ours that seemed to fail
                revision, found = await self._read()
                if found.holder != self.terms.holder:
                    raise LeaseLost("another worker has taken it") from None
                self._revision = revision
                raise Unavailable("a lease was not renewed") from None

    async def _write(self, until: float | None) -> None:
        self.terms.until = max(self._bus.now() + LEASE, self.until) if until is None else until
        expected = {"Nats-Expected-Last-Subject-Sequence": str(self._revision)}
        payload = self.terms.model_dump_json().encode()
        self._revision = (await self._bus.ask(self._subject, payload, 1, expected))["seq"]
        self.until = self.terms.until

    async def _read(self) -> tuple[int, Terms]:
        try:
            revision, payload = await self._get(last_by_subj=self._subject)
        except Missing:
            return 0, Terms()
        return revision, Terms.model_validate_json(payload)

    async def _get(self, **which: Any) -> tuple[int, bytes]:
        found = (await self._bus.api(f"STREAM.MSG.GET.{self._store}", 1, **which))["message"]
        return found["seq"], base64.b64decode(found["data"])
