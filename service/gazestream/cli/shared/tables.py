"""For the commands that read recordings part by part, and print a table."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from gazestream.cli.shared.options import read_options
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.recordings.recording import InParts
    from gazestream.settings import Settings

BATCH = 4096
_NAMES = ("recording", "subject", "label", "trial", "stimulus", "zone")
"""The columns that hold users' text."""


def read_in_parts(
    paths: Sequence[Path],
    settings: "Settings",
    screen: str | None,
    columns: str | None,
    unusable: list[str],
) -> "Iterator[InParts]":
    """A file that is empty or too sparse stops no other: its fault is added to `unusable`."""
    from gazestream.recordings import read_parts
    from gazestream.recordings.recording import UnusableError

    for path in paths:
        try:
            yield from read_parts(path, read_options(settings, screen, columns))
        except UnusableError as error:
            unusable.append(str(error))


def tell_left_out(failures: list[str], any_result: bool) -> None:
    if failures and not any_result:
        raise GazestreamError(failures[0])
    for failure in failures:
        print(f"left out: {failure}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV, in which None is an empty cell. Nothing is printed if the first rows fail."""
    from gazestream.recordings.formats.cells import guard

    guarded = lru_cache(1 << 14)(lambda name: name and guard(name))
    out, rows = csv.writer(sys.stdout, lineterminator="\n"), iter(rows)
    batch = list(islice(rows, BATCH))
    out.writerow(header)
    while batch:
        columns = zip(header, zip(*batch, strict=True), strict=True)
        cells = [map(guarded, column) if key in _NAMES else column for key, column in columns]
        out.writerows(zip(*cells, strict=True))
        batch = list(islice(rows, BATCH))
