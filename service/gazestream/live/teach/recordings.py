"""Teach's data set: its finished recordings, which the user can rename and delete."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gazestream.errors import GazestreamError, about
from gazestream.live.teach.tracked import tracked_seconds
from gazestream.live.teach_folder import make_teach_folder
from gazestream.model.windows import duration, steady
from gazestream.recordings import manifest, read_recordings
from gazestream.recordings.writer import DatasetWriter, checked_name


@dataclass(frozen=True)
class Saved:
    path: str
    label: str
    subject: str
    stream: str
    seconds: float
    """From its first sample to its last."""
    tracked: float


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.saved: list[Saved] = []
        self.growing: Collection[str] = ()
        """The streams that are being recorded. Their newest recordings are not listed yet."""
        self.problem: str | None = None
        self._lengths: dict[tuple[str, int, int], tuple[float, float]] = {}
        self._turn = asyncio.Lock()

    def writer(self) -> DatasetWriter:
        """This makes the folder, so a service that never records leaves nothing."""
        make_teach_folder(self.folder)
        return DatasetWriter(self.folder)

    async def reload(self) -> None:
        """Read what the folder holds now. `gazestream record` may have added to it."""
        async with self._turn:
            try:
                self.saved = await asyncio.to_thread(self._listed, set(self.growing))
                self.problem = None
            except GazestreamError as error:
                self.problem = str(error)

    async def delete(self, path: str) -> None:
        self._check([path])
        await asyncio.to_thread(lambda: self.writer().delete(path))
        await self.reload()

    async def rename(self, paths: list[str], label: str | None, subject: str | None) -> None:
        """Give these recordings another task or person. A name that others have merges them."""
        self._check(paths)
        others = [saved for saved in self.saved if saved.path not in paths]
        if label is not None:
            label = spelled(checked_name("task", label), (saved.label for saved in others))
        if subject is not None:
            subject = spelled(checked_name("person", subject), (saved.subject for saved in others))
        await asyncio.to_thread(lambda: self.writer().rename(paths, label, subject))
        await self.reload()

    def of(self, stream: str, label: str, subject: str) -> list[Saved]:
        return [s for s in self.saved if (s.stream, s.label, s.subject) == (stream, label, subject)]

    def _check(self, paths: list[str]) -> None:
        if missing := set(paths) - {saved.path for saved in self.saved}:
            raise GazestreamError(f"{self.folder} has no finished recording {min(missing)[:200]!r}")

    def _listed(self, growing: set[str]) -> list[Saved]:
        path = self.folder / manifest.NAME
        with about(path):
            entries = list(manifest.Manifest.read(path).entries().values()) if path.exists() else []
        newest = {entry.stream: entry.path for entry in entries if entry.stream in growing}
        unfinished = set(newest.values()) - {saved.path for saved in self.saved}
        return [
            Saved(e.path, e.label, e.subject, e.stream, *self._measure(e.path))
            for e in entries
            if e.path not in unfinished
        ]

    def _measure(self, name: str) -> tuple[float, float]:
        with suppress(OSError, GazestreamError):  # training names the fault; it can be deleted
            status = (self.folder / name).stat()
            if (key := (name, status.st_size, status.st_mtime_ns)) not in self._lengths:
                samples = steady(read_recordings(self.folder / name)[0]).samples
                self._lengths[key] = duration(samples), tracked_seconds(samples)
            return self._lengths[key]
        return 0, 0


def spelled(name: str, known: Iterable[str]) -> str:
    """Data sets ignore letter case, so the page must not show `Read` and `read` as two."""
    return next((other for other in known if other.casefold() == name.casefold()), name)
