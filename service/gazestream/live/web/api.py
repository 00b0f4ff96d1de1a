"""For other programs: the WebSocket, the JSON API and the health check. All only read."""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Any

import pydantic_core
from aiohttp import web

from gazestream.core.engine import GENERAL, Engine
from gazestream.core.messages import KINDS, Message, to_json
from gazestream.core.station import Station
from gazestream.errors import GazestreamError
from gazestream.live.output import Listener
from gazestream.live.web.history.export import predictions_csv, trials_csv
from gazestream.live.web.history.roster import Roster
from gazestream.live.web.history.run import Run
from gazestream.live.web.outbox import Clients
from gazestream.live.web.source import Source


def dumps(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null")


def answer(value: Any, status: int = 200) -> web.Response:
    return web.Response(body=dumps(value), status=status, content_type="application/json")


def model_of(station: Station) -> dict[str, Any]:
    keys = {"classes", "setup", "fov", "window", "rate_hz", "training"}
    return station.model.card.model_dump(include=keys)


def zones_of(station: Station) -> list[dict[str, Any]]:
    return [zone.model_dump(exclude_none=True) for zone in station.rules.zones]


def asked_table(engine: Engine, request: web.Request) -> str:
    """That of the stream that `?stream=` names, else `?table=`, else the general one."""
    if "stream" in request.query:
        return engine.table_of(request.query["stream"])
    if (table := request.query.get("table", GENERAL)) not in engine.tables:
        raise web.HTTPNotFound(text=f"the config has no table {table[:128]!r}")
    return table


def asked_station(engine: Engine, request: web.Request) -> Station:
    return engine.tables[asked_table(engine, request)]


def _asked_run(roster: Roster, request: web.Request) -> Run:
    """The run that `?run=` names, else the stream's newest."""
    name, number = request.match_info["name"], request.query.get("run")
    run = roster.newest(name) if number is None else roster.runs.get(number)
    if run is None or run.name != name:
        which = "no run" if number is None else f"no run {number[:20]!r}"
        raise web.HTTPNotFound(text=f"the service holds {which} of the stream {name[:128]!r}")
    return run


def api_routes(source: Source, roster: Roster, clients: Clients) -> web.RouteTableDef:
    routes = web.RouteTableDef()

    @routes.get("/healthz")
    async def health(_: web.Request) -> web.Response:
        ready = source.load().ready
        return answer({"status": "online" if ready else "offline"}, 200 if ready else 503)

    @routes.get("/api/streams")
    async def streams(_: web.Request) -> web.Response:
        return answer([roster.live[name].summary(monotonic()) for name in sorted(roster.live)])

    @routes.get("/api/runs")
    async def runs(_: web.Request) -> web.Response:
        return answer([run.entry() for run in roster.runs.values()])

    @routes.get("/api/streams/{name:.+}/{table:predictions|trials}.csv")
    async def table(request: web.Request) -> web.StreamResponse:
        run, kind = _asked_run(roster, request), request.match_info["table"]
        pieces = predictions_csv(run) if kind == "predictions" else trials_csv(run)
        response = web.StreamResponse(headers={"Content-Type": "text/csv; charset=utf-8"})
        await response.prepare(request)
        with suppress(ConnectionError):
            for piece in pieces if request.method == "GET" else ():
                await response.write(piece.encode())
                await asyncio.sleep(0)  # gaze must not wait for a download
        return response

    @routes.get("/api/streams/{name:.+}")
    async def stream(request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in roster.live:
            raise web.HTTPNotFound(text=f"there is no stream {name[:128]!r}")
        return answer(roster.live[name].summary(monotonic()))

    @routes.get("/api/model")
    async def model(request: web.Request) -> web.Response:
        return answer(model_of(asked_station(source.engine, request)))

    @routes.get("/api/zones")
    async def zones(request: web.Request) -> web.Response:
        return answer(zones_of(asked_station(source.engine, request)))

    @routes.get("/ws")
    async def messages(request: web.Request) -> web.WebSocketResponse:
        names, kinds = (set(request.query.getall(key, ())) for key in ("stream", "type"))
        if unknown := kinds - set(KINDS):
            raise GazestreamError(f"there is no type {min(unknown)!r}; use {', '.join(KINDS)}")
        async with clients.welcome(request, as_arrays=False) as outbox:

            def follow(message: Message) -> None:
                if (not names or message.stream in names) and (not kinds or message.type in kinds):
                    outbox.put(to_json(message))

            roster.followers.append(follower := Listener(follow))
            try:
                return await outbox.serve(lambda text: None)
            finally:
                roster.followers.remove(follower)

    return routes
