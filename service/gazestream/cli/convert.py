"""`gazestream convert`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from gazestream.cli.options import ColumnsOption, ConfigOption, ScreenOption, parse_screen


def convert(
    recording: Annotated[Path, typer.Argument(help="A CSV file or a tracker's own export.")],
    screen: ScreenOption = None,
    config: ConfigOption = None,
    columns: ColumnsOption = None,
) -> None:
    """Print any recording as t,x,y: seconds from 0, and fractions of the screen."""
    from gazestream.recordings import ReadOptions, read_recordings
    from gazestream.recordings.export import write_csv

    profiles: tuple[Any, ...] = ()
    if config:
        from gazestream.settings import load_settings

        profiles = load_settings(config).profiles
    options = ReadOptions(screen=parse_screen(screen), columns=columns, profiles=profiles)
    write_csv(read_recordings(recording, options), sys.stdout.buffer)
