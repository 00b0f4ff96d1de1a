"""Teach's models: which one is live for each table of streams, also after a restart."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gazestream.core.classify.model import Model
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.teach.notes import Choice, Notes, change_notes, read_notes
from gazestream.model.file import load_model

log = logging.getLogger(__name__)


class Models:
    def __init__(self, hub: Hub) -> None:
        """A taught model that was live when the service last ran is live again."""
        settings = hub.settings
        self.folder, self.notes, self._hub = settings.teach_folder, Notes(), hub
        self.configured = {table: station.model for table, station in hub.engine.tables.items()}
        self._service = f"{settings.config} {settings.prefix}".strip()
        self.chosen = {table: self._choice(table, None, None) for table in self.configured}
        self.problem: str | None = None
        for table, own in settings.tables.items():
            try:
                if settings.resume or own.model != settings.model:  # --model wins where it holds
                    self._resume(table)
            except GazestreamError as error:
                self.problem = f"{error}; the model {own.model} is used instead"
                log.error("%s", self.problem)

    def add(self, name: str, estimate: dict[str, Any]) -> None:
        def note(notes: Notes) -> None:
            notes.newest, notes.estimate = name, estimate

        self._note(note)

    async def go_live(self, table: str) -> None:
        if not self.notes.newest:
            raise GazestreamError("there is no taught model yet; train one first")
        if self.notes.newest != (live := self.chosen[table].live):
            await self._switch(self._choice(table, self.notes.newest, live))

    async def go_back(self, table: str) -> None:
        if (chosen := self.chosen[table]).live:
            await self._switch(self._choice(table, chosen.previous, None))

    def _choice(self, table: str, live: str | None, previous: str | None) -> Choice:
        model = self._hub.settings.tables[table].model
        return Choice(
            service=self._service, table=table, replaces=[model], live=live, previous=previous
        )

    def _resume(self, table: str) -> None:
        self.notes = read_notes(self.folder)
        saved = self.notes.choice(self._service, table)
        if saved and saved.live and self._hub.settings.tables[table].model in saved.replaces:
            choice = self._choice(table, saved.live, saved.previous)
            self._use(choice, load_model(self.folder / saved.live))

    async def _switch(self, choice: Choice) -> None:
        model = self.configured[choice.table]
        if choice.live:
            model = await asyncio.to_thread(load_model, self.folder / choice.live)
        self._note(lambda notes: notes.choose(choice))
        self._use(choice, model)

    def _use(self, choice: Choice, model: Model) -> None:
        self._hub.use(self._hub.engine.changed(choice.table, model=model))
        self.chosen[choice.table], self.problem = choice, None
        shown = self.folder / choice.live if choice.live else choice.replaces[0]
        log.info("the model %s is live: %s", shown, ", ".join(model.classes))

    def _note(self, change: Callable[[Notes], None]) -> None:
        named = {Path(own.model).name for own in self._hub.settings.tables.values()}
        self.notes = change_notes(self.folder, change, keep=named)
