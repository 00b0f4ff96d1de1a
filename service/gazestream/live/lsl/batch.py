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
from gazestream.core.samples import Packed, Samples
from gazestream.live.hub import Hub
from gazestream.live.lsl.converter import CONVERTER, convert, converter, width_of
from gazestream.live.lsl.feed import Feed
from gazestream.live.lsl.inlet import BUFFERED, MAX_CHUNK

MIN_CHUNK = 16

_address, _size = numba.uintp, numba.from_dtype(np.dtype(ctypes.c_ulong))
_pull_chunk = numba.types.ExternalFunction(
    "lsl_pull_chunk_d", _size(_address, _address, _address, _size, _size, numba.float64, _address)
)
add_symbol(_pull_chunk.symbol, ctypes.cast(lib.lsl_pull_chunk_d, ctypes.c_void_p).value)


@HotKernel
def _pull_all(
    inlets: Array, converters: Array, values: Array, counts: Array, stamps: Array, rows: Array
) -> int:
    """Put the samples that have come end to end, and count each inlet's. Returns the sum.

    An inlet whose outlet is gone just gives none.
    """
    total, error = 0, np.zeros(1, np.int32)
    for i, inlet in enumerate(inlets):
        to, times, most = values.ctypes.data, stamps[total:].ctypes.data, len(values)
        got = _pull_chunk(inlet, to, times, values.size, most, 0.0, error.ctypes.data)
        counts[i] = got // values.shape[1]
        for k in range(counts[i]):
            convert(converters[0], values[k], stamps[total], rows[total])
            total += 1
    return total


def warm_up() -> None:
    """Compile the kernel, or load it from the cache, so that no sample has to wait."""
    inlets, counts, table = np.zeros(0, np.uintp), np.zeros(0, np.int64), np.zeros((0, 0))
    _pull_all.run(inlets, np.zeros(1, CONVERTER), table, counts, np.zeros(0), table)


class Batch:
    """It must be dropped before any of its inlets is closed."""

    def __init__(self, hub: Hub, feeds: Sequence[Feed]) -> None:
        layout, channels = feeds[0].layout, feeds[0].inlet.channels
        assert layout
        self._hub, self._feeds, self._width = hub, feeds, width_of(layout)
        self._angles = layout.mapping.kind != "x"
        # A replay's own times must be held against its stamps, chunk by chunk.
        self._in_lanes = layout.time is None and not self._angles
        each = min(max(BUFFERED // (channels * len(feeds)), MIN_CHUNK), MAX_CHUNK)
        inlets = np.array([feed.inlet.handle for feed in feeds], np.uintp)
        counts, rows = np.zeros(len(feeds), np.int64), np.empty((each * len(feeds), self._width))
        self._stamps, values = np.empty(len(rows)), np.empty((each, channels))
        self._arrays = inlets, converter(layout), values, counts, self._stamps, rows
        self._counts, self._rows = counts.data, rows.data.cast("B")

    def pull(self) -> None:
        """Hand the hub what has come."""
        if not (total := _pull_all.run(*self._arrays)):
            return
        flow, width, size = self._hub.flow, self._width, 8 * self._width
        rows, now, end = self._rows[: total * size].tobytes(), perf_counter(), 0
        for feed, count in zip(self._feeds, self._counts, strict=True):
            if count:
                start, end, feed.heard = end, end + count, now
                frame = rows[start * size : end * size]
                try:
                    if not (self._in_lanes and flow(feed.name, frame, width, now)):
                        feed.push(self._samples(frame), self._stamps[start:end])
                except Exception as error:  # it would end the service, for every stream
                    feed.fail(error)

    def _samples(self, frame: bytes) -> Samples:
        samples = Packed(frame, self._width)
        if self._angles:
            samples.yaw, samples.pitch, samples.x, samples.y = samples.x, samples.y, None, None
        return samples
