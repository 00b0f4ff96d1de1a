"""The kernel's rows as messages."""

import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from gazestream.core.classify.decision import REASONS
from gazestream.core.events import EVENTS, FIELDS, PREDICTION, ROW
from gazestream.core.messages import (
    Attention,
    AttentionState,
    Dwell,
    Error,
    Event,
    Fixation,
    Message,
    Prediction,
    Reason,
)
from gazestream.core.rules.attention.settings import ALERTS, UNRESPONSIVE
from gazestream.core.rules.attention.watch import SIGNALS, STATES
from gazestream.core.rules.gestures import Gesture
from gazestream.core.samples import Array
from gazestream.core.signal.health import FAULTS
from gazestream.core.station import Station


class Rows:
    """The buffer that the kernel writes to. It holds the rows of one call."""

    def __init__(self) -> None:
        self.out = np.zeros(1, EVENTS)
        self.count = self.out.view(np.int64).data
        """The number of rows, then of times. A memoryview is read faster than an array."""
        self.times = self.out["times"][0].data.cast("B")
        rows = self.out["rows"][0]
        self._bytes = rows.view(f"V{ROW.itemsize}")
        self._kind, self._t = rows["kind"].item, rows["t"].item
        self._probabilities = rows["probabilities"]
        self._fields = [rows[kind].item for kind in FIELDS]

    def raw(self) -> Array:
        """A copy of the rows as plain bytes, which can be joined and then viewed as ROW."""
        return self._bytes[: self.count[0]].copy()

    def messages(self, stream: str, station: Station) -> list[Message]:
        found = []
        for i in range(self.count[0]):
            kind = self._kind(i)
            fields = self._fields[kind](i)
            if kind == PREDICTION:
                fields += (self._probabilities[i, : len(station.model.classes)].tolist(),)
            found.append(_MAKERS[kind](station, stream, round(self._t(i), 6), *fields))
        return found


class _EachThread(threading.local):
    def __init__(self) -> None:
        self.rows = Rows()


this_thread = _EachThread()
"""Streams share a buffer of rows, but threads must not."""


def _prediction(
    station: Station,
    stream: str,
    t: float,
    best: int,
    reason: int,
    unnatural: float,
    rarity: float,
    shares: list[float],
) -> Prediction:
    classes = station.model.classes
    label, probabilities = (
        None if reason else classes[best],
        dict(zip(classes, shares, strict=True)),
    )
    why = cast("Reason | None", REASONS[reason])
    return Prediction(stream, t, label, shares[best], probabilities, why)


def _fixation(
    station: Station,
    stream: str,
    t: float,
    start: float,
    end: float,
    x: float,
    y: float,
    zone: int,
    cut_short: bool,
) -> Fixation:
    name = station.followed[zone].name if zone >= 0 else None
    return Fixation(stream, t, start, end, round(x, 5), round(y, 5), name, cut_short)


def _fault(station: Station, stream: str, t: float, cause: int, value: float) -> Error:
    return Error(stream, t, FAULTS[cause].format(round(value, 4)))


def _attention(
    station: Station,
    stream: str,
    t: float,
    state: int,
    eyes_on_road: bool,
    alerts: int,
    road_centre: float,
    attend_buffer: float,
    time_away: float,
    perclos: float,
    signal: int,
) -> Attention:
    return Attention(
        stream,
        t,
        cast(AttentionState, STATES[state]),
        eyes_on_road,
        [alert for alert, bit in ALERTS.items() if alerts & bit],
        bool(alerts & UNRESPONSIVE),
        None if road_centre < 0 else round(road_centre, 1),
        attend_buffer,
        time_away,
        None if perclos < 0 else round(perclos, 4),
        SIGNALS[signal],
    )


def _command(station: Station, stream: str, t: float, command: int) -> Event:
    fired = station.commands[command]
    return Event(stream, t, "gesture" if isinstance(fired, Gesture) else "dwell", fired.name)


def _progress(
    station: Station, stream: str, t: float, command: int, zone: int, done: int, progress: float
) -> Dwell:
    aim, place = station.commands[command], station.followed[zone]
    steps = len(aim.zones) if isinstance(aim, Gesture) else 1
    return Dwell(stream, t, aim.name, place.name, round(progress, 3), done + 1, steps)


_MAKERS: tuple[Callable[..., Any], ...] = (
    *(_prediction, _fixation, _fault, _attention, _command, _progress),
)
"""By kind. After the time, each takes its kind's FIELDS."""
