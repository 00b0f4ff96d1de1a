"""Any recording, recognised by its content."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from gazestream.core.samples import Samples, join
from gazestream.errors import about, needing_packages
from gazestream.recordings.formats.header import NoTableError
from gazestream.recordings.formats.text import Text, open_texts, read_start
from gazestream.recordings.recording import InParts, Recording
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions
from gazestream.recordings.usable import TOO_SHORT, fault

log = logging.getLogger(__name__)

T = TypeVar("T")

_EYELINK = re.compile(
    rb"^\W{0,4}(\*\* (CONVERTED FROM|VERSION: EYELINK)|MSG\s{1,9}\d{4,}[\s.]"
    rb"|(SAMPLES\W{1,9}GAZE|START\W{1,9}[\d.]{1,20})\W{1,9}(LEFT|RIGHT))",
    re.IGNORECASE | re.MULTILINE,
)


def read_recordings(path: str | PathLike[str], options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The recordings in one file. Late and duplicate samples stay, for the engine to count."""
    return joined(with_warnings(read_file(Path(path), options, hold=True), Path(path)))


def joined(recordings: Iterable[InParts]) -> list[Recording]:
    """Each recording with all its samples."""
    whole = []
    for recording, parts in recordings:
        if len(samples := list(parts)) > 1:
            recording.samples = join(samples)
        whole.append(recording)
    return whole


def read_file(path: Path, options: ReadOptions, hold: bool = False) -> Iterator[InParts]:
    """The recordings in one file, part by part, and also those that have no samples.

    With `hold`, the caller will keep all parts anyway, so the reader may trade memory for time.
    """
    options = replace(options, screen=options.screen_of(stem_of(path)))
    for recording, parts in _guarded(_recognise(path, options, hold), path):
        yield with_options(recording, options), _guarded(parts, path)


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem or path.name


def with_options(recording: Recording, options: ReadOptions) -> Recording:
    recording.fov = options.fov or recording.fov
    recording.screen = recording.screen or options.screen_of(recording.name)
    if recording.samples.zone is None:
        recording.setup = options.setup or recording.setup
    return recording


def with_warnings(recordings: Iterable[InParts], path: Path) -> Iterator[InParts]:
    """Name each recording that is of no use. Only those without samples are left out."""

    def watched(name: str, parts: Iterator[Samples]) -> Iterator[Samples]:
        faults = set()
        for part in parts:
            faults.add(fault(part))
            yield part
        if None not in faults and faults != {TOO_SHORT}:
            log.warning("%s: recording %r %s", path, name, min(faults - {TOO_SHORT}))  # type: ignore[type-var]

    for recording, parts in recordings:
        if len(recording.samples):
            yield recording, watched(recording.name, parts)
        else:
            log.warning("%s: recording %r holds no samples", path, recording.name)


def _guarded(items: Iterator[T], path: Path) -> Iterator[T]:
    """Name the file in errors, and keep NumPy quiet about NaN, but only while the reader runs."""
    while True:
        with about(path), needing_packages(), np.errstate(all="ignore"):
            item = next(items, None)
        if item is None:
            return
        yield item


def _recognise(path: Path, options: ReadOptions, hold: bool) -> Iterator[InParts]:
    # Each reader is imported when it is needed, so that none waits for another's libraries.
    stem = stem_of(path)
    if read_start(path).startswith(b"XDF:"):
        from gazestream.recordings.formats.xdf import read_xdf

        yield from read_xdf(path, stem, options)
    elif _is_eyelink((texts := open_texts(path))[0]):
        from gazestream.recordings.formats.eyelink import read_eyelink

        yield from read_eyelink(texts[0], stem, options)
    else:
        yield from _read_tables(path, texts, stem, options, hold)


def _is_eyelink(text: Text) -> bool:
    start = text.head[:4096].lower()
    worded = any(word in start for word in (b"left", b"right", b"** ", b"_coords"))
    return worded and bool(_EYELINK.search(start))


def _read_tables(
    path: Path, texts: list[Text], stem: str, options: ReadOptions, hold: bool
) -> Iterator[InParts]:
    """Of a spreadsheet, each sheet that holds gaze is read."""
    from gazestream.recordings.formats.delimited import TableReader

    readers, errors = {}, []
    for text in texts:
        try:
            readers[text.sheet] = TableReader(path, text, options)
        except NoTableError as error:
            errors.append(error)
    if not readers:
        raise errors[0]
    for sheet, reader in readers.items():
        yield from reader.recordings(stem if len(readers) == 1 else f"{stem}_{sheet}", hold)
