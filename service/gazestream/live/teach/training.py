"""Teach's training, as the service sees it. The work is done by `process.py`."""

import asyncio
import logging
import secrets
from datetime import datetime
from typing import Any

from gazestream.errors import GazestreamError
from gazestream.live.supervisor import Child
from gazestream.live.teach import process
from gazestream.live.teach.journal import Journal
from gazestream.live.teach.models import Models
from gazestream.live.teach.notes import Work

log = logging.getLogger(__name__)

WORK = Work(kind="training")


class Training:
    def __init__(self, models: Models, journal: Journal) -> None:
        self.progress: dict[str, Any] | None = None
        """The `stage`, and the share that is `done`, while it runs."""
        self.problem: str | None = None
        self._models, self._journal = models, journal
        self._task: asyncio.Task[None] | None = None

    def start(self, recordings: list[dict[str, Any]]) -> None:
        if self.progress:
            raise GazestreamError("training is under way already")
        self.progress, self.problem = {"stage": "Reading the recordings", "done": 0.0}, None
        self._journal.begin(WORK)
        self._task = asyncio.create_task(self._run(recordings))

    async def cancel(self) -> None:
        await self.close()
        self._end()

    async def close(self) -> None:
        """For when the service stops. The journal keeps its note."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _end(self, cut_short_by: str | None = None) -> None:
        if self.progress:
            self.progress = None
            self._journal.end(WORK, cut_short_by)

    async def _run(self, recordings: list[dict[str, Any]]) -> None:
        # Another service that shares the folder may train in the same second.
        name = f"taught-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.model"
        try:
            if estimate := await self._in_process(name):
                self._models.add(name, estimate | {"recordings": recordings})
            else:  # a service manager may stop it a moment before it stops the service
                self._end("its process was stopped or ran out of memory")
        except (GazestreamError, OSError) as error:
            self.problem = str(error)
            log.warning("training failed: %s", error)
        self._end()

    async def _in_process(self, name: str) -> dict[str, Any] | None:
        async with Child("training", process.main, self._models.folder, name, grace=1) as child:
            while news := await child.hear():
                if "estimate" in news:
                    return news["estimate"]
                self.progress = news
        return None
