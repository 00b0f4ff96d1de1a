"""Teach's data set: recordings of live streams, each of which stops by itself."""

import asyncio
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gazestream.core.samples import Samples
from gazestream.core.signal.clock import HOLD
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.output import Output
from gazestream.live.outputs.recorder import FLUSH_EVERY, Recorder
from gazestream.live.viewer import Viewer
from gazestream.model.windows import duration, steady
from gazestream.recordings import manifest, read_recordings
from gazestream.recordings.formats.header import about
from gazestream.recordings.writer import DatasetWriter, checked_name

log = logging.getLogger(__name__)


@dataclass
class Lesson:
    """A recording that is under way."""

    stream: str
    label: str
    subject: str
    wanted: float
    seconds: float = 0.0
    last: float = math.nan


class Recordings(Output):
    """It is attached to the hub only while it records."""

    def __init__(self, hub: Hub) -> None:
        self.folder = hub.settings.teach_folder
        self.lessons: dict[str, Lesson] = {}
        self.saved: list[dict[str, Any]] = []
        self.problem: str | None = None
        self._hub = hub
        self._recorder: Recorder | None = None
        self._measured: dict[tuple[str, int], dict[str, Any]] = {}
        self._unsaved = False
        self._turn = asyncio.Lock()

    async def begin(self, stream: str, label: str, subject: str, seconds: float) -> None:
        label, subject = checked_name("task", label), checked_name("person", subject)
        self._check_free(stream)
        recorder = await self._opened()
        self._check_free(stream)
        # Data sets ignore letter case, so the page must not show `Read` and `read` as two tasks.
        known = [entry["label"] for entry in self.saved] + [x.label for x in self.lessons.values()]
        label = next((name for name in known if name.casefold() == label.casefold()), label)
        recorder.begin(stream, label, subject)
        if not self.lessons:
            self._hub.attach(self)
        self.lessons[stream], self.problem = Lesson(stream, label, subject, seconds), None
        log.info("recording %r as %r into %s", stream, label, self.folder)

    async def stop(self, stream: str) -> None:
        self._end(stream)
        await self._save()

    async def delete(self, path: str) -> None:
        if all(entry["path"] != path for entry in self.saved):
            raise GazestreamError(f"{self.folder} has no finished recording {path[:200]!r}")
        recorder = await self._opened()
        await recorder.in_turn(lambda: recorder.writer.delete(path))
        self._measured = {key: found for key, found in self._measured.items() if key[0] != path}
        await self.reload()

    async def reload(self) -> None:
        """Read what the folder holds now. `gazestream record` may have added to it."""
        async with self._turn:
            try:
                self.saved = await asyncio.to_thread(self._listed, set(self.lessons))
            except GazestreamError as error:
                self.problem = str(error)

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(FLUSH_EVERY)
                for lesson in list(self.lessons.values()):
                    if lesson.seconds >= lesson.wanted:
                        self._end(lesson.stream)
                if self.lessons or self._unsaved:
                    await self._save()
        finally:
            await self._close()

    def _check_free(self, stream: str) -> None:
        if stream not in self._hub.viewers:
            raise GazestreamError(f"there is no live stream {stream[:128]!r}")
        if stream in self.lessons:
            raise GazestreamError(f"{stream!r} is being recorded already")

    async def _opened(self) -> Recorder:
        """The folder is first made here, so a service that never records leaves nothing."""
        async with self._turn:
            writer = await asyncio.to_thread(_open, self.folder)  # it may have been removed since
            self._recorder = self._recorder or Recorder(writer)
        return self._recorder

    def leave(self, stream: str, moved: bool) -> None:
        self._end(stream)

    def see(self, viewer: Viewer, samples: Samples) -> None:
        lesson = self.lessons.get(viewer.name)
        if lesson and self._recorder and lesson.seconds < lesson.wanted:
            self._recorder.see(viewer, samples)
            with np.errstate(all="ignore"):
                steps = np.diff(samples.t, prepend=lesson.last)
            lesson.seconds = max(lesson.seconds + float(steps[np.abs(steps) <= HOLD].sum()), 0)
            lesson.last = float(samples.t[-1])

    def _end(self, stream: str) -> None:
        if self.lessons.pop(stream, None) and self._recorder:
            self._recorder.leave(stream)
            self._unsaved = True
            if not self.lessons:
                self._hub.detach(self)

    async def _save(self) -> None:
        ended, self._unsaved, recorder = self._unsaved, False, self._recorder
        try:
            if recorder:
                await recorder.flush()
        except GazestreamError as error:  # what is on disk stays, and the next one starts afresh
            self.problem, ended = f"recording has stopped: {error}", True
            log.error("%s", self.problem)
            if recorder is self._recorder:
                with suppress(GazestreamError):
                    await self._close()
        if ended:
            await self.reload()

    async def _close(self) -> None:
        for stream in list(self.lessons):
            self._end(stream)
        recorder, self._recorder = self._recorder, None
        if recorder:
            await recorder.close()

    def _listed(self, recording: set[str]) -> list[dict[str, Any]]:
        path = self.folder / manifest.NAME
        with about(path):
            entries = list(manifest.Manifest.read(path).entries().values()) if path.exists() else []
        before = {entry["path"] for entry in self.saved}
        latest = {entry.stream: entry for entry in entries}
        growing = {e.path for e in latest.values() if e.stream in recording} - before
        return [
            {"path": e.path, "label": e.label, "subject": e.subject, "stream": e.stream}
            | self._measure(e.path)
            for e in entries
            if e.path not in growing
        ]

    def _measure(self, name: str) -> dict[str, Any]:
        with suppress(OSError, GazestreamError):  # training names the fault; it can be deleted
            key = name, (self.folder / name).stat().st_size
            if key not in self._measured:
                samples = steady(read_recordings(self.folder / name)[0]).samples
                lost = float(samples.lost.mean())
                self._measured[key] = {"seconds": duration(samples), "lost": lost}
            return self._measured[key]
        return {"seconds": 0, "lost": 1}


def _open(folder: Path) -> DatasetWriter:
    with about(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return DatasetWriter(folder)
