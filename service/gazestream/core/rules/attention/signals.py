"""From a sample's signals to one look for the timers: the eyelids, else the gaze, else the head."""

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, step
from gazestream.core.rules.attention import eyelids
from gazestream.core.rules.attention.head import read_head
from gazestream.core.rules.attention.looks import BY_HEAD, CLOSED, ROAD
from gazestream.core.rules.attention.settings import EYELID_ALERTS
from gazestream.core.rules.attention.watch import set_speed, spend_look
from gazestream.core.signal.zones import LOST

FAR = 1e6
"""Degrees: the direction of gaze that is only known to be off the road."""


@step
def watch_sample(
    watch: Record,
    plan: Record,
    sample: Record,
    held: int,
    zone: int,
    named: bool,
    start: int,
    end: int,
    now: int,
    out: Record,
) -> None:
    """The last sample, in the zone `held`, covers `start` to `end`. From there to `now` is loss."""
    lids, limits, gaze = watch.lids, plan.limits, plan.look[held - LOST]
    reading = eyelids.UNMEASURED
    if sample.has_face and limits.alerts & EYELID_ALERTS:
        reading = eyelids.read_eyelid(lids, now, sample.eyelid, now - start)
    arrived = False
    while True:
        if watch.has_face:
            start = _spend_with_face(watch, limits, gaze, start, end, sample.t, now, out)
        else:
            spend_look(watch, limits, gaze, start, end, sample.t - (now - end) / SECOND, out)
            start = end
        if start < end:
            continue
        if arrived:
            return
        if end < now:
            gaze, end, lids.reading, watch.head.seen = LOST, now, eyelids.UNMEASURED, False
            continue
        # An instant of the new sample, so that what it changes at once is reported at once.
        slow, arrived, gaze = watch.slow, True, plan.look[zone - LOST]
        _arrive(watch, plan, sample, gaze, named, reading)
        if held == zone and watch.slow == slow and not watch.has_face:
            return


@step
def _arrive(
    watch: Record, plan: Record, sample: Record, gaze: int, named: bool, reading: int
) -> None:
    if named:
        watch.x = watch.y = 0.0 if gaze == ROAD else FAR
    elif gaze != LOST:
        watch.x, watch.y = (sample.x - 0.5) * plan.width, (sample.y - 0.5) * plan.height
    if sample.speed == sample.speed:
        set_speed(watch, plan.limits, abs(sample.speed))
    if sample.has_face:
        watch.has_face = True
        eyelids.begin_reading(watch.lids, plan.limits, reading)
        eyes_seen = gaze != LOST or reading == eyelids.SHUT
        read_head(watch.head, plan, sample.head_yaw, sample.head_pitch, eyes_seen)
    else:
        watch.lids.reading, watch.head.seen = eyelids.UNMEASURED, False


@step
def _spend_with_face(
    watch: Record, limits: Record, gaze: int, start: int, end: int, t: float, now: int, out: Record
) -> int:
    """Spend time up to `end`, or until the eyelids or the head change the look. Return how far."""
    lids, head, look = watch.lids, watch.head, gaze
    elapsed = eyelids.quiet_for(lids, limits, end - start)
    if eyelids.closed(lids):
        look = CLOSED
    elif gaze == LOST:
        if head.seen and head.grace and watch.look != LOST and not watch.by_head:
            look = watch.last_look  # in a blink the head must not end a glance at a phone
        elif head.seen:
            look = head.look + BY_HEAD
        elapsed = eyelids.sooner(elapsed, head.grace)
        head.grace = max(head.grace - elapsed, 0)
    until = start + elapsed
    spend_look(watch, limits, look, start, until, t - (now - until) / SECOND, out)
    eyelids.spend(lids, limits, elapsed)
    if look == ROAD and min(lids.gap, watch.on_road) >= limits.head_settle:
        eyelids.end_closure(lids)  # the eyelids are not measured, but the gaze is
    return until
