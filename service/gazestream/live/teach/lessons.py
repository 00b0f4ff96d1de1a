"""Recordings that are under way. Each stops by itself when it has enough tracked gaze."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np

from gazestream.core.samples import Samples
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.output import Output
from gazestream.live.outputs.recorder import FLUSH_EVERY, Recorder
from gazestream.live.teach.journal import Journal
from gazestream.live.teach.notes import Work
from gazestream.live.teach.recordings import Recordings, Saved, spelled
from gazestream.live.teach.tracked import DROPOUT, tracked_seconds
from gazestream.live.viewer import Viewer
from gazestream.recordings.writer import checked_name

log = logging.getLogger(__name__)


@dataclass
class Lesson:
    work: Work
    seconds: float = 0.0
    """Of tracked gaze."""
    advanced: float = field(default_factory=monotonic)
    """When that last grew."""
    last: Samples | None = None

    def count(self, samples: Samples) -> None:
        gained = tracked_seconds(samples)
        if self.last:  # the last sample of the batch before counts until the first of this one
            pair = self.last[np.array([0, 0])]
            pair.t[1] = samples.t[0]
            gained += tracked_seconds(pair)
        if gained > 0:
            self.advanced = monotonic()
        self.seconds, self.last = max(self.seconds + gained, 0), samples[np.array([-1])]

    def summary(self) -> dict[str, Any]:
        waiting = monotonic() - self.advanced > DROPOUT
        return self.work.model_dump() | {"seconds": self.seconds, "waiting": waiting}


class Lessons(Output):
    """It is attached to the hub only while it records."""

    def __init__(self, hub: Hub, recordings: Recordings, journal: Journal) -> None:
        self.running: dict[str, Lesson] = {}
        """By stream."""
        self.completed = 0
        """How many have got all the gaze that they wanted."""
        self.problem: str | None = None
        self._hub, self._recordings, self._journal = hub, recordings, journal
        self._recorder: Recorder | None = None
        self._unsaved: list[tuple[Work, str | None]] = []
        """Those that have ended, with what cut them short."""
        recordings.growing = self.running.keys()

    async def begin(self, stream: str, label: str, subject: str, seconds: float) -> None:
        label, subject = checked_name("task", label), checked_name("person", subject)
        self._check_free(stream)
        writer = await asyncio.to_thread(self._recordings.writer)  # the folder may have gone
        self._check_free(stream)
        known: list[Saved | Work] = [*self._recordings.saved]
        known += [lesson.work for lesson in self.running.values()]
        label = spelled(label, [each.label for each in known])
        subject = spelled(subject, [each.subject for each in known])
        self._recorder = self._recorder or Recorder(writer)
        self._recorder.begin(stream, label, subject)
        self._hub.attach(self)
        earlier = len(self._recordings.of(stream, label, subject))
        work = Work(stream=stream, label=label, subject=subject, wanted=seconds, earlier=earlier)
        self.running[stream], self.problem = Lesson(work), None
        self._journal.begin(work)
        log.info("recording %r as %r into %s", stream, label, self._recordings.folder)

    async def stop(self, stream: str) -> None:
        self._end(stream)
        await self._save()

    async def run(self) -> None:
        """When the service stops, the gaze so far is saved and the journal keeps its entry."""
        try:
            while True:
                await asyncio.sleep(FLUSH_EVERY)
                for stream, lesson in list(self.running.items()):
                    if lesson.seconds >= lesson.work.wanted:
                        self._end(stream)
                if self.running or self._unsaved:
                    await self._save()
        finally:
            await self._close()

    def watches(self, stream: str) -> bool:
        return stream in self.running

    def see(self, viewer: Viewer, samples: Samples) -> None:
        lesson = self.running.get(viewer.name)
        if lesson and self._recorder and lesson.seconds < lesson.work.wanted:
            self._recorder.see(viewer, samples)
            lesson.count(samples)

    def leave(self, stream: str, moved: bool) -> None:
        self._end(stream, "its stream ended")

    def _check_free(self, stream: str) -> None:
        if stream not in self._hub.viewers:
            raise GazestreamError(f"there is no live stream {stream[:128]!r}")
        if stream in self.running:
            raise GazestreamError(f"{stream!r} is being recorded already")

    def _end(self, stream: str, cause: str | None = None) -> None:
        if (lesson := self.running.pop(stream, None)) and self._recorder:
            self._recorder.leave(stream)
            complete = lesson.seconds >= lesson.work.wanted
            self.completed += complete
            self._unsaved.append((lesson.work, None if complete else cause))
            if not self.running:
                self._hub.detach(self)

    async def _save(self) -> None:
        ended, self._unsaved, recorder = self._unsaved, [], self._recorder
        try:
            if recorder:
                await recorder.flush()
        except GazestreamError as error:  # what is on disk stays, and the next one starts afresh
            self.problem = f"recording has stopped: {error}"
            log.error("%s", self.problem)
            if recorder is self._recorder:
                with suppress(GazestreamError):
                    await self._close()
        if ended:
            await self._recordings.reload()
        for work, cause in ended:
            self._journal.end(work, cause)

    async def _close(self) -> None:
        for stream in list(self.running):
            self._end(stream, "it could not be written")
        recorder, self._recorder = self._recorder, None
        if recorder:
            await recorder.close()
