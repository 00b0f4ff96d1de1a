"""Gestures as a config gives them: sequences of looks at zones, or of strokes, within a time."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from gazestream.core.signal.zones import MAX_ZONES, Command, Duration, Name, Seconds, Table

MAX_GESTURES = 32
MAX_STEPS = 8
STILL_DEG = 2.0
"""Gaze that stays within this many degrees is at rest, so a stroke must be longer."""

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
