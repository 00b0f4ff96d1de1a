"""LSL streams of one kind, pulled and converted as one.

A chunk has a sample or two. Pulling it from Python would cost more than the engine does, and
converting it as much as converting hundreds.
"""

import ctypes
from collections.abc import Sequence
from time import perf_counter

import numba
import numpy as np
from llvmlite.binding import add_symbol  # type: ignore[import-untyped]
from pylsl.lib import lib

from gazestream.core.jit import Array, HotKernel
from gazestream.core.samples import Packed, Samples, as_rows, row_width
from gazestream.live.hub import Hub
from gazestream.live.lsl.feed import Feed
from gazestream.live.lsl.inlet import BUFFERED, MAX_CHUNK

MIN_CHUNK = 16

_address, _size = numba.uintp, numba.from_dtype(np.dtype(ctypes.c_ulong))
_pull_chunk = numba.types.ExternalFunction(
    "lsl_pull_chunk_d", _size(_address, _address, _address, _size, _size, numba.float64, _address)
)
add_symbol(_pull_chunk.symbol, ctypes.cast(lib.lsl_pull_chunk_d, ctypes.c_void_p).value)


@HotKernel
def _pull_all(inlets: Array, counts: Array, values: Array, stamps: Array) -> int:
    """Put the samples that have come end to end, and count each inlet's. Returns the sum.

    An inlet whose outlet is gone just gives none.
    """
    most, total, error = len(stamps) // max(len(inlets), 1), 0, np.zeros(1, np.int32)
    for i, inlet in enumerate(inlets):
        rows, times = values[total:].ctypes.data, stamps[total:].ctypes.data
        got = _pull_chunk(inlet, rows, times, most * values.shape[1], most, 0.0, error.ctypes.data)
        counts[i] = got // values.shape[1]
        total += counts[i]
    return total


def warm_up() -> None:
    """Compile the pull, or load it from the cache, so that no sample has to wait."""
    _pull_all.run(np.zeros(0, np.uintp), np.zeros(0, np.int64), np.zeros((0, 1)), np.zeros(0))


class Batch:
    """It must be dropped before any of its inlets is closed."""

    def __init__(self, hub: Hub, feeds: Sequence[Feed]) -> None:
        assert feeds[0].layout
        self._hub, self._feeds, self._layout = hub, feeds, feeds[0].layout
        self._inlets = np.array([feed.inlet.handle for feed in feeds], np.uintp)
        self._counts = np.zeros(len(feeds), np.int64)
        channels = feeds[0].inlet.channels
        each = min(max(BUFFERED // (channels * len(feeds)), MIN_CHUNK), MAX_CHUNK)
        self._values = np.empty((each * len(feeds), channels))
        self._stamps = np.empty(each * len(feeds))

    def pull(self) -> None:
        """Hand the hub what has come."""
        if not (total := _pull_all.run(self._inlets, self._counts, self._values, self._stamps)):
            return
        whole = self._layout.samples(self._values[:total], self._stamps[:total])
        rows, width = b"", 0
        # A replay's own times must be held against its stamps, chunk by chunk.
        if self._layout.time is None and row_width(*whole.columns()):
            rows, width = as_rows(whole, whole.x, whole.y)
        flow, now, size, end = self._hub.flow, perf_counter(), 8 * width, 0
        for feed, count in zip(self._feeds, self._counts.tolist(), strict=True):
            if count:
                start, end, feed.heard = end, end + count, now
                frame = rows[start * size : end * size]
                try:
                    if not (frame and flow(feed.name, frame, width, now)):
                        own: Samples = Packed(frame, width) if frame else whole[start:end]
                        feed.push(own, self._stamps[start:end])
                except Exception as error:  # it would end the service, for every stream
                    feed.fail(error)
