"""Any recording, recognised by its content."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from gazestream.recordings.formats.header import about, read_head
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions

_EYELINK = re.compile(
    rb"^\W{0,4}(\*\* (CONVERTED FROM|VERSION: EYELINK)|MSG\s{1,9}\d{4}"
    rb"|(SAMPLES\W{1,9}GAZE|START\W{1,9}[\d.]{1,20})\W{1,9}(LEFT|RIGHT))",
    re.IGNORECASE | re.MULTILINE,
)


def read_recordings(path: str | PathLike[str], options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The recordings in one file. Late and duplicate samples stay, for the engine to count."""
    path = Path(path)
    with about(path), np.errstate(all="ignore"):
        recordings = _read(path, read_head(path), options)
    return [with_options(recording, options) for recording in recordings]


def with_options(recording: Recording, options: ReadOptions) -> Recording:
    recording.fov = options.fov or recording.fov
    recording.screen = recording.screen or options.screen
    if recording.samples.zone is None:
        recording.setup = options.setup or recording.setup
    return recording


def _read(path: Path, head: bytes, options: ReadOptions) -> list[Recording]:
    # Each reader is imported when it is needed, so that none waits for another's libraries.
    if head.startswith(b"XDF:"):
        from gazestream.recordings.formats.xdf import read_xdf

        return read_xdf(path, options)
    if _EYELINK.search(head, 0, 4096):
        from gazestream.recordings.formats.eyelink import read_eyelink

        return read_eyelink(path, options)
    from gazestream.recordings.formats.delimited import read_delimited

    return read_delimited(path, head, options)
