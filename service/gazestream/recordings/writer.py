"""Saving live streams as a data set that can be read at any moment, even after a crash.

A recording's file grows by lines, and readers leave out a last line that was cut short. The
manifest is replaced whole, and names a file only once that holds a sample.
"""

import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from gazestream.atomic import write_file
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.trials.marks import Marker
from gazestream.errors import GazestreamError, about, needing_packages
from gazestream.recordings import manifest
from gazestream.recordings.manifest import Entry, Manifest
from gazestream.recordings.tail import Tail
from gazestream.recordings.trackers.units import MAX_TIME

MAX_NAME = 200


class Take:
    """One recording that is being written. `DatasetWriter.begin` makes it."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        """Its `path` is empty until the first samples are flushed."""
        self.count = 0
        self._zones: bool | None = None
        self._tail = Tail()
        self._results: list[bytes] = []
        self._columns: list[str] = []
        """Those of its file."""
        self._listed: Entry | None = None
        """As the manifest has it."""

    def describe(self, fov: Fov | None, setup: Setup | None) -> None:
        """A source may say what it is only after its first samples."""
        self.entry = replace(self.entry, fov=fov, setup="zones" if self._zones else setup)

    def append(self, samples: Samples) -> None:
        """Keep a copy of the samples until the next flush. Those without a time are left out."""
        zones = samples.zone is not None
        if self._zones not in (None, zones):
            raise GazestreamError(f"stream {self.entry.stream!r} mixes zones with x and y")
        if len(timed := samples[np.abs(samples.t) < MAX_TIME]):
            self._zones = zones
            self._tail.add(timed)
            self.count += len(timed)

    def mark(self, marker: Marker) -> None:
        """Start or end a trial, in the columns `trial` and `stimulus`. It may come late."""
        self._tail.mark(marker)

    def add_result(self, line: bytes) -> None:
        """One message as JSON, for the file of results beside the recording."""
        self._results.append(line + b"\n")


class DatasetWriter:
    """Adds recordings to a folder. Use it from one thread; several may share the folder."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._takes: list[Take] = []
        # Fail now, not after someone has been recorded.
        with needing_packages():
            import_module("polars")
        with about(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._manifest() as listing:
            listing.to_bytes()

    def __enter__(self) -> "DatasetWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def begin(
        self,
        stream: str,
        label: str,
        subject: str,
        fov: Fov | None = None,
        setup: Setup | None = None,
    ) -> Take:
        label, subject = checked_name("label", label), checked_name("subject", subject)
        stream = "".join(c if _is_text(c) else "?" for c in stream[:MAX_NAME]).strip()
        self._takes.append(Take(Entry("", label, subject, fov, setup, stream)))
        return self._takes[-1]

    def flush(self) -> None:
        """Hand all samples so far to the system. After an error they are kept, to try again."""
        self._flush(self._takes)

    def end(self, take: Take) -> Entry | None:
        """Finish one recording. One without samples leaves nothing behind, and gives None."""
        if take in self._takes:
            self._flush([take])
            self._takes.remove(take)
            if take._listed:
                for path in take.entry.path, results_of(take.entry.path):
                    if (self.folder / path).exists():
                        self._append(path, b"", sync=True)
        return take.entry if take._listed else None

    def close(self) -> None:
        self.flush()
        for take in list(self._takes):
            self.end(take)

    def entries(self) -> list[Entry]:
        """The recordings that the folder lists."""
        with self._manifest() as listing:
            return list(listing.entries().values())

    def delete(self, path: str) -> None:
        """Remove the entry with this `path`, and its file if that is inside the folder."""
        with self._manifest() as listing:
            lines = [line for line, entry in listing.entries().items() if entry.path == path]
            if not lines:
                raise GazestreamError(f"lists no recording {path[:MAX_NAME]!r}")
            for line in reversed(lines):
                listing.remove(line)
            self._save(listing)
            self._takes = [take for take in self._takes if take.entry.path != path]
            file = self.folder / path
            if file.resolve().is_relative_to(self.folder.resolve()) and file.name != manifest.NAME:
                file.unlink(missing_ok=True)
                (self.folder / results_of(path)).unlink(missing_ok=True)

    def rename(self, paths: list[str], label: str | None, subject: str | None) -> None:
        """Give the entries with these paths another label or subject. No file is renamed."""
        names = {"label": label, "subject": subject}
        with self._manifest() as listing:
            for line, entry in listing.entries().items():
                for column, name in names.items():
                    if name and entry.path in paths:
                        listing.set(line, column, checked_name(column, name))
            self._save(listing)

    def _flush(self, takes: list[Take]) -> None:
        errors = []
        for take in takes:
            try:
                self._write(take)
            except GazestreamError as error:  # the others may still fit
                errors.append(error)
        if new := [take for take in takes if take.entry.path and take.entry != take._listed]:
            with self._manifest() as listing:
                if changed := {take.entry.path for take in new if take._listed}:
                    for line, entry in reversed(listing.entries().items()):
                        if entry.path in changed:
                            listing.remove(line)
                for take in new:
                    listing.add(take.entry)
                self._save(listing)
            for take in new:
                take._listed = take.entry
        if errors:
            raise errors[0]

    def _write(self, take: Take) -> None:
        tail = take._tail
        if (samples := tail.unwritten()) is not None:
            if tail.rewind is not None:
                with about(file := self.folder / take.entry.path):
                    os.truncate(file, tail.rewind)
                tail.rewind = None
            self._write_samples(take, samples)
        if take._results and take.entry.path:
            with about(file := self.folder / results_of(take.entry.path)):
                file.touch()
            self._append(file.name, b"".join(take._results))
            take._results.clear()

    def _write_samples(self, take: Take, samples: Samples) -> None:
        from gazestream.recordings import export  # polars takes 25 MB, which an idle `serve` spares

        table = export.to_table(samples)
        columns = list(dict.fromkeys([*take._columns, *table.columns, "speed_kmh"]))
        if take.entry.path and columns != take._columns:
            export.widen(self.folder / take.entry.path, columns)
            take._tail.moved()
        take._columns = columns
        table = export.as_stored(table.lazy(), columns).collect()
        lines = table.write_csv(include_header=not take.entry.path).encode("utf-8")
        path = take.entry.path or self._create(take.entry)
        try:
            place = self._append(path, lines)
        except GazestreamError:
            if not take.entry.path:
                with suppress(OSError):
                    (self.folder / path).unlink()
            raise
        take._tail.written(place if take.entry.path else lines.index(b"\n") + 1)
        take.entry = replace(
            take.entry, path=path, setup="zones" if take._zones else take.entry.setup
        )

    def _create(self, entry: Entry) -> str:
        """A new, empty file. With its number, the name is never one that Windows reserves."""
        names = (entry.subject, entry.label, entry.stream)
        words = (re.sub(r"[\W_]+", "-", text, flags=re.ASCII) for text in names)
        stem = "_".join(word[:30].strip("-") or "x" for word in words)
        with about(self.folder):
            listed = b""
            with suppress(FileNotFoundError):
                listed = (self.folder / manifest.NAME).read_bytes().lower()
            for number in itertools.count(1):
                name = f"{stem}_{number:03}.csv"
                with suppress(FileExistsError):
                    if (self.folder / name).exists() or name.lower().encode("ascii") in listed:
                        continue
                    (self.folder / name).open("xb").close()
                    break
        return name

    def _append(self, path: str, lines: bytes, sync: bool = False) -> int:
        """Gives the place in the file at which the lines start."""
        with about(self.folder / path), (self.folder / path).open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                while lines:
                    lines = lines[file.write(lines) :]
            except OSError:
                file.truncate(size)
                raise
            if sync:
                os.fsync(file.fileno())
        return size

    @contextmanager
    def _manifest(self) -> Iterator[Manifest]:
        path = self.folder / manifest.NAME
        with about(path):
            try:
                with FileLock(self.folder / ".manifest.lock", timeout=10):
                    exists = path.exists() and path.stat().st_size
                    yield Manifest.read(path) if exists else Manifest.empty()
            except Timeout:
                raise GazestreamError("another program has held it for 10 s") from None

    def _save(self, listing: Manifest) -> None:
        write_file(self.folder / manifest.NAME, listing.to_bytes())


def results_of(path: str) -> str:
    """The file that holds the messages about a recording, as JSON lines."""
    return f"{path.removesuffix('.csv')}.results.jsonl"


def checked_name(what: str, text: str) -> str:
    """A label or subject without space around it. Commands can check theirs before they start."""
    text = unicodedata.normalize("NFC", text.strip())
    if not 0 < len(text) <= MAX_NAME or not all(map(_is_text, text)):
        raise GazestreamError(f"the {what} must be 1 to {MAX_NAME} printable characters")
    return text


def _is_text(character: str) -> bool:
    return not re.match("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd]", character)
