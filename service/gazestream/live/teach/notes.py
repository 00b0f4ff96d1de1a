"""`teach.json`: the newest taught model, and which is live for whom.

Services with different configs may share the folder, so each change is made to the file as it
then is, under a lock.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError, model_validator

from gazestream.atomic import write_file
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.header import about

NAME = "teach.json"
FileName = Annotated[str, Field(pattern=r"^taught-[\w-]+\.model$")]


class Choice(BaseModel):
    """What is live for one table of one service. No name stands for the config's own model."""

    service: str | None = None
    """Its config and prefix. None is any service that has made no choice of its own."""
    table: str = ""
    replaces: list[str] = []
    """The choice holds only while the config names one of these models."""
    live: FileName | None = None
    previous: FileName | None = None


class Notes(BaseModel):
    version: Literal[2] = 2
    newest: FileName | None = None
    estimate: dict[str, Any] | None = None
    choices: list[Choice] = []

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, notes: Any) -> Any:
        """It had one choice for all, and was written when `screen` was the default model."""
        if not isinstance(notes, dict) or "live" not in notes or notes.get("version", 1) != 1:
            return notes
        model = notes.get("replaces", "")
        replaces = [model, "general"] if model == "screen" else [model]
        choice = {"replaces": replaces, "live": notes["live"], "previous": notes.get("previous")}
        return notes | {"version": 2, "choices": [choice]}

    @property
    def files(self) -> set[str]:
        chosen = (name for choice in self.choices for name in (choice.live, choice.previous))
        return {name for name in (self.newest, *chosen) if name}

    def choice(self, service: str, table: str) -> Choice | None:
        found = {each.service: each for each in self.choices if each.table == table}
        return found.get(service) or found.get(None)

    def choose(self, choice: Choice) -> None:
        key = choice.service, choice.table
        self.choices = [each for each in self.choices if (each.service, each.table) != key]
        self.choices.append(choice)


def read_notes(folder: Path) -> Notes:
    path = folder / NAME
    with about(path), suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        try:
            return Notes.model_validate_json(path.read_bytes())
        except ValidationError:
            raise GazestreamError("is damaged, or is from a newer gazestream") from None
    return Notes()


def change_notes(folder: Path, change: Callable[[Notes], None], keep: set[str]) -> Notes:
    """Models hold traces of gaze, so one that nobody can go back to or must `keep` is deleted."""
    with about(folder / NAME), FileLock(folder / f".{NAME}.lock"):
        try:
            notes = read_notes(folder)
        except GazestreamError:  # it was reported at the start, and must not block teaching
            notes = Notes()
        before = notes.files
        change(notes)
        write_file(folder / NAME, notes.model_dump_json(indent=1))
        for name in before - notes.files - keep:
            (folder / name).unlink(missing_ok=True)
    return notes
