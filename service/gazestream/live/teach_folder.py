"""The folder for all that a user teaches, edits or calibrates on the dashboard."""

import hashlib
from pathlib import Path

from gazestream.errors import about


def make_teach_folder(folder: Path) -> None:
    """Call this before storing anything. The folder may come to hold gaze, so it is private."""
    with about(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def hashed_name(content: bytes) -> str:
    """A file name for any content, so that users' text never becomes part of a path."""
    return hashlib.sha256(content).hexdigest()[:16]
