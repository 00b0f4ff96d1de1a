"""Teach's models: which one is live, which one was, and how that outlasts a restart."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from gazestream.core.classify.model import Model
from gazestream.core.stream import Engine
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.model.file import load_model
from gazestream.recordings.formats.header import about

log = logging.getLogger(__name__)

FileName = Annotated[str, Field(pattern=r"^taught-[\w-]+\.model$")]


class Notes(BaseModel):
    """`teach.json`. No name stands for the model that the settings give."""

    version: Literal[1] = 1
    newest: FileName | None = None
    estimate: dict[str, Any] | None = None
    live: FileName | None = None
    previous: FileName | None = None
    replaces: str = ""
    """The settings' model when `live` took its place."""

    @property
    def files(self) -> set[str]:
        return {name for name in (self.newest, self.live, self.previous) if name}


class Models:
    def __init__(self, hub: Hub) -> None:
        """If a taught model was live when the service last ran, it is live again."""
        self.folder, self.first = hub.settings.teach_folder, hub.engine.model
        self.notes, self._hub = Notes(), hub
        self.live: str | None = None
        self.previous: str | None = None
        self.problem: str | None = None
        self._path = self.folder / "teach.json"
        try:
            self._resume()
        except GazestreamError as error:
            self.problem = f"{error}; the model {hub.settings.model} is used instead"
            log.error("%s", self.problem)

    def add(self, name: str, estimate: dict[str, Any]) -> None:
        self._note(newest=name, estimate=estimate)

    async def go_live(self) -> None:
        if not self.notes.newest:
            raise GazestreamError("there is no taught model yet; train one first")
        if self.notes.newest != self.live:
            await self._switch(self.notes.newest, self.live)

    async def go_back(self) -> None:
        if self.live:
            await self._switch(self.previous, None)

    def _resume(self) -> None:
        with about(self._path), suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            try:
                self.notes = Notes.model_validate_json(self._path.read_bytes())
            except ValidationError:
                raise GazestreamError("is damaged, or is from a newer gazestream") from None
        notes, settings = self.notes, self._hub.settings
        if notes.live and settings.resume and notes.replaces == settings.model:
            self._use(load_model(self.folder / notes.live), notes.live, notes.previous)

    async def _switch(self, name: str | None, previous: str | None) -> None:
        model = await asyncio.to_thread(load_model, self.folder / name) if name else self.first
        self._note(live=name, previous=previous, replaces=self._hub.settings.model)
        self._use(model, name, previous)

    def _use(self, model: Model, name: str | None, previous: str | None) -> None:
        hub = self._hub
        hub.use(Engine(model, hub.engine.rules, hub.engine.fov))
        self.live, self.previous, self.problem = name, previous, None
        shown = self.folder / name if name else hub.settings.model
        log.info("the model %s is live: %s", shown, ", ".join(model.classes))

    def _note(self, **changes: Any) -> None:
        """Models hold traces of gaze, so one that nothing can go back to is deleted."""
        notes, draft = self.notes.model_copy(update=changes), Path(f"{self._path}.new")
        with about(self._path):
            draft.write_text(notes.model_dump_json(indent=1), encoding="utf-8")
            draft.replace(self._path)
            unused, self.notes = self.notes.files - notes.files, notes
            for name in unused - {Path(self._hub.settings.model).name}:
                (self.folder / name).unlink(missing_ok=True)
