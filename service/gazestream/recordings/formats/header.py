"""Where a table begins in a text, and what its columns are called."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from gazestream.errors import GazestreamError
from gazestream.recordings.formats.text import HEAD_BYTES, Text
from gazestream.recordings.trackers.names import Names

MAX_RECORDINGS = 100_000
MAX_TITLE_LINES = 200
MAX_COLUMNS = 10_000
FIRST_ROWS = 30

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
CLOCK_TIME = re.compile(r"\d:\d\d")
IN_BRACKETS = r"(?i)-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan)"
"""One number of a cell such as `(0.2, 0.3)` or `1920 x 1080`."""
_TUPLE = re.compile(r"[(\[] *[-\dn][-+.\dena]*([, ]+[-+.\dena]+){1,2} *[)\]]|\d+ ?x ?\d+")


class NoTableError(GazestreamError):
    """No line has the columns that were looked for."""


@dataclass
class Header:
    names: Names
    separator: str
    above: list[str]
    line: str | None
    """None for a table without a header."""
    below: list[str]
    """The first few lines of the body."""
    parts: dict[int, tuple[int, int]] = field(default_factory=dict)
    """A column `a` of cells like `(0.2, 0.3)` adds the names `a.x` and `a.y` after all others.
    This gives the place of `a`, and which of its numbers is meant, for the place of each."""

    @property
    def width(self) -> int:
        return len(self.names) - len(self.parts)

    @property
    def body_starts(self) -> int:
        """The number of lines before the first row."""
        return len(self.above) + (self.line is not None)

    def rows(self) -> list[list[str]]:
        return [split(line, self.separator) for line in self.below if line.strip()]


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line and separator != " ":
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def first_lines(text: Text, count: int = MAX_TITLE_LINES + FIRST_ROWS) -> list[str]:
    lines = text.head.split(b"\n", count)[:count]
    return b"\n".join(lines).decode("utf-8", "replace").replace("\r", "").split("\n")


def separators(line: str) -> list[str]:
    """Those that a line may have, the likeliest first."""
    marks = [*sorted("\t;,|", key=line.count, reverse=True), " "]
    return [mark for mark in marks if 0 < line.count(mark) < MAX_COLUMNS]


def header_at(lines: list[str], number: int, separator: str) -> Header:
    names = split(lines[number].removeprefix("# "), separator)  # NumPy writes it as a comment
    below = lines[number + 1 : number + 1 + FIRST_ROWS]
    parts: dict[int, tuple[int, int]] = {}
    for line in [line for line in below if "(" in line or "[" in line or " x " in line][:3]:
        for place, cell in enumerate(split(line, separator)[: len(names) - len(parts)]):
            if _TUPLE.fullmatch(cell.strip()) and (place, 0) not in parts.values():
                for index, axis in enumerate("xyz"[: len(re.findall(IN_BRACKETS, cell))]):
                    parts[len(names)] = place, index
                    names.append(f"{names[place]}.{axis}")
    return Header(Names(names), separator, lines[:number], lines[number], below, parts)


def headless_at(lines: list[str], number: int, separator: str) -> Header:
    """The table whose first row is this line."""
    names = Names([""] * len(split(lines[number], separator)))
    return Header(names, separator, lines[:number], None, lines[number : number + FIRST_ROWS])


def is_data(cells: list[str]) -> bool:
    """Whether these are a row's values, rather than a title or the names of columns."""
    filled = [cell for cell in map(str.strip, cells) if cell]
    numbers = sum(bool(NUMBER.fullmatch(cell) or CLOCK_TIME.search(cell)) for cell in filled)
    return numbers >= min(len(cells), 3)


def search_header(text: Text, fits: Callable[[Names], object]) -> Header | None:
    """The first line whose names fit, with whichever separator makes them fit."""
    lines = first_lines(text)
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in separators(line):
            header = header_at(lines, number, separator)
            if fits(header.names):
                # polars builds a column for every cell of the first row.
                cut = len(text.head) == HEAD_BYTES and len(header.below) < 2
                if cut or "".join(header.below[:1]).count(separator) >= MAX_COLUMNS:
                    raise GazestreamError(f"line {number + 2} is too long for a row of samples")
                return header
    return None


def find_any_table(text: Text) -> Header | None:
    """The widest run of rows of values, with the line above it if that can name its columns."""
    lines = first_lines(text)
    best, most = None, 0
    for separator in "\t;,| ":
        rows = {n: split(line, separator) for n, line in enumerate(lines) if separator in line}
        data = [n for n, cells in rows.items() if len(cells) < MAX_COLUMNS and is_data(cells)]
        widths = [len(rows[n]) for n in data]
        # An earlier separator wins unless it fits far fewer lines: commas may be decimal.
        if not data or widths.count(width := max(widths, key=widths.count)) <= 2 * most:
            continue
        first, most = data[widths.index(width)], widths.count(width)
        named = [
            n
            for n, cells in rows.items()
            if n < first
            and abs(len(cells) - lines[n].startswith("# ") * (separator == " ") - width) <= 1
            and not any(NUMBER.fullmatch(cell.strip()) for cell in cells)
        ]
        named = [n for n in named if len(header_at(lines, n, separator).names) >= width]
        filled = {n: len({cell.strip() for cell in rows[n]} - {""}) for n in reversed(named)}
        if named:
            best = header_at(lines, max(filled, key=filled.__getitem__), separator)
        else:
            best = headless_at(lines, first, separator)
    return best


def found_instead(text: Text) -> str:
    """What a text holds, for the message that refuses it."""
    header, lines = find_any_table(text), first_lines(text, 20)
    if header is None:
        widest = max(range(len(lines)), key=lambda n: max(map(lines[n].count, "\t;,|")))
        marks = separators(lines[widest].replace(" ", ""))
        header = header_at(lines, widest, marks[0]) if marks else None
    if header is None or b"\0" in text.head[:1000]:
        return "it holds no table"
    if header.line is None:
        return f"it has {header.width} columns and no header"
    return f"its columns are {header.names}"


def find_header(text: Text, fits: Callable[[Names], object], expected: str) -> Header:
    if header := search_header(text, fits):
        return header
    raise NoTableError(f"{found_instead(text)}; expected {expected}")
