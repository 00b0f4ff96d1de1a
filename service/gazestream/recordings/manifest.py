"""`manifest.csv`, which lists the recordings of a folder."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from gazestream.core.samples import Fov, Setup
from gazestream.errors import GazestreamError, about
from gazestream.recordings.formats.cells import guard, is_total, read_path, read_text
from gazestream.recordings.formats.header import find_header
from gazestream.recordings.formats.text import Text, open_texts
from gazestream.recordings.trackers.names import Names

NAME = "manifest.csv"
MAX_BYTES = 32 * 2**20
MAX_LINES = 250_000
COLUMNS = ["path", "label", "subject", "width_deg", "height_deg", "setup", "stream"]


@dataclass(frozen=True)
class Entry:
    path: str
    """From the manifest's folder."""
    label: str
    subject: str
    fov: Fov | None = None
    setup: Setup | None = None
    stream: str = ""
    """The live stream that it was recorded from."""


def is_manifest(names: Names) -> bool:
    return all(names.find(name) is not None for name in COLUMNS[:3])


class Manifest:
    """The rows as they stand, so that a change keeps a person's columns, title and separator."""

    def __init__(self, text: Text, bom: bool = False) -> None:
        self.header = find_header(text, is_manifest, "path,label,subject")
        self.names, self.bom = Names(self.header.names.given[: self.header.width]), bom
        self.newline = "\r\n" if b"\r\n" in text.head else "\n"
        content = b""
        for block, _ in text.blocks():
            if len(content := content + block) > MAX_BYTES:
                raise GazestreamError(f"is larger than the limit of {MAX_BYTES >> 20} MiB")
        if content.count(b"\n") > MAX_LINES:
            raise GazestreamError(f"has more than the limit of {MAX_LINES:,} lines")
        body = content.split(b"\n", self.header.body_starts)[self.header.body_starts :]
        lines = io.StringIO(b"".join(body).decode("utf-8", "replace"), newline="")
        reader = csv.reader(lines, delimiter=self.header.separator, skipinitialspace=True)
        try:
            self.rows = list(reader)
        except csv.Error as error:
            raise GazestreamError(f"line {self._line(reader.line_num - 1)}: {error}") from None

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        text = open_texts(path)[0]
        # We write UTF-8. A spreadsheet that saved another encoding needs the mark to see that.
        return cls(text, bom=not path.read_bytes().startswith(text.head))

    @classmethod
    def empty(cls) -> "Manifest":
        return cls(Text(lambda: iter([",".join(COLUMNS).encode("utf-8") + b"\n"])))

    def _line(self, row: int) -> int:
        return len(self.header.above) + 2 + row

    def entries(self) -> dict[int, Entry]:
        """The entries by their line."""
        places = {name: self.names.find(name) for name in COLUMNS}
        for name, place in places.items():
            if place is not None and self.names.repeated(place):
                raise GazestreamError(f"two columns are named {name!r}")
        entries = {}
        for number, row in enumerate(self.rows):
            with about(f"line {self._line(number)}"):
                if "".join(row[len(self.names) :]).strip():
                    raise GazestreamError("has more values than the header has columns")
                if "".join(row).strip() and not (is_total(row) and self._names_no_file(row)):
                    row = row + [""] * (len(self.names) - len(row))
                    cells = {name: "" if at is None else row[at] for name, at in places.items()}
                    entries[self._line(number)] = _entry(cells)
        return entries

    def _names_no_file(self, row: list[str]) -> bool:
        return not re.search(r"\.[A-Za-z]", "".join(row[self.names.find("path") :][:1]))

    def add(self, entry: Entry) -> None:
        fov = [repr(float(side)) for side in entry.fov] if entry.fov else ["", ""]
        if self.header.separator == ";":
            fov = [side.replace(".", ",") for side in fov]
        values = [entry.path, entry.label, entry.subject, *fov, entry.setup or "", entry.stream]
        cells = {name: value for name, value in zip(COLUMNS, values, strict=True) if value}
        new = [name for name in cells if self.names.find(name) is None]
        self.names = Names([*self.names.given, *new])
        placed = {self.names.find(name): guard(value) for name, value in cells.items()}
        self.rows.append([placed.get(place, "") for place in range(len(self.names))])

    def set(self, line: int, column: str, text: str) -> None:
        self.rows[line - self._line(0)][self.names.find(column) or 0] = guard(text)

    def remove(self, line: int) -> None:
        del self.rows[line - self._line(0)]

    def to_bytes(self) -> bytes:
        text = io.StringIO(newline="")
        text.writelines(line + self.newline for line in self.header.above)
        writer = csv.writer(text, delimiter=self.header.separator, lineterminator=self.newline)
        writer.writerow(self.names.given)
        writer.writerows(row and row + [""] * (len(self.names) - len(row)) for row in self.rows)
        if "\ufffd" in text.getvalue():
            raise GazestreamError("is in an unknown encoding; save it as UTF-8")
        return text.getvalue().encode("utf-8-sig" if self.bom else "utf-8")


def _entry(row: dict[str, str]) -> Entry:
    cells = {name: read_text(cell) for name, cell in row.items()}
    for name in COLUMNS[:3]:
        if not cells[name]:
            raise GazestreamError(f"the {name} is empty")
    if "\0" in cells["path"]:
        raise GazestreamError("the path holds a null character")
    setup: Any = cells["setup"].lower() or None
    if setup and setup not in get_args(Setup):
        raise GazestreamError(f"setup is {setup[:40]!r}; use {', '.join(get_args(Setup))}")
    fov = None
    if cells["width_deg"] or cells["height_deg"]:
        fov = Fov(_degrees(cells, "width_deg"), _degrees(cells, "height_deg"))
    path = read_path(row["path"]).replace("\\", "/")
    return Entry(path, cells["label"], cells["subject"], fov, setup, cells["stream"])


def _degrees(cells: dict[str, str], name: str) -> float:
    try:
        if 0 < (value := float(cells[name].replace(",", "."))) <= 360:
            return value
    except ValueError:
        pass
    raise GazestreamError(f"{name} is {cells[name][:40]!r}; expected degrees, above 0 and to 360")
