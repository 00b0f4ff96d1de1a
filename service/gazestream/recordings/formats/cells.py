"""Users' text in a table: harmless in a spreadsheet, and the same when it is read back."""

import re
import unicodedata

from gazestream.errors import GazestreamError

_TOTAL = re.compile(r"(grand |sub)?(totale?|totals|sum|summe|gesamt|ergebnis|average|mean):?")
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")

FORMAT_COLUMN = "gazestream_format"
"""Marks the recordings that we write, and holds their version."""
FORMAT = 1

MISSING = ["", "nan", "-nan", "na", "n/a", "#n/a", "null"]
"""How programs write a cell that has no value, in lower case."""


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_total(cells: list[str]) -> bool:
    """Whether a row is one that a spreadsheet adds below its table."""
    return bool(_TOTAL.fullmatch(next(filter(None, map(str.strip, cells)), "").lower()))


def read_text(cell: str | None) -> str:
    """The text of a cell that a person may have typed, with accents and spaces in one form."""
    return unicodedata.normalize("NFC", read_path(cell)).replace("\xa0", " ")


def read_path(cell: str | None) -> str:
    if cell and "\ufffd" in cell:
        raise GazestreamError(f"{cell[:40]!r} is in an unknown encoding; save the file as UTF-8")
    return unguard((cell or "").strip())


def read_name(cell: str) -> str:
    """A zone, trial or stimulus. pandas writes the number 3 as 3.0 where a column has gaps."""
    name = read_text(cell)
    return "" if name.lower() in [*MISSING, "-", "."] else re.sub(r"^(\d+)\.0$", r"\1", name)
