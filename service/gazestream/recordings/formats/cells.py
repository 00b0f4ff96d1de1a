"""Users' text in a table: harmless in a spreadsheet, and the same when it is read back."""

import re
import unicodedata

from gazestream.errors import GazestreamError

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


def read_text(cell: str | None) -> str:
    """The text of a cell that a person may have typed, with accents and spaces in one form."""
    return unicodedata.normalize("NFC", read_path(cell)).replace("\xa0", " ")


def read_path(cell: str | None) -> str:
    if cell and "\ufffd" in cell:
        raise GazestreamError(f"{cell[:40]!r} is not UTF-8 text; save the file as UTF-8")
    return unguard((cell or "").strip())
