"""The settings of all streams, and which of them a stream's name calls for."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from gazestream.core.classify.model import Model
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.shapes import Screen
from gazestream.core.station import NO_MODEL, Station
from gazestream.core.stream import Stream

GENERAL = ""
"""The table of the streams whose name matches no pattern."""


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
        screen: Screen | None = None,
    ) -> Stream:
        """A fresh stream. `fov`, `setup` and `screen` are what its source says of itself."""
        station = self.station(name)
        return Stream(station.on_screen(screen) if screen else station, name, fov, setup, explain)

    def warm_up(self) -> None:
        """Compile the engine, or load it from the cache, so that no sample has to wait."""
        for station in self.tables.values():
            stream = Stream(station, "", None, None, explain=bool(station.model.classes))
            stream.push(Samples(np.zeros(1), np.ones(1), np.ones(1)))
            stream.health()
            stream.layouts(None).zone((0.0, 0.0))
            stream.finish()


def table_of(stream: str, patterns: Mapping[str, object]) -> str:
    """The first pattern that a stream's name matches."""
    return next((pattern for pattern in patterns if fnmatchcase(stream, pattern)), GENERAL)
