"""`teach.json`: the taught models, which is live for whom, and the work that is under way.

Services with different configs may share the folder, so each change is made to the file as it
then is, under a lock.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError, model_validator

from gazestream.atomic import write_file
from gazestream.errors import GazestreamError, about
from gazestream.settings import Settings

NAME = "teach.json"
FileName = Annotated[str, Field(pattern=r"^taught-[\w-]+\.model$")]


class Choice(BaseModel):
    """What is live for one table of one service. No name stands for the config's own model."""

    service: str | None = None
    """None is any service that has made no choice of its own."""
    table: str = ""
    replaces: list[str] = []
    """The choice holds only while the config names one of these models."""
    live: FileName | None = None
    previous: FileName | None = None


class Work(BaseModel):
    """A recording or a training run. One that is still noted at the next start was cut short."""

    kind: Literal["recording", "training"] = "recording"
    cause: str = "the service stopped"
    """What cut it short, if anything did."""
    stream: str = ""
    label: str = ""
    subject: str = ""
    wanted: float = 0
    """Seconds of tracked gaze."""
    earlier: int = 0
    """How many recordings of this stream, label and subject there were already."""


class Notes(BaseModel):
    version: Literal[2] = 2
    models: dict[FileName, dict[str, Any] | None] = {}
    """Each one's estimate, if that is known. The newest is last."""
    choices: list[Choice] = []
    under_way: dict[str, list[Work]] = {}
    """By service."""

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, notes: Any) -> Any:
        """It had one choice for all, and was written when `screen` was the default model."""
        if not isinstance(notes, dict) or notes.get("version", 1) != 1 or "live" not in notes:
            return notes
        model, live, previous = notes.get("replaces", ""), notes["live"], notes.get("previous")
        replaces = [model, "general"] if model == "screen" else [model]
        models = [(previous, None), (live, None), (notes.get("newest"), notes.get("estimate"))]
        return {
            "models": {str(name): estimate for name, estimate in models if name},
            "choices": [{"replaces": replaces, "live": live, "previous": previous}],
        }

    def choice(self, service: str, table: str) -> Choice | None:
        found = {each.service: each for each in self.choices if each.table == table}
        return found.get(service) or found.get(None)

    def choose(self, choice: Choice) -> None:
        key = choice.service, choice.table
        self.choices = [each for each in self.choices if (each.service, each.table) != key]
        self.choices.append(choice)


def service_name(settings: Settings) -> str:
    """What tells apart the services that share a folder."""
    return f"{settings.config} {settings.prefix}".strip()


def read_notes(folder: Path) -> Notes:
    path = folder / NAME
    with about(path), suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        try:
            return Notes.model_validate_json(path.read_bytes())
        except ValidationError:
            raise GazestreamError("is damaged, or is from a newer gazestream") from None
    return Notes()


@contextmanager
def changing_notes(folder: Path) -> Iterator[Notes]:
    """The notes as they are now. They are saved when the block succeeds."""
    with about(folder / NAME):
        lock = FileLock(folder / f".{NAME}.lock").acquire()
    with lock:
        try:
            notes = read_notes(folder)
        except GazestreamError:  # it was reported at the start, and must not block teaching
            notes = Notes()
        yield notes
        write_file(folder / NAME, notes.model_dump_json(indent=1))
