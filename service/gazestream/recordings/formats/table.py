"""The body of a delimited table, as numbers and text."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.cells import MISSING
from gazestream.recordings.formats.header import Header, split

LINE = "line"
_NO_NUMBER = [*MISSING, "none", ".", "-"]
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"
"""A number whose mark may set off decimals or thousands."""
_FLAGS = {"true": "1", "valid": "1", "false": "0", "invalid": "0"}


def col(column: int) -> pl.Expr:
    return pl.col(str(column))


def read_table(
    source: Path | bytes,
    header: Header,
    numbers: Collection[int],
    texts: Collection[int],
    only: tuple[int, str] | None = None,
) -> pl.DataFrame:
    """The columns at these places, named by their place, and `LINE`. Empty rows are left out.

    With `only`, just the rows where that column has that text.
    """
    kinds: dict[int, Any] = dict.fromkeys(numbers, pl.Float64) | dict.fromkeys(texts, pl.String)
    if both := set(numbers) & set(texts):
        raise GazestreamError(f"column {header.names.given[min(both)]!r} is named for two uses")
    for column in kinds:
        if header.names.repeated(column):
            raise GazestreamError(f"two columns are named {header.names.given[column]!r}")
    first = [split(line, header.separator) for line in header.below if header.separator != ","]
    cells = (row[column] for row in first for column in numbers if column < len(row))
    decimal_comma = any("," in cell and not re.match(_GROUPED, cell) for cell in cells)
    # Trackers write their event messages unquoted, with any quotes that those hold.
    quoted = not only or header.separator != "\t" or header.line.startswith('"')

    if isinstance(source, Path) and _ends_near_quote(source):
        source = source.read_bytes() + header.newline.encode("ascii")

    def scan(kinds: dict[int, Any], ignore_errors: bool = False) -> pl.DataFrame:
        spare = len(header.names)
        kinds = {only[0] if only else spare: pl.String} | kinds
        rows = (
            pl.scan_csv(
                source,
                has_header=False,
                skip_lines=len(header.above) + 1,
                schema={str(i): kinds.get(i, pl.String) for i in range(spare + 1)},
                missing_columns="insert",
                extra_columns="ignore",
                separator=header.separator,
                eol_char=header.newline,
                quote_char='"' if quoted else None,
                decimal_comma=decimal_comma,
                encoding="utf8-lossy",
                ignore_errors=ignore_errors,
                truncate_ragged_lines=True,
                raise_if_empty=False,
                glob=False,
            )
            .select(map(col, kinds))
            .with_row_index(LINE, len(header.above) + 2)
        )
        # Dropped as they are read, millions of empty lines take no memory.
        table = rows.filter(pl.any_horizontal(col(i).is_not_null() for i in kinds)).collect()
        if only:
            found, codes = text_codes(table[str(only[0])], lambda cell: cell.strip().lower())
            table = table.filter((found == only[1])[codes])
        elif table[str(spare)].null_count() < len(table):
            for line in table.filter(col(spare).str.strip_chars() != "")[LINE].head(1):
                raise GazestreamError(
                    f"line {line} has more values than the header has columns ({spare}); "
                    "with decimal commas, separate the columns by semicolons"
                )
        return table

    try:
        table = scan(kinds)
    except pl.exceptions.PolarsError:
        try:
            # SMI writes its messages in the columns of numbers, in rows that are left out.
            if only:
                table = scan(kinds, ignore_errors=True)
                if not any(table[str(column)].null_count() for column in numbers):
                    return table
            table = scan(dict.fromkeys(kinds, pl.String))
        except pl.exceptions.PolarsError:
            raise GazestreamError('is no well-formed table; look for a stray quote (")') from None
        table = table.with_columns(_to_numbers(table, column, header) for column in set(numbers))
    if all(table[str(column)].null_count() for column in numbers):
        filled = [col(column).is_not_null() for column in numbers]
        filled += [col(column).str.strip_chars() != "" for column in texts]
        table = table.filter(pl.any_horizontal(filled))
    return table


def _ends_near_quote(path: Path) -> bool:
    """polars notices a quote that is never closed only if a line break follows it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 100))
        return b'"' in file.read().rpartition(b"\n")[2]


def whole_lines(data: bytes) -> bytes:
    """A file that we wrote, without its last line if a crash cut that short."""
    end = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2:  # that line break was inside a zone's name
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return data[:end]


def text_codes(cells: pl.Series, clean: Callable[[str], str]) -> tuple[Array, Array]:
    """A column's distinct texts, and the place of each row's text among them."""
    runs = cells.rle().struct.unnest()
    values = runs["value"].fill_null("")
    distinct = values.unique(maintain_order=True)
    places: dict[str, int] = {}
    new = [places.setdefault(clean(cell), len(places)) for cell in distinct]
    codes = values.replace_strict(distinct, new).cast(pl.UInt32).to_numpy()
    return np.array(list(places), dtype=object), np.repeat(codes, runs["len"].to_numpy())


def _to_numbers(table: pl.DataFrame, column: int, header: Header) -> pl.Series:
    """Read a column that holds more than bare numbers, or name the cell that is none."""
    given = table[str(column)]
    values = given.cast(pl.Float64, strict=False)
    odd = (values.is_null() & given.is_not_null()).arg_true()
    text = given.gather(odd).str.strip_chars().str.strip_chars('"').str.to_lowercase()
    text = text.replace(_FLAGS).str.replace("−", "-", literal=True)
    mended = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    wrong, cause = mended.is_null() & ~text.is_in(_NO_NUMBER), "which is not a number"
    commas = text.str.contains(",", literal=True)
    if not wrong.any() and commas.any():
        others = given.filter(values.is_not_nan() & (values != 0))
        points = others.filter(others.str.contains(".", literal=True))
        thousands = text.filter(commas).str.contains(_GROUPED).all()
        if (thousands and (header.separator == "," or len(others))) or (
            len(points) and points.str.contains(_GROUPED).all()
        ):
            wrong, cause = commas, "and it is unclear which mark is decimal; save plain numbers"
    for row in odd.filter(wrong).head(1):
        name = header.names.given[column]
        raise GazestreamError(f"line {table[LINE][row]}: {name!r} is {given[row][:40]!r}, {cause}")
    return values.scatter(odd, mended)
