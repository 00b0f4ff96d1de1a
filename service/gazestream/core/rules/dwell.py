"""Looks at controls: their progress, and the commands that they fire."""

from gazestream.core.events import PROGRESS, SECOND, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.commands import (
    GATE,
    PLAIN,
    TRAIL,
    add_step,
    fire,
    match_command,
    may_fire,
)
from gazestream.core.signal.glances import GLANCE, begin, leaves
from gazestream.core.signal.zones import ELSEWHERE, LOST, MAX_ZONES

PROGRESS_EVERY = SECOND // 10
NEVER = 1 << 62
ABSENCE = 3 * SECOND
"""After this much loss the viewer is taken to have left the control."""

DWELL = record(
    ("glance", GLANCE),
    ("start", "i8"),
    ("looked", "i8"),  # time in the glance, without its blinks
    ("command", "i8"),  # what the glance works towards, or -1
    ("done", "i8"),  # how many steps of that command came before
    ("due", "i8"),  # the value of `looked` at which progress is next reported
    ("shown", "?"),  # progress has been reported, and not yet taken back
    ("used", "?"),  # the glance cannot be a step of a later gesture
    ("raw_zone", "i8"),  # of the last sample, before brief exits and blinks are smoothed over
    ("raw_start", "i8"),  # when gaze entered that zone
    ("clock", "i8"),  # stands still during loss, because loss does not show that gaze has left
    ("left", "i8", MAX_ZONES),  # when gaze was last in each zone, on that clock
    ("spent", "u1", MAX_ZONES),  # has fired, and gaze has not yet stayed away
    ("trail", TRAIL),
    ("gate", GATE),  # also used by strokes
)


@step
def start_dwell(state: Record, now: int) -> None:
    begin(state.glance, LOST, now)
    state.raw_zone, state.raw_start, state.trail.count = LOST, now, 0
    state.due, state.used, state.gate.quiet_until = NEVER, True, now


@step
def _emit_progress(state: Record, t: float, progress: float, out: Record) -> None:
    row = emit(out, PROGRESS, t).progress
    row.command, row.zone = state.command, state.glance.zone
    row.done, row.progress = state.done, progress
    state.shown = progress > 0


@step
def end_look(state: Record, t: float, out: Record) -> None:
    """Take back the progress that a display is showing."""
    if state.shown:
        _emit_progress(state, t, 0.0, out)


@step
def _completes(state: Record, commands: Record) -> bool:
    """Whether the glance is the last step of its command."""
    return state.done + 1 == commands.length[state.command]


@step
def _begin_glance(state: Record, commands: Record, zone: int, t: float, out: Record) -> None:
    """End the glance, and begin one at `zone` from when gaze entered it."""
    glance, start = state.glance, state.raw_start
    end_look(state, t, out)
    if not state.used and state.looked >= commands.shortest[glance.zone]:
        add_step(state.trail, glance.zone, state.start, glance.seen, state.looked)
    begin(glance, zone, start)
    state.start, state.looked, state.due = start, 0, NEVER
    state.used = zone < 0 or state.spent[zone] != 0
    if not state.used:
        state.command, state.done = match_command(
            state.trail, state.gate, commands, zone, start, start
        )
        if state.command >= 0:
            state.due = min(PROGRESS_EVERY, commands.hold[state.command])


@step
def dwell(
    state: Record, commands: Record, zone: int, start: int, end: int, t: float, out: Record
) -> None:
    """Spend the time from `start` to `end` in a zone. `t` is `end` on the source's clock."""
    glance = state.glance
    if zone >= 0 and not commands.shortest[zone]:
        zone = ELSEWHERE
    if zone != state.raw_zone:
        if state.raw_zone == LOST and start - state.raw_start >= ABSENCE:
            state.clock += commands.rearm
            state.trail.count = 0
        if zone >= 0 and state.clock - state.left[zone] >= commands.rearm:
            state.spent[zone] = False
        state.raw_zone, state.raw_start = zone, start
    if zone != LOST:
        state.clock += end - start
    if zone >= 0:
        state.left[zone] = state.clock

    if glance.zone < 0:
        patience = 0
    elif zone == LOST:
        patience = commands.blink + 1
    elif zone == ELSEWHERE:
        patience = commands.exit
    else:  # the next step of a gesture may be briefer than an exit
        patience = min(commands.exit, commands.shortest[zone])
    if leaves(glance, zone, end - start, patience):
        _begin_glance(state, commands, zone, t, out)
    if zone == glance.zone:
        since = glance.seen + glance.lost
        if state.due != NEVER and _completes(state, commands):
            since = min(max(since, state.gate.quiet_until), end)
        state.looked += end - since
        glance.seen, glance.lost = end, 0


@step
def report_look(state: Record, commands: Record, longest_ago: int, t: float, out: Record) -> None:
    """Report the progress of a look that has reached `state.due`, and fire what it completes."""
    if not may_fire(state.gate, commands, state.command):  # strokes have paused or resumed since
        end_look(state, t, out)
        state.due = NEVER
        return
    hold = commands.hold[state.command]
    if state.looked < hold:
        _emit_progress(state, t, state.looked / hold, out)
        state.due = min((state.looked // PROGRESS_EVERY + 1) * PROGRESS_EVERY, hold)
        return
    ago = min(state.looked - hold, longest_ago)
    t -= ago / SECOND
    _emit_progress(state, t, 1.0, out)
    state.due = NEVER
    if _completes(state, commands):
        fire(state.gate, commands, state.command, state.glance.seen - ago, t, out)
        state.spent[state.glance.zone] = True
        if state.done or commands.action[state.command] != PLAIN:
            state.trail.count, state.used = 0, True
