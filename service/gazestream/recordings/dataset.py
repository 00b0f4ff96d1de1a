"""Data sets: recordings that each have a label and a subject."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from gazestream.core.samples import Samples
from gazestream.errors import GazestreamError, about
from gazestream.recordings import manifest
from gazestream.recordings.files import joined, read_file, stem_of, with_options, with_warnings
from gazestream.recordings.formats.cells import read_text
from gazestream.recordings.formats.header import MAX_RECORDINGS, Header, NoTableError, search_header
from gazestream.recordings.formats.text import Text, open_texts
from gazestream.recordings.recording import InParts, Recording, UnusableError
from gazestream.recordings.trackers.names import Names
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions
from gazestream.recordings.usable import fault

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
    return _read_sets(paths, options, lambda samples: None if len(samples) else fault(samples))


def read_usable(*paths: str | PathLike[str], options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The same without those that are wholly lost, sparse or reversed in time."""
    return _read_sets(paths, options, fault)


def _read_sets(
    paths: Sequence[str | PathLike[str]],
    options: ReadOptions,
    find_fault: Callable[[Samples], str | None],
) -> list[Recording]:
    seen: dict[Path, str] = {}
    causes: list[str] = []
    recordings = []
    for path, name in zip(map(Path, paths), dataset_names(paths), strict=True):
        for recording in joined(_read_set(path, options, seen, causes, hold=True)):
            recording.dataset = name
            if cause := find_fault(recording.samples):
                causes.append(f"{path}: recording {recording.name!r} {cause}")
            else:
                recordings.append(recording)
    _tell_left_out(causes, len(recordings))
    for key in ("label", "subject"):
        _spell_alike(recordings, key)
    return recordings


def dataset_names(paths: Sequence[str | PathLike[str]]) -> list[str]:
    """A data set is named after its folder or table, or by its path where two would be alike."""
    whole = [Path(path).absolute() for path in paths]
    names = [path.parent.name if path.name == manifest.NAME else path.name for path in whole]
    names = [name.removesuffix(".csv") for name in names]
    return [n if names.count(n) == 1 else str(path) for n, path in zip(names, paths, strict=True)]


def _tell_left_out(causes: list[str], kept: int) -> None:
    if causes and not kept:
        raise UnusableError(causes[0])
    for cause in causes:
        log.warning("left out: %s", cause)
    if causes:
        log.warning("left out %d of %d recordings", len(causes), len(causes) + kept)


def read_parts(path: str | PathLike[str], options: ReadOptions = DEFAULTS) -> Iterator[InParts]:
    """The recordings of a file or data set, in memory that does not grow with their length.

    Yields each recording with its samples in parts, which are gone once the next is asked for.
    """
    return _read_any(Path(path), options, hold=False)


def read_any(path: Path, options: ReadOptions = DEFAULTS) -> list[Recording]:
    """The recordings of one file, which need no labels, or those of a data set."""
    return joined(_read_any(path, options, hold=True))


def _read_any(path: Path, options: ReadOptions, hold: bool) -> Iterator[InParts]:
    if not path.is_dir():
        try:
            yield from with_warnings(read_file(path, options, hold), path)
            return
        except NoTableError:
            if not search_header(open_texts(path)[0], _is_list):
                raise
    unread: list[str] = []
    count = 0
    for recording in with_warnings(_read_set(path, options, {}, unread, hold), path):
        count += 1
        yield recording
    _tell_left_out(unread, count)


def _read_set(
    path: Path, options: ReadOptions, seen: dict[Path, str], unread: list[str], hold: bool
) -> Iterator[InParts]:
    """The recordings of one data set. `unread` gets the cause for each file that gives none."""
    with about(path):
        if path.is_dir():
            if not (path / manifest.NAME).exists():
                raise GazestreamError(f"has no {manifest.NAME} with path,label,subject")
            path /= manifest.NAME
    with about(path):
        text = open_texts(path)[0]
        _once(path, "an earlier argument", seen)
        header = search_header(text, _is_list)
        if header and manifest.is_manifest(header.names):
            yield from _read_listed(path, options, seen, unread, hold)
            return
        if header:
            for recording in _read_scanpaths(text, header):
                yield with_options(recording, options), iter([recording.samples])
            return
    try:
        for recording, parts in read_file(path, options, hold):
            for key in ("label", "subject"):
                if len(recording.samples) and not getattr(recording, key):
                    raise GazestreamError(
                        f"{path}: recording {recording.name!r} needs one {key}, and has none or "
                        f"several; expected {_EXPECTED}"
                    )
            yield recording, parts
    except NoTableError as error:
        raise GazestreamError(f"{error}\nExpected {_EXPECTED}") from None


def _spell_alike(recordings: list[Recording], key: str) -> None:
    """Were `P1` and `p1` two people, one person could be in both training and test."""
    usual: dict[str, str] = {}
    for name, _ in Counter(getattr(recording, key) for recording in recordings).most_common():
        if usual.setdefault(name.casefold(), name) != name:
            log.warning("the %s %r is read as %r", key, name, usual[name.casefold()])
    for recording in recordings:
        setattr(recording, key, usual[getattr(recording, key).casefold()])


def _is_list(names: Names) -> bool:
    """Whether each row is a whole recording: a scanpath, or a file."""
    scanpaths = all(names.find(name) is not None for name in _SCANPATHS)
    return names.find("t") is None and (scanpaths or manifest.is_manifest(names))


def _once(path: Path, place: str, seen: dict[Path, str]) -> None:
    """A file that is read twice would be in both training and test."""
    if (real := path.resolve()) in seen:
        raise GazestreamError(f"{path.name} is already named by {seen[real]}")
    seen[real] = place


def _read_listed(
    path: Path, options: ReadOptions, seen: dict[Path, str], unread: list[str], hold: bool
) -> Iterator[InParts]:
    entries = manifest.Manifest.read(path).entries()
    if not entries:
        raise GazestreamError("lists no recordings")
    # Trackers give every export one name, such as gaze.csv, in a folder for each recording.
    stems = Counter(stem_of(Path(entry.path)) for entry in entries.values())
    taken = set()
    for line, entry in entries.items():
        file, stem = path.parent / entry.path, stem_of(Path(entry.path))
        try:
            with about(f"line {line}"):
                _once(file, f"line {line} of {path}", seen)
                for recording, parts in read_file(file, options, hold):
                    if stems[stem] > 1 or recording.name in taken:
                        inside = "" if recording.name == stem else f"/{recording.name}"
                        recording.name = Path(entry.path).with_name(stem).as_posix() + inside
                    taken.add(recording.name)
                    recording.label, recording.subject = entry.label, entry.subject
                    recording.fov = entry.fov or recording.fov
                    if recording.samples.zone is None:
                        recording.setup = entry.setup or recording.setup
                    yield with_options(recording, options), parts
        except UnusableError as error:
            unread.append(f"{path}: {error}")


def _read_scanpaths(text: Text, header: Header) -> list[Recording]:
    from gazestream.recordings.formats.table import Table

    columns = [header.names.find(name) or 0 for name in _SCANPATHS]
    table = []
    for rows in Table(text, header, [], columns):
        rows.check(header)
        listed = zip(rows.lines.tolist(), *(rows.texts[place] for place in columns), strict=True)
        table += [row for row in listed if "".join(filter(None, row[1:])).strip()]
        if len(table) > MAX_RECORDINGS:
            raise GazestreamError(f"holds more than the limit of {MAX_RECORDINGS:,} scanpaths")
    if not table:
        raise GazestreamError("holds no scanpaths")
    recordings = []
    uses: Counter[str] = Counter()
    for line, *cells in table:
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
