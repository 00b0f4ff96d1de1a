"""`gazestream alerts` and `drives`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared.output import check_outputs
from gazestream.cli.shared.tables import print_table, read_in_parts, tell_left_out
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.settings import Settings

CarOption = Annotated[str, o.option("--config", "FILE", "A TOML file. Default: the shipped car.")]


def _settings(config: str, fov: str | None) -> "Settings":
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov)
    if not any(table.rules.watches for table in settings.tables.values()):
        raise GazestreamError(f"{config}: no zone has the role road or task, so nothing can alert")
    return settings


def alerts(
    recordings: o.Recordings,
    config: CarOption = "car",
    report: Annotated[
        Path | None, o.option("--report", "F.html", "Draw glances, eyelid, speed and alerts.")
    ] = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print each alert of a drive, as the CSV recording,alert,start,end."""
    from gazestream.analysis.driving.timeline import MOST_DRIVES, Timeline, follow

    settings = _settings(config, fov)
    check_outputs(recordings, report)
    engine, failures, drawn, total = settings.engine(), list[str](), list[Timeline](), 0

    def rows() -> Iterator[tuple[object, ...]]:
        nonlocal total
        for source, parts in read_in_parts(recordings, settings, screen, columns, failures):
            stream = engine.stream(source.name, source.fov, source.setup, screen=source.screen)
            drive = follow(stream, parts, draw=bool(report))
            if not drive.usable:
                cause = drive.faults[0] if drive.faults else "has no usable samples"
                failures.append(f"{source.name}: {cause}")
                continue
            for fault in drive.faults:
                print(f"{source.name}: {fault}", file=sys.stderr)
            yield from ((source.name, *span) for span in drive.alerts)
            total += 1
            # The report has room for only some drives, and those with alerts come first.
            drawn[:] = sorted([*drawn, drive], key=lambda each: not each.alerts)[:MOST_DRIVES]
        tell_left_out(failures, total > 0)

    print_table(["recording", "alert", "start", "end"], rows())
    if report:
        from gazestream.analysis.driving.report import alerts_report

        alerts_report(drawn, total).save(report)


def drives(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="TOML files of drives. Default: the shipped ones."
        ),
    ] = None,
    config: CarOption = "car",
    fov: o.FovOption = None,
    seed: Annotated[int, typer.Option(min=0, help="Another number gives other noise.")] = 0,
) -> None:
    """Run scripted drives at 10, 30 and 60 Hz with noise, and print due beside actual times."""
    from gazestream.analysis.driving.drives import RATES, Check, check, read_drives

    scripts = [drive for file in files for drive in read_drives(file)] if files else read_drives()
    engine = _settings(config, fov).engine()
    rows = [row for drive in scripts for rate in RATES for row in check(drive, engine, rate, seed)]
    print_table(Check._fields, ([*row[:-1], "yes" if row.ok else "NO"] for row in rows))
    if missed := sum(not row.ok for row in rows):
        raise GazestreamError(f"{missed} of {len(rows)} checks failed")
    print(f"All {len(rows)} checks passed, on simulated drives.", file=sys.stderr)
