"""What the page can change when the streams are in this process: the zones, and Teach."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from pydantic import Field, ValidationError

from gazestream.core.signal.zones import MAX_ZONES, Table, Zone
from gazestream.core.stream import GENERAL
from gazestream.errors import GazestreamError, first_problem
from gazestream.live.hub import Hub
from gazestream.live.teach.models import Models
from gazestream.live.teach.recordings import Recordings
from gazestream.live.teach.training import Training
from gazestream.live.web.zones import with_zones


class Zones(Table):
    zones: tuple[Zone, ...] = Field(max_length=MAX_ZONES)


class Record(Table):
    stream: str
    label: str
    subject: str
    seconds: float = Field(default=60, ge=1, le=3600)


class Named(Table):
    name: str


class Controls:
    def __init__(self, hub: Hub, models: Models) -> None:
        self._hub, self._models = hub, models
        self._recordings, self._training = Recordings(hub), Training(models)
        recordings, training = self._recordings, self._training
        self._actions: dict[str, tuple[type[Table], Callable[[Any, str], Awaitable[None]]]] = {
            "zones": (Zones, self._set_zones),
            "record": (Record, lambda form, _: recordings.begin(**dict(form))),
            "stop": (Named, lambda form, _: recordings.stop(form.name)),
            "delete": (Named, lambda form, _: recordings.delete(form.name)),
            "reload": (Table, lambda *_: recordings.reload()),
            "train": (Table, self._train),
            "cancel": (Table, lambda *_: training.cancel()),
            "live": (Table, lambda _, table: models.go_live(table)),
            "back": (Table, lambda _, table: models.go_back(table)),
        }

    async def run(self) -> None:
        try:
            await self._recordings.run()
        finally:
            await self._training.cancel()

    async def act(self, action: str, form: bytes, table: str) -> None:
        """Zones and models are changed for the streams of one table."""
        if action not in self._actions:
            raise web.HTTPNotFound
        if action in ("record", "delete") and self._training.progress:
            raise GazestreamError("training is reading the recordings; let it end, or cancel it")
        shape, work = self._actions[action]
        try:
            await work(shape.model_validate_json(form), table)
        except ValidationError as error:
            raise GazestreamError(first_problem(error).describe("the request")) from None

    def panel(self, table: str = GENERAL) -> dict[str, Any]:
        models, recordings, training = self._models, self._recordings, self._training
        return {
            "folder": str(recordings.folder),
            "recordings": recordings.saved,
            "lessons": list(recordings.lessons.values()),
            "training": training.progress,
            "newest": models.notes.newest,
            "estimate": models.notes.estimate,
            "live": models.chosen[table].live,
            "previous": models.chosen[table].previous,
            "first_classes": models.configured[table].classes,
            "problems": {
                "recording": recordings.problem,
                "training": training.problem,
                "model": models.problem,
            },
        }

    async def _set_zones(self, form: Zones, table: str) -> None:
        hub = self._hub
        configured = hub.settings.tables[table].rules
        rules = with_zones(hub.engine.tables[table].rules, form.zones, configured)
        hub.use(hub.engine.changed(table, rules=rules))

    async def _train(self, *_: object) -> None:
        await self._recordings.reload()
        if self._recordings.lessons:
            raise GazestreamError("a recording is under way; let it finish, or stop it")
        self._training.start(self._recordings.saved)
