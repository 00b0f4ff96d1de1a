"""For the commands that read recordings part by part, and print a table."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from gazestream.cli.options import parse_screen

if TYPE_CHECKING:
    from gazestream.recordings.recording import InParts
    from gazestream.settings import Settings


def read_in_parts(
    paths: Sequence[Path],
    settings: "Settings",
    screen: str | None,
    columns: str | None,
    unusable: list[str],
) -> "Iterator[InParts]":
    """A file that is empty or too sparse stops no other: its fault is added to `unusable`."""
    from gazestream.recordings import read_parts
    from gazestream.recordings.files import stem_of
    from gazestream.recordings.recording import UnusableError

    for path in paths:
        # A file is named as its stream would be, so that stream's table may give its screen.
        pixels = parse_screen(screen) or settings.of(stem_of(path)).screen
        try:
            yield from read_parts(
                path, replace(settings.read_options(), screen=pixels, columns=columns)
            )
        except UnusableError as error:
            unusable.append(str(error))


def tell_left_out(failures: list[str], any_result: bool) -> None:
    from gazestream.errors import GazestreamError

    if failures and not any_result:
        raise GazestreamError(failures[0])
    for failure in failures:
        print(f"left out: {failure}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV, in which None is an empty cell. Nothing is printed if the first row fails."""
    from gazestream.recordings.formats.cells import guard

    rows = iter(rows)
    first = [row for row in [next(rows, None)] if row]
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(header)
    out.writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in row]
        for row in chain(first, rows)
    )
