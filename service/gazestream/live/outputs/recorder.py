"""Live streams into a data set. The event loop gathers samples, and one thread does the writing."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from gazestream.core.messages import Message, to_json
from gazestream.core.samples import Fov, Samples, Setup
from gazestream.core.trials.marks import Marker
from gazestream.errors import GazestreamError
from gazestream.live.output import Output
from gazestream.live.viewer import Viewer
from gazestream.recordings.manifest import Entry
from gazestream.recordings.writer import DatasetWriter, Take, checked_name

FLUSH_EVERY = 0.25

UNLABELLED = "unlabelled"

T = TypeVar("T")
_Item = Samples | Marker | bytes
"""The bytes are a message as JSON."""


@dataclass
class _Track:
    name: str
    label: str
    subject: str
    source: tuple[Fov | None, Setup | None] = None, None
    zones: bool | None = None
    waiting: list[_Item] = field(default_factory=list)
    take: Take | None = None
    """Only the writer's thread touches this."""


class Recorder(Output):
    """Attach it to a hub, keep `run` going, and `close` it at the end."""

    def __init__(self, writer: DatasetWriter, results: bool = False) -> None:
        self._results = results
        self.writer = writer
        """Only the writer's thread may call its methods."""
        self.saved: list[Entry] = []
        """The recordings that have ended."""
        self._open: dict[str, _Track] = {}
        self._ended: list[_Track] = []
        self._thread = ThreadPoolExecutor(1, "recorder")

    def __contains__(self, name: str) -> bool:
        return name in self._open

    def begin(self, name: str, label: str, subject: str) -> None:
        """Record this stream from now on. A recording of it that is under way ends."""
        track = _Track(name, checked_name("label", label), checked_name("subject", subject))
        self.leave(name)
        self._open[name] = track

    def add(
        self, name: str, samples: Samples, fov: Fov | None = None, setup: Setup | None = None
    ) -> None:
        """Samples of a stream that has not begun are not kept."""
        if track := self._open.get(name):
            if track.zones not in (None, zones := samples.zone is not None):
                raise GazestreamError("one recording cannot hold both zones and x and y")
            track.zones, track.source = zones, (fov, setup)
            track.waiting.append(samples)

    def see(self, viewer: Viewer, samples: Samples) -> None:
        stream, station = viewer.stream, viewer.station
        if not stream or stream.named in (None, samples.zone is not None):  # else they are refused
            self.add(viewer.name, samples, station.fov or viewer.fov, station.setup or viewer.setup)

    def mark(self, viewer: Viewer, marker: Marker) -> None:
        if track := self._open.get(viewer.name):
            track.waiting.append(marker)

    def say(self, message: Message) -> None:
        if self._results and message.type != "dwell" and (track := self._open.get(message.stream)):
            track.waiting.append(to_json(message))

    def leave(self, stream: str, moved: bool = False) -> None:
        """End a recording with the next flush."""
        if track := self._open.pop(stream, None):
            self._ended.append(track)

    async def flush(self) -> None:
        """A full disk raises `GazestreamError`. The samples are kept, for the next flush."""
        ended, self._ended = self._ended, []
        parts = [(track, track.waiting) for track in [*ended, *self._open.values()]]
        for track, _ in parts:
            track.waiting = []
        try:
            await self._in_writer_thread(lambda: self._write(parts, ended))
        except GazestreamError:
            self._ended += ended
            raise

    async def run(self) -> None:
        """Flush until cancelled, or until that fails."""
        while True:
            await asyncio.sleep(FLUSH_EVERY)
            if self._open or self._ended:
                await self.flush()

    async def close(self) -> None:
        for name in list(self._open):
            self.leave(name)
        try:
            await self.flush()
        finally:
            self._thread.shutdown(wait=False)

    async def _in_writer_thread(self, work: Callable[[], T]) -> T:
        """Run `work` on the writer's thread. It is done even if the caller is cancelled."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))

    def _write(self, parts: list[tuple[_Track, list[_Item]]], ended: list[_Track]) -> None:
        for track, waiting in parts:
            for item in waiting:
                track.take = track.take or self.writer.begin(track.name, track.label, track.subject)
                if isinstance(item, Samples):
                    track.take.append(item)
                elif isinstance(item, Marker):
                    track.take.mark(item)
                else:
                    track.take.add_result(item)
            if track.take:
                track.take.describe(*track.source)
        self.writer.flush()
        for track in ended:
            if track.take and (entry := self.writer.end(track.take)) and entry not in self.saved:
                self.saved.append(entry)


class EveryStream(Output):
    """Begins a recording for each stream, or for those named. Attach it before the recorder."""

    def __init__(
        self,
        recorder: Recorder,
        label: str = UNLABELLED,
        subject: str | None = None,
        only: Collection[str] = (),
    ) -> None:
        """Without a `subject`, each stream is taken to be one person."""
        self._recorder, self._label, self._subject, self._only = recorder, label, subject, only

    def see(self, viewer: Viewer, samples: Samples) -> None:
        name = viewer.name
        if name not in self._recorder and (not self._only or name in self._only):
            self._recorder.begin(name, self._label, self._subject or name.strip() or "_")
            for marker in viewer.markers:  # those that came before its gaze
                self._recorder.mark(viewer, marker)
