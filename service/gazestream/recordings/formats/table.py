"""The body of a delimited table, block by block, as numbers and text."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.cells import MISSING, is_total
from gazestream.recordings.formats.header import CLOCK_TIME, IN_BRACKETS, NUMBER, Header, split
from gazestream.recordings.formats.text import Text

_NO_NUMBER = [*MISSING, "none", ".", "-", "--", "<na>", "undefined", "#num!", "-nan(ind)"]
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
"""A number whose mark may set off decimals or thousands."""
_FLAGS = {
    **dict.fromkeys(["true", "valid", "yes", "wahr", "vrai"], "1"),
    **dict.fromkeys(["false", "invalid", "no", "falsch", "faux"], "0"),
}


@dataclass
class Rows:
    """Some rows of a table. Columns go by their place."""

    lines: Array
    numbers: dict[int, Array]
    texts: dict[int, pl.Series]
    words: dict[int, pl.Series]
    """The cells that should be numbers but are not, for the columns that have any.
    One place past the last column has the cells that a row has too many."""
    last: bool = True

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, keep: Array) -> "Rows":
        if keep.all():
            return self
        mask = pl.Series(keep)
        numbers = {place: values[keep] for place, values in self.numbers.items()}
        texts, words = (
            {place: cells.filter(mask) for place, cells in columns.items()}
            for columns in (self.texts, self.words)
        )
        return Rows(self.lines[keep], numbers, texts, words, self.last)

    def check(self, header: Header) -> None:
        """Refuse a row that is too long, or a word where a number should be."""
        for place, cells in sorted(self.words.items(), reverse=True):
            for row in cells.is_not_null().arg_true().head(1):
                if place == len(header.names):
                    raise GazestreamError(
                        f"line {self.lines[row]} has more values than the header has columns "
                        f"({header.width}); with decimal commas, separate the columns by semicolons"
                    )
                cell = f"{header.names.shown(place)!r} is {cells[row][:40]!r}"
                raise GazestreamError(f"line {self.lines[row]}: {cell}, which is not a number")


class Table:
    """Reads the columns at some places. `clock` is one that may hold dates or times of day."""

    def __init__(
        self,
        text: Text,
        header: Header,
        numbers: Collection[int],
        texts: Collection[int],
        clock: int | None = None,
    ) -> None:
        self.text, self.header, self.numbers, self.texts = text, header, numbers, texts
        for place in [*numbers, *texts]:
            if header.names.repeated(place):
                raise GazestreamError(f"two columns are named {header.names.given[place]!r}")
        self.quoted = True
        self.ends_with_newline = False
        """Whether a last line without one is known to be cut short."""
        first = header.rows()
        cells = set(chain.from_iterable(first))
        self._comma_is_decimal = any(
            NUMBER.fullmatch(cell.strip()) and not re.match(_GROUPED, cell)
            for cell in cells
            if "," in cell
        )
        self._decimal_comma = self._comma_is_decimal and header.separator != ","
        self._has_dotted_text = self._decimal_comma and any(
            not NUMBER.fullmatch(cell) for cell in cells if "." in cell
        )
        times = [row[clock] for row in first if clock is not None and clock < len(row)]
        dated = [cell for cell in times if ":" in cell and CLOCK_TIME.search(cell)]
        self.dates = clock if 2 * len(dated) > len(times) else None
        # Columns of bare numbers are parsed as they are read, which is twice as fast.
        self._as_text = {*texts, *(header.parts[p][0] for p in numbers if p in header.parts)}
        worded = {i for row in first[:3] for i, cell in enumerate(row) if " " in cell.strip()}
        self._as_text |= (worded | {self.dates}) & {*numbers}  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Rows]:
        skip, line, rest = self.header.body_starts, self.header.body_starts + 1, b""
        for data, last in self.text.blocks():
            data = rest + data if rest else data
            if self.header.separator == " ":
                data = single_spaces(data)
            if last:
                data = self._without_footer(data)
            end = _after_last_row(data, skip) if self.quoted and not last else len(data)
            data, rest = data[:end], data[end:]
            rows = self._parse(data, skip, line)
            rows.last = last
            yield rows
            # A quoted cell may hold line breaks; the numbers are then those of rows.
            skip, line = 0, line + len(rows)

    def _without_footer(self, data: bytes) -> bytes:
        """Leave out a last line that was cut short, and the totals of a spreadsheet."""
        if data.endswith(b"\0"):  # a crash can leave the end of a file unwritten
            data = data.rstrip(b"\0")
        if self.ends_with_newline:
            data = data[: data.rfind(b"\n") + 1]
            return data[: _after_last_row(data, 0)]
        lines = data[-100 * (len(self.header.below[0]) + 1 if self.header.below else 1) - 999 :]
        rows = lines.rsplit(b"\n", 40)

        def cells(line: bytes) -> list[str]:
            return [
                c.strip() for c in split(line.decode("utf-8", "replace"), self.header.separator)
            ]

        kept = len(rows)
        if kept > 2 and rows[-1] and _is_cut(cells(rows[-1]), list(map(cells, rows[1:-1]))):
            kept -= 1
        first = cells("".join(self.header.below[:1]).encode("utf-8"))
        for number in range(kept - 1, 0, -1):
            if is_total(cells(rows[number])) and not is_total(first):
                kept = number
            elif any(cells(rows[number])):
                break
        if kept < len(rows):
            data = data[: len(data) - len(b"\n".join(rows[kept:]))]
        # polars notices a quote that is never closed only if a line break follows it.
        return data if data.endswith(b"\n") else data + b"\n"

    def _parse(self, data: bytes, skip: int, line: int) -> Rows:
        header, spare = self.header, self.header.width
        places = {*self._as_text, *(place for place in self.numbers if place < spare)}

        def scan(as_text: Collection[int]) -> pl.DataFrame:
            kinds: dict[int, Any] = {p: pl.Float64 for p in [*places, spare] if p not in as_text}
            return (
                pl.scan_csv(
                    data,
                    has_header=False,
                    skip_lines=skip,
                    schema={str(p): kinds.get(p, pl.String) for p in range(spare + 1)},
                    missing_columns="insert",
                    extra_columns="ignore",
                    separator=header.separator,
                    quote_char='"' if self.quoted else None,
                    decimal_comma=self._decimal_comma,
                    encoding="utf8" if data.isascii() else "utf8-lossy",  # lossy is slower
                    truncate_ragged_lines=True,
                    raise_if_empty=False,
                )
                .select(map(str, [*places, spare]))
                .collect()
            )

        try:
            # Beside decimal commas, polars would read the 1.151 that stands for 1151 as a decimal.
            doubtful = self._decimal_comma and not self._has_dotted_text and b"." in data
            table = scan(places if doubtful else self._as_text)
        except pl.exceptions.PolarsError:
            try:
                table = scan(range(spare + 1))
            except pl.exceptions.PolarsError:
                raise GazestreamError(
                    'is no well-formed table; look for a stray quote (")'
                ) from None
        lines = np.arange(line, line + len(table), dtype=np.uint32)
        rows = Rows(lines, {}, {place: table[str(place)] for place in self.texts}, {})
        for place in self.numbers:
            source, index = header.parts.get(place, (place, None))
            cells = table[str(source)]
            if index is not None:
                cells = cells.str.extract_all(IN_BRACKETS).list.get(index, null_on_oob=True)
            if cells.dtype == pl.String:
                cells = self._to_numbers(cells, place, rows)
            rows.numbers[place] = cells.to_numpy()
        if (beyond := table[str(spare)]).null_count() < len(table):
            rows.words[len(header.names)] = (
                beyond.cast(pl.String).str.strip_chars().replace("", None)
            )
        return rows

    def _to_numbers(self, given: pl.Series, place: int, rows: Rows) -> pl.Series:
        """Read a column that holds more than bare numbers. What is none goes to `rows.words`."""
        values = _to_seconds(given) if place == self.dates else given.cast(pl.Float64, strict=False)
        odd = (values.is_null() & given.is_not_null()).arg_true()
        if odd.is_empty() and not self._comma_is_decimal:
            return values
        mended, has_comma, is_word = _mend(given.gather(odd))
        commas = odd.filter(has_comma)
        for row in self._unclear(given, values, commas).head(1):
            raise GazestreamError(
                f"line {rows.lines[row]}: {self.header.names.shown(place)!r} is "
                f"{given[row][:40]!r}, and it is unclear which mark is decimal; save plain numbers"
            )
        if len(wrong := odd.filter(is_word)):
            rows.words[place] = given.clear(len(given)).scatter(wrong, given.gather(wrong))
        if len(commas) < len(odd) and place < self.header.width:
            self._as_text.add(place)
        return values.scatter(odd, mended)

    def _unclear(self, given: pl.Series, values: pl.Series, commas: pl.Series) -> pl.Series:
        """The rows whose comma or point may set off thousands. `commas` are the rows with one."""
        if commas.is_empty() and not self._comma_is_decimal:
            return commas
        others = (values.is_not_nan() & (values != 0)).fill_null(False)
        points = (others & given.str.contains(".", literal=True)).arg_true()
        if len(points) and given.gather(points).str.contains(_GROUPED).all():
            return points
        thousands = not self._comma_is_decimal and given.gather(commas).str.contains(_GROUPED).all()
        return commas.head(int(thousands and (self.header.separator == "," or others.any())))


def _mend(cells: pl.Series) -> pl.DataFrame:
    """For each odd cell: its number, whether that has a comma, and whether it is a word instead."""
    runs = cells.rle().struct.unnest()  # a tracker's marks of loss and its messages repeat
    text, number = pl.col("value"), pl.col("number")
    tidied = text.str.strip_chars().str.strip_chars('"').str.to_lowercase()
    table = (
        runs.lazy()
        .with_columns(tidied.replace(_FLAGS).str.replace("−", "-", literal=True))
        .with_columns(number=text.str.replace(",", ".", literal=True).cast(float, strict=False))
        .select(
            number,
            has_comma=text.str.contains(",", literal=True) & number.is_not_null(),
            is_word=number.is_null() & ~text.is_in(_NO_NUMBER),
        )
    )
    return table.collect()[np.repeat(np.arange(len(runs)), runs["len"].to_numpy())]


def _to_seconds(cells: pl.Series) -> pl.Series:
    """ISO 8601 times as seconds since 1970. Of any other date, only the time of day counts."""
    text = cells.str.strip_chars().str.replace(",", ".", literal=True)
    if text.head(30).str.contains(r"^\d{4}-\d\d-\d\d[T ]").any():
        text = text.str.replace(" ", "T", literal=True).str.replace(r" ?(Z|UTC)$", "+00:00")
        zone = "%#z" if text.head(30).str.contains(r"T.*[+-]\d").any() else ""
        times = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f" + zone, time_unit="us", strict=False)
        return times.dt.epoch("us") / 1e6
    found = text.str.extract_groups(r"(?i)(?:^|[ _])(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?) ?([ap]m)?$")
    *numbers, half = found.struct.unnest()
    hours, minutes, seconds = (part.cast(pl.Float64, strict=False) for part in numbers)
    hours = hours.fill_null(0)
    hours = hours.zip_with(half.is_null(), hours % 12 + 12 * half.str.contains("(?i)p").cast(int))
    return 3600 * hours + 60 * minutes + seconds


def _is_cut(row: list[str], earlier: list[list[str]]) -> bool:
    """Whether a last line that has no line break is shorter than a whole one would be."""
    earlier = [cells for cells in earlier if any(cells)]
    if not earlier or len(row) < min(map(len, earlier)):
        return bool(earlier)
    last = [cells[-1] for cells in earlier if any(cells[-2:])]
    if len(last) < 5 or not all(map(NUMBER.fullmatch, last)) or not any(row[-2:]):
        return False

    def decimals(cell: str) -> int:
        return len(cell.replace(",", ".").partition(".")[2])

    usual, now = set(map(decimals, last)), decimals(row[-1])
    shorter = now < min(usual) and (now == 0 or (len(usual) == 1 and len(last) > 30))
    return row[-1] in ("", "-") or (shorter and bool(NUMBER.fullmatch(row[-1])))


def _after_last_row(data: bytes, skip: int) -> int:
    """The end of the last line whose break is not inside quotes."""
    if b'"' not in data:
        return len(data)
    title = sum(line.count(b'"') for line in data.split(b"\n", skip)[:skip])
    quotes, end = data.count(b'"') - title, len(data)
    while quotes % 2 and end > max(len(data) - 2**16, 0):
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return len(data) if quotes % 2 else end


def single_spaces(data: bytes) -> bytes:
    """Columns that are set apart by any space, as columns with one space between them."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:  # re.sub would take a hundred times the memory
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")


def text_codes(cells: pl.Series, clean: Callable[[str], str]) -> tuple[Array, Array]:
    """A column's distinct texts, and the place of each row's text among them."""
    runs = cells.rle().struct.unnest()
    values = runs["value"].to_list()
    places: dict[str, int] = {}
    known = {
        cell: places.setdefault(clean(cell or ""), len(places)) for cell in dict.fromkeys(values)
    }
    codes = np.fromiter(map(known.__getitem__, values), np.uint32, len(values))
    return np.array(list(places), dtype=object), np.repeat(codes, runs["len"].to_numpy())
