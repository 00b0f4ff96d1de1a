"""XDF, as LabRecorder writes it. Each gaze stream in it is a recording."""

import io
import logging
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyxdf

from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError, about
from gazestream.recordings.formats import text
from gazestream.recordings.recording import InParts, Recording, UnusableError
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.layout import Layout, choose_layout
from gazestream.recordings.trackers.markers import Marker, Timeline, parse_value
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.streams import StreamInfo

log = logging.getLogger(__name__)

MAX_STREAMS = 200
_HEADER, _SAMPLES, _CLOCK_OFFSET = 2, 3, 4


@dataclass
class _Stream:
    info: StreamInfo
    header: bytes
    chunks: list[tuple[int, int]] = field(default_factory=list)
    """The place and size of each chunk of samples."""
    offsets: list[tuple[float, ...]] = field(default_factory=list)
    """Times on the stream's clock, and what to add to each for the recorder's clock."""

    def offset(self, t: Array) -> Array:
        if not self.offsets:
            return np.zeros_like(t)
        times, offsets = np.transpose(sorted(self.offsets))
        return np.asarray(np.interp(t, times, offsets))


def read_xdf(path: Path, stem: str, options: ReadOptions) -> Iterator[InParts]:
    streams = _find_streams(path, options)
    gaze = [stream for stream in streams if stream.info.is_gaze(options.profiles)]
    markers = _read_markers(path, [s for s in streams if s.info.is_markers() and s not in gaze])
    names, errors, found = [stream.info.name for stream in gaze], [], False
    for number, stream in enumerate(gaze, 1):
        try:
            layout = choose_layout(stream.info, options)
            parts = _parts(path, stream, layout, _timeline(markers, stream, layout))
            first = next(parts)
        except GazestreamError as error:
            errors.append(error)
            continue
        name = stream.info.name + f"-{number}" * (names.count(stream.info.name) > 1)
        recording = Recording(stem if len(gaze) == 1 else name, first, fov=layout.fov)
        recording.setup, recording.screen, found = layout.setup, layout.screen, True
        yield recording, chain([first], parts)
    if not found:
        others = ", ".join(f"{s.info.name[:40]!r} ({s.info.type[:40]!r})" for s in streams[:20])
        raise errors[0] if errors else GazestreamError(f"has no gaze stream among: {others}")
    for problem in errors:
        log.warning("%s: %s", path, problem)


def _find_streams(path: Path, options: ReadOptions) -> list[_Stream]:
    streams: dict[bytes, _Stream] = {}
    wanted = set()
    with path.open("rb") as file:
        for tag, key, size in _walk(file, path):
            if tag == _HEADER:
                if key in streams or len(streams) == MAX_STREAMS:
                    raise GazestreamError(f"repeats a stream, or has over {MAX_STREAMS:,}")
                body = file.read(size)
                info = StreamInfo.from_xml(body.decode("utf-8", errors="replace"))
                streams[key] = _Stream(info, body)
                if info.is_gaze(options.profiles) or info.is_markers():
                    wanted.add(key)
            elif key in wanted and tag == _SAMPLES:
                streams[key].chunks.append((file.tell(), size))
            elif key in wanted and tag == _CLOCK_OFFSET and size == 16:
                streams[key].offsets.append(struct.unpack("<2d", file.read(size)))
    return list(streams.values())


def _walk(file: BinaryIO, path: Path) -> Iterator[tuple[int, bytes, int]]:
    """Each chunk's tag, stream id and size, with the file at its content."""
    place, end = 4, os.fstat(file.fileno()).st_size
    while place < end:
        file.seek(place)
        width = file.read(1)[0]
        length = int.from_bytes(file.read(width), "little")
        if place + 1 + width + length > end and width in (1, 4, 8):
            log.warning("%s: cut short at byte %d; reading what comes before", path, place)
            return
        if width not in (1, 4, 8) or length < 2:
            raise GazestreamError(f"is damaged at byte {place}")
        place += 1 + width + length
        if length >= 6:
            yield int.from_bytes(file.read(2), "little"), file.read(4), length - 6


def _chunk(tag: int, body: bytes) -> bytes:
    return struct.pack("<BQHI", 8, len(body) + 6, tag, 1) + body


def _load(path: Path, stream: _Stream) -> Iterator[tuple[Any, Array]]:
    """A stream's values and stamps, a few megabytes at a time.

    pyxdf trusts the lengths and counts in a file, so it is handed checked chunks only.
    """

    def parse(chunks: list[bytes]) -> tuple[Any, Array]:
        content = io.BytesIO(b"".join([b"XDF:", _chunk(_HEADER, stream.header), *chunks]))
        try:
            # Removing jitter would spread samples over real gaps.
            (loaded,), _ = pyxdf.load_xdf(
                content, synchronize_clocks=False, dejitter_timestamps=False
            )
        except Exception as error:  # pyxdf has no error of its own
            raise GazestreamError(f"is damaged ({error!r})") from None
        return loaded["time_series"], loaded["time_stamps"]

    chunks: list[bytes] = []
    held = 0
    with path.open("rb") as file:
        for place, size in stream.chunks:
            file.seek(place)
            body = file.read(size)
            count = int.from_bytes(body[1 : 1 + body[0]], "little") if body else 1
            if count * (1 + len(stream.info.channels)) > size:
                raise GazestreamError(f"is damaged before byte {place + size}")
            # A sample without a stamp of its own needs the one before it.
            if held > text.BLOCK_BYTES and body[1 + body[0] : 2 + body[0]] == b"\x08":
                yield parse(chunks)
                chunks, held = [], 0
            chunks.append(_chunk(_SAMPLES, body))
            held += size
    yield parse(chunks)


def _read_markers(path: Path, streams: list[_Stream]) -> list[tuple[float, Marker]]:
    """With their times on the recorder's clock."""
    markers = []
    for stream in streams:
        try:
            for values, stamps in _load(path, stream):
                for row, t in zip(values, stamps + stream.offset(stamps), strict=True):
                    if marker := parse_value(row[0]):
                        markers.append((t, marker))
        except (GazestreamError, IndexError) as error:
            log.warning("%s: the markers of %r are left out: %s", path, stream.info.name, error)
    return markers


def _timeline(markers: list[tuple[float, Marker]], gaze: _Stream, layout: Layout) -> Timeline:
    """On the clock that stamps the gaze. The experiment may have run on another machine."""
    times = np.array([t for t, _ in markers], float)
    times -= gaze.offset(times - gaze.offset(times))
    own = layout.time is None  # a replay's times are not its stamps
    return Timeline(
        (marker.t if own and marker.t is not None else t, marker)
        for t, (_, marker) in zip(times, markers, strict=True)
    )


def _parts(path: Path, stream: _Stream, layout: Layout, timeline: Timeline) -> Iterator[Samples]:
    mapping, count, checked = layout.mapping, 0, False
    with about(f"stream {stream.info.name[:200]!r}"):
        for values, stamps in _load(path, stream):
            samples = layout.read(values, stamps)
            samples.trial, samples.stimulus = timeline.at(stamps)
            samples = samples[np.abs(samples.t) < units.MAX_TIME]
            if layout.eyes and not count:
                units.check_stamps(samples.t)
            if not checked and samples.x is not None and samples.y is not None:
                x, y = units.some_tracked(samples.x, samples.y)
                if checked := bool(len(x)):
                    mapping.profile = units.with_checked_unit(x, y, mapping.profile, layout.screen)
            if len(samples):
                count += len(samples)
                yield mapping.place(samples, layout.screen)
        if not count:
            raise UnusableError("holds no samples")
