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
Origin = Literal["top-left", "bottom-left", "center"]


@dataclass(frozen=True)
class Profile:
    """A column is named in any letter case; `a|b` is the first that is there, `#2` the second.

    Pydantic checks this class where it comes from a config file. It is no pydantic model, so that
    reading a file does not wait for that import.
    """

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}

    name: str
    x: str | list[str] = "x"
    """One column, or one for each eye."""
    y: str | list[str] = "y"
    valid: str | list[str] = field(default_factory=list)
    """Flags that are 0 where tracking is lost: one, or one for each eye."""
    confidence: str = "confidence"
    lost: list[float] = field(default_factory=list)
    """An eye is lost where its x and y both have one of these values."""
    unit: Unit | None = None
    """Unless stated: fractions, or pixels if they are too large and a screen size is given."""
    origin: Origin = "top-left"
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
    """The first of these columns that is there has this value in the rows that are samples."""
    width: str | None = None
    """The column that holds the screen's width in pixels."""
    height: str | None = None
    zone: str = "zone"
    speed_kmh: str = "speed_kmh"
    yaw: str = "yaw"
    pitch: str = "pitch"
    head_yaw: str = "head_yaw"
    head_pitch: str = "head_pitch"
    eyelid: str = "eyelid"
    pupil: str = "pupil"
    target_x: str = "target_x"
    target_y: str = "target_y"
    trial: str = "trial"
    stimulus: str = "stimulus"
    recording: str = "recording"
    subject: str = "subject"
    label: str = "label"

    def __post_init__(self) -> None:
        eyes = len(listed(self.x))
        if not eyes or len(listed(self.y)) != eyes or len(listed(self.valid)) not in (0, 1, eyes):
            raise GazestreamError(f"{self.name}: x, y and valid must name as many columns each")
        if min((*(self.screen or ()), *(self.fov or ()), 1)) <= 0:
            raise GazestreamError(f"{self.name}: screen and fov must be above 0")


def listed(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


PLAIN = Profile("plain")


@cache
def built_in() -> dict[str, Profile]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return {entry["name"]: Profile(**entry) for entry in tomllib.loads(text)["profiles"]}


@lru_cache(maxsize=8)
def parse_columns(text: str) -> Profile:
    """The profile that a text such as `t=time:ms,x=lx+rx:px,y=ly+ry:px,lost=0` describes."""
    single = ["t", "zone", "confidence", "speed_kmh", "recording", "subject", "label"]
    single += ["yaw", "pitch", "head_yaw", "head_pitch", "eyelid", "pupil", "target_x", "target_y"]
    single += ["trial", "stimulus"]
    keys: dict[str, Any] = {}

    def choose(key: str, value: str, choices: Sequence[str]) -> str:
        if value.lower() not in choices:
            raise GazestreamError(f"--columns: {key} is {value!r}; use {', '.join(choices)}")
        if keys.get(key, value.lower()) != value.lower():
            raise GazestreamError(f"--columns: {key} is both {keys[key]} and {value}")
        return value.lower()

    for item in text.split(","):
        key, _, value = (part.strip() for part in item.partition("="))
        key = choose("a key", key, ["x", "y", "valid", "origin", "lost", *single])
        if key in ("t", "x", "y") and (found := re.fullmatch(r"(.*):\s*(\w+)", value)):
            value = found[1].strip() or key
            name, units = ("time_unit", TimeUnit) if key == "t" else ("unit", Unit)
            keys[name] = choose(name, found[2].replace("µ", "u"), get_args(units))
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
            keys[key] = value if key in single else value.split("+")
    return Profile("--columns", **keys)
