"""Any text file as blocks of UTF-8 lines: in any encoding, gzipped, a spreadsheet or JSON."""

import codecs
import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from gazestream.errors import GazestreamError
from gazestream.recordings.recording import UnusableError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_FILE_BYTES = 8 * 2**30
MAX_DOCUMENT_BYTES = 2**30
"""For what must be unpacked whole: a spreadsheet, or a JSON array."""
BLOCK_BYTES = 2**23
HEAD_BYTES = 2**18

# With more code pages to choose from, a few accents among numbers are mostly guessed wrong.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp932 gb18030".split()  # noqa: SIM905
_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_REFUSED = {
    b"\x28\xb5\x2f\xfd": "is compressed with zstd; unpack it",
    b"SR_RESEARCH": "is an EyeLink EDF file; convert it with edf2asc",
    b"\x89HDF": "is an HDF5 file; export its samples as CSV",
}


class Text:
    """Lines that can be read again and again, in bounded memory."""

    def __init__(self, pieces: Callable[[], Iterator[bytes]], sheet: str = "") -> None:
        self._pieces, self.sheet = pieces, sheet
        blocks = _whole_lines(pieces())
        first, self.is_short = next(blocks, (b"", True))
        self.head = first[:HEAD_BYTES]
        self._begun: Iterator[tuple[bytes, bool]] | None = chain([(first, self.is_short)], blocks)

    def blocks(self) -> Iterator[tuple[bytes, bool]]:
        """Runs of whole lines, and whether each is the last. That one may end within a line."""
        blocks, self._begun = self._begun, None
        return blocks or _whole_lines(self._pieces())


def read_start(path: Path) -> bytes:
    """The first few bytes of a file that is fit to be read."""
    if not path.is_file():
        raise GazestreamError("is a folder or device" if path.exists() else "no such file")
    _check_size(path.stat().st_size, MAX_FILE_BYTES)
    with path.open("rb") as file:
        start = file.read(16)
    for magic, cause in _REFUSED.items():
        if start.startswith(magic):
            raise GazestreamError(cause)
    return start


def open_texts(path: Path) -> list[Text]:
    """The text of a file, or of each sheet of a spreadsheet."""
    start = read_start(path)
    if start.startswith((_ZIP, _OLD_EXCEL)):
        texts = _sheets(path)
    else:
        texts = [Text(partial(_decoded, path, gzip.open if start.startswith(_GZIP) else open))]
        if re.match(rb'\s*\[?\s*\{\s*"', texts[0].head):
            texts = [Text(partial(_json_as_table, texts[0]))]
    if not (texts := [text for text in texts if text.head.strip(b" \t\r\n\0")]):
        raise UnusableError("is empty")
    return texts


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise GazestreamError(f"is larger than the limit of {most >> 30} GiB; split it")


def _decoded(path: Path, opener: Any) -> Iterator[bytes]:
    encoding, decoder = "", None
    try:
        with opener(path, "rb") as file:
            while data := file.read(_to_line_end(file) if opener is open else BLOCK_BYTES):
                _check_size(file.tell(), MAX_FILE_BYTES)
                # ASCII is the same in all code pages, so the first other byte decides.
                if not encoding and (not data.isascii() or b"\0" in data[:2]):
                    encoding = _encoding(data)
                    decoder = codecs.getincrementaldecoder(encoding)("replace")
                if decoder and not encoding.startswith("utf-8"):
                    data = decoder.decode(data).encode("utf-8")
                yield data.removeprefix(codecs.BOM_UTF8)
    except (EOFError, zlib.error):
        raise GazestreamError("is a damaged or unfinished gzip file") from None


def _to_line_end(file: BinaryIO) -> int:
    """The size of a block that ends with a line, and so needs no copying to be made whole."""
    start = file.tell()
    file.seek(start + BLOCK_BYTES)
    size = BLOCK_BYTES + len(file.readline(HEAD_BYTES))
    file.seek(start)
    return size


def _encoding(data: bytes) -> str:
    import chardet

    other = re.search(rb"[\0\x80-\xff]", data)
    start = max(other.start() // 4 * 4 - 256, 0) if other else 0
    found = chardet.detect(data[start : start + 8192], include_encodings=_ENCODINGS)
    return (found["encoding"] or "utf-8").lower()


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    rest = b""
    for piece, following in pairwise(chain(pieces, [b""])):
        if piece.find(b"\n", 0, HEAD_BYTES) < 0:  # old Macs end lines with CR alone
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = piece.rfind(b"\n") + 1 if following else len(piece)
        if end:
            yield (rest + memoryview(piece)[:end] if rest else piece[:end]), not following
        rest = piece[end:] if end else rest + piece
        if len(rest) > MAX_DOCUMENT_BYTES or (len(rest) > 2**22 and not rest.startswith(b"[")):
            raise GazestreamError("has a line that is too long for a row of samples")


def _in_pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES))


def _sheets(path: Path) -> list[Text]:
    from python_calamine import CalamineError, load_workbook

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), MAX_DOCUMENT_BYTES)
    try:
        book = load_workbook(io.BytesIO(path.read_bytes()))  # by its content, not its suffix
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        return [Text(partial(_in_pieces, _as_csv(sheet)), sheet.name) for sheet in sheets]
    except CalamineError:
        raise GazestreamError("is an archive or a damaged spreadsheet; unpack it") from None


def _as_csv(sheet: "CalamineSheet") -> bytes:
    table = io.StringIO()
    if sheet.width == 1:  # a CSV that was opened with the wrong separator has whole lines as cells
        table.writelines(f"{row[-1]}\n" for row in sheet.iter_rows())
    else:
        rows = (map(_as_typed, row) for row in sheet.iter_rows())
        csv.writer(table, lineterminator="\n").writerows(rows)
    return table.getvalue().encode("utf-8")


def _as_typed(cell: object) -> object:
    """The subject 3 comes as 3.0, and a time at midnight as a bare date."""
    if type(cell) is float and cell.is_integer():
        return int(cell)
    return f"{cell} 00:00:00" if type(cell) is date else cell


def _json_as_table(text: Text) -> Iterator[bytes]:
    """A row for each object, of an array or on a line of its own, with columns like `gaze.x`."""
    lines: Iterator[bytes] = (line for block, _ in text.blocks() for line in block.split(b"\n"))
    if text.head.lstrip().startswith(b"["):
        objects = iter(_parse_json(b"\n".join(lines), 1, False))
    else:
        numbered = pairwise(chain(enumerate(lines, 1), [(0, b"")]))
        objects = (_parse_json(line, n, not more) for (n, line), (more, _) in numbered)
    rows = (dict(_flat("", each)) for each in objects if each)
    columns: list[str] = []
    while batch := list(islice(rows, 20_000)):
        table = io.StringIO()
        header, columns = not columns, columns or list(dict.fromkeys(chain(*batch)))[:1000]
        writer = csv.DictWriter(table, columns, extrasaction="ignore", lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows(batch)
        yield table.getvalue().encode("utf-8", "replace")


def _parse_json(data: bytes, line: int, may_be_cut: bool) -> Any:
    try:
        return json.loads(data) if data.strip() else None
    except (ValueError, RecursionError) as error:
        if may_be_cut:
            return None
        line += getattr(error, "lineno", 1) - 1
        raise GazestreamError(
            f"line {line}: expected JSON with an object for each sample, in an array or one a line"
        ) from None


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = dict(zip("xyz", value, strict=False))
    if not isinstance(value, dict):
        yield name, value
    elif name.count(".") < 8:
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}" if name else key, inner)
