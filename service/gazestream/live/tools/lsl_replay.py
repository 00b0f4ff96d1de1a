"""Recordings played as LSL outlets."""

import asyncio
import logging
import socket
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
import pylsl

from gazestream.core.samples import Samples
from gazestream.live.lsl.markers import REPLAY_MARKERS
from gazestream.live.lsl.outlets import open_outlet
from gazestream.live.mqtt.payloads import write_marker
from gazestream.live.tools.held_names import copies, held
from gazestream.live.tools.replay import paced, stream_names, with_markers
from gazestream.model.fit.progress import Progress, unreported
from gazestream.recordings import Recording
from gazestream.recordings.trackers.streams import REPLAY_SOURCE

log = logging.getLogger(__name__)

WAIT_FOR_READER = 10.0
LINGER = 1.0
"""Seconds for further readers to join, and for all to take the last samples."""

_CHANNELS = {"x": ("ScreenX", "normalized"), "y": ("ScreenY", "normalized"), "t": ("", "seconds")}


async def replay(
    recordings: Sequence[Recording],
    speed: float = 1.0,
    progress: Progress = unreported,
) -> None:
    """Play all at once. LSL keeps nothing for a reader that comes late, so wait for one."""
    named = list(zip(stream_names(recordings), recordings, strict=True))
    outlets = [_outlet(*pair, speed) for pair in named]
    marker_outlets = [_marker_outlet(*pair) for pair in named]
    deadline = perf_counter() + WAIT_FOR_READER
    while not all(outlet.have_consumers() for outlet in filter(None, outlets + marker_outlets)):
        if perf_counter() > deadline:
            log.warning("not every stream has a reader yet; playing all the same")
            break
        await asyncio.sleep(0.05)
    await asyncio.sleep(LINGER)
    total, sent = sum(copies(recording.samples).sum() for recording in recordings), 0

    async def play(outlet: Any, marker_outlet: Any, samples: Samples) -> None:
        nonlocal sent
        shift = pylsl.local_clock() - samples.t[0]
        async for marker, frame in with_markers(paced(held(samples), speed)):
            if marker:
                text = write_marker(marker._replace(t=None)).decode()
                marker_outlet.push_sample([text], frame.t[0] + shift)
            values = np.column_stack(list(_columns(frame).values()))
            if frame.zone is not None:
                values = list(map(str, values.flat))  # type: ignore[assignment]
            outlet.push_chunk(values, (frame.t + shift).tolist())
            progress((sent := sent + len(frame)) / total)

    await asyncio.gather(*map(play, outlets, marker_outlets, (r.samples for r in recordings)))
    await asyncio.sleep(LINGER)


def _columns(samples: Samples) -> dict[str, Any]:
    """The stamps are on LSL's clock, so the recording's own times travel as a channel."""
    columns = replace(samples, trial=None, stimulus=None).columns()
    t = columns.pop("t")
    return columns | {"t": t}


def _marker_outlet(name: str, recording: Recording) -> Any:
    if recording.samples.trial is None and recording.samples.stimulus is None:
        return None
    source_id = f"{REPLAY_MARKERS}{name}@{socket.gethostname()}"
    rate = pylsl.IRREGULAR_RATE
    return open_outlet(pylsl.StreamInfo(f"{name}-markers", "Markers", 1, rate, "string", source_id))


def _outlet(name: str, recording: Recording, speed: float) -> Any:
    labels = list(_columns(recording.samples))
    form = "string" if "zone" in labels else "double64"
    source_id = f"{REPLAY_SOURCE}{name}@{socket.gethostname()}"
    info = pylsl.StreamInfo(name, "Gaze", len(labels), pylsl.IRREGULAR_RATE, form, source_id)
    kinds, units = zip(*(_CHANNELS.get(label, ("", "")) for label in labels), strict=True)
    info.set_channel_labels(labels)
    info.set_channel_types(list(kinds))
    info.set_channel_units(list(units))
    ours = info.desc().append_child("gazestream")
    ours.append_child_value("speed", repr(float(speed)))
    if recording.fov:
        ours.append_child_value("width_deg", repr(float(recording.fov.width)))
        ours.append_child_value("height_deg", repr(float(recording.fov.height)))
    if recording.setup:
        ours.append_child_value("setup", recording.setup)
    return open_outlet(info)
