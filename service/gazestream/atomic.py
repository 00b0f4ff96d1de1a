"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gazestream.errors import GazestreamError

_drafts: set[Path] = set()


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds. Missing folders are made."""
    target = Path(path)
    try:
        # A pipe or a device, such as /dev/stdout, cannot be replaced.
        special = target.exists() and not target.is_file()
        with target.open("wb") if special else _draft(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise GazestreamError(f"{path}: cannot be written: {error.strerror or error}") from None


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with writing(path) as file:
        file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.new")
    with _removed_afterwards(draft):
        with draft.open("xb") as file:
            with suppress(OSError):  # the target is new, or the file system has no permissions
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[None]:
    """Also after SIGTERM, which by default ends Python without running `finally` blocks."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if catch := in_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _remove_drafts_and_end)
    _drafts.add(draft)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        _drafts.remove(draft)
        if catch:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _remove_drafts_and_end(*_: object) -> None:
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)
