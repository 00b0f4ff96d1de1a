"""Data sets: recordings that each have a label and a subject."""

import logging
from collections import Counter
from os import PathLike
from pathlib import Path

import numpy as np

from gazestream.core.samples import Samples
from gazestream.errors import GazestreamError
from gazestream.recordings import manifest
from gazestream.recordings.files import read_recordings, with_options
from gazestream.recordings.formats.cells import read_text
from gazestream.recordings.formats.header import (
    MAX_RECORDINGS,
    Header,
    about,
    find_header,
    read_head,
)
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers.names import Names, choose_profile
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions

log = logging.getLogger(__name__)

LETTER_S = 0.25
"""The time that each letter of a scanpath is given."""

_SCANPATHS = ["subject", "label", "scanpath"]
_EXPECTED = (
    "a data set: a manifest with path,label,subject, a table with recording,subject,label "
    "and t,x,y or t,zone, or a table with subject,label,scanpath"
)


def read_dataset(*paths: str | PathLike[str], options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The recordings of folders with a manifest, tables of samples and tables of scanpaths."""
    recordings = []
    seen: dict[Path, str] = {}
    for path in map(Path, paths):
        with about(path):
            if path.is_dir():
                if not (path / manifest.NAME).exists():
                    raise GazestreamError(f"has no {manifest.NAME} with path,label,subject")
                path /= manifest.NAME
        with about(path):
            header = find_header(
                read_head(path), lambda names: _is_dataset(names, options), _EXPECTED
            )
            _once(path, "an earlier argument", seen)
            if header.names.find("t") is None and manifest.is_manifest(header.names):
                recordings += _read_listed(path, options, seen)
                continue
            if header.names.find("t") is None and header.names.find("scanpath") is not None:
                recordings += _read_scanpaths(path, header)
                continue
        recordings += _read_labelled(path, options)
    for key in ("label", "subject"):
        _spell_alike(recordings, key)
    return [with_options(recording, options) for recording in recordings]


def read_any(path: Path, options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The recordings of one file, which need no labels, or those of a data set."""
    if not path.is_dir():
        try:
            return read_recordings(path, options)
        except GazestreamError as error:
            try:
                with about(path):
                    find_header(read_head(path), _is_list, _EXPECTED)
            except GazestreamError:
                raise error from None
    return read_dataset(path, options=options)


def _spell_alike(recordings: list[Recording], key: str) -> None:
    """Were `P1` and `p1` two people, one person could be in both training and test."""
    usual: dict[str, str] = {}
    for name, _ in Counter(getattr(recording, key) for recording in recordings).most_common():
        if usual.setdefault(name.casefold(), name) != name:
            log.warning("the %s %r is read as %r", key, name, usual[name.casefold()])
    for recording in recordings:
        setattr(recording, key, usual[getattr(recording, key).casefold()])


def _is_dataset(names: Names, options: ReadOptions) -> bool:
    return _is_list(names) or bool(choose_profile(names, options))


def _is_list(names: Names) -> bool:
    """Whether each row is a whole recording: a scanpath, or a file."""
    return all(names.find(name) is not None for name in _SCANPATHS) or manifest.is_manifest(names)


def _once(path: Path, place: str, seen: dict[Path, str]) -> None:
    """A file that is read twice would be in both training and test."""
    if (real := path.resolve()) in seen:
        raise GazestreamError(f"{path.name} is already named by {seen[real]}")
    seen[real] = place


def _read_listed(path: Path, options: ReadOptions, seen: dict[Path, str]) -> list[Recording]:
    entries = manifest.Manifest.read(path).entries()
    if not entries:
        raise GazestreamError("lists no recordings")
    recordings = []
    for line, entry in entries.items():
        with about(f"line {line}"):
            _once(path.parent / entry.path, f"line {line} of {path}", seen)
            for recording in read_recordings(path.parent / entry.path, options):
                recording.label, recording.subject = entry.label, entry.subject
                recording.fov = entry.fov or recording.fov
                if recording.samples.zone is None:
                    recording.setup = entry.setup or recording.setup
                recordings.append((recording, entry))
    # Trackers give every export one name, such as gaze.csv, in a folder for each recording.
    uses = Counter(recording.name for recording, _ in recordings)
    for recording, entry in recordings:
        if uses[recording.name] > 1:
            file = Path(entry.path).with_suffix("")
            inside = "" if recording.name == file.name else f"/{recording.name}"
            recording.name = file.as_posix() + inside
    return [recording for recording, _ in recordings]


def _read_labelled(path: Path, options: ReadOptions) -> list[Recording]:
    recordings = read_recordings(path, options)
    for recording in recordings:
        for key in ("label", "subject"):
            if not getattr(recording, key):
                raise GazestreamError(
                    f"{path}: recording {recording.name!r} needs one {key}, and has none or "
                    f"several; expected {_EXPECTED}"
                )
    return recordings


def _read_scanpaths(path: Path, header: Header) -> list[Recording]:
    from gazestream.recordings.formats.table import LINE, read_table

    columns = [header.names.find(name) or 0 for name in _SCANPATHS]
    table = read_table(path, header, [], columns).select(LINE, *map(str, columns))
    if table.is_empty():
        raise GazestreamError("holds no scanpaths")
    if len(table) > MAX_RECORDINGS:
        raise GazestreamError(f"holds more than the limit of {MAX_RECORDINGS:,} scanpaths")
    recordings = []
    uses: Counter[str] = Counter()
    for line, *cells in table.iter_rows():
        with about(f"line {line}"):
            subject, label, scanpath = texts = list(map(read_text, cells))
            if "" in texts:
                raise GazestreamError(f"the {_SCANPATHS[texts.index('')]} is empty")
            letters = "".join(scanpath.split())
            if not letters.isalnum():
                odd = next(letter for letter in letters if not letter.isalnum())
                raise GazestreamError(f"the scanpath holds {odd!r}; write one letter a fixation")
        zones = np.array([*letters, ""], dtype=object)
        samples = Samples(np.arange(len(zones)) * LETTER_S, zone=zones)
        uses[subject] += 1
        name = subject if uses[subject] == 1 else f"{subject}-{uses[subject]}"
        recordings.append(Recording(name, samples, label, subject, setup="zones", timed=False))
    return recordings
