"""The start of a text file, and where a table begins in it."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.names import Names

MAX_FILE_BYTES = 8 * 2**30
MAX_RECORDINGS = 100_000
MAX_TITLE_LINES = 200
MAX_COLUMNS = 10_000
HEAD_BYTES = 2**18
_FIRST_ROWS = 30

_NOT_TEXT = {
    b"\xff\xfe": "is UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "is UTF-16 text; save it as UTF-8",
    b"PK\x03\x04": "is a spreadsheet or a zip archive; save or unpack it as CSV",
    b"\x1f\x8b": "is compressed; unpack it",
    b"\x28\xb5\x2f\xfd": "is compressed; unpack it",
    b"SR_RESEARCH": "is an EyeLink EDF file; convert it with edf2asc",
}


@contextmanager
def about(place: object) -> Iterator[None]:
    """Name the place in any error that comes up."""
    try:
        yield
    except GazestreamError as error:
        raise GazestreamError(f"{place}: {error}") from None
    except OSError as error:
        raise GazestreamError(f"{place}: {(error.strerror or str(error)).lower()}") from None


def read_head(path: Path) -> bytes:
    if not path.is_file():
        raise GazestreamError("is a folder or device" if path.exists() else "no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GazestreamError(f"is larger than the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    for magic, cause in _NOT_TEXT.items():
        if head.startswith(magic):
            raise GazestreamError(cause)
    if not head.strip():
        raise GazestreamError("is empty")
    return head


@dataclass
class Header:
    names: Names
    separator: str
    newline: str
    above: list[str]
    line: str
    below: list[str]
    """The first few lines of the body."""


def split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def find_header(head: bytes, fits: Callable[[Names], object], expected: str) -> Header:
    """The first line whose names fit, with whichever separator makes them fit."""
    text = head.decode("utf-8-sig", errors="replace")
    newline = "\r" if "\r" in text and "\n" not in text else "\n"
    most = MAX_TITLE_LINES + _FIRST_ROWS
    lines = [line.rstrip("\r") for line in text.split(newline, most)[:most]]
    widest = Names([])
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in sorted("\t;,|", key=line.count, reverse=True):
            if not 0 < line.count(separator) < MAX_COLUMNS:
                continue
            names = Names(split(line, separator))
            if fits(names):
                below = lines[number + 1 : number + 1 + _FIRST_ROWS]
                # polars builds a column for every cell of the first row.
                cut = len(head) == HEAD_BYTES and len(below) < 2
                if cut or "".join(below[:1]).count(separator) >= MAX_COLUMNS:
                    raise GazestreamError(f"line {number + 2} is too long for a row of samples")
                return Header(names, separator, newline, lines[:number], line, below)
            if len(names) > len(widest) and (not widest or not re.search(r"\d", line)):
                widest = names
    found = f"its columns are {widest}" if widest and b"\0" not in head else "it holds no table"
    raise GazestreamError(f"{found}; expected {expected}")
