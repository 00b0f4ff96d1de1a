"""Results on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gazestream.errors import GazestreamError


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("wb") as file:
            yield file
    except OSError as error:
        raise GazestreamError(f"{path}: cannot be written: {error.strerror}") from None


def write_file(path: str | PathLike[str], text: str) -> None:
    with writing(path) as file:
        file.write(text.encode("utf-8", "replace"))
