"""What is on the LSL network, and how each gaze stream would be read."""

import asyncio
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pylsl

from gazestream.errors import GazestreamError
from gazestream.live.lsl.inlet import Inlet
from gazestream.recordings.trackers.layout import choose_layout
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.streams import StreamInfo
from gazestream.recordings.trackers.units import check_stamps

DISCOVERY = 1.5


@dataclass
class Sighting:
    name: str
    type: str
    host: str
    source_id: str
    channels: int
    declared_hz: float
    gaze: bool
    profile: str | None = None
    rate_hz: float | None = None
    lost: float | None = None
    """The share of samples without gaze."""
    problem: str | None = None


async def survey(options: ReadOptions, seconds: float) -> list[Sighting]:
    """Listen to each gaze stream for `seconds`. Other streams are listed, but not opened."""
    found = await asyncio.to_thread(pylsl.resolve_streams, DISCOVERY)
    seen = await asyncio.gather(*(_sight(one, options, seconds) for one in found))
    return sorted(seen, key=lambda one: (not one.gaze, one.name, one.host, one.source_id))


async def _sight(found: Any, options: ReadOptions, seconds: float) -> Sighting:
    name, kind, source_id = found.name(), found.type(), found.source_id()
    gaze = StreamInfo(name, kind, [], source_id).is_gaze(options.profiles)
    seen = Sighting(
        name, kind, found.hostname(), source_id, found.channel_count(), found.nominal_srate(), gaze
    )
    if gaze:
        try:
            async with Inlet(found) as inlet:
                await _measure(seen, inlet, options, seconds)
        except (GazestreamError, RuntimeError) as error:
            seen.problem = str(error)
    return seen


async def _measure(seen: Sighting, inlet: Inlet, options: ReadOptions, seconds: float) -> None:
    chunks, end = [inlet.pull()], perf_counter() + seconds
    while perf_counter() < end:
        await asyncio.sleep(0.02)
        chunks.append(inlet.pull())
    values, stamps = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    distinct = np.unique(stamps[np.isfinite(stamps)])
    seen.rate_hz = round((len(distinct) - 1) / np.ptp(distinct), 1) if len(distinct) > 1 else 0.0
    layout = choose_layout(inlet.info, options)
    seen.profile = layout.profile.name if layout.eyes else "zones"
    if len(samples := layout.samples(values, stamps)):
        seen.lost = round(float(samples.lost.mean()), 3)
    if layout.eyes:
        check_stamps(stamps)
