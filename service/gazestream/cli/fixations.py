"""`gazestream fixations`"""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli import options as o


def fixations(
    recording: Annotated[Path, typer.Argument(help="A CSV file or a tracker's own export.")],
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print the fixations as start,end,x,y. A file of several recordings also gets their names."""
    from gazestream.core.scanpath import find_fixations
    from gazestream.recordings.formats.cells import guard
    from gazestream.recordings.formats.header import about
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov)
    options = o.options_of(settings, screen, columns)
    recordings = list(o.read_all([recording], options))
    with about(recording):
        found = [
            find_fixations(r.samples, r.fov, settings.of(r.name).correction) for r in recordings
        ]
    several = len(recordings) > 1
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["start", "end", "x", "y"] + ["recording"] * several)
    for source, rows in zip(recordings, found, strict=True):
        name = [guard(source.name)] * several
        out.writerows([a, b, round(x, 5), round(y, 5), *name] for a, b, x, y in rows.tolist())
