"""`gazestream convert`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o


def convert(
    recording: Annotated[Path, typer.Argument(help="A CSV file or a tracker's own export.")],
    screen: o.ScreenOption = None,
    config: o.ConfigOption = None,
    columns: o.ColumnsOption = None,
    fov: o.FovOption = None,
    every: Annotated[
        bool, typer.Option("--all", help="Keep the trials, the pupil and the other columns too.")
    ] = False,
) -> None:
    """Print any recording as t,x,y: seconds from 0, and fractions of the screen."""
    from gazestream.recordings import ReadOptions, read_parts
    from gazestream.recordings.export import write_csv

    options = ReadOptions(screen=o.parse_screen(screen), columns=columns)
    # The settings take longer to import than most files take to read.
    if config or fov or any(name.upper().startswith("GAZESTREAM_") for name in os.environ):
        from gazestream.settings import load_settings

        options = o.read_options(load_settings(config, fov=fov), screen, columns)
    write_csv(lambda: read_parts(recording, options), sys.stdout.buffer, every)
