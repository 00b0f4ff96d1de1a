"""`gazestream convert`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.options import ColumnsOption, ScreenOption, read_options


def convert(
    recording: Annotated[Path, typer.Argument(help="A CSV file or a tracker's own export.")],
    screen: ScreenOption = None,
    columns: ColumnsOption = None,
) -> None:
    """Print any recording as t,x,y: seconds from 0, and fractions of the screen."""
    from gazestream.recordings import read_recordings
    from gazestream.recordings.export import write_csv

    write_csv(read_recordings(recording, read_options(None, screen, columns)), sys.stdout.buffer)
