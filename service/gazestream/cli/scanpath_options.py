"""The options that `similarity`, `compare` and `evaluate` share: how gaze becomes symbols."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gazestream.cli.options import parse_fov, parse_screen, parse_setup
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.analysis.methods import Method
    from gazestream.analysis.page import Page
    from gazestream.analysis.scanpaths import Symbols
    from gazestream.core.zones import Zone
    from gazestream.recordings import ReadOptions


def option(name: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, rich_help_panel=panel)


def _symbols(name: str, metavar: str | None, text: str) -> Any:
    return option(name, metavar, text, "Symbols")


Datasets = Annotated[
    list[Path],
    typer.Argument(metavar="DATASET...", help="Folders with a manifest, or tables."),
]
Report = Annotated[Path | None, option("--report", "F.html", "Write a self-contained report.")]
Figures = Annotated[Path | None, option("--figures", "FOLDER", "Save the report's figures as SVG.")]
Zones = Annotated[str | None, _symbols("--config", "F", "A config whose zones are the symbols.")]
Grid = Annotated[
    str | None,
    _symbols("--grid", "CxR", "Columns and rows, such as 7x7. It lies behind any zones."),
]
Grow = Annotated[
    float | None, _symbols("--grow", "DEG", "Grow the zones this far, or until they meet.")
]
Runs = Annotated[
    bool, _symbols("--runs", None, "Reduce runs of samples by 100 ms, in place of fixations.")
]
Duration = Annotated[
    float | None, _symbols("--duration", "S", "Repeat a symbol for each S seconds, up to 3 times.")
]
Sizes = Annotated[
    str | None, _symbols("--saccade-sizes", "DEG,...", "Add saccade symbols, cut at these sizes.")
]
Directions = Annotated[
    int | None, _symbols("--saccade-directions", "N", "Add saccade symbols, for N directions.")
]


def given(**values: Any) -> dict[str, Any]:
    """The options that were set, so that the defaults stand in one place."""
    return {key: value for key, value in values.items() if value is not None}


def parse_list(text: str | None) -> list[str] | None:
    return None if text is None else re.split(r"\s*,\s*", text.strip())


def parse_lengths(text: str | None) -> Sequence[object] | None:
    if span := re.fullmatch(r"\s*(\d)\s*[-–]\s*(\d)\s*", text or ""):
        return tuple(range(int(span[1]), int(span[2]) + 1))
    return parse_list(text)


def parse_symbols(
    zones: "tuple[Zone, ...]",
    grid: str | None = None,
    grow: float | None = None,
    runs: bool = False,
    duration: float | None = None,
    sizes: str | None = None,
    directions: int | None = None,
) -> "Symbols":
    from gazestream.analysis.scanpaths import Symbols

    cells = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×]\s*(\d{1,9})\s*)?", grid or "")
    if grid is not None and not cells:
        raise GazestreamError(f"--grid is {grid!r}; expected columns x rows, such as 7x7")
    return Symbols(
        zones=zones,
        runs=runs,
        **given(grid=cells and cells.groups(cells[1]), grow=grow, duration=duration),
        **given(saccade_sizes=parse_list(sizes), saccade_directions=directions),
    )


def parse_method(
    name: str, symbols: "Symbols", words: str | None, spelling: dict[str, Any], **settings: Any
) -> "Method":
    from gazestream.analysis.methods import Method
    from gazestream.analysis.words import Words

    if words not in (None, "scanpath", "engine"):
        raise GazestreamError(f"--words is {words!r}; use scanpath or engine")
    if words == "engine" and spelling:
        raise GazestreamError("the engine's words have their own lengths, gaps and direction")
    chosen = Words(**spelling) if words == "scanpath" or spelling else words
    return Method(name=name.lower().replace("_", "-"), symbols=symbols, words=chosen, **settings)


def read_config(
    config: str | None,
    fov: str | None,
    screen: str | None,
    columns: str | None,
    setup: str | None,
) -> "tuple[ReadOptions, tuple[Zone, ...]]":
    from gazestream.core.samples import Fov
    from gazestream.recordings import ReadOptions
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=parse_fov(fov), setup=parse_setup(setup))
    view = Fov(*settings.fov) if settings.fov else None
    options = ReadOptions(view, parse_screen(screen), settings.setup, columns, settings.profiles)
    return options, settings.zones


def save_page(page: "Page", report: Path | None, figures: Path | None) -> None:
    if report:
        page.save(report)
    if figures:
        page.save_figures(figures)
