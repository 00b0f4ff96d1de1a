"""One LSL stream, read without ever waiting: each call to liblsl has a timeout of zero."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pylsl
from pylsl.util import TimeoutError as NotYet

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.live.lsl.threads import giving_way
from gazestream.recordings.trackers.streams import StreamInfo

BUFFERED = 1 << 17
"""Samples that liblsl keeps for us: two minutes at 1,000 Hz."""
MAX_CHUNK = 4096
MAX_RATE = 100_000
MAX_TEXT = 1024
OPEN_WITHIN = 5.0

T = TypeVar("T")


class Inlet:
    """Use it with `async with`. Once its outlet is gone, calls raise pylsl's `LostError`."""

    info: StreamInfo
    """With the channels, which discovery leaves out."""

    def __init__(self, found: Any) -> None:
        rate = found.nominal_srate() or 100  # liblsl's figure for an irregular stream
        if not 0 < rate <= MAX_RATE:
            raise GazestreamError(f"it declares {rate:g} Hz; the limit is {MAX_RATE:,}")
        if found.channel_format() == pylsl.cf_undefined or not found.channel_count():
            raise GazestreamError("it has no channels, or does not state their format")
        # liblsl's own recovery would hide the loss, and keep the channels of the old outlet.
        seconds = math.ceil(BUFFERED / max(rate, 1))
        self._inlet = pylsl.StreamInlet(found, seconds, recover=False, as_numpy=True)
        self._rows = min(MAX_CHUNK, BUFFERED // found.channel_count())
        self.waiting: Callable[[], int] = self._inlet.samples_available
        self.channels: int = found.channel_count()
        self.handle: int = self._inlet.obj.value
        """For calling liblsl itself, while the inlet is open."""

    async def __aenter__(self) -> "Inlet":
        try:
            async with asyncio.timeout(OPEN_WITHIN):
                self.info = StreamInfo.from_xml((await _soon(self._inlet.info)).as_xml())
                await _soon(self._open)
        except TimeoutError:
            raise GazestreamError(
                "it is announced, but does not answer; a firewall may block its TCP port"
            ) from None
        return self

    def _open(self, timeout: float) -> None:
        with giving_way():  # this starts the thread that receives
            self._inlet.open_stream(timeout)

    async def __aexit__(self, *_: object) -> None:
        last = [self._inlet]
        del self._inlet, self.waiting
        await asyncio.to_thread(last.clear)  # this joins liblsl's threads

    def pull(self) -> tuple[Array, Array]:
        """The values that have come, with a row for each sample, and their stamps as sent."""
        values, stamps = self._inlet.pull_chunk(0.0, self._rows)
        if values.dtype != object:
            return values.copy(), stamps.copy()  # the buffers around them are far larger
        text = [value[:MAX_TEXT].decode("utf-8", "replace") for value in values.flat]
        return np.array(text, object).reshape(values.shape), stamps

    def correction(self) -> float | None:
        """What to add to a stamp to put it on this machine's clock, once that is measured."""
        with suppress(NotYet):
            return self._inlet.time_correction(0.0)
        return None


async def _soon(call: Callable[[float], T]) -> T:
    while True:
        with suppress(NotYet):
            return call(0.0)
        await asyncio.sleep(0.01)
