"""The options that several commands share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gazestream.errors import GazestreamError
from gazestream.sizes import parse_size

if TYPE_CHECKING:
    from gazestream.recordings import ReadOptions, Recording
    from gazestream.settings import Settings


def option(name: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, rich_help_panel=panel)


FovOption = Annotated[
    str | None, option("--fov", "WxH", "The field of view in degrees, such as 47.7x28.")
]
ScreenOption = Annotated[
    str | None,
    option("--screen", "WxH", "Pixels, such as 1920x1080, for gaze that does not state them."),
]
LslScreenOption = Annotated[
    str | None, option("--screen", "WxH", "Pixels, such as 1920x1080, for LSL gaze in pixels.")
]
SetupOption = Annotated[
    str | None, option("--setup", "KIND", "The kind of tracker: screen, head-mounted or zones.")
]
ColumnsOption = Annotated[
    str | None,
    option(
        "--columns",
        "KEY=NAME,...",
        "The columns and units of any other table, such as "
        "t=time:ms,x=gx:px,y=gy:px,origin=bottom-left,lost=0.",
    ),
]
ConfigOption = Annotated[
    str | None, option("--config", "FILE", "A TOML file, or a shipped one: lab, car or home.")
]
ModelOption = Annotated[
    str | None,
    option("--model", "MODEL", "A file, or general (the default), screen, head-mounted or driver."),
]
BrokerOption = Annotated[
    str | None, option("--broker", "URL", "The MQTT broker, such as mqtt://127.0.0.1:1883.")
]
WebOption = Annotated[
    str | None,
    typer.Option("--web", metavar="HOST:PORT|off", help="The dashboard. [127.0.0.1:8750]"),
]
ListenOption = Annotated[
    str | None,
    typer.Option("--listen", metavar="HOST:PORT", help="The embedded broker. [127.0.0.1:1883]"),
]
WindowOption = Annotated[
    float | None,
    option("--window", "SECONDS", "Gaze for one decision: 30 s, or less for short recordings."),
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


def parse_screen(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if (size := parse_size(text)) and all(1 <= side <= 1e6 for side in size):
        return size
    raise GazestreamError(
        f"--screen is {text!r}; expected width x height in pixels, such as 1920x1080"
    )


def check_duration(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < 1e9:
        raise GazestreamError(f"--duration is {seconds:g}; give a number of seconds above 0")


def read_options(settings: "Settings", screen: str | None, columns: str | None) -> "ReadOptions":
    pixels = parse_screen(screen) or settings.screen
    return replace(settings.read_options(), screen=pixels, columns=columns)


def read_all(paths: Sequence[Path], options: "ReadOptions") -> "Iterator[Recording]":
    """The recordings of files and of data sets, one path at a time."""
    from gazestream.recordings.dataset import read_any

    for path in paths:
        yield from read_any(path, options)
