"""Scripted drives: when each alert is due, beside when the engine raises it."""

import tomllib
from collections.abc import Iterator
from importlib import resources
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Discriminator, Field, Tag, ValidationError

from gazestream.analysis.driving.alerts import spans
from gazestream.core.engine import Engine
from gazestream.core.messages import Alert, Attention, AttentionState
from gazestream.core.signal.zones import Name, Seconds, Table
from gazestream.errors import GazestreamError, first_problem
from gazestream.recordings.simulate.script import Repeat, Step, perform

RATES = (10, 30, 60)
LEVELS = {"percent_road_centre": 2.0, "perclos": 0.01}
"""How far each may be from its due value."""


def _kind(part: Any) -> str:
    return "repeat" if isinstance(part, dict) and "repeat" in part else "step"


Part = Annotated[
    Annotated[Step, Tag("step")] | Annotated[Repeat, Tag("repeat")], Discriminator(_kind)
]


class Drive(Table):
    name: Name
    steps: Annotated[tuple[Part, ...], Field(min_length=1)]
    speed_kmh: float = Field(default=80, ge=0)
    due: dict[Literal[Alert, AttentionState, "unresponsive"], tuple[float, ...]]
    """Every time at which each begins."""
    at_end: dict[Literal["percent_road_centre", "perclos"], float] = Field(default_factory=dict)
    tolerance: Seconds = 0.15


class _File(Table):
    drives: Annotated[tuple[Drive, ...], Field(min_length=1)]


class Check(NamedTuple):
    drive: str
    rate_hz: int
    alert: str
    due: float | None
    actual: float | None
    ok: bool


def read_drives(path: Path | None = None) -> tuple[Drive, ...]:
    """The drives of a TOML file, or the shipped ones."""
    file = path or resources.files("gazestream.recordings.simulate") / "drives.toml"
    try:
        return _File.model_validate(tomllib.loads(file.read_text("utf-8-sig"))).drives
    except ValidationError as error:
        problem = first_problem(error)
        raise GazestreamError(f"{file}: {problem.place(first=1)}: {problem.cause}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise GazestreamError(f"{file}: {error}") from None


def check(drive: Drive, engine: Engine, rate: int, seed: int = 0) -> Iterator[Check]:
    """A row for each time that is due or came. An alert that rightly never came has one too."""
    stream = engine.stream(drive.name)
    rules, rng = stream.station.rules, np.random.default_rng([seed, rate])
    try:
        samples = perform(drive.steps, rules, stream.station.view(), rate, rng)
    except GazestreamError as error:
        raise GazestreamError(f"the drive {drive.name!r}: {error}") from None
    samples.speed_kmh = np.full(len(samples), drive.speed_kmh)
    said = [m for m in stream.push(samples) + stream.finish() if isinstance(m, Attention)]
    found = spans(((m.t, [m.state, *m.all_alerts]) for m in said), stream.t)
    for name, times in drive.due.items():
        starts = [round(span.start, 3) for span in found if span.name == name]
        for due, actual in list(zip_longest(sorted(times), starts)) or [(None, None)]:
            yield Check(drive.name, rate, name, due, actual, _near(due, actual, drive.tolerance))
    for key, level in drive.at_end.items():
        actual = getattr(said[-1], key)
        yield Check(drive.name, rate, key, level, actual, _near(level, actual, LEVELS[key]))


def _near(due: float | None, actual: float | None, tolerance: float) -> bool:
    return due is actual if due is None or actual is None else abs(actual - due) <= tolerance
