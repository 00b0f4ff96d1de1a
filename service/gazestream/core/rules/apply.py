"""The rules' step for each sample, and the state that it keeps."""

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.attention.watch import (
    FAR,
    ROAD,
    WATCH,
    attend,
    set_speed,
    start_watch,
)
from gazestream.core.rules.dwell import DWELL, dwell, end_look, fire, start_dwell
from gazestream.core.rules.gestures import (
    STROKES,
    follow_strokes,
)
from gazestream.core.signal.glances import held_for, name_held_for
from gazestream.core.signal.zones import (
    LOST,
)

RULES = record(
    ("started", "?"),
    ("last", "i8"),
    ("zone", "i8"),
    ("interval", "i8"),
    ("repeats", "i8"),
    ("strokes", STROKES),
    ("dwell", DWELL),
    ("watch", WATCH),
)
"""One stream's state."""


@step
def apply_rules(
    state: Record,
    plan: Record,
    now: int,
    t: float,
    x: float,
    y: float,
    zone: int,
    named: bool,
    speed: float,
    out: Record,
) -> None:
    """Take one sample: spend the time since the last one, then turn to the new zone."""
    watch, control = state.watch, state.dwell
    if not state.started:
        state.started, state.last, state.zone = True, now, LOST
        state.interval = state.repeats = 0
        start_watch(watch, plan.limits, now)
        start_dwell(control, now)
    start, held, end = state.last, state.zone, now
    if named:
        end = start + name_held_for(state, now - start, zone == held)
    elif now > start:
        end = start + held_for(state, now - start)
    while True:  # the last sample's zone, then the loss in a hole, then an instant of the new zone
        when = t if end == now else t - (now - end) / SECOND
        if plan.watches:
            attend(watch, plan.limits, plan.look[held - LOST], start, end, named, when, out)
        if plan.dwells:
            dwell(control, plan.commands, held, start, end, when, out)
            # A position fires only with a sample in the zone, so never in or after a loss.
            present = end == now and (named or held == zone)
            if control.looked >= control.due and held == control.glance.zone and present:
                fire(control, plan.commands, end - start, when, out)
        if end < now:
            start, held, end = end, LOST, now
            continue
        slow = watch.slow
        _arrive(watch, plan, x, y, zone, named, speed)
        if held == zone and watch.slow == slow:
            break
        start, held = now, zone
    state.last, state.zone = now, zone
    if plan.strokes and not named and zone != LOST:
        follow_strokes(state.strokes, control.gate, plan.commands, now, t, watch.x, watch.y, out)


@step
def _arrive(
    watch: Record, plan: Record, x: float, y: float, zone: int, named: bool, speed: float
) -> None:
    if named:
        watch.x = watch.y = 0.0 if plan.look[zone - LOST] == ROAD else FAR
    elif zone != LOST:
        watch.x, watch.y = (x - 0.5) * plan.width, (y - 0.5) * plan.height
    if speed == speed:
        set_speed(watch, plan.limits, abs(speed))


@step
def restart_rules(state: Record, plan: Record, t: float, out: Record) -> None:
    """The clock restarted, or the stream ended. Looks are cancelled; alerts stay."""
    end_look(state.dwell, t, out)
    state.started, state.strokes.rested, state.strokes.trail.count = False, False, 0
