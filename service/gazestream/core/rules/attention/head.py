"""Where the head says that the driver looks, for when the eyes are lost."""

import math

from gazestream.core.jit import Record, record, step
from gazestream.core.rules.attention.looks import ROAD
from gazestream.core.signal.shapes import zone_at
from gazestream.core.signal.zones import LOST

TURNED = 10.0
"""Degrees. A head that has moved less since the eyes were lost has begun no new glance."""

HEAD = record(
    ("seen", "?"),
    ("look", "i8"),
    ("yaw", "f8"),  # when the eyes were last seen
    ("pitch", "f8"),
    ("grace", "i8"),  # for how much longer the loss of the eyes may be a blink
)


@step
def read_head(head: Record, plan: Record, yaw: float, pitch: float, eyes_seen: bool) -> None:
    """Take a sample's head pose. Without a pitch, the head is taken to be level."""
    pitch = pitch if math.isfinite(pitch) else 0.0
    head.seen = math.isfinite(yaw)
    if not head.seen:
        return
    if eyes_seen:
        head.yaw, head.pitch, head.grace = yaw, pitch, plan.limits.blink
        return
    if math.hypot(yaw - head.yaw, pitch - head.pitch) > TURNED:
        head.grace = 0
    x, y, road = 0.5 + yaw / plan.width, 0.5 - pitch / plan.height, plan.limits.head_road
    if road[0] <= x <= road[2] and road[1] <= y <= road[3]:
        head.look = ROAD
    else:
        head.look = plan.look[zone_at(plan.shapes, plan.drawn, x, y) - LOST]
