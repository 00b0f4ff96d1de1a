"""The timers of the glance rules (long glance, time sharing, AttenD, ADDW), and the verdict.

Between two changes of glance every timer runs at a steady rate. So the rules work out the next
moment at which anything can change, and do nothing until then. That makes them exact at any
sampling rate, and nearly free for most samples.
"""

import math

from gazestream.core.events import ATTENTION, SECOND, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.messages import Signal
from gazestream.core.rules.attention.eyelids import (
    EYELIDS,
    change_code,
    forget_closure,
    long_closure,
    sooner,
)
from gazestream.core.rules.attention.head import HEAD
from gazestream.core.rules.attention.looks import BY_HEAD, CABIN, CLOSED, MIRROR, ROAD
from gazestream.core.rules.attention.perclos import perclos
from gazestream.core.rules.attention.road_centre import (
    ROAD_CENTRE,
    note_direction,
    percent_road_centre,
)
from gazestream.core.rules.attention.settings import (
    ADDW,
    ATTEND,
    DROWSY,
    LONG_GLANCE,
    NOT_SEEN,
    SLEEP,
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

STATES = ("unknown", "attentive", "distracted")
UNKNOWN, ATTENTIVE, DISTRACTED = range(3)
SIGNALS: tuple[Signal | None, ...] = (None, "eyes", "head")

BELOW_MIN, BELOW_ADDW_SLOW, BELOW_ADDW_FAST = 1, 2, 4

WATCH = record(
    ("glance", GLANCE),
    ("rival", "i8"),  # the look that has had most of the glance's undecided time ...
    ("lead", "i8"),  # ... and by how much
    ("at", "i8"),  # the timers below are as of this moment
    ("due", "i8"),  # nothing changes before this one, unless the look, speed or eyelids do
    ("beat", "i8"),  # when the next message is due, if nothing changes
    ("look", "i8"),
    ("last_look", "i8"),  # the latest that had a direction
    ("by_head", "?"),  # it rests on the head
    ("slow", "i8"),  # which speed thresholds the car is below, as BELOW_ bits
    ("judged", "i8"),  # the speed and the eyelids, as they were at the last judgement
    ("on_road", "i8"),  # time in this glance at the road
    ("off_road", "i8"),  # time since it; the next three are parts of that
    ("in_mirror", "i8"),
    ("in_cabin", "i8"),
    ("warned", "i8"),  # time off the road since the long-glance alert began
    ("drained", "i8"),  # what the AttenD buffer lacks
    ("lost", "i8"),  # time since the last look that had a direction
    ("unseen", "i8"),  # time lost since tracking was last steady
    ("doubt", "i8"),  # rises with loss, and falls more slowly with tracking
    ("tracked", "?"),
    ("unproven", "?"),  # no look at the road since the start, a loss or a microsleep
    ("alerts", "i8"),  # of the glance rules
    ("reported", "i8"),  # the last message's state, alerts and signal, as one number
    ("percent", "f8"),  # road centre, as of the last whole second
    ("x", "f8"),  # the latest direction, in degrees
    ("y", "f8"),
    ("away", TIME_AWAY),
    ("centre", ROAD_CENTRE),
    ("has_face", "?"),  # some sample has had an eyelid or a head pose
    ("lids", EYELIDS),
    ("head", HEAD),
)


@step
def start_watch(watch: Record, limits: Record, now: int) -> None:
    """Begin as unknown. Alerts, the AttenD buffer and PERCLOS outlive a restart of the clock."""
    _elapse(watch, limits, watch.glance.seen)
    begin(watch.glance, LOST, now)
    watch.at = watch.due = watch.beat = watch.centre.due = now
    watch.look, watch.tracked, watch.doubt = LOST, False, limits.max_doubt // 2
    watch.off_road = watch.in_mirror = watch.in_cabin = watch.warned = 0
    watch.lost, watch.unproven, watch.lead = limits.blink + 1, True, 0
    forget_closure(watch.lids)
    forget_before(watch.away, now)


@step
def set_speed(watch: Record, limits: Record, speed: float) -> None:
    watch.slow = (
        BELOW_MIN * (speed < limits.min_speed_kmh)
        + BELOW_ADDW_SLOW * (speed < limits.addw_slow_kmh)
        + BELOW_ADDW_FAST * (speed < limits.addw_fast_kmh)
    )


@step
def spend_look(
    watch: Record,
    limits: Record,
    look: int,
    start: int,
    end: int,
    t: float,
    out: Record,
) -> None:
    """Spend the time from `start` to `end` in a look. `t` is `end` on the source's clock."""
    glance = watch.glance
    over = leaves(glance, look, end - start, limits.min_glance)
    if look != glance.zone and (look == LOST or _wins_vote(watch, look, end - start)) and over:
        glance.zone, glance.strain = look, 0
    if glance.zone != look:
        return
    watch.lead = min(watch.lead, glance.strain)
    # The undecided time belongs to this glance, apart from what was lost of it.
    found = glance.seen + glance.lost
    if glance.lost:  # int(), or Numba would compile a second copy for the constant
        _advance(watch, limits, int(LOST), glance.seen, found, end, t, out)
    if end >= watch.due or watch.judged != _inputs_code(watch, look):
        _advance(watch, limits, look, found, end, end, t, out)
    if end > watch.centre.due:
        _note_road_centre(watch, limits, end)
    glance.seen, glance.lost = end, 0


@step
def _wins_vote(watch: Record, look: int, elapsed: int) -> bool:
    """A majority vote, so that a stray frame between two glances cannot become a glance."""
    watch.lead += elapsed if look == watch.rival else -elapsed
    if watch.lead <= 0:
        watch.rival, watch.lead = look, -watch.lead
    return look == watch.rival


@step
def _inputs_code(watch: Record, look: int) -> int:
    """The look, the speed and the eyelids as one number, so that a change is seen at once."""
    return ((change_code(watch.lids) if watch.has_face else 0) * 8 + watch.slow) * 32 + look - LOST


@step
def _has_direction(look: int) -> bool:
    return look != LOST and look != CLOSED


@step
def _advance(
    watch: Record, limits: Record, look: int, start: int, end: int, now: int, t: float, out: Record
) -> None:
    """Run the timers from `start` to `end` in one look, and report each change on the way."""
    _elapse(watch, limits, start)
    watch.judged = _inputs_code(watch, look)
    if look != LOST:
        watch.by_head, look = look >= BY_HEAD, look % BY_HEAD
    if _has_direction(look) and watch.lost:
        if watch.lost > limits.blink:
            watch.on_road = 0
        elif look != ROAD and watch.last_look != ROAD:  # a blink is part of the glance around it
            _count_away(watch, look, start - watch.lost, start)
        watch.lost = 0
    watch.look = look
    if _has_direction(look):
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
    _note_road_centre(watch, limits, end)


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
        # As a difference of totals, the rounding does not depend on how the time is cut up.
        before = math.floor(limits.loss_weight * watch.unseen)
        watch.unseen += elapsed
        doubt = watch.doubt + math.floor(limits.loss_weight * watch.unseen) - before
        watch.doubt = min(doubt, limits.max_doubt)
    else:
        watch.doubt = max(watch.doubt - elapsed, 0)
    if not _has_direction(look):
        watch.lost += elapsed
    elif look == ROAD:
        if watch.on_road >= limits.attend_latency:
            watch.drained = max(watch.drained - elapsed, 0)
        watch.on_road += elapsed
    elif elapsed:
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
    """Raise and clear the glance alerts, by the timers as they now stand."""
    if watch.doubt == 0 or watch.doubt == limits.max_doubt:
        watch.tracked = watch.doubt == 0
    if watch.tracked and watch.look != LOST:
        watch.unseen = 0
    refilling = watch.look == ROAD and watch.on_road >= limits.attend_latency
    addw = limits.addw_slow if watch.slow & BELOW_ADDW_FAST else limits.addw_fast
    alerts = (
        LONG_GLANCE * (watch.off_road >= limits.long_glance)
        + TIME_SHARING * (watch.away.total >= limits.time_sharing)
        + ATTEND * (watch.drained == limits.attend_buffer and not refilling)
        + ADDW * (watch.in_cabin >= addw)
    )
    settled = not watch.by_head or watch.on_road >= limits.head_settle
    if watch.look != ROAD or not watch.tracked or not settled:  # only a steady look clears an alert
        alerts |= watch.alerts
    alerts &= limits.alerts | UNRESPONSIVE
    if watch.slow & BELOW_MIN:
        alerts &= ADDW
        watch.warned = 0
    if watch.slow & BELOW_ADDW_SLOW:
        alerts &= ~ADDW
    watch.alerts = alerts | UNRESPONSIVE * (watch.warned >= limits.unresponsive)
    if watch.look == ROAD:
        watch.unproven = False
    elif watch.doubt == limits.max_doubt or watch.lids.alerts & ~DROWSY:
        watch.unproven = True


@step
def _quiet_for(watch: Record, limits: Record) -> int:
    """The time until the next threshold could be crossed, if the look goes on."""
    wait = watch.beat - watch.at
    if watch.look == LOST:
        wait = sooner(wait, limits.not_seen - watch.unseen)
        return sooner(wait, math.ceil((limits.max_doubt - watch.doubt) / limits.loss_weight))
    wait = sooner(wait, watch.doubt)
    if watch.look == CLOSED:
        return wait
    edge = watch.at - limits.time_sharing_window
    wait = sooner(wait, time_to_cross(watch.away, edge, limits.time_sharing, watch.look != ROAD))
    if watch.look == ROAD:
        wait = sooner(wait, limits.attend_latency - watch.on_road)
        wait = sooner(wait, limits.head_settle * watch.by_head - watch.on_road)
        return sooner(wait, limits.time_sharing_reset - watch.on_road)
    wait = sooner(wait, limits.long_glance - watch.off_road)
    wait = sooner(wait, limits.unresponsive - watch.warned)
    wait = sooner(wait, limits.addw_fast - watch.in_cabin)
    wait = sooner(wait, limits.addw_slow - watch.in_cabin)
    wait = sooner(wait, limits.attend_mirror - watch.in_mirror)
    return sooner(wait, limits.attend_buffer - watch.drained)


@step
def _note_road_centre(watch: Record, limits: Record, until: int) -> None:
    valid, on_road = _has_direction(watch.look) and not watch.by_head, watch.look == ROAD
    note_direction(watch.centre, limits.road_centre_slot, until, valid, on_road, watch.x, watch.y)


@step
def _report(watch: Record, limits: Record, t: float, out: Record) -> None:
    """Emit an ATTENTION row if anything has changed, and otherwise once a second."""
    closures = 0 if watch.slow & BELOW_MIN else watch.lids.alerts
    closures &= limits.alerts | UNRESPONSIVE * (limits.alerts & SLEEP != 0)
    if closures or (watch.tracked and watch.alerts):
        state = DISTRACTED
    else:
        state = ATTENTIVE if watch.tracked and not watch.unproven else UNKNOWN
    unseen = not watch.tracked and watch.unseen >= limits.not_seen
    alerts = watch.alerts | closures | NOT_SEEN * unseen & limits.alerts
    facing = watch.tracked and not watch.unproven and watch.last_look == ROAD
    eyes_on_road = facing and not long_closure(watch.lids)
    signal = 0 if state == UNKNOWN else 1 + (watch.by_head and not closures)
    news = ((alerts * 4 + state) * 4 + signal) * 2 + eyes_on_road
    if news == watch.reported and watch.at < watch.beat:
        return
    watch.reported = news
    if watch.at >= watch.beat:
        watch.beat += SECOND
        _note_road_centre(watch, limits, watch.at)
        watch.percent = percent_road_centre(watch.centre, limits.road_centre_deg)
    row = emit(out, ATTENTION, t).attention
    row.state, row.eyes_on_road, row.alerts = state, eyes_on_road, alerts
    row.signal, row.perclos = signal, perclos(watch.lids.perclos)
    row.road_centre, row.time_away = watch.percent, watch.away.total / SECOND
    row.attend_buffer = (limits.attend_buffer - watch.drained) / SECOND
