"""The vehicle's side, in COVESA VSS names: the driver's state out, and the speed in."""

import asyncio
import json
import logging
import math
from time import perf_counter
from typing import Annotated

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from gazestream.core.messages import Attention, Message, Prediction
from gazestream.core.rules.attention.settings import AttentionSettings
from gazestream.core.samples import Samples
from gazestream.live.hub import Hub
from gazestream.live.limits import Allowance
from gazestream.live.mqtt.connection import Connection
from gazestream.live.output import Output
from gazestream.live.outputs.latest import Latest, State
from gazestream.live.viewer import Viewer

log = logging.getLogger(__name__)

SPEED_HOLDS = 5.0
"""Seconds. After that the car is taken to be moving, or a dead feed could silence all alerts."""
MAX_SPEED_BYTES = 4096


def _fatigue(attention: Attention, limits: AttentionSettings) -> float | None:
    """Null without eyelids: the worst case would call every driver of such a camera asleep."""
    if attention.eyelid_alert:
        return 100.0
    if attention.perclos is None:
        return None
    return round(100 * min(attention.perclos / limits.drowsy, 1), 1)


def signals(state: State | None, limits: AttentionSettings) -> str:
    """VSS has no value for unknown, so that is given as the worst case. None is every stream."""
    attention = state.attention if state else None
    distraction, attentive = 1.0, 0.0
    if state and attention and attention.state == "attentive":
        distraction = max(
            1 - attention.attend_buffer / limits.attend_buffer,
            min(attention.time_away / limits.time_sharing, 1),
        )
        attentive = 1 - distraction
        if (said := state.prediction) and said.reason in (None, "unsure"):
            attentive = said.probabilities.get("attentive", attentive)
    return json.dumps(
        {
            "type": "vss",
            "stream": state.stream if state else None,
            "t": attention.t if attention else None,
            "state": attention.state if attention else "unknown",
            "alerts": attention.alerts if attention else [],
            "unresponsive": bool(attention and attention.unresponsive),
            "Vehicle.Driver.IsEyesOnRoad": bool(attention and attention.eyes_on_road),
            "Vehicle.Driver.AttentiveProbability": round(100 * attentive, 1),
            "Vehicle.Driver.DistractionLevel": round(100 * distraction, 1),
            "Vehicle.Driver.FatigueLevel": _fatigue(attention, limits) if attention else None,
        }
    )


class Vss(Latest):
    """A connection has one last will, so this has its own, which makes every driver unknown."""

    def __init__(self, hub: Hub, topic: str) -> None:
        super().__init__()
        self._hub, self._topic = hub, topic
        self._unknown = signals(None, hub.engine.rules.attention)
        self._connection = Connection(hub.settings, will=(topic, self._unknown))

    def changed(self, state: State, message: Message | None) -> None:
        station = self._hub.engine.station(state.stream)
        if station.watches and not isinstance(message, Prediction):
            self._connection.publish(self._topic, signals(state, station.rules.attention))

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._connection.run())
            while True:
                # For a subscriber that missed the will, as its broker was down too.
                if self._hub.alone and not any(s.attention for s in self.states.values()):
                    self._connection.publish(self._topic, self._unknown)
                await asyncio.sleep(1)


Kmh = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class _Named(BaseModel):
    kmh: Kmh = Field(validation_alias=AliasChoices("Vehicle.Speed", "value", "speed_kmh"))


_SPEED: TypeAdapter[float | _Named] = TypeAdapter(Kmh | _Named)


class Speed(Output):
    """Gives the speed on a topic to all samples that bring none of their own."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._kmh, self._heard, self._complaints = math.inf, -math.inf, Allowance(1, 0.1)
        connection.subscribe(topic, self._take)

    def _take(self, topic: str, payload: bytes) -> None:
        try:
            speed = _SPEED.validate_json(payload[:MAX_SPEED_BYTES])
            self._kmh = speed.kmh if isinstance(speed, _Named) else speed
            self._heard = perf_counter()
        except ValidationError:
            self._kmh = math.inf
            if self._complaints.take(perf_counter()):
                expected = 'expected km/h, as 50 or {"Vehicle.Speed": 50}'
                log.warning("%s holds %r; %s", topic, payload[:40], expected)

    def see(self, viewer: Viewer, samples: Samples) -> None:
        if samples.speed_kmh is None:
            fresh = viewer.seen - self._heard <= SPEED_HOLDS
            samples.speed_kmh = np.full(len(samples), self._kmh if fresh else math.inf)
