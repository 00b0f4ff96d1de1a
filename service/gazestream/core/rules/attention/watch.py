"""The attention rules: long glance, time sharing, AttenD and ADDW.

Between two changes of glance every timer runs at a steady rate. So the rules work out the next
moment at which anything can change, and do nothing until then. That makes them exact at any
sampling rate, and nearly free for most samples.
"""

from gazestream.core.events import ATTENTION, SECOND, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.attention.road_centre import (
    ROAD_CENTRE,
    note_direction,
    percent_road_centre,
)
from gazestream.core.rules.attention.settings import (
    ADDW,
    ATTEND,
    LONG_GLANCE,
    TIME_SHARING,
    UNRESPONSIVE,
)
from gazestream.core.rules.attention.time_away import (
    TIME_AWAY,
    add_away,
    forget_before,
    time_to_cross,
)
from gazestream.core.signal.glances import GLANCE, begin, leaves
from gazestream.core.signal.zones import LOST

ROAD, MIRROR, CABIN, OTHER = range(4)
"""Where the viewer looks, as far as the rules care. LOST is the fifth kind."""
LOOKS = {"road": ROAD, "task": ROAD, "mirror": MIRROR, "instruments": MIRROR, "cabin": CABIN}

STATES = ("unknown", "attentive", "distracted")
UNKNOWN, ATTENTIVE, DISTRACTED = range(3)

BELOW_MIN, BELOW_ADDW_SLOW, BELOW_ADDW_FAST = 1, 2, 4
FAR = 1e6
"""Degrees: the direction of gaze that is only known to be off the road."""

WATCH = record(
    ("glance", GLANCE),
    ("at", "i8"),  # the timers below are as of this moment
    ("due", "i8"),  # nothing changes before this one, unless the look or the speed does
    ("beat", "i8"),
    ("look", "i8"),
    ("last_look", "i8"),  # the latest that was not loss
    ("slow", "i8"),
    ("judged_slow", "i8"),
    ("on_road", "i8"),  # time in this glance at the road
    ("off_road", "i8"),  # time since it; the next three are parts of that
    ("in_mirror", "i8"),
    ("in_cabin", "i8"),
    ("warned", "i8"),
    ("drained", "i8"),  # what the AttenD buffer lacks
    ("lost", "i8"),
    ("doubt", "i8"),  # rises with loss, and falls more slowly with tracking
    ("tracked", "?"),
    ("alerts", "i8"),
    ("reported", "i8"),
    ("percent", "f8"),  # road centre, as of the last whole second
    ("x", "f8"),  # the latest direction, in degrees
    ("y", "f8"),
    ("away", TIME_AWAY),
    ("centre", ROAD_CENTRE),
)


@step
def start_watch(watch: Record, limits: Record, now: int) -> None:
    """Begin as unknown. Only the alerts and the AttenD buffer outlive a restart of the clock."""
    _elapse(watch, limits, watch.glance.seen)
    begin(watch.glance, LOST, now)
    watch.at = watch.due = watch.beat = watch.centre.due = now
    watch.look, watch.tracked, watch.doubt = LOST, False, limits.max_doubt // 2
    watch.off_road = watch.in_mirror = watch.in_cabin = watch.warned = 0
    watch.lost = limits.blink + 1
    forget_before(watch.away, now)


@step
def set_speed(watch: Record, limits: Record, speed: float) -> None:
    watch.slow = (
        BELOW_MIN * (speed < limits.min_speed_kmh)
        + BELOW_ADDW_SLOW * (speed < limits.addw_slow_kmh)
        + BELOW_ADDW_FAST * (speed < limits.addw_fast_kmh)
    )


@step
def attend(
    watch: Record,
    limits: Record,
    look: int,
    start: int,
    end: int,
    named: bool,
    t: float,
    out: Record,
) -> None:
    """Spend the time from `start` to `end` in a look. `t` is `end` on the source's clock."""
    glance = watch.glance
    if leaves(glance, look, end - start, 0 if named else limits.min_glance):
        glance.zone, glance.strain = look, 0
    if glance.zone != look:
        return
    # The undecided time belongs to this glance, apart from what was lost of it.
    found = glance.seen + glance.lost
    if glance.lost:  # int(), or Numba would compile a second copy for the constant
        _advance(watch, limits, int(LOST), glance.seen, found, end, t, out)
    if look != watch.look or end >= watch.due or watch.slow != watch.judged_slow:
        _advance(watch, limits, look, found, end, end, t, out)
    if end > watch.centre.due:
        _note(watch, limits, end)
    glance.seen, glance.lost = end, 0


@step
def _advance(
    watch: Record, limits: Record, look: int, start: int, end: int, now: int, t: float, out: Record
) -> None:
    _elapse(watch, limits, start)
    if look != LOST and watch.lost:
        if watch.lost > limits.blink:
            watch.on_road = 0
        elif look != ROAD and watch.last_look != ROAD:  # a blink is part of the glance around it
            _count_away(watch, look, start - watch.lost, start)
        watch.lost = 0
    watch.look, watch.judged_slow = look, watch.slow
    if look != LOST:
        watch.last_look = look
        if look != CABIN:
            watch.in_cabin = 0
        if look == ROAD:
            watch.off_road = watch.in_mirror = watch.warned = 0
        else:
            watch.on_road = 0
    while True:
        _judge(watch, limits)
        _report(watch, limits, t - (now - watch.at) / SECOND, out)
        watch.due = watch.at + _quiet_for(watch, limits)
        if watch.due > end:
            break
        _elapse(watch, limits, watch.due)
    _note(watch, limits, end)


@step
def _count_away(watch: Record, look: int, start: int, end: int) -> None:
    watch.off_road += end - start
    if look == CABIN:
        watch.in_cabin += end - start
    if watch.alerts & LONG_GLANCE:
        watch.warned += end - start
    add_away(watch.away, start, end)


@step
def _elapse(watch: Record, limits: Record, until: int) -> None:
    """Run the timers up to a moment that is not after `watch.due`."""
    elapsed, look = until - watch.at, watch.look
    if look == LOST:
        watch.lost += elapsed
        watch.doubt = min(watch.doubt + limits.loss_weight * elapsed, limits.max_doubt)
    else:
        watch.doubt = max(watch.doubt - elapsed, 0)
    if look == ROAD:
        if watch.on_road >= limits.attend_latency:
            watch.drained = max(watch.drained - elapsed, 0)
        watch.on_road += elapsed
    elif look != LOST and elapsed:
        if look != MIRROR or watch.in_mirror >= limits.attend_mirror:
            watch.drained = min(watch.drained + elapsed, limits.attend_buffer)
        if look == MIRROR:
            watch.in_mirror += elapsed
        _count_away(watch, look, watch.at, until)
    reset = watch.on_road >= limits.time_sharing_reset
    forget_before(watch.away, until if reset else until - limits.time_sharing_window)
    watch.at = until


@step
def _judge(watch: Record, limits: Record) -> None:
    if watch.doubt == 0 or watch.doubt == limits.max_doubt:
        watch.tracked = watch.doubt == 0
    refilling = watch.look == ROAD and watch.on_road >= limits.attend_latency
    addw = limits.addw_slow if watch.slow & BELOW_ADDW_FAST else limits.addw_fast
    alerts = (
        LONG_GLANCE * (watch.off_road >= limits.long_glance)
        + TIME_SHARING * (watch.away.total >= limits.time_sharing)
        + ATTEND * (watch.drained == limits.attend_buffer and not refilling)
        + ADDW * (watch.in_cabin >= addw)
    )
    if watch.look != ROAD or not watch.tracked:  # only a steady look at the road clears an alert
        alerts |= watch.alerts
    alerts &= limits.alerts | UNRESPONSIVE
    if watch.slow & BELOW_MIN:
        alerts &= ADDW
        watch.warned = 0
    if watch.slow & BELOW_ADDW_SLOW:
        alerts &= ~ADDW
    watch.alerts = alerts | UNRESPONSIVE * (watch.warned >= limits.unresponsive)


@step
def _sooner(wait: int, other: int) -> int:
    return other if 0 < other < wait else wait


@step
def _quiet_for(watch: Record, limits: Record) -> int:
    """The time until the next threshold could be crossed, if the look goes on."""
    wait = watch.beat - watch.at
    if watch.look == LOST:
        return _sooner(wait, -((watch.doubt - limits.max_doubt) // limits.loss_weight))
    wait = _sooner(wait, watch.doubt)
    edge = watch.at - limits.time_sharing_window
    wait = _sooner(wait, time_to_cross(watch.away, edge, limits.time_sharing, watch.look != ROAD))
    if watch.look == ROAD:
        wait = _sooner(wait, limits.attend_latency - watch.on_road)
        return _sooner(wait, limits.time_sharing_reset - watch.on_road)
    wait = _sooner(wait, limits.long_glance - watch.off_road)
    wait = _sooner(wait, limits.unresponsive - watch.warned)
    wait = _sooner(wait, limits.addw_fast - watch.in_cabin)
    wait = _sooner(wait, limits.addw_slow - watch.in_cabin)
    wait = _sooner(wait, limits.attend_mirror - watch.in_mirror)
    return _sooner(wait, limits.attend_buffer - watch.drained)


@step
def _note(watch: Record, limits: Record, until: int) -> None:
    valid, on_road = watch.look != LOST, watch.look == ROAD
    note_direction(watch.centre, limits.road_centre_slot, until, valid, on_road, watch.x, watch.y)


@step
def _report(watch: Record, limits: Record, t: float, out: Record) -> None:
    state = (DISTRACTED if watch.alerts else ATTENTIVE) if watch.tracked else UNKNOWN
    eyes_on_road = watch.tracked and watch.last_look == ROAD
    news = (watch.alerts * 4 + state) * 2 + eyes_on_road
    if news == watch.reported and watch.at < watch.beat:
        return
    watch.reported = news
    if watch.at >= watch.beat:
        watch.beat += SECOND
        _note(watch, limits, watch.at)
        watch.percent = percent_road_centre(watch.centre, limits.road_centre_deg)
    row = emit(out, ATTENTION, t).attention
    row.state, row.eyes_on_road, row.alerts = state, eyes_on_road, watch.alerts
    row.road_centre, row.time_away = watch.percent, watch.away.total / SECOND
    row.attend_buffer = (limits.attend_buffer - watch.drained) / SECOND
