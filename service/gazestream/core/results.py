"""The kernel's rows as messages."""

import struct
import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from gazestream.core.classify.decision import REASONS
from gazestream.core.events import EVENTS, FIELDS, MAX_CLASSES, ROW
from gazestream.core.jit import address_of
from gazestream.core.messages import (
    Attention,
    AttentionState,
    Dwell,
    Error,
    Event,
    Fixation,
    Message,
    Prediction,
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
        out = np.zeros(1, EVENTS)
        self.address = address_of(out)
        self._count = out.view(np.int64).data  # a memoryview is read faster than an array
        self._rows = out["rows"][0].view(f"V{ROW.itemsize}")
        self._bytes = self._rows.view(np.uint8).data

    def raw(self) -> Array:
        """A copy of the rows as plain bytes, which can be joined and then viewed as ROW."""
        return self._rows[: self._count[0]].copy()

    def messages(self, stream: str, station: Station) -> list[Message]:
        rows, found, at, end = self._bytes, [], 0, self._count[0] * _SIZE
        while at < end:  # a range takes longer to make than the usual two rows take to walk
            found.append(_MAKERS[rows[at]](station, stream, rows, at))
            at += _SIZE
        return found


class _EachThread(threading.local):
    def __init__(self) -> None:
        self.rows = Rows()


this_thread = _EachThread()
"""Streams share a buffer of rows, but threads must not."""


_CODES = {"int64": "q", "float64": "d", "bool": "?"}


def _reader(kind: str) -> Callable[[memoryview, int], tuple[Any, ...]]:
    """Reads the row at an offset: its time, and its kind's FIELDS."""
    form, fields = f"{ROW.fields['t'][1]}xd", FIELDS[kind]  # type: ignore[index]
    form += "".join(_CODES[fields[name].name] for name in fields.names or ())
    return struct.Struct(form).unpack_from


_SIZE, _SHARES = ROW.itemsize, ROW.fields["probabilities"][1]  # type: ignore[index]
_read_shares = [struct.Struct(f"{_SHARES}x{n}d").unpack_from for n in range(MAX_CLASSES + 1)]
_read_prediction = _reader("prediction")
_read_fixation, _read_fault, _read_attention, _read_command, _read_progress = map(
    _reader, ["fixation", "fault", "attention", "command", "progress"]
)


def _prediction(station: Station, stream: str, rows: memoryview, at: int) -> Prediction:
    t, best, reason, _, _ = _read_prediction(rows, at)
    classes = station.model.card.classes
    shares = _read_shares[len(classes)](rows, at)
    probabilities = dict(zip(classes, shares))  # noqa: B905 (the keyword takes as long as the rest)
    label = None if reason else classes[best]
    return Prediction(stream, t, label, shares[best], probabilities, REASONS[reason])


def _fixation(station: Station, stream: str, rows: memoryview, at: int) -> Fixation:
    t, start, end, _, _, x, y, zone, cut_short = _read_fixation(rows, at)
    name = station.followed[zone].name if zone >= 0 else None
    return Fixation(stream, t, start, end, x, y, name, cut_short)


def _fault(station: Station, stream: str, rows: memoryview, at: int) -> Error:
    t, cause, value = _read_fault(rows, at)
    return Error(stream, t, FAULTS[cause].format(round(value, 4)))


def _attention(station: Station, stream: str, rows: memoryview, at: int) -> Attention:
    t, state, on_road, alerts, centre, buffer, away, perclos, signal = _read_attention(rows, at)
    return Attention(
        stream,
        t,
        cast(AttentionState, STATES[state]),
        on_road,
        [alert for alert, bit in ALERTS.items() if alerts & bit],
        bool(alerts & UNRESPONSIVE),
        None if centre < 0 else round(centre, 1),
        buffer,
        away,
        None if perclos < 0 else round(perclos, 4),
        SIGNALS[signal],
    )


def _command(station: Station, stream: str, rows: memoryview, at: int) -> Event:
    t, command = _read_command(rows, at)
    fired = station.commands[command]
    return Event(stream, t, "gesture" if isinstance(fired, Gesture) else "dwell", fired.name)


def _progress(station: Station, stream: str, rows: memoryview, at: int) -> Dwell:
    t, command, zone, done, progress = _read_progress(rows, at)
    aim, place = station.commands[command], station.followed[zone]
    steps = len(aim.zones) if isinstance(aim, Gesture) else 1
    return Dwell(stream, t, aim.name, place.name, round(progress, 3), done + 1, steps)


_MAKERS: tuple[Callable[[Station, str, memoryview, int], Message], ...] = (
    *(_prediction, _fixation, _fault, _attention, _command, _progress),
)
"""By kind, which is a row's first byte."""
