"""The engine as Python sees it: push samples into a stream, and get messages back."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from gazestream.core import pipeline
from gazestream.core.change import Basis, basis, carry_over, zone_symbols
from gazestream.core.classify.dictionary import new_ring
from gazestream.core.classify.explain import nearest_examples, weighty_words
from gazestream.core.classify.model import Model
from gazestream.core.classify.signature import winners
from gazestream.core.events import ROW, SECOND
from gazestream.core.jit import Array, Record
from gazestream.core.messages import ExplainedPrediction, Health, Message, Prediction
from gazestream.core.pipeline import ENDS, MORE, PAUSES, STATE
from gazestream.core.results import this_thread
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.fixations import precision
from gazestream.core.station import NO_MODEL, Station
from gazestream.errors import GazestreamError

GENERAL = ""
"""The table of the streams whose name matches no pattern."""

_NO_SAMPLES = np.zeros((3, 0))


class Engine:
    """Makes streams, each with the settings that its name calls for. It never changes."""

    def __init__(
        self,
        model: Model | None = None,
        rules: Rules | None = None,
        fov: Fov | None = None,
        tables: Mapping[str, Station] | None = None,
        corrections: Mapping[str, Correction] | None = None,
    ) -> None:
        """`tables` has the settings of streams whose name matches a pattern; the first wins.

        `corrections` are for single streams, by name, and replace their table's.
        """
        general = Station(model or NO_MODEL, rules or Rules(), fov)
        self.tables: Mapping[str, Station] = {GENERAL: general, **(tables or {})}
        self._corrections = corrections or {}
        self._own = {
            name: replace(self.tables[self.table_of(name)], correction=correction)
            for name, correction in self._corrections.items()
        }

    @property
    def model(self) -> Model:
        return self.tables[GENERAL].model

    @property
    def rules(self) -> Rules:
        return self.tables[GENERAL].rules

    def table_of(self, stream: str) -> str:
        return table_of(stream, self.tables)

    def station(self, stream: str) -> Station:
        return self._own.get(stream) or self.tables[self.table_of(stream)]

    def changed(self, table: str, **settings: Any) -> "Engine":
        """An engine that differs in these settings of one table."""
        tables = {**self.tables, table: replace(self.tables[table], **settings)}
        return Engine(tables=tables, corrections=self._corrections)

    def corrected(self, stream: str, correction: Correction | None) -> "Engine":
        """An engine in which one stream has a correction of its own, or with None its table's."""
        corrections = {**self._corrections, stream: correction}
        return Engine(tables=self.tables, corrections={k: c for k, c in corrections.items() if c})

    def stream(
        self,
        name: str = "viewer",
        fov: Fov | None = None,
        setup: Setup | None = None,
        explain: bool = False,
    ) -> "Stream":
        """A fresh stream. `fov` and `setup` are what its source says of itself."""
        return Stream(self.station(name), name, fov, setup, explain)

    def warm_up(self) -> None:
        """Compile the engine, or load it from the cache, so that no sample has to wait."""
        for station in self.tables.values():
            stream = Stream(station, "", None, None, explain=bool(station.model.classes))
            stream.push(Samples(np.zeros(1), np.ones(1), np.ones(1)))
            stream.health()
            stream.finish()


def table_of(stream: str, patterns: Mapping[str, object]) -> str:
    """The first pattern that a stream's name matches."""
    return next((pattern for pattern in patterns if fnmatchcase(stream, pattern)), GENERAL)


class Stream:
    """One viewer's state. Any way of splitting the samples over `push` gives the same messages."""

    def __init__(
        self, station: Station, name: str, fov: Fov | None, setup: Setup | None, explain: bool
    ) -> None:
        self.name, self._asked_to_explain = name, explain
        self.named: bool | None = None
        """Whether zones arrive by name. The first samples decide."""
        self.mismatch: str | None = None
        """Why the model does not fit this source, if it does not."""
        self.states = np.zeros(1, STATE)
        self.state: Record = self.states[0]
        self.ring = new_ring(station.model.most_words)
        self._t = self.states["t"].item
        self._last_zone: object = None
        self._adopt(station, fov, setup)

    def change(self, station: Station, fov: Fov | None, setup: Setup | None) -> None:
        """Go on with other settings, or with what the source now says of itself.

        The module `change` says what is kept.
        """
        before = self.basis
        self.station, self.source_fov, self.setup = station, fov, setup
        self.carry_on(before)

    def carry_on(self, before: Basis) -> None:
        """Make a state that was kept under other settings fit the present ones."""
        station = self.station
        fov = station.field_of_view(self.source_fov)
        if carry_over(self.states, before, station, fov, self._last_zone):
            self.ring = new_ring(station.model.most_words)
        self._adopt(station, self.source_fov, self.setup)

    def push(self, samples: Samples) -> list[Message]:
        """Process samples, and return the messages that they cause."""
        return self._messages(self._columns(samples), MORE)

    def finish(self) -> list[Message]:
        """End the stream: close its last fixation, and predict at its last sample."""
        return self._messages(_NO_SAMPLES, ENDS)

    def rows(self, samples: Samples, finish: bool = False) -> Array:
        """As `push`, but with the kernel's ROW records, for those who want millions."""
        columns, rows, parts, start = self._columns(samples), this_thread.rows, [], 0
        while start >= 0:
            start = pipeline.push(*self._arrays, rows.out, columns, start, ENDS if finish else MORE)
            parts.append(rows.raw())
        return np.concatenate(parts).view(ROW)

    def copy(self) -> "Stream":
        """A stream that goes on from here by itself."""
        twin = Stream(self.station, self.name, self.source_fov, self.setup, self._asked_to_explain)
        twin.states.view(np.uint8)[:], twin.ring[:] = self.states.view(np.uint8), self.ring
        twin.named, twin.mismatch = self.named, self.mismatch
        return twin

    @property
    def t(self) -> float:
        """The time of the last sample that was taken."""
        return self._t()

    @property
    def paused(self) -> bool:
        """Whether a command has paused the others."""
        return bool(self._gate["paused"])

    def pause(self) -> None:
        """Pause the commands, if there is one that resumes them."""
        self._gate["paused"] = any(c.action == "resume" for c in self.station.commands)

    def keep_quiet(self, seconds: float) -> None:
        """Fire no command for this long after the last sample."""
        self._gate["quiet_until"] = self.state["clock"]["now"] + round(seconds * SECOND)

    @property
    def _gate(self) -> Record:
        return self.state["rules"]["dwell"]["gate"]

    @property
    def basis(self) -> Basis:
        return basis(self.station, self.fov)

    @property
    def dictionary(self) -> Record:
        return self.state["classifier"]["dictionary"]

    def signature(self) -> Array:
        """The MinHash signature of the present window, as its winning tokens."""
        return winners(self.dictionary["signature"]["slots"])

    def health(self) -> Health:
        clock, health = self.state["clock"], self.state["health"]
        seconds, noise = float(health["seconds"]), precision(self.state["detector"])
        return Health(
            self.name,
            self.t,
            round(float(health["samples"]) / seconds, 1) if seconds else 0.0,
            round(max(1 - float(health["tracked"]) / seconds, 0.0), 3) if seconds else 0.0,
            round(noise, 3) if noise else None,
            int(clock["samples"]),
            int(clock["late"]),
            int(clock["duplicates"]),
        )

    def _adopt(self, station: Station, fov: Fov | None, setup: Setup | None) -> None:
        """Work out all that follows from the settings."""
        self.station, self.source_fov, self.setup = station, fov, setup
        self.fov, model = station.field_of_view(fov), station.model
        self._explains = self._asked_to_explain or station.explain
        self._arrays = self.states, self.ring, model.packed, model.table, station.plan(self.fov)
        symbols = list(zone_symbols(station))
        self.state["zone_symbols"][: len(symbols)] = symbols
        if self.named is not None:
            self.declare(self.named)

    def declare(self, named: bool) -> None:
        """Note the kind of source, and whether the model is for it."""
        self.named, station = named, self.station
        self.mismatch = station.mismatch("zones" if named else station.setup or self.setup)
        self.state["named"], self.state["foreign"] = named, bool(self.mismatch)

    def _columns(self, samples: Samples) -> Array:
        named = samples.zone is not None
        if named is not self.named:
            if self.named is not None:
                began, now = ("x and y", "zone") if named else ("zone", "x and y")
                raise GazestreamError(f"this stream began with {began}, so cannot send {now}")
            self.declare(named)
        if samples.yaw is not None:
            samples = samples.with_positions(self.fov)
        columns: list[Any] = [samples.t, samples.x, samples.y]
        if samples.zone is not None:
            names = list(samples.zone)
            columns[1:] = [list(map(self.station.zone_code, names))]
            self._last_zone = names[-1] if names else self._last_zone
        if samples.speed_kmh is not None:
            columns.append(samples.speed_kmh)
        try:
            table = np.array(columns, np.float64).reshape(len(columns), len(samples.t))
        except (ValueError, TypeError):
            raise GazestreamError(
                "t needs x and y, yaw and pitch, or zone, and all must be flat arrays of one length"
            ) from None
        if self.station.correction and not named:
            table[1:3] = self.station.correction.apply(table[1], table[2])
        return table

    def _messages(self, columns: Array, flags: int) -> list[Message]:
        # To explain a prediction, the kernel must pause while its words are still in the window.
        rows, flags, start = this_thread.rows, flags | PAUSES * self._explains, 0
        messages: list[Message] = []
        while start >= 0:
            start = pipeline.push(*self._arrays, rows.out, columns, start, flags)
            if rows.count[0]:
                found = rows.messages(self.name, self.station)
                messages += map(self._explained, found) if self._explains else found
        return messages

    def _explained(self, message: Message) -> Message:
        if not isinstance(message, Prediction):
            return message
        model, shares = self.station.model, list(message.probabilities.values())
        words = weighty_words(model, self.dictionary, shares.index(message.confidence))
        said = {key: getattr(message, key) for key in Prediction.__slots__}
        nearest = nearest_examples(model, self.signature())
        return ExplainedPrediction(**said, words=words, nearest=nearest)
