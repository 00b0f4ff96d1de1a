"""The whole cluster as the dashboard's source: from the workers' messages and reports."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gazestream.core.engine import Engine
from gazestream.core.messages import KINDS, ExplainedPrediction, Prediction, Trial
from gazestream.errors import GazestreamError
from gazestream.live.cluster.crew import Crew
from gazestream.live.cluster.jetstream.bus import Bus
from gazestream.live.cluster.jetstream.layout import Layout
from gazestream.live.cluster.jetstream.subjects import subject_of
from gazestream.live.mqtt.payloads import read_binary, read_json
from gazestream.live.output import Output
from gazestream.live.web.source import Load, Show

_EXPLAINED = TypeAdapter(ExplainedPrediction)


class ClusterSource:
    def __init__(self, engine: Engine, bus: Bus, layout: Layout, crew: Crew) -> None:
        self.engine = engine
        self._bus, self._layout, self._crew = bus, layout, crew
        self._output = Output()
        self._places: dict[str, int] = {}
        self._trials: dict[str, deque[tuple[float, float]]] = {}
        self._shows: dict[str, Show] = {}
        self._changed = asyncio.Event()

    def attach(self, output: Output) -> None:
        self._output = output

    def watch(self, streams: Collection[str], show: Show) -> None:
        self._shows = dict.fromkeys(streams, show)
        self._changed.set()

    def inspect(self, latest: Prediction) -> dict[str, Any]:
        return {"words": latest.words} if isinstance(latest, ExplainedPrediction) else {}

    def load(self) -> Load:
        reports, totals = self._crew.reports(), Counter(self._crew.totals)
        lag = max((report.lag for report in reports), default=math.inf)
        workers = [report.model_dump() for report in reports]
        return Load(totals.pop("received", 0), totals, lag, workers, len(self._crew.unheld()))

    async def run(self) -> None:
        bus, root = self._bus, subject_of(self._layout.prefix).decode()
        await bus.listen(self._layout.subject("ended"), self._ended)
        for kind, shape in KINDS.items():
            await bus.listen(f"{root}.*.{kind}", partial(self._take, TypeAdapter(shape)))
        stops: dict[tuple[str, str], Callable[[], Awaitable[None]]] = {}
        while await self._changed.wait():  # only the gaze that someone watches comes here
            self._changed.clear()
            wanted = {(name, kind) for name in self._shows for kind in ("gaze", "gaze/binary")}
            for key in stops.keys() - wanted:
                await stops.pop(key)()
            for name, kind in wanted - stops.keys():
                with suppress(GazestreamError):
                    subject = subject_of(f"{self._layout.prefix}/{name}/{kind}").decode()
                    stops[name, kind] = await bus.listen(subject, partial(self._gaze, name, kind))

    def _take(
        self, shape: TypeAdapter[Any], subject: bytes, _: bytes, payload: bytes, __: bytes | None
    ) -> None:
        with suppress(ValidationError, ValueError, IndexError):  # no worker sent it
            message = (_EXPLAINED if b'"nearest":[' in payload else shape).validate_json(payload)
            place = int(payload.rpartition(b'"id":"')[2].split(b"-")[1])
            if isinstance(message, Trial):  # its id has no place in the log
                trials = self._trials.setdefault(message.stream, deque(maxlen=64))
                if (message.start, message.end) in trials:
                    return
                trials.append((message.start, message.end))
            elif message.type != "error":
                if place < self._places.get(message.stream, 0):
                    return  # a repeat after a takeover
                self._places[message.stream] = place
            self._output.say(message)

    def _ended(self, subject: bytes, _: bytes, payload: bytes, __: bytes | None) -> None:
        self._places.pop(name := payload.decode(), None)
        self._trials.pop(name, None)
        self._output.leave(name, moved=False)

    def _gaze(
        self, name: str, kind: str, subject: bytes, _: bytes, payload: bytes, __: bytes | None
    ) -> None:
        if show := self._shows.get(name):
            with suppress(GazestreamError):  # its worker says what is wrong
                if len(samples := read_json(payload) if kind == "gaze" else read_binary(payload)):
                    show(name, samples)
