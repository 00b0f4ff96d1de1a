"""Recordings played as live streams."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from gazestream.core.samples import Samples
from gazestream.core.signal.clock import HOLE
from gazestream.core.trials.marks import NO_TRIAL, Marker, runs
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.payloads import write_frame, write_marker
from gazestream.live.mqtt.topics import topic_level
from gazestream.live.tools.held_names import copies, held
from gazestream.model.fit.progress import Progress, unreported
from gazestream.recordings import Recording

FRAME = 0.02
"""Seconds between messages."""
MAX_FRAME = 4096
MAX_FRAME_SECONDS = 60.0
INFO_EVERY = 5.0


def stream_names(recordings: Sequence[Recording]) -> list[str]:
    """A name for each that is one level of a topic, and its own."""
    names: dict[str, None] = {}
    for recording in recordings:
        name = stem = topic_level(recording.name)
        number = 1
        while name in names:
            name = f"{stem}-{(number := number + 1)}"
        names[name] = None
    return list(names)


async def paced(parts: Iterable[Samples], speed: float = 1.0) -> AsyncIterator[Samples]:
    """Samples in frames, each when it is due. A clock that falls back or leaps takes no time."""
    start, played, last = perf_counter(), 0.0, np.nan
    for samples in parts:
        steps = np.diff(samples.t, prepend=last)
        steps = np.where(np.abs(steps) <= HOLE, steps, 0)
        due = np.maximum.accumulate(played + np.cumsum(steps))
        played, last, sent = due[-1], samples.t[-1], 0
        while sent < len(due):
            now = min((perf_counter() - start) * speed, due[sent] + MAX_FRAME_SECONDS)
            end = min(int(np.searchsorted(due, now, "right")), sent + MAX_FRAME)
            if end > sent:
                yield samples[sent:end]
                sent = end
            await asyncio.sleep(FRAME)


async def with_markers(
    frames: AsyncIterator[Samples],
) -> AsyncIterator[tuple[Marker | None, Samples]]:
    """Frames cut at the edges of trials, without those columns, each after its marker if any."""
    current, last = NO_TRIAL, None
    async for frame in frames:
        for start, stop, label in runs(frame):
            t, marker = float(frame.t[start]), None
            if label != current:
                follows = last is not None and 0 < t - last <= HOLE  # else its clock may be new
                marker, current = Marker(t if follows else None, *label), label
            last = float(frame.t[stop - 1])
            yield marker, replace(frame[start:stop], trial=None, stimulus=None)


async def publish_stream(
    connection: Connection,
    topic: str,
    frames: AsyncIterator[Samples],
    source: Recording,
    speed: float = 1.0,
) -> None:
    """Send frames under `<prefix>/<stream>`, with what `source` knows of its tracker, and end."""
    info, told = json.dumps({"fov": source.fov, "setup": source.setup, "speed": speed}), -np.inf
    try:
        async for marker, frame in with_markers(frames):
            if marker:
                connection.publish(f"{topic}/gaze/marker", write_marker(marker))
            if (source.fov or source.setup or speed != 1) and perf_counter() - told > INFO_EVERY:
                connection.publish(f"{topic}/gaze/info", info)
                told = perf_counter()
            kind, payload = write_frame(frame)
            connection.publish(f"{topic}/{kind}", payload)
    finally:
        connection.publish(f"{topic}/gaze/end", b"")


async def replay(
    recordings: Sequence[Recording],
    connection: Connection,
    prefix: str,
    speed: float = 1.0,
    progress: Progress = unreported,
) -> None:
    """Play all at once, over one connection."""
    total, sent = sum(copies(recording.samples).sum() for recording in recordings), 0

    async def counted(recording: Recording) -> AsyncIterator[Samples]:
        nonlocal sent
        async for frame in paced(held(recording.samples), speed):
            yield frame
            sent += len(frame)

    async with connection.connected():
        playing = asyncio.gather(
            *(
                publish_stream(connection, f"{prefix}/{name}", counted(recording), recording, speed)
                for name, recording in zip(stream_names(recordings), recordings, strict=True)
            )
        )
        try:
            while not playing.done():
                await asyncio.wait([playing], timeout=0.25)
                await connection.flush()
                progress(sent / total)
            playing.result()
        finally:
            playing.cancel()
            await asyncio.gather(playing, return_exceptions=True)
