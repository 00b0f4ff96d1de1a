"""What a page is told of one table's settings, and the routes for its pictures and its config."""

from functools import lru_cache
from pathlib import PurePath
from typing import Any, get_args

from aiohttp import web

from gazestream.core.rules.gestures import confirmed
from gazestream.core.signal.zones import Icon
from gazestream.core.station import Station
from gazestream.live.edits.drawing import Drawing, wiring_of
from gazestream.live.edits.export import whole_config
from gazestream.live.edits.store import MAX_PICTURE, Store
from gazestream.live.web import files
from gazestream.live.web.api import asked_table, model_of
from gazestream.live.web.page.controls import Controls
from gazestream.live.web.source import Source
from gazestream.settings import Settings


class SetupPanel:
    def __init__(self, source: Source, settings: Settings, controls: Controls | None) -> None:
        self._source, self._settings, self._controls = source, settings, controls
        self._stores = {
            table: controls.zones[table].store if controls else Store(settings, table)
            for table in settings.tables
        }
        # Pages are refreshed five times a second, and a study may have thousands of zones.
        self._described = lru_cache(len(self._stores))(_described)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/zones.toml", self._export),
            web.get("/page/picture/{name}", self._get_picture),
            web.put("/page/picture", self._put_picture),
        ]

    def panel(self, table: str) -> dict[str, Any]:
        settings, stations = self._settings, self._source.engine.tables
        model, store = PurePath(settings.tables[table].model).name, self._stores[table]
        panel = self._described(stations[table]) | {
            "table": table,
            "tables": list(settings.streams),
            "classes": [station.model.classes for station in stations.values()],
            "model": model_of(stations[table]) | {"name": model},
            "broker": settings.broker and settings.broker.address._asdict(),
            "prefix": settings.prefix,
            "lsl": settings.lsl,
            "home_assistant": settings.home_assistant,
            "pictures": store.contents.pictures,
            "problem": store.problem,
        }
        if self._controls:
            zones = self._controls.zones[table]
            panel["edits"] = {key: getattr(zones, key) for key in ("revision", "edited", "offer")}
        return panel

    async def _export(self, _: web.Request) -> web.Response:
        taught = self._controls.teach.models.live_files if self._controls else {}
        text = whole_config(self._settings, self._source.engine, taught)
        return web.Response(text=text, content_type="application/toml")

    def _store(self, request: web.Request) -> Store:
        return self._stores[asked_table(self._source.engine, request)]

    async def _get_picture(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if not (content := await self._store(request).picture(name)):
            raise web.HTTPNotFound(text="there is no such picture")
        return web.Response(body=content, content_type=f"image/{name.rpartition('.')[2]}")

    async def _put_picture(self, request: web.Request) -> web.Response:
        """An empty body takes the picture away."""
        store, query = self._store(request), request.query
        content = await files.body(request.clone(client_max_size=MAX_PICTURE))
        await store.put_picture(query.get("stimulus", ""), query.get("seen") or None, content)
        return web.Response(status=204)


def _described(station: Station) -> dict[str, Any]:
    rules = station.rules
    return Drawing.of(rules).model_dump(exclude_none=True) | {
        "fov": station.field_of_view(None),
        "screen": station.screen,
        "watches": rules.watches,
        "commands": [command.name for command in rules.commands],
        "wired": [command.name for command in rules.commands if wiring_of(command)],
        "icons": get_args(Icon),
        "confirmed": confirmed("control").model_dump(exclude_none=True),
    }
