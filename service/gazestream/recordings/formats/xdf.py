"""XDF, as LabRecorder writes it. Each gaze stream in it is a recording."""

import io
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyxdf

from gazestream.errors import GazestreamError
from gazestream.recordings.formats.header import about
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.layout import choose_layout
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.streams import StreamInfo

log = logging.getLogger(__name__)

MAX_STREAMS = 200
_HEADER, _SAMPLES = 2, 3


def read_xdf(path: Path, options: ReadOptions) -> list[Recording]:
    streams, chunks = _gaze_chunks(path, options)
    recordings, errors = [], []
    for key, content in chunks.items():
        try:
            recordings.append(_read_stream(streams[key], content, options))
        except GazestreamError as error:
            errors.append(error)
    if not recordings:
        found = ", ".join(f"{s.name[:40]!r} ({s.type[:40]!r})" for s in [*streams.values()][:20])
        raise errors[0] if errors else GazestreamError(f"has no gaze stream among: {found}")
    for problem in errors:
        log.warning("%s: %s", path, problem)
    names = [recording.name for recording in recordings]
    for number, recording in enumerate(recordings, 1):
        if len(chunks) == 1:
            recording.name = path.stem
        elif names.count(recording.name) > 1:
            recording.name += f"-{number}"
    return recordings


def _gaze_chunks(
    path: Path, options: ReadOptions
) -> tuple[dict[bytes, StreamInfo], dict[bytes, io.BytesIO]]:
    """All streams, and each gaze stream as an XDF file of its own.

    pyxdf trusts the lengths and counts in a file, so it is handed checked chunks only.
    """
    streams: dict[bytes, StreamInfo] = {}
    chunks: dict[bytes, io.BytesIO] = {}
    with path.open("rb") as file:
        for tag, key, size in _walk(file, path):
            if tag != _HEADER and not (tag == _SAMPLES and key in chunks):
                continue
            body = file.read(size)
            if tag == _HEADER:
                if key in streams or len(streams) == MAX_STREAMS:
                    raise GazestreamError(f"repeats a stream, or has over {MAX_STREAMS:,}")
                streams[key] = StreamInfo.from_xml(body.decode("utf-8", errors="replace"))
                if not streams[key].is_gaze(options.profiles):
                    continue
                chunks[key] = io.BytesIO()
                chunks[key].write(b"XDF:")
            else:
                count = int.from_bytes(body[1 : 1 + body[0]], "little") if body else 1
                if count * (1 + len(streams[key].channels)) > size:
                    raise GazestreamError(f"is damaged before byte {file.tell()}")
            length = (size + 6).to_bytes(8, "little")
            chunks[key].write(b"\x08" + length + tag.to_bytes(2, "little") + key + body)
    return streams, chunks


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


def _read_stream(stream: StreamInfo, content: io.BytesIO, options: ReadOptions) -> Recording:
    layout = choose_layout(stream, options)
    with about(f"stream {stream.name[:200]!r}"):
        content.seek(0)
        try:
            # Removing jitter would spread samples over real gaps.
            (loaded,), _ = pyxdf.load_xdf(
                content, synchronize_clocks=False, dejitter_timestamps=False
            )
        except Exception as error:  # pyxdf has no error of its own
            raise GazestreamError(f"is damaged ({error!r})") from None
        t = loaded["time_stamps"]
        if not len(t):
            raise GazestreamError("holds no samples")
        samples = layout.recording(loaded["time_series"], t)
        samples = samples[np.abs(samples.t) < units.MAX_TIME]
        if not len(samples):
            raise GazestreamError("holds no valid times")
        if layout.eyes:
            units.check_stamps(samples.t)
    return Recording(stream.name, samples, fov=layout.fov, setup=layout.setup, screen=layout.screen)
