"""The options of every command that takes a recording.

def command(fov: FovOption = None, screen: ScreenOption = None, columns: ColumnsOption = None):
    recordings = read_recordings(path, read_options(fov, screen, columns))
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.core.samples import Fov, Setup
    from gazestream.recordings import Profile, ReadOptions, Recording
    from gazestream.settings import Settings


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


FovOption = Annotated[
    str | None, _option("--fov", "WxH", "The field of view in degrees, such as 47.7x28.")
]
ScreenOption = Annotated[
    str | None,
    _option("--screen", "WxH", "Pixels, such as 1920x1080, for gaze that does not state them."),
]
LslScreenOption = Annotated[
    str | None, _option("--screen", "WxH", "Pixels, such as 1920x1080, for LSL gaze in pixels.")
]
SetupOption = Annotated[
    str | None, _option("--setup", "KIND", "The kind of tracker: screen, head-mounted or zones.")
]
ColumnsOption = Annotated[
    str | None,
    _option(
        "--columns",
        "KEY=NAME,...",
        "The columns and units of any other table, such as "
        "t=time:ms,x=gx:px,y=gy:px,origin=bottom-left,lost=0.",
    ),
]
ConfigOption = Annotated[
    str | None, _option("--config", "FILE", "A TOML file, or a shipped one: lab, car or home.")
]
ModelOption = Annotated[
    str | None,
    _option("--model", "MODEL", "A model file, or a shipped one: screen, head-mounted or driver."),
]
BrokerOption = Annotated[
    str | None, _option("--broker", "URL", "The MQTT broker, such as mqtt://127.0.0.1:1883.")
]
WindowOption = Annotated[
    float | None,
    _option("--window", "SECONDS", "Gaze for one decision: 30 s, or less for short recordings."),
]
ExplainOption = Annotated[
    bool, typer.Option("--explain", help="Add the weightiest words and the nearest examples.")
]
Recordings = Annotated[
    list[Path], typer.Argument(metavar="RECORDING...", help="CSV files, or trackers' own exports.")
]
Datasets = Annotated[
    list[Path], typer.Argument(metavar="DATASET...", help="Folders with a manifest, or tables.")
]


def _pair(text: str, least: float, most: float, problem: str) -> tuple[float, float]:
    found = re.fullmatch(r"\s*(\d+(?:[.,]\d*)?)\s*[xX×]\s*(\d+(?:[.,]\d*)?)\s*", text)
    if found:
        width, height = (float(side.replace(",", ".")) for side in found.groups())
        if least <= width <= most and least <= height <= most:
            return width, height
    raise GazestreamError(problem)


def parse_fov(text: str | None) -> "Fov | None":
    from gazestream.core.samples import Fov

    problem = f"--fov is {text!r}; expected width x height in degrees up to 360, such as 47.7x28"
    return None if text is None else Fov(*_pair(text, 0.1, 360, problem))


def parse_screen(text: str | None) -> tuple[float, float] | None:
    problem = f"--screen is {text!r}; expected width x height in pixels, such as 1920x1080"
    return None if text is None else _pair(text, 1, 1e6, problem)


def parse_setup(text: str | None) -> "Setup | None":
    from gazestream.core.samples import Setup

    setup: Any = text and text.lower()
    if text is not None and setup not in get_args(Setup):
        raise GazestreamError(f"--setup is {text!r}; use {', '.join(get_args(Setup))}")
    return setup


def read_options(
    fov: str | None = None,
    screen: str | None = None,
    columns: str | None = None,
    setup: str | None = None,
    profiles: "Sequence[Profile]" = (),
) -> "ReadOptions":
    from gazestream.recordings import ReadOptions

    return ReadOptions(parse_fov(fov), parse_screen(screen), parse_setup(setup), columns, profiles)


def options_of(settings: "Settings", screen: str | None, columns: str | None) -> "ReadOptions":
    pixels = parse_screen(screen) or settings.screen
    return replace(settings.read_options(), screen=pixels, columns=columns)


def read_all(paths: Sequence[Path], options: "ReadOptions") -> "Iterator[Recording]":
    """The recordings of files and of data sets, one path at a time."""
    from gazestream.recordings.dataset import read_any

    for path in paths:
        yield from read_any(path, options)
