"""Teach's models: which one is live for each table of streams, also after a restart.

Only the user ever deletes a model.
"""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from gazestream.core.classify.model import Model
from gazestream.errors import GazestreamError, about
from gazestream.live.hub import Hub
from gazestream.live.teach.notes import Choice, Notes, changing_notes, read_notes, service_name
from gazestream.model.file import load_model

log = logging.getLogger(__name__)


class Models:
    def __init__(self, hub: Hub) -> None:
        """A taught model that was live when the service last ran is live again."""
        settings = hub.settings
        self.folder, self._hub, self._service = settings.teach_folder, hub, service_name(settings)
        self.taught: dict[str, dict[str, Any] | None] = {}
        """The estimate of each model in the folder, by the file's name. The newest is last."""
        self.configured = {table: station.model for table, station in hub.engine.tables.items()}
        self.chosen = {table: self._choice(table, None, None) for table in self.configured}
        self.problem: str | None = None
        self._turn = asyncio.Lock()
        self.reload()
        for table, own in settings.tables.items():
            try:
                if settings.resume or own.model != settings.model:  # --model wins where it holds
                    self._resume(table)
            except GazestreamError as error:
                self.problem = f"{error}; the model {own.model} is used instead"
                log.error("%s", self.problem)

    @property
    def live_files(self) -> dict[str, Path]:
        return {table: self.folder / c.live for table, c in self.chosen.items() if c.live}

    def reload(self) -> None:
        """Another service that shares the folder may have taught or deleted a model."""
        with suppress(GazestreamError):
            self._list(read_notes(self.folder))

    def add(self, name: str, estimate: dict[str, Any]) -> None:
        with changing_notes(self.folder) as notes:
            notes.models[name] = estimate
        self._list(notes)

    async def switch(self, table: str, name: str | None, seen: str | None) -> None:
        """Make a model live in place of the one that the user has `seen`. None is the config's."""
        async with self._turn:
            chosen, model = self.chosen[table], self.configured[table]
            if name == chosen.live:
                return
            if seen != chosen.live:
                raise GazestreamError("another model has been made live meanwhile")
            if name:
                model = await asyncio.to_thread(load_model, self._file(name))
            going_back = name == chosen.previous
            choice = self._choice(table, name, None if going_back else chosen.live)
            with changing_notes(self.folder) as notes:
                notes.choose(choice)
            self._use(choice, model)

    def delete(self, name: str) -> None:
        file = self._file(name)
        named = {Path(own.model).name for own in self._hub.settings.tables.values()}
        with changing_notes(self.folder) as notes:
            if name in named or file in self.live_files.values():
                raise GazestreamError("this model is in use, so it is not deleted")
            for choice in notes.choices:
                if choice.live == name and choice.service:
                    user = f"the service with the config and prefix {choice.service!r}"
                    raise GazestreamError(f"this model is live for {user}, so it is not deleted")
                if choice.live == name:
                    choice.live = None
            with about(file):
                file.unlink(missing_ok=True)
            notes.models.pop(name, None)
        self._list(notes)

    def _file(self, name: str) -> Path:
        if name not in self.taught:
            raise GazestreamError(f"{self.folder} has no taught model {name[:200]!r}")
        return self.folder / name

    def _list(self, notes: Notes) -> None:
        there = {path.name for path in self.folder.glob("taught-*.model")} if notes.models else ()
        self.taught = {name: estimate for name, estimate in notes.models.items() if name in there}

    def _choice(self, table: str, live: str | None, previous: str | None) -> Choice:
        model = self._hub.settings.tables[table].model
        return Choice(
            service=self._service, table=table, replaces=[model], live=live, previous=previous
        )

    def _resume(self, table: str) -> None:
        saved = read_notes(self.folder).choice(self._service, table)
        if saved and saved.live and self._hub.settings.tables[table].model in saved.replaces:
            choice = self._choice(table, saved.live, saved.previous)
            self._use(choice, load_model(self.folder / saved.live))

    def _use(self, choice: Choice, model: Model) -> None:
        self._hub.use(self._hub.engine.changed(choice.table, model=model))
        self.chosen[choice.table], self.problem = choice, None
        shown = self.folder / choice.live if choice.live else choice.replaces[0]
        log.info("the model %s is live: %s", shown, ", ".join(model.classes))
