"""`gazestream fixations`, `measures` and `quality`"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared.output import check_outputs, save_page
from gazestream.cli.shared.tables import print_table, read_in_parts, tell_left_out
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.core.samples import Samples
    from gazestream.recordings import Recording
    from gazestream.settings import Settings

T = TypeVar("T")


def fixations(
    recording: Annotated[Path, typer.Argument(help="A CSV file or a tracker's own export.")],
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print the fixations as start,end,x,y, and any recording, zone, trial and stimulus."""
    from gazestream.analysis.study.measures import Study
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov)
    study, names = Study(settings), []

    def rows(source: "Recording", parts: "Iterable[Samples]") -> Iterator[tuple[object, ...]]:
        names.append(source.name)
        for f in study.fixations(source, parts):
            yield f.start, f.end, f.x, f.y, source.name, f.zone, f.trial, f.stimulus

    found = list(_of_each(rows, [recording], settings, screen, columns))
    zones = any(zone.drawn for name in names for zone in settings.of(name).rules.zones)
    trials = any(row[-2] or row[-1] for row in found)
    shown = [True] * 4 + [len(names) > 1 or zones or trials, zones, trials, trials]
    header = ["start", "end", "x", "y", "recording", "zone", "trial", "stimulus"]
    print_table(list(compress(header, shown)), (list(compress(row, shown)) for row in found))


def measures(
    recordings: o.Recordings,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print fixations, dwell, visits and more for each trial and zone, as CSV."""
    from gazestream.analysis.study.measures import Study, ZoneRow
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov)
    zones = [zone for table in settings.tables.values() for zone in table.rules.zones]
    if not zones:
        raise GazestreamError("measures needs zones; give a --config with [[zones]] tables")
    study, unseen = Study(settings), dict.fromkeys(zone.stimulus for zone in zones if zone.stimulus)

    def rows(source: "Recording", parts: "Iterable[Samples]") -> Iterator[ZoneRow]:
        for row in study.measures(source, parts):
            unseen.pop(row.stimulus or "", None)
            yield row

    print_table(ZoneRow._fields, _of_each(rows, recordings, settings, screen, columns))
    if unseen:
        more = f" and {len(unseen) - 1} more" if len(unseen) > 1 else ""
        print(f"No trial shows {next(iter(unseen))!r}{more}, which have zones.", file=sys.stderr)


def quality(
    recordings: o.Recordings,
    report: Annotated[
        Path | None, o.option("--report", "F.html", "Draw them, with heat maps and scanpaths.")
    ] = None,
    pictures: Annotated[
        Path | None,
        o.option("--pictures", "FOLDER", "The stimuli. Default: beside the config or the data."),
    ] = None,
    figures: Annotated[
        Path | None, o.option("--figures", "FOLDER", "Save each figure as SVG.")
    ] = None,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print the rate, loss, precision and accuracy of each trial, as CSV."""
    from gazestream.analysis.study.measures import Study
    from gazestream.analysis.study.quality import QualityRow, TrialQuality, trial_qualities
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov)
    check_outputs(recordings, report)
    if pictures and not pictures.is_dir():
        raise GazestreamError(f"{pictures}: is not a folder")
    study, drawn = Study(settings), list[TrialQuality]()

    def rows(source: "Recording", parts: "Iterable[Samples]") -> Iterator[QualityRow]:
        for trial in trial_qualities(study, source, parts):
            if report or figures:
                drawn.append(trial)
            yield trial.row

    print_table(QualityRow._fields, _of_each(rows, recordings, settings, screen, columns))
    if report or figures:
        from gazestream.analysis.study.report import quality_report

        paths = [Path(config or ""), *recordings]
        beside = [path if path.is_dir() else path.parent for path in paths]
        save_page(quality_report(drawn, [pictures] if pictures else beside), report, figures)


def _of_each(
    rows: "Callable[[Recording, Iterable[Samples]], Iterable[T]]",
    paths: Sequence[Path],
    settings: "Settings",
    screen: str | None,
    columns: str | None,
) -> Iterator[T]:
    """The rows of every recording. One that cannot be used stops no other."""
    from gazestream.recordings.recording import UnusableError

    failures: list[str] = []
    any_result = False
    for path in paths:
        for recording, parts in read_in_parts([path], settings, screen, columns, failures):
            try:
                yield from list(rows(recording, parts))
                any_result = True
            except UnusableError as error:
                failures.append(f"{path}: recording {recording.name!r}: {error}")
    tell_left_out(failures, any_result)
