"""Gestures: sequences of looks at zones, or of strokes, within a time."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from gazestream.core.events import COMMAND, SECOND, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.signal.glances import SHORTEST_HOLE, ticks
from gazestream.core.signal.zones import MAX_ZONES, Command, Duration, Name, Seconds, Table, Zone

MAX_GESTURES = 32
MAX_STEPS = 8
MAX_COMMANDS = MAX_ZONES + MAX_GESTURES

STILL_DEG = 2.0
SHORTEST_STOP = SECOND * 8 // 100
"""Gaze has come to a stop once it has stayed within STILL_DEG of where it landed for this long."""

Stroke = Literal["left", "right", "up", "down"]
LEFT, RIGHT, UP, DOWN = range(MAX_ZONES, MAX_ZONES + 4)
"""Strokes are numbered after the zones, so that one matcher serves both."""

Hold = Annotated[float, Field(ge=0.1, le=60)]

PRESETS = {"quick": 0.75, "usual": 1.0, "slow": 2.0}
"""What each preset multiplies the times of commands by."""


class ControlSettings(Table):
    """The `[controls]` table. Times are seconds; docs/home.md explains each key."""

    preset: Literal["quick", "usual", "slow"] = "usual"
    quiet: Seconds = 0.7
    exit: Duration = 0.25
    blink: Duration = 0.4
    rearm: Duration = 0.5
    stroke_deg: float = Field(default=8, gt=STILL_DEG, le=180)

    @property
    def pace(self) -> float:
        return PRESETS[self.preset]


class Gesture(Command):
    """One `[[gestures]]` table."""

    zones: tuple[Name, ...] = Field(default=(), max_length=MAX_STEPS)
    strokes: tuple[Stroke, ...] = Field(default=(), max_length=MAX_STEPS)
    within: Duration = 2
    hold: Hold | None = None
    gap: Duration | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if bool(self.zones) == bool(self.strokes) or len(self.zones + self.strokes) < 2:
            raise ValueError(f"{self.name!r} needs either zones or strokes, and at least two")
        if self.strokes and self.hold:
            raise ValueError(f"{self.name!r} is made of strokes, and hold is only for zones")
        if self.look * len(self.zones) > self.within:
            raise ValueError(
                f"{self.name!r} cannot be done: {len(self.zones)} looks of {self.look:g} s (hold)"
                f" take more than {self.within:g} s (within)"
            )
        return self

    @property
    def look(self) -> float:
        """How long each step must last."""
        return 0 if self.strokes else self.hold or 0.1

    def codes(self, zones: list[int]) -> list[int]:
        return zones or [LEFT + get_args(Stroke).index(stroke) for stroke in self.strokes]


def confirmed(control: str, by: str = "confirm") -> Gesture:
    """The command of a control that a look at the zone `by` must confirm, timed as in `home`."""
    return Gesture(name=control, zones=(control, by), hold=0.4, gap=0.8, within=2)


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

STROKES = record(
    ("trail", TRAIL),
    *[(key, "f8") for key in ("x", "y")],  # where gaze last landed
    *[(key, "f8") for key in ("rest_x", "rest_y")],  # where it last stopped
    *[(key, "i8") for key in ("landed", "left", "seen")],
    ("resting", "?"),  # it has stopped where it landed
    ("rested", "?"),  # it has stopped before, so a stroke has somewhere to start from
)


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
def allowed(gate: Record, commands: Record, command: int) -> bool:
    return (commands.action[command] == RESUME) == gate.paused


@step
def give(gate: Record, commands: Record, command: int, now: int, t: float, out: Record) -> None:
    """Fire a command."""
    emit(out, COMMAND, t).command.command = command
    gate.paused = commands.action[command] == PAUSE
    gate.quiet_until = now + commands.quiet


@step
def remember(trail: Record, code: int, start: int, end: int, looked: int) -> None:
    i = trail.count % MAX_STEPS
    trail.code[i], trail.start[i], trail.end[i], trail.looked[i] = code, start, end, looked
    trail.count += 1


@step
def _leads_up(trail: Record, commands: Record, c: int, done: int, start: int, end: int) -> bool:
    """Whether the trail ends with the first `done` steps of a command, and in time."""
    hold = commands.hold[c]
    for back in range(1, done + 1):
        i = (trail.count - back) % MAX_STEPS
        # The time runs from as late as it can: a long first look costs nothing.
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
def aim(
    trail: Record, gate: Record, commands: Record, code: int, start: int, end: int
) -> tuple[int, int]:
    """The command that a new step serves best, or -1, and how many of its steps came before.

    One that the step would complete comes first, then the one that is furthest along.
    """
    best, best_done, best_rank = -1, 0, -1
    for c in range(commands.count):
        for done in range(min(commands.length[c], trail.count + 1)):
            if commands.steps[c, done] == code and allowed(gate, commands, c):
                rank = done + MAX_STEPS * (done + 1 == commands.length[c])
                if rank > best_rank and _leads_up(trail, commands, c, done, start, end):
                    best, best_done, best_rank = c, done, rank
    return best, best_done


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
            command, done = aim(state.trail, gate, commands, code, state.left, state.landed)
            remember(state.trail, code, state.left, state.landed, now - state.landed)
            if command >= 0 and done + 1 == commands.length[command]:
                if now >= gate.quiet_until:
                    give(gate, commands, command, now, t, out)
                state.trail.count = 0
        state.rest_x, state.rest_y, state.left = x, y, now
        state.resting = state.rested = True
