"""The thresholds of the attention rules, as configured and as packed for the kernel."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from gazestream.core.jit import Array, Record, record
from gazestream.core.messages import Alert
from gazestream.core.rules.attention.road_centre import SLOTS
from gazestream.core.samples import Fov
from gazestream.core.signal.glances import ticks
from gazestream.core.signal.zones import Duration, Seconds, Table

LONG_GLANCE, TIME_SHARING, ATTEND, ADDW, UNRESPONSIVE = 1, 2, 4, 8, 16
MICROSLEEP, SLEEP, DROWSY, NOT_SEEN = 32, 64, 128, 256
ALERTS: dict[Alert, int] = {
    "long_glance": LONG_GLANCE,
    "time_sharing": TIME_SHARING,
    "attend": ATTEND,
    "addw": ADDW,
    "microsleep": MICROSLEEP,
    "sleep": SLEEP,
    "drowsy": DROWSY,
    "not_seen": NOT_SEEN,
}
"""Each alert's bit. Checkpoints hold these, so they never change."""
EYELID_ALERTS = MICROSLEEP | SLEEP | DROWSY

AHEAD = 15.0
"""Degrees. Where no road is drawn, it is taken to reach this far from straight ahead."""

Speed = Annotated[float, Field(ge=0)]


class AttentionSettings(Table):
    """The `[attention]` table. Times are seconds; docs/car.md explains each key."""

    alerts: tuple[Alert, ...] = ("long_glance", "time_sharing", "attend", "addw")
    min_speed_kmh: Speed = 20
    long_glance: Duration = 3
    unresponsive: Duration = 3
    time_sharing: Duration = 10
    time_sharing_window: Duration = 30
    time_sharing_reset: Duration = 2
    attend_buffer: Duration = 2
    attend_latency: Seconds = 0.1
    attend_mirror: Seconds = 1
    addw_fast: Duration = 3.5
    addw_fast_kmh: Speed = 50
    addw_slow: Duration = 6
    addw_slow_kmh: Speed = 20
    microsleep: Duration = 1
    sleep: Duration = 3
    drowsy: float = Field(default=0.15, gt=0, le=1)
    not_seen: Duration = 10
    head_margin_deg: float = Field(default=10, ge=0, le=90)
    head_settle: Seconds = 3
    road_centre_deg: float = Field(default=8, gt=0, le=90)
    road_centre_window: float = Field(default=60, ge=1, le=3600)
    min_glance: float = Field(default=0.12, ge=0, le=1)
    blink: Duration = 0.4
    max_loss: float = Field(default=0.2, ge=0.01, le=0.5)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for low, high in [
            ("time_sharing", "time_sharing_window"),
            ("addw_slow_kmh", "addw_fast_kmh"),
            ("addw_fast", "addw_slow"),
            ("microsleep", "sleep"),
        ]:
            a, b = getattr(self, low), getattr(self, high)
            if a > b:
                raise ValueError(f"{low} ({a:g}) must not be more than {high} ({b:g})")
        return self

    def pack(self, limits: Record, fov: Fov, roads: Array) -> None:
        """`roads` has the left, top, right and bottom of each zone that is drawn as a road."""
        for key in _TIMES:
            limits[key] = ticks(getattr(self, key))
        for key in _NUMBERS:
            limits[key] = getattr(self, key)
        limits["alerts"] = sum(ALERTS[alert] for alert in set(self.alerts))
        limits["road_centre_slot"] = ticks(self.road_centre_window / SLOTS)
        limits["loss_weight"] = round(1 / self.max_loss - 1, 9)
        limits["max_doubt"] = math.floor(limits["loss_weight"] * (limits["blink"] + 1))
        corners = roads.reshape(-1, 2) if len(roads) else 0.5 + np.divide([[-AHEAD], [AHEAD]], fov)
        margin = np.divide(self.head_margin_deg, fov)
        limits["head_road"] = *(corners.min(axis=0) - margin), *(corners.max(axis=0) + margin)


_TIMES = (
    *("long_glance", "unresponsive", "time_sharing", "time_sharing_window", "time_sharing_reset"),
    *("attend_buffer", "attend_latency", "attend_mirror", "addw_fast", "addw_slow"),
    *("microsleep", "sleep", "not_seen", "head_settle", "min_glance", "blink"),
)
_NUMBERS = ("min_speed_kmh", "addw_fast_kmh", "addw_slow_kmh", "road_centre_deg", "drowsy")

LIMITS = record(
    *[(key, "i8") for key in (*_TIMES, "alerts", "road_centre_slot", "max_doubt")],
    *[(key, "f8") for key in (*_NUMBERS, "loss_weight")],
    ("head_road", "f8", 4),  # a box in fractions; a head that points into it faces the road
)
