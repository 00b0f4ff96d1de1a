"""The engine as Python sees it: push samples into a stream, and get messages back."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

import numpy as np

from gazestream.core import pipeline
from gazestream.core.classify.channels import Encoding
from gazestream.core.classify.decision import REASONS
from gazestream.core.classify.dictionary import new_ring
from gazestream.core.classify.explain import nearest_examples, weighty_words
from gazestream.core.classify.model import Model
from gazestream.core.classify.signature import winners
from gazestream.core.events import EVENTS, FAULT, FIELDS, FIXATION, PREDICTION
from gazestream.core.jit import Array, Record
from gazestream.core.messages import (
    Error,
    ExplainedPrediction,
    Fixation,
    Health,
    Message,
    Prediction,
    Reason,
)
from gazestream.core.pipeline import ENDS, MORE, NAMES, PAUSES, STATE
from gazestream.core.rules.plan import LOST, Rules
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.signal.fixations import precision
from gazestream.core.signal.health import FAULTS
from gazestream.errors import GazestreamError

DEFAULT_FOV = Fov(47.7, 28.0)
"""A 24-inch screen at 60 cm, for when nothing states the field of view."""

_NO_MODEL = Model.untrained(Encoding(channels=(), span=1))
_NO_MODEL.packed["span"] = 0
_NO_SAMPLES = np.zeros((3, 0))


class _Rows(threading.local):
    """Streams share the buffer that the kernel writes to, but threads must not."""

    def __init__(self) -> None:
        out = np.zeros(1, EVENTS)
        self.buffer = out, out.view(np.int64).data, out["rows"][0]


_rows = _Rows()


class Engine:
    """What streams share: a model, the rules for zones, and the field of view.

    Without a model, streams give everything but predictions.
    """

    def __init__(
        self, model: Model | None = None, rules: Rules | None = None, fov: Fov | None = None
    ) -> None:
        self.model, self.rules, self.fov = model or _NO_MODEL, rules or Rules(), fov
        self.plan = lru_cache(64)(self.rules.plan)
        self.zone_code = lru_cache(1024)(self._zone_code)
        self._symbols = {name: i for i, name in enumerate(self.model.card.encoding.zones)}

    def stream(
        self,
        name: str = "viewer",
        fov: Fov | None = None,
        setup: Setup | None = None,
        explain: bool = False,
    ) -> "Stream":
        """A fresh stream. `fov` and `setup` are what its source says of itself."""
        return Stream(self, name, fov, setup, explain)

    def warm_up(self) -> None:
        """Compile the engine, or load it from the cache, so that no sample has to wait."""
        stream = self.stream(explain=bool(self.model.classes))
        stream.push(Samples(np.zeros(1), np.zeros(1), np.zeros(1)))
        stream.health()
        stream.finish()

    def mismatch(self, source: Setup | None) -> str | None:
        """Why the model does not fit a source of this kind, and which shipped model does."""
        card = self.model.card
        drawn = {zone.name.casefold() for zone in self.rules.zones if zone.drawn}
        if not card.classes or source == card.setup == "zones":
            return None
        if source == "zones":
            cause = "the model needs positions, but the source gives zones"
        elif card.encoding.zones and not drawn & set(card.encoding.zones):
            cause = "the model needs its zones, but the config draws none of them"
        elif source and card.setup not in (None, "zones", source):
            cause = f"the model is for a {card.setup} tracker, but the source is {source}"
        else:
            return None
        name = "driver" if source == "zones" else source or "screen"
        return f"gets no labels: {cause}; use --model {name}, or train your own"

    def zone_symbol(self, name: str) -> int:
        name = name.strip().casefold()
        return self._symbols.get(name, len(self._symbols)) if name else -1

    def _zone_code(self, name: str | None) -> int:
        name = name or ""
        return self.rules.zone_index(name) - LOST + NAMES * (self.zone_symbol(name) + 1)


class Stream:
    """One viewer's state. Any way of splitting the samples over `push` gives the same messages."""

    def __init__(
        self, engine: Engine, name: str, fov: Fov | None, setup: Setup | None, explain: bool
    ) -> None:
        self.name, self.source_fov, self.setup, self.explain = name, fov, setup, explain
        self.named: bool | None = None
        """Whether zones arrive by name. The first samples decide."""
        self.mismatch: str | None = None
        """Why the model does not fit this source, if it does not."""
        self.states = np.zeros(1, STATE)
        self.state: Record = self.states[0]
        self.engine, self.ring = engine, new_ring(engine.model.most_words)
        self.use(engine)

    def use(self, engine: Engine) -> None:
        """Go on with another model or other rules. Only the part that changed starts afresh."""
        before, state, model = self.engine, self.state, engine.model
        if model is not before.model:
            self.ring = new_ring(model.most_words)
            self.states["classifier"] = 0
            state["started_at"] = state["predicted_at"] = state["clock"]["now"]
        if engine.rules is not before.rules:
            self.states["rules"] = 0
        state["clock"]["holding"] &= not self.named  # a held zone is in the old engine's code
        self.engine = engine
        self.fov = Fov(*(engine.fov or self.source_fov or model.card.fov or DEFAULT_FOV))
        self._arrays = self.states, self.ring, model.packed, model.table, engine.plan(self.fov)
        names = ["", "\0", *(zone.name for zone in engine.rules.zones)]
        state["zone_symbols"][: len(names)] = [engine.zone_symbol(name) for name in names]
        if self.named is not None:
            self._declare(self.named)

    def push(self, samples: Samples) -> list[Message]:
        """Process samples, and return the messages that they cause."""
        return self._messages(self._columns(samples), MORE)

    def finish(self) -> list[Message]:
        """End the stream: close its last fixation, and predict at its last sample."""
        return self._messages(_NO_SAMPLES, ENDS)

    def rows(self, samples: Samples, finish: bool = False) -> Array:
        """As `push`, but with the kernel's rows of numbers, for those who want millions."""
        return np.concatenate([r.copy() for r in self._run(self._columns(samples), int(finish))])

    def copy(self) -> "Stream":
        """A stream that goes on from here by itself."""
        twin = Stream(self.engine, self.name, self.source_fov, self.setup, self.explain)
        twin.states.view(np.uint8)[:], twin.ring[:] = self.states.view(np.uint8), self.ring
        twin.named, twin.mismatch = self.named, self.mismatch
        return twin

    @property
    def t(self) -> float:
        """The time of the last sample that was taken."""
        return float(self.state["t"])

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

    def _declare(self, named: bool) -> None:
        """Note the kind of source, and whether the model is for it."""
        self.named = named
        self.mismatch = self.engine.mismatch("zones" if named else self.setup)
        self.state["named"], self.state["foreign"] = named, bool(self.mismatch)

    def _columns(self, samples: Samples) -> Array:
        named = samples.zone is not None
        if named is not self.named:
            if self.named is not None:
                began, now = ("x and y", "zone") if named else ("zone", "x and y")
                raise GazestreamError(f"this stream began with {began}, so cannot send {now}")
            self._declare(named)
        columns: list[Any] = [samples.t, samples.x, samples.y]
        if samples.zone is not None:
            columns[1:] = [list(map(self.engine.zone_code, samples.zone))]
        if samples.speed_kmh is not None:
            columns.append(samples.speed_kmh)
        try:
            table = np.array(columns, np.float64)
            return table.reshape(len(columns), len(samples.t))
        except (ValueError, TypeError):
            raise GazestreamError(
                "t needs x and y, or zone, and all must be flat arrays of one length"
            ) from None

    def _run(self, columns: Array, flags: int) -> Iterator[Array]:
        out, count, rows = _rows.buffer
        start = 0
        while start >= 0:
            start = pipeline.push(*self._arrays, out, columns, start, flags)
            yield rows[: count[0], : FIELDS + len(self.engine.model.classes)]

    def _messages(self, columns: Array, flags: int) -> list[Message]:
        batches = self._run(columns, flags | PAUSES * self.explain)
        return [self._message(row) for rows in batches for row in rows.tolist()]

    def _message(self, row: list[float]) -> Message:
        kind, t, rules = row[0], row[1], self.engine.rules
        if kind == PREDICTION:
            return self._prediction(round(t, 6), int(row[2]), int(row[3]), row[FIELDS:])
        if kind == FIXATION:
            zone = rules.zones[int(row[6])].name if row[6] >= 0 else None
            x, y = round(row[4], 5), round(row[5], 5)
            return Fixation(self.name, round(t, 6), row[2], row[3], x, y, zone, bool(row[7]))
        if kind == FAULT:
            return Error(self.name, t, FAULTS[int(row[2])].format(round(row[3], 4)))
        return rules.message(self.name, row)

    def _prediction(self, t: float, best: int, reason: int, shares: list[float]) -> Prediction:
        model = self.engine.model
        fields = (
            self.name,
            t,
            None if reason else model.classes[best],
            shares[best],
            dict(zip(model.classes, shares, strict=True)),
            cast(Reason | None, REASONS[reason]),
        )
        if not self.explain:
            return Prediction(*fields)
        words = weighty_words(model, self.dictionary, best)
        nearest = nearest_examples(model, self.signature())
        return ExplainedPrediction(*fields, words=words, nearest=nearest)
