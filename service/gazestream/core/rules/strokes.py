"""Strokes: long jumps of gaze from one stop to the next. They need no calibration."""

from gazestream.core.events import SECOND
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.commands import TRAIL, add_step, fire, match_command
from gazestream.core.rules.gestures import LEFT, STILL_DEG, UP
from gazestream.core.signal.glances import SHORTEST_HOLE

SHORTEST_STOP = SECOND * 8 // 100
"""Gaze has come to a stop once it has stayed within STILL_DEG of where it landed for this long."""

STROKES = record(
    ("trail", TRAIL),
    *[(key, "f8") for key in ("x", "y")],  # where gaze last landed
    *[(key, "f8") for key in ("rest_x", "rest_y")],  # where it last stopped
    *[(key, "i8") for key in ("landed", "left", "seen")],
    ("resting", "?"),  # it has stopped where it landed
    ("rested", "?"),  # it has stopped before, so a stroke has somewhere to start from
)


@step
def follow_strokes(
    state: Record,
    gate: Record,
    commands: Record,
    now: int,
    t: float,
    x: float,
    y: float,
    out: Record,
) -> None:
    """Take one valid position, in degrees. A stroke is a long jump from one stop to the next."""
    if now - state.seen > commands.blink + SHORTEST_HOLE:
        state.trail.count, state.rested, state.resting = 0, False, False
    if now - state.seen > SHORTEST_HOLE:  # the dives on both sides of a blink are not one stop
        state.landed = now
    state.seen = now
    if (x - state.x) ** 2 + (y - state.y) ** 2 > STILL_DEG**2:
        state.x, state.y, state.landed, state.resting = x, y, now, False
    elif state.resting:
        state.left = now
    elif now - state.landed >= SHORTEST_STOP:
        dx, dy = x - state.rest_x, y - state.rest_y
        if state.rested and dx * dx + dy * dy >= commands.stroke_deg**2:
            code = LEFT + (dx > 0) if abs(dx) >= abs(dy) else UP + (dy > 0)
            command, done = match_command(
                state.trail, gate, commands, code, state.left, state.landed
            )
            add_step(state.trail, code, state.left, state.landed, now - state.landed)
            if command >= 0 and done + 1 == commands.length[command]:
                if now >= gate.quiet_until:
                    fire(gate, commands, command, now, t, out)
                state.trail.count = 0
        state.rest_x, state.rest_y, state.left = x, y, now
        state.resting = state.rested = True
