"""Teach as a page sees it: what it can ask for, and all that it shows."""

from dataclasses import asdict
from typing import Any

from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.teach.journal import Journal
from gazestream.live.teach.lessons import Lessons
from gazestream.live.teach.models import Models
from gazestream.live.teach.notes import Work
from gazestream.live.teach.recordings import Recordings
from gazestream.live.teach.training import Training


class Teach:
    def __init__(self, hub: Hub, models: Models) -> None:
        self.models, self.journal = models, Journal(hub.settings)
        self._recordings = Recordings(hub.settings.teach_folder)
        self.lessons = Lessons(hub, self._recordings, self.journal)
        self.training = Training(models, self.journal)
        self._loaded = False

    async def run(self) -> None:
        try:
            await self.reload()
            await self.lessons.run()
        finally:
            await self.training.close()

    async def reload(self) -> None:
        await self._recordings.reload()
        self.models.reload()
        self._loaded = True

    async def record(self, stream: str, label: str, subject: str, seconds: float) -> None:
        self._check_not_training()
        await self.lessons.begin(stream, label, subject, seconds)

    async def delete(self, path: str) -> None:
        self._check_not_training()
        await self._recordings.delete(path)
        self.journal.dismiss("recording")

    async def rename(self, paths: list[str], label: str | None, subject: str | None) -> None:
        self._check_not_training()
        await self._recordings.rename(paths, label, subject)
        self.journal.dismiss("recording")

    async def train(self) -> None:
        await self._recordings.reload()
        if self.lessons.running:
            raise GazestreamError("a recording is under way; let it finish, or stop it")
        self.training.start([asdict(saved) for saved in self._recordings.saved])

    def panel(self, table: str) -> dict[str, Any]:
        models, chosen = self.models, self.models.chosen[table]
        newest = next(reversed(models.taught), None)
        return {
            "table": table,
            "folder": str(self._recordings.folder),
            "loaded": self._loaded,
            "recordings": self._recordings.saved,
            "lessons": [lesson.summary() for lesson in self.lessons.running.values()],
            "completed": self.lessons.completed,
            "training": self.training.progress,
            "cut_short": [self._told(work) for work in self.journal.cut_short if self._loaded],
            "models": [self._summary(*taught) for taught in models.taught.items()],
            "newest": newest,
            "estimate": newest and models.taught[newest],
            "live": chosen.live,
            "previous": chosen.previous if chosen.previous in models.taught else None,
            "first_classes": models.configured[table].classes,
            "problems": {
                "recording": self.lessons.problem or self._recordings.problem,
                "training": self.training.problem,
                "model": models.problem,
            },
        }

    def _check_not_training(self) -> None:
        if self.training.progress:
            raise GazestreamError("training is reading the recordings; let it end, or cancel it")

    def _told(self, work: Work) -> dict[str, Any]:
        """With the seconds of tracked gaze that were `kept`."""
        saved = self._recordings.of(work.stream, work.label, work.subject)[work.earlier :]
        return work.model_dump() | {"kept": saved[0].tracked if saved else 0}

    def _summary(self, name: str, estimate: dict[str, Any] | None) -> dict[str, Any]:
        """A model is `outdated` unless it learnt from just the recordings that there now are."""
        estimate = estimate or {}
        learnt = {_fingerprint(recording) for recording in estimate.get("recordings", [])}
        now = {_fingerprint(vars(saved)) for saved in self._recordings.saved}
        facts = {key: estimate.get(key) for key in ("classes", "accuracy")}
        return facts | {"name": name, "outdated": self._loaded and learnt != now}


def _fingerprint(recording: dict[str, Any]) -> tuple[object, ...]:
    return (
        recording["path"],
        recording["label"],
        recording["subject"],
        round(recording["seconds"], 2),
    )
