"""A tracker's profile: which columns or channels hold its gaze, and in what units."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from gazestream.core.samples import Setup
from gazestream.errors import GazestreamError

TimeUnit = Literal["s", "ms", "us", "ns"]
Unit = Literal["fraction", "percent", "px"]
AngleUnit = Literal["degrees", "radians"]
Origin = Literal["top-left", "bottom-left", "center"]


@dataclass(frozen=True)
class Profile:
    """A column is named in any letter case; `a|b` is the first that is there, `#2` the second.

    `-a` turns a column's sign, and `1-a` takes it from 1.

    Pydantic checks this class where it comes from a config file. It is no pydantic model, so that
    reading a file does not wait for that import.
    """

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}

    name: str
    x: str | list[str] = "x"
    """One column, or one for each eye."""
    y: str | list[str] = "y"
    unit: Unit | None = None
    """Unless stated: fractions, or pixels if they are too large and a screen size is given."""
    origin: Origin | None = None
    """Unless stated: the top left, where the values do not speak against it."""
    yaw: str | list[str] = "yaw"
    pitch: str | list[str] = "pitch"
    direction: list[str] = field(default_factory=list)
    """A vector's parts to the right, up and ahead: three columns, or three for each eye."""
    angle_unit: AngleUnit | None = None
    """Of gaze and head. Unless stated: as in the column's name, else degrees."""
    zone: str = "zone"

    valid: str | list[str] = field(default_factory=list)
    """Flags that are 0 where tracking is lost: one, or one for each eye."""
    validity: str | list[str] = field(default_factory=list)
    """The same for Tobii's older codes, which run from 0 for good to 4 for lost."""
    fixating: str | None = None
    """A flag that is 0 in saccades as well as in loss. Only in loss does the position stand."""
    measured: str | None = None
    """A flag that is 0 where nothing was measured, neither gaze nor head nor eyelid."""
    confidence: str = "confidence"
    lost: list[float] = field(default_factory=list)
    """An eye is lost where its x and y both have one of these values."""

    head_yaw: str = "head_yaw"
    head_pitch: str = "head_pitch"
    eyelid: str | list[str] = "eyelid"
    pupil: str | list[str] = "pupil"
    speed_kmh: str = "speed_kmh"
    target_x: str = "target_x"
    target_y: str = "target_y"

    screen: tuple[float, float] | None = None
    fov: tuple[float, float] | None = None
    setup: Setup | None = None
    needs: str | None = None
    """A further column that tells this tracker from another."""
    stream: str | None = None
    """A pattern that the name of an LSL stream must match, such as `cabin*`."""

    # The rest is for files.
    t: str = "t"
    time_unit: TimeUnit | list[TimeUnit] | None = None
    """Of several, the one that gives an eye tracker's rate."""
    ordered: bool = True
    rows: dict[str, str] = field(default_factory=dict)
    """The first of these columns that is there has this value in samples. `*` is any value."""
    width: str | None = None
    """The column that holds the screen's width in pixels."""
    height: str | None = None
    trial: str = "trial"
    stimulus: str = "stimulus"
    message: str = "message|marker|event|msg"
    recording: str = "recording"
    subject: str = "subject"
    label: str = "label"

    def __post_init__(self) -> None:
        for across, down in ("x", "y"), ("yaw", "pitch"):
            if not 0 < len(self.columns(across)) == len(self.columns(down)):
                raise GazestreamError(f"{self.name}: {across} and {down} need as many columns each")
        eyes = max(len(self.columns("x")), len(self.columns("yaw")), len(self.direction) // 3)
        if {len(self.columns("valid")), len(self.columns("validity"))} - {0, 1, eyes}:
            raise GazestreamError(f"{self.name}: valid needs one column, or one for each eye")
        if len(self.direction) % 3:
            raise GazestreamError(f"{self.name}: direction needs columns for right, up and ahead")
        if min((*(self.screen or ()), *(self.fov or ()), 1)) <= 0:
            raise GazestreamError(f"{self.name}: screen and fov must be above 0")

    def columns(self, key: str) -> list[str]:
        return listed(getattr(self, key))

    def names(self, key: str) -> bool:
        """Whether this profile names a key's columns itself."""
        return bool(getattr(self, key) != getattr(PLAIN, key))


def listed(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


PLAIN = Profile("plain")


@cache
def built_in() -> dict[str, Profile]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    entries: dict[str, dict[str, Any]] = {}
    for entry in tomllib.loads(text)["profiles"]:
        entries[entry["name"]] = entries.get(entry.pop("like", ""), {}) | entry
    return {name: Profile(**_with_tuples(entry)) for name, entry in entries.items()}


def _with_tuples(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {key: tuple(entry[key]) for key in entry.keys() & {"screen", "fov"}}


EYE_KEYS = ("x", "y", "yaw", "pitch", "direction", "valid", "validity", "eyelid", "pupil")
COLUMN_KEYS = (
    *("t", *EYE_KEYS, "zone", "confidence", "head_yaw", "head_pitch", "speed_kmh"),
    *("target_x", "target_y", "trial", "stimulus", "message", "recording", "subject", "label"),
)
_UNIT_KEYS = {
    "t": ("time_unit", TimeUnit),
    **dict.fromkeys(["x", "y"], ("unit", Unit)),
    **dict.fromkeys(["yaw", "pitch", "head_yaw", "head_pitch"], ("angle_unit", AngleUnit)),
}
_SHORT_UNITS = {"µs": "us", "μs": "us", "deg": "degrees", "rad": "radians"}


@lru_cache(maxsize=8)
def parse_columns(text: str | None) -> dict[str, Any]:
    """The keys of a profile, from a text such as `t=time:ms,x=lx+rx:px,y=ly+ry:px,lost=0`."""
    keys: dict[str, Any] = {}

    def choose(key: str, value: str, choices: Sequence[str]) -> str:
        if value.lower() not in choices:
            raise GazestreamError(f"--columns: {key} is {value!r}; use {', '.join(choices)}")
        if keys.get(key, value.lower()) != value.lower():
            raise GazestreamError(f"--columns: {key} is both {keys[key]} and {value}")
        return value.lower()

    for item in text.split(",") if text else ():
        key, _, value = (part.strip() for part in item.partition("="))
        key = choose("a key", key, [*COLUMN_KEYS, "origin", "lost"])
        if key in _UNIT_KEYS and (found := re.fullmatch(r"(.*):\s*(\w+)", value)):
            value, (name, units) = found[1].strip() or key, _UNIT_KEYS[key]
            keys[name] = choose(name, _SHORT_UNITS.get(found[2], found[2]), get_args(units))
        if not value:
            raise GazestreamError(f"--columns: {key} has no value; write {key}=NAME")
        if key == "origin":
            keys[key] = choose(key, value, get_args(Origin))
        elif key == "lost":
            try:
                keys[key] = [float(marker) for marker in re.split(r"(?<![eE])\+", value)]
            except ValueError:
                raise GazestreamError(f"--columns: lost is {value!r}, not a number") from None
        else:
            keys[key] = value.split("+") if key in EYE_KEYS else value
    return keys
