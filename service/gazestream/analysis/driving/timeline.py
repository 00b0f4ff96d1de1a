"""A recorded drive through the engine: its alerts, and what the report draws of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from gazestream.analysis.driving.alerts import Span, alert_spans
from gazestream.core.messages import Attention, Error, Message
from gazestream.core.pipeline import NAMES
from gazestream.core.samples import Array, Samples, join
from gazestream.core.signal.shapes import zones_at
from gazestream.core.signal.zones import ELSEWHERE, LOST
from gazestream.core.stream import Stream

HEAD_ONLY = LOST - 1
MOST_DRIVES = 30
"""In one report."""
MOST_FAULTS = 10


@dataclass
class Timeline:
    name: str
    rows: dict[int, tuple[str, str | None]]
    """For each code in `zone`, what it is called and its role."""
    parts: list[Samples] = field(default_factory=list)
    """With codes in place of the zones' names."""
    attention: list[Attention] = field(default_factory=list)
    alerts: list[Span] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    usable: bool = False

    @classmethod
    def of(cls, stream: Stream) -> "Timeline":
        rows: dict[int, tuple[str, str | None]] = {
            i: (zone.name, zone.role) for i, zone in enumerate(stream.station.followed)
        }
        rows |= {ELSEWHERE: ("elsewhere", None), HEAD_ONLY: ("head only", "lost")}
        return cls(stream.name, rows | {LOST: ("no gaze", "lost")})

    def add(self, stream: Stream, samples: Samples) -> None:
        codes = _zone_codes(stream, samples).astype(np.int8)
        if samples.head_yaw is not None:
            codes[(codes == LOST) & np.isfinite(samples.head_yaw)] = HEAD_ONLY
        lines = {key: getattr(samples, key) for key in ("speed_kmh", "eyelid", "head_yaw")}
        self.parts.append(Samples(samples.t, zone=codes, **lines))

    def note(self, messages: list[Message]) -> None:
        self.attention += [m for m in messages if isinstance(m, Attention)]
        self.faults += [m.message for m in messages if isinstance(m, Error)]
        del self.faults[MOST_FAULTS:]

    @property
    def samples(self) -> Samples:
        samples = join(self.parts)
        return samples[np.isfinite(samples.t)]


def follow(stream: Stream, parts: Iterable[Samples], draw: bool) -> Timeline:
    drive = Timeline.of(stream)
    for part in parts:
        drive.note(stream.push(part))
        if draw:
            drive.add(stream, part)
    # A stream that is refusing its samples has not shown that the drive was free of alerts.
    drive.usable = not stream.refusing
    drive.note(stream.finish())
    drive.usable &= bool(drive.attention)
    drive.alerts = alert_spans(drive.attention, round(stream.t, 6))
    return drive


def _zone_codes(stream: Stream, samples: Samples) -> Array:
    station = stream.station
    if samples.zone is not None:
        return np.array([station.zone_code(name) % NAMES + LOST for name in samples.zone])
    gaze = station.corrected(samples, stream.source_fov).with_positions(stream.fov)
    plan = station.plan(stream.fov)[0]
    return zones_at(plan["shapes"][: plan["drawn"]], np.array([gaze.x, gaze.y], float).T.copy())
