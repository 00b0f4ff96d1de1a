"""Teach's training, as the service sees it. The work is done by `teach_process`."""

import asyncio
import json
import logging
import sys
from datetime import datetime
from subprocess import PIPE, Popen
from typing import Any

from gazestream.errors import GazestreamError
from gazestream.live.teach.models import Models

log = logging.getLogger(__name__)


class Training:
    def __init__(self, models: Models) -> None:
        self.progress: dict[str, Any] | None = None
        """The `stage`, and the share that is `done`, while it runs."""
        self.problem: str | None = None
        self._models = models
        self._task: asyncio.Task[None] | None = None

    def start(self, recordings: list[dict[str, Any]]) -> None:
        if self.progress:
            raise GazestreamError("training is under way already")
        self.progress, self.problem = {"stage": "Reading the recordings", "done": 0.0}, None
        self._task = asyncio.create_task(self._run(recordings))

    async def cancel(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self.progress = None

    async def _run(self, recordings: list[dict[str, Any]]) -> None:
        name = f"taught-{datetime.now():%Y%m%d-%H%M%S}.model"
        try:
            self._models.add(name, await self._in_process(name) | {"recordings": recordings})
        except (GazestreamError, OSError) as error:
            self.problem = str(error)
            log.warning("training failed: %s", error)
        finally:
            self.progress = None

    async def _in_process(self, name: str) -> dict[str, Any]:
        """Not an asyncio subprocess, as the selector loop on Windows has none."""
        folder = self._models.folder
        command = [sys.executable, "-P", "-m", "gazestream.live.teach.process", str(folder), name]
        with Popen(command, stdin=PIPE, stdout=PIPE) as process:
            assert process.stdout
            try:
                while line := await asyncio.to_thread(process.stdout.readline):
                    news = json.loads(line)
                    if "error" in news:
                        raise GazestreamError(news["error"])
                    if "estimate" in news:
                        return news["estimate"]
                    self.progress = news
            finally:
                process.kill()
        raise GazestreamError("the training process ended early; it may have run out of memory")
