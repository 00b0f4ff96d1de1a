"""The kernel's rows as messages."""

import struct
import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from gazestream.core import events
from gazestream.core.classify.decision import REASONS
from gazestream.core.events import EVENTS, FIELDS, FIXATION, MAX_CLASSES, ROW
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
from gazestream.core.trials.recent import Look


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

    def messages(self, stream: str, station: Station, looks: list[Look]) -> list[Message]:
        """Fixations are added to `looks` too."""
        rows, at, end = self._bytes, 0, self._count[0] * _SIZE
        found: list[Message] = []
        while at < end:  # a range takes longer to make than the usual two rows take to walk
            if (kind := rows[at]) == FIXATION:
                t, start, last, x, y, zone, cut_short = _read_fixation(rows, at)
                name = station.followed[zone].name if zone >= 0 else None
                found.append(Fixation(stream, t, start, last, x, y, name, cut_short))
                looks.append((start, last, (x, y)))
            else:
                found.append(_MAKERS[kind](station, stream, rows, at))
            at += _SIZE
        return found


class _EachThread(threading.local):
    def __init__(self) -> None:
        self.rows = Rows()


this_thread = _EachThread()
"""Streams share a buffer of rows, but threads must not."""


_CODES = {"int64": "q", "float64": "d", "bool": "?"}
_UNPUBLISHED = ("unnatural", "rarity", "x", "y")
"""Fields that no message holds. A fixation's has the rounded x and y."""


def _reader(kind: str, classes: int = 0) -> Callable[[memoryview, int], tuple[Any, ...]]:
    """Reads the row at an offset: its time, its kind's FIELDS, and this many probabilities."""
    form, fields = f"{ROW.fields['t'][1]}xd", FIELDS[kind]  # type: ignore[index]
    for name in fields.names or ():
        form += "8x" if name in _UNPUBLISHED else _CODES[fields[name].name]
    skipped = ROW.fields["probabilities"][1] - struct.calcsize(form)  # type: ignore[index]
    return struct.Struct(f"{form}{skipped}x{classes}d").unpack_from


_SIZE = ROW.itemsize
_read_prediction = [_reader("prediction", classes) for classes in range(MAX_CLASSES + 1)]
_read_fixation, _read_fault, _read_attention, _read_command, _read_progress = map(
    _reader, ["fixation", "fault", "attention", "command", "progress"]
)


def _prediction(station: Station, stream: str, rows: memoryview, at: int) -> Prediction:
    classes = station.model.card.classes
    values = _read_prediction[len(classes)](rows, at)
    best, reason, shares = values[1], values[2], values[3:]
    probabilities = dict(zip(classes, shares))  # noqa: B905 (the keyword takes as long as the rest)
    label = None if reason else classes[best]
    return Prediction(stream, values[0], label, shares[best], probabilities, REASONS[reason])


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


_MAKERS: dict[int, Callable[[Station, str, memoryview, int], Message]] = {
    events.PREDICTION: _prediction,
    events.FAULT: _fault,
    events.ATTENTION: _attention,
    events.COMMAND: _command,
    events.PROGRESS: _progress,
}
"""By kind, which is a row's first byte."""
