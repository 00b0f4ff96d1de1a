"""The dashboard's own WebSocket: the published messages in batches, and the watched gaze.

Beside the messages go `hello` (the runs so far), `run` and `gone` (a change to one), `gaze` and
`detail` (of the watched stream), `tick`, and each panel when it changes. A page sends `tick` back,
`watch NAME`, `dismiss RUN`, and `recall RUN STIMULUS`, which is answered with `history`.
Its panels are those of the watched stream's table, or of the one it asks for with `table PATTERN`.
"""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from aiohttp import web

from gazestream.core.engine import GENERAL
from gazestream.core.messages import Message, to_json
from gazestream.core.samples import Samples
from gazestream.live.broker.limits import OVERLOADED
from gazestream.live.output import Output
from gazestream.live.web.api import dumps
from gazestream.live.web.history import views
from gazestream.live.web.history.roster import Roster
from gazestream.live.web.history.run import Run
from gazestream.live.web.outbox import Clients, Outbox
from gazestream.live.web.page.thinning import Thinner
from gazestream.live.web.source import Source

BATCH_HZ = 5
"""Batches of messages a second. The watched stream's messages do not wait for one."""
MAX_UNANSWERED = 8
"""Ticks that a page may miss before it is dropped. A frozen tab's socket fills too slowly."""
CROWD = 200
"""With more streams than this, the unwatched ones send only their state, once a second."""
NEVER_HELD = ("event", "error")
"""These types go out at once, however many streams there are."""
RECENT = 20.0
"""Seconds for which an error is still news to a page that opens."""


@dataclass(eq=False)
class Page:
    outbox: Outbox
    watched: str = ""
    unanswered: int = 0
    table: str = GENERAL
    panels: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As they were last sent."""


class Pages(Output):
    def __init__(self, source: Source, roster: Roster, clients: Clients) -> None:
        self.panels: dict[str, Callable[[str], dict[str, Any]]] = {}
        """For each `type` of panel, what makes it for one table of the config."""
        self.asks_token = False
        self._source, self._roster, self._clients = source, roster, clients
        self._pages: list[Page] = []
        self._thinners: dict[str, Thinner] = {}
        self._held: dict[str, dict[str, Message]] = {}
        """By stream and type."""
        self._any_page = asyncio.Event()
        roster.changed = self._tell_run

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        async with self._clients.welcome(request, as_arrays=True) as outbox:
            page = Page(outbox)
            self._greet(page)
            if not self._pages:
                self._roster.followers.append(self)
                self._any_page.set()
            self._pages.append(page)
            try:
                return await outbox.serve(lambda text: self._take(page, text))
            finally:
                self._pages.remove(page)
                self._rewatch()
                if not self._pages:
                    self._roster.followers.remove(self)
                    self._held.clear()
                    self._any_page.clear()

    async def run(self) -> None:
        for beat in itertools.count():
            await self._any_page.wait()
            await asyncio.sleep(1 / BATCH_HZ)
            self.refresh()
            if beat % BATCH_HZ == 0:
                self._tick()
            for page in self._pages:
                page.outbox.flush()

    def refresh(self) -> None:
        for page in self._pages:
            self._refresh(page)

    def _refresh(self, page: Page) -> None:
        """Send the panels that have changed."""
        for kind, make in self.panels.items():
            if (panel := make(page.table)) != page.panels.get(kind):
                page.panels[kind] = panel
                page.outbox.put(dumps({"type": kind} | panel))

    def _greet(self, page: Page) -> None:
        self._refresh(page)
        roster, since = self._roster, monotonic() - RECENT
        errors = [error for when, error in roster.errors if when > since]
        hello = {"type": "hello", "ready": self._source.load().ready, "errors": errors}
        page.outbox.put(dumps(hello | {"runs": self._runs(), "signed_in": self.asks_token}))

    def _runs(self) -> list[dict[str, Any]]:
        now, runs = monotonic(), self._roster.runs.values()
        drawn = {run for run in runs if run.status != "ended" and not run.dismissed}
        if len(drawn) > CROWD:
            drawn.clear()
        return [
            views.state(run, now) | (views.card_drawing(run, now) if run in drawn else {})
            for run in runs
        ]

    def _tell_run(self, run: Run) -> None:
        if not self._pages:
            return
        if self._roster.live.get(run.name, run) is run:  # its state is newer than these
            self._held.pop(run.name, None)
        gone = {"type": "gone", "run": run.id}
        news = views.state(run, monotonic()) if run.id in self._roster.runs else gone
        self._send(dumps(news), run.name)

    def _take(self, page: Page, text: str) -> None:
        verb, _, rest = text.partition(" ")
        number, _, stimulus = rest.partition(" ")
        run = self._roster.runs.get(number)
        if verb == "tick":
            page.unanswered = 0
        elif verb == "watch":
            page.watched = rest
            page.table = self._source.engine.table_of(rest) if rest else GENERAL
            self._refresh(page)
            self._rewatch()
            self._detail(page.watched)
        elif verb == "recall" and run:
            page.outbox.put(dumps(views.history(run, stimulus, monotonic())))
        elif verb == "dismiss" and run:
            self._roster.dismiss(run)
        elif verb == "table" and rest in self._source.engine.tables:
            page.table = rest
            self._refresh(page)

    def _rewatch(self) -> None:
        self._thinners = {p.watched: Thinner(p.watched) for p in self._pages if p.watched}
        self._source.watch(self._thinners, self._show)

    def _send(self, text: bytes, stream: str | None = None) -> None:
        for page in self._pages:
            page.outbox.put(text, stream is None or stream == page.watched)

    def _send_watchers(self, stream: str, news: dict[str, Any]) -> None:
        text = dumps(news)
        for page in self._pages:
            if page.watched == stream:
                page.outbox.put(text)

    def say(self, message: Message) -> None:
        kind, name = message.type, message.stream
        if kind == "trial":  # it can be large, and a page only needs to know that it is there
            self._send_watchers(name, {"type": kind, "stream": name})
        elif len(self._roster.live) <= CROWD or name in self._thinners or kind in NEVER_HELD:
            if name in self._held:
                self._held[name].pop(kind, None)
            self._send(to_json(message), name)
        elif kind != "fixation":
            self._held.setdefault(name, {})[kind] = message

    def _show(self, name: str, samples: Samples) -> None:
        if (thinner := self._thinners.get(name)) and (gaze := thinner(samples)):
            self._send_watchers(name, gaze)

    def _detail(self, name: str) -> None:
        if (run := self._roster.live.get(name)) and (latest := run.latest.get("prediction")):
            head = {"type": "detail", "stream": name}
            self._send_watchers(name, head | self._source.inspect(latest))

    def _tick(self) -> None:
        held, self._held = self._held, {}
        for name, messages in held.items():
            for message in messages.values():
                self._send(to_json(message), name)
        for name in self._thinners:
            self._detail(name)
        load = self._source.load()
        cluster = {"workers": load.workers, "unheld": load.unheld}
        warning = OVERLOADED if load.broker_overloaded else None
        self._send(dumps({"type": "tick", "ready": load.ready, "warning": warning} | cluster))
        for page in self._pages:
            page.unanswered += 1
            if page.unanswered > MAX_UNANSWERED:
                page.outbox.drop()
