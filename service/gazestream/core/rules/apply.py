"""The rules' step for each sample, and the state that it keeps."""

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.attention.signals import watch_sample
from gazestream.core.rules.attention.watch import WATCH, start_watch
from gazestream.core.rules.dwell import DWELL, dwell, end_look, report_look, start_dwell
from gazestream.core.rules.strokes import STROKES, follow_strokes
from gazestream.core.signal.glances import held_for, name_held_for
from gazestream.core.signal.zones import LOST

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
    state: Record, plan: Record, now: int, sample: Record, zone: int, named: bool, out: Record
) -> None:
    """Take one sample: spend the time since the last one, then turn to the new zone."""
    watch, control, t = state.watch, state.dwell, sample.t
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
    if plan.watches:
        watch_sample(watch, plan, sample, held, zone, named, start, end, now, out)
    # The last sample's zone, then the loss in a hole, then an instant of the new zone.
    while plan.dwells:
        when = t if end == now else t - (now - end) / SECOND
        dwell(control, plan.commands, held, start, end, when, out)
        # A position fires only with a sample in the zone, so never in or after a loss.
        present = end == now and (named or held == zone)
        if control.looked >= control.due and held == control.glance.zone and present:
            report_look(control, plan.commands, end - start, when, out)
        if end < now:
            start, held, end = end, LOST, now
        elif held == zone:
            break
        else:
            start, held = now, zone
    state.last, state.zone = now, zone
    if plan.strokes and not named and zone != LOST:
        x, y = (sample.x - 0.5) * plan.width, (sample.y - 0.5) * plan.height
        follow_strokes(state.strokes, control.gate, plan.commands, now, t, x, y, out)


@step
def restart_rules(state: Record, plan: Record, t: float, out: Record) -> None:
    """The clock restarted, or the stream ended. Looks are cancelled; alerts stay."""
    end_look(state.dwell, t, out)
    state.started, state.strokes.rested, state.strokes.trail.count = False, False, 0
