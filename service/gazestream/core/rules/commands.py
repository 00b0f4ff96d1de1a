"""Commands as the kernel has them, and matching the viewer's latest steps against them."""

from gazestream.core.events import COMMAND, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.rules.gestures import DOWN, MAX_GESTURES, MAX_STEPS, ControlSettings, Gesture
from gazestream.core.signal.glances import ticks
from gazestream.core.signal.zones import MAX_ZONES, Command, Zone

MAX_COMMANDS = MAX_ZONES + MAX_GESTURES

COMMANDS = record(
    *[(key, "i8") for key in ("count", "exit", "blink", "rearm", "quiet")],
    *[(key, "i8", MAX_COMMANDS) for key in ("length", "hold", "within", "gap", "action")],
    ("steps", "i8", (MAX_COMMANDS, MAX_STEPS)),
    ("shortest", "i8", DOWN + 1),  # the least look at each zone that can count; 0 if none can
    ("stroke_deg", "f8"),
)
"""Every command is a sequence of steps. A plain dwell has one."""

PLAIN, PAUSE, RESUME = range(3)
ACTIONS = {None: PLAIN, "pause": PAUSE, "resume": RESUME}

GATE = record(("paused", "?"), ("quiet_until", "i8"))
"""Which commands may fire: none in the quiet after one, and while paused only those that resume."""

TRAIL = record(("count", "i8"), *[(k, "i8", MAX_STEPS) for k in ("code", "start", "end", "looked")])
"""The latest steps that the viewer has made."""


def pack_controls(commands: Record, controls: ControlSettings) -> None:
    for key in ("exit", "blink", "rearm"):
        commands[key] = ticks(getattr(controls, key))
    commands["quiet"] = ticks(controls.quiet * controls.pace)
    commands["stroke_deg"] = controls.stroke_deg


def add_command(commands: Record, command: Command, steps: list[int], pace: float) -> None:
    """Add a gesture or a zone's dwell, with its times multiplied by `pace`."""
    if isinstance(command, Gesture):
        times = command.look, command.within, command.gap or command.within
    else:
        assert isinstance(command, Zone) and command.dwell
        times = (command.dwell,) * 3
    i = commands["count"]
    commands["steps"][i, : len(steps)] = steps
    commands["length"][i], commands["action"][i] = len(steps), ACTIONS[command.action]
    for key, seconds in zip(("hold", "within", "gap"), times, strict=True):
        commands[key][i] = ticks(seconds * pace)
    hold = commands["hold"][i]
    for code in steps:
        commands["shortest"][code] = min(commands["shortest"][code] or hold, hold)
    commands["count"] += 1


@step
def may_fire(gate: Record, commands: Record, command: int) -> bool:
    """While paused, only a command that resumes may fire. Otherwise only the others may."""
    return (commands.action[command] == RESUME) == gate.paused


@step
def fire(gate: Record, commands: Record, command: int, now: int, t: float, out: Record) -> None:
    """Emit a command, and start the quiet time that follows it."""
    emit(out, COMMAND, t).command.command = command
    gate.paused = commands.action[command] == PAUSE
    gate.quiet_until = now + commands.quiet


@step
def add_step(trail: Record, code: int, start: int, end: int, looked: int) -> None:
    i = trail.count % MAX_STEPS
    trail.code[i], trail.start[i], trail.end[i], trail.looked[i] = code, start, end, looked
    trail.count += 1


@step
def _trail_matches(
    trail: Record, commands: Record, c: int, done: int, start: int, end: int
) -> bool:
    """Whether the trail ends with the first `done` steps of a command, and in time."""
    hold = commands.hold[c]
    for back in range(1, done + 1):
        i = (trail.count - back) % MAX_STEPS
        # `within` counts from the last `hold` of a look, so a long first look costs nothing.
        began = trail.end[i] - hold if hold else trail.start[i]
        if (
            trail.code[i] != commands.steps[c, done - back]
            or trail.looked[i] < hold
            or start - trail.end[i] > commands.gap[c]
            or end + hold - began > commands.within[c]
        ):
            return False
        start = trail.start[i]
    return True


@step
def match_command(
    trail: Record, gate: Record, commands: Record, code: int, start: int, end: int
) -> tuple[int, int]:
    """The command that a new step serves best, or -1, and how many of its steps came before.

    One that the step would complete comes first, then the one that is furthest along.
    """
    best, best_done, best_rank = -1, 0, -1
    for c in range(commands.count):
        for done in range(min(commands.length[c], trail.count + 1)):
            if commands.steps[c, done] == code and may_fire(gate, commands, c):
                rank = done + MAX_STEPS * (done + 1 == commands.length[c])
                if rank > best_rank and _trail_matches(trail, commands, c, done, start, end):
                    best, best_done, best_rank = c, done, rank
    return best, best_done
