"""The web server: its address, and what answers where."""

import asyncio
import errno
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from gazestream.errors import GazestreamError
from gazestream.live.backlog import Backlog
from gazestream.live.edits.zones import Zones
from gazestream.live.home.seats import Seats
from gazestream.live.hub import Hub
from gazestream.live.teach.models import Models
from gazestream.live.teach.steps import Teach
from gazestream.live.web import files
from gazestream.live.web.api import answer, api_routes, asked_table
from gazestream.live.web.board import board_routes
from gazestream.live.web.gaze_socket import gaze_routes
from gazestream.live.web.guard import add_headers, errors_as_json, guard
from gazestream.live.web.history.intake import Intake
from gazestream.live.web.history.roster import Roster
from gazestream.live.web.metrics import Metrics
from gazestream.live.web.outbox import Clients
from gazestream.live.web.page.controls import Controls
from gazestream.live.web.page.pages import Pages
from gazestream.live.web.page.setup import SetupPanel
from gazestream.live.web.source import HubSource, Source
from gazestream.settings import Address, Settings, secret

log = logging.getLogger(__name__)
# aiohttp logs a traceback for each request that is not HTTP.
logging.getLogger("aiohttp.server").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)

MAX_REQUEST = 1 << 20


class Dashboard:
    """Without `controls`, the page only looks: it has no Teach, and its zones are fixed."""

    def __init__(self, source: Source, settings: Settings, controls: Controls | None) -> None:
        self._source, self._settings, self._controls = source, settings, controls
        self._roster, self._clients = Roster(), Clients()
        self._intake = Intake(self._roster)
        self._setup = SetupPanel(source, settings, controls)
        self._pages = Pages(source, self._roster, self._clients)
        self._more_routes: list[web.AbstractRouteDef] = []
        self._pages.panels["setup"] = self._setup.panel
        if controls:
            self._pages.panels["teach"] = controls.teach.panel

    def serve_home(self, seats: Seats, backlog: Backlog) -> None:
        """Add the board and the way in for gaze, which need the streams in this process."""
        self._more_routes += board_routes(seats, self._clients)
        self._more_routes += gaze_routes(seats.hub, backlog, seats.corrections, self._clients)

    @asynccontextmanager
    async def listening(self, address: Address) -> AsyncIterator[str]:
        """Answer inside this block, in which `run` must be kept going. Gives the page's URL."""
        token = secret(self._settings.token, self._settings.token_file)
        if not (address.loopback or token):
            raise GazestreamError(
                f"to serve the dashboard on {address}, beyond this machine, set GAZESTREAM_TOKEN "
                "or token_file to a long secret"
            )
        self._pages.asks_token = bool(token)
        self._source.attach(self._intake)
        runner = web.AppRunner(self._application(token), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            port = await _bind(runner, address, named="web" in self._settings.model_fields_set)
            url = f"http://{Address(address.host, port).from_here}"
            log.info("the dashboard is at %s%s", url, " and asks for the token" * bool(token))
            yield url
        finally:
            self._clients.close()
            await runner.cleanup()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._pages.run())
            group.create_task(self._intake.run())
            group.create_task(self._roster.expire())
            if self._controls:
                group.create_task(self._controls.teach.run())

    def _application(self, token: str | None) -> web.Application:
        checks = [errors_as_json, guard(token, self._settings), self._up_to_date]
        app = web.Application(middlewares=checks, client_max_size=MAX_REQUEST)
        app.on_response_prepare.append(partial(add_headers, self._settings))
        app.add_routes(api_routes(self._source, self._roster, self._clients))
        app.router.add_get("/metrics", Metrics(self._source, self._roster, self._clients).answer)
        app.add_routes([*self._setup.routes(), *self._more_routes])
        app.router.add_get("/", files.index)
        app.router.add_get("/static/{name:.+}", files.static)
        app.router.add_get("/page/ws", self._pages.serve)
        app.router.add_post("/page/do/{action}", self._act)
        return app

    @web.middleware
    async def _up_to_date(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._intake.flush()
        return await handler(request)

    async def _act(self, request: web.Request) -> web.Response:
        if self._controls is None:
            raise web.HTTPNotFound(text="this dashboard only looks")
        if request.content_type != "application/json":  # which no form on another site can send
            raise web.HTTPUnsupportedMediaType(text="send application/json")
        engine = self._source.engine
        table = asked_table(engine, request)
        await self._controls.act(request.match_info["action"], await files.body(request), table)
        self._intake.flush()
        before, after = engine.tables[table], self._source.engine.tables[table]
        for kind, part in ("prediction", "model"), ("dwell", "rules"), ("attention", "rules"):
            if getattr(before, part) is not getattr(after, part):
                self._roster.forget(kind, lambda name: engine.table_of(name) == table)
        self._pages.refresh()
        return answer({"revision": self._controls.zones[table].revision})


def local_dashboard(hub: Hub, models: Models, zones: dict[str, Zones]) -> Dashboard:
    return Dashboard(HubSource(hub), hub.settings, Controls(Teach(hub, models), zones))


async def _bind(runner: web.AppRunner, address: Address, named: bool) -> int:
    """The port. The default one gives way, so that a second service comes up too."""
    try:
        await web.TCPSite(runner, *address).start()
    except OSError as error:
        if error.errno == errno.EADDRINUSE and not named:
            log.warning("%s is in use, so the dashboard takes a free port", address)
            return await _bind(runner, Address(address.host, 0), named=True)
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise GazestreamError(
            f"the dashboard cannot listen on {address}: {cause}. "
            "Give another address with --web, or --web off"
        ) from None
    return runner.addresses[0][1]
