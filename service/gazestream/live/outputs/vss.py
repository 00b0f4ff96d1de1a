"""The vehicle's side, in COVESA VSS names: the driver's state out, and the speed in."""

import asyncio
import json
import logging
import math
from time import perf_counter
from typing import Annotated

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from gazestream.core.messages import Attention
from gazestream.core.rules.attention_settings import AttentionSettings
from gazestream.core.samples import Samples
from gazestream.live.hub import TICK, Hub
from gazestream.live.limits import Allowance
from gazestream.live.mqtt.connection import Connection
from gazestream.live.outputs.latest import Latest, State
from gazestream.live.viewer import Viewer

log = logging.getLogger(__name__)

SPEED_HOLDS = 5.0
"""Seconds. After that the car is taken to be moving, or a dead feed could silence all alerts."""
MAX_SPEED_BYTES = 4096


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
            "Vehicle.Driver.IsEyesOnRoad": bool(attention and attention.eyes_on_road),
            "Vehicle.Driver.AttentiveProbability": round(100 * attentive, 1),
            "Vehicle.Driver.DistractionLevel": round(100 * distraction, 1),
        }
    )


async def publish_vss(hub: Hub, topic: str) -> None:
    """A connection has one last will, so this has its own, which makes every driver unknown."""
    unknown = signals(None, hub.engine.rules.attention)
    connection = Connection(hub.settings, will=(topic, unknown))
    sent: dict[str, Attention] = {}

    def changed(state: State) -> None:
        if state.attention is not sent.pop(state.stream, None):
            connection.publish(topic, signals(state, hub.engine.rules.attention))
        if state.attention:
            sent[state.stream] = state.attention

    def moved(stream: str) -> None:
        sent.pop(stream, None)

    latest = Latest(hub, changed)
    hub.movers.append(moved)
    async with asyncio.TaskGroup() as group:
        group.create_task(connection.run())
        while True:
            # For a subscriber that missed the will, as its broker was down too.
            if not sent and hub.alone:
                connection.publish(topic, unknown)
            for _ in range(round(1 / TICK)):
                await asyncio.sleep(TICK)
                latest.expire(perf_counter())


Kmh = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class _Named(BaseModel):
    kmh: Kmh = Field(validation_alias=AliasChoices("Vehicle.Speed", "value", "speed_kmh"))


_SPEED: TypeAdapter[float | _Named] = TypeAdapter(Kmh | _Named)


def receive_speed(hub: Hub, connection: Connection, topic: str) -> None:
    """Give the speed on a topic to all samples that bring none of their own."""
    kmh, heard, complaints = math.inf, -math.inf, Allowance(1, 0.1)

    def take(_: str, payload: bytes) -> None:
        nonlocal kmh, heard
        try:
            speed = _SPEED.validate_json(payload[:MAX_SPEED_BYTES])
            kmh, heard = speed.kmh if isinstance(speed, _Named) else speed, perf_counter()
        except ValidationError:
            kmh = math.inf
            if complaints.take(perf_counter()):
                expected = 'expected km/h, as 50 or {"Vehicle.Speed": 50}'
                log.warning("%s holds %r; %s", topic, payload[:40], expected)

    def add(viewer: Viewer, samples: Samples) -> None:
        if samples.speed_kmh is None:
            fresh = viewer.seen - heard <= SPEED_HOLDS
            samples.speed_kmh = np.full(len(samples), kmh if fresh else math.inf)

    connection.subscribe(topic, take)
    hub.taps.append(add)
