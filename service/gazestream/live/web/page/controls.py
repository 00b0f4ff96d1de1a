"""What a page can change when the streams are in this process: the zones, and Teach.

Each request names what the user saw, so that none acts on something that has changed since.
"""

import inspect
from collections.abc import Callable
from typing import Any, Literal

from aiohttp import web
from pydantic import Field, ValidationError

from gazestream.core.signal.zones import Table
from gazestream.errors import GazestreamError, first_problem
from gazestream.live.edits.drawing import Change
from gazestream.live.edits.zones import Zones
from gazestream.live.teach.steps import Teach


class Seen(Table):
    """The revision of the zones that the page was showing."""

    revision: int


class Record(Table):
    stream: str
    label: str
    subject: str
    seconds: float = Field(default=60, ge=1, le=3600)


class Rename(Table):
    paths: list[str]
    label: str | None = None
    subject: str | None = None


class Switch(Table):
    """None is the config's model."""

    name: str | None
    seen: str | None


class Named(Table):
    name: str


class Dismiss(Table):
    kind: Literal["recording", "training"]


class Controls:
    def __init__(self, teach: Teach, zones: dict[str, Zones]) -> None:
        self.teach, self.zones = teach, zones
        self._actions: dict[str, tuple[type[Table], Callable[[Any, str], object]]] = {
            "edit": (Change, lambda form, table: zones[table].change(form)),
            "reset": (Seen, lambda form, table: zones[table].reset(form.revision)),
            "bring-back": (Seen, lambda form, table: zones[table].bring_back(form.revision)),
            "discard": (Seen, lambda form, table: zones[table].discard(form.revision)),
            "record": (Record, lambda form, _: teach.record(**dict(form))),
            "stop": (Named, lambda form, _: teach.lessons.stop(form.name)),
            "rename": (Rename, lambda form, _: teach.rename(**dict(form))),
            "delete": (Named, lambda form, _: teach.delete(form.name)),
            "reload": (Table, lambda *_: teach.reload()),
            "dismiss": (Dismiss, lambda form, _: teach.journal.dismiss(form.kind)),
            "train": (Table, lambda *_: teach.train()),
            "cancel": (Table, lambda *_: teach.training.cancel()),
            "live": (Switch, lambda form, table: teach.models.switch(table, **dict(form))),
            "delete-model": (Named, lambda form, _: teach.models.delete(form.name)),
        }

    async def act(self, action: str, body: bytes, table: str) -> None:
        """Zones and models are changed for the streams of one table."""
        if action not in self._actions:
            raise web.HTTPNotFound
        shape, work = self._actions[action]
        try:
            form = shape.model_validate_json(body)
        except ValidationError as error:
            problem = first_problem(error)
            if shape is Change:  # its place in the request would mean nothing to the user
                problem = problem._replace(keys=problem.keys[3:4])
            raise GazestreamError(problem.describe("the change")) from None
        if inspect.isawaitable(result := work(form, table)):
            await result
