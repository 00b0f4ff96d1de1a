"""The dashboard's own WebSocket: the published messages in batches, and the watched gaze.

Beside the messages go `hello` (the streams so far), `left`, `gaze`, `detail` (of the watched
stream), `tick`, and each panel when it changes. A page sends `tick` back, and `watch NAME`.
"""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from aiohttp import web

from gazestream.core.messages import Message, to_json
from gazestream.core.samples import Samples
from gazestream.live.broker.limits import OVERLOADED
from gazestream.live.output import Output
from gazestream.live.web.api import dumps
from gazestream.live.web.outbox import Clients, Outbox
from gazestream.live.web.roster import Roster
from gazestream.live.web.source import Source
from gazestream.live.web.thinning import Thinner

BEATS = 5
"""Batches a second. The watched stream's messages do not wait for one."""
MAX_UNANSWERED = 8
"""Ticks, of one a second. A frozen tab's socket takes megabytes before it is full."""
CROWD = 200
"""With more streams than this, the unwatched ones send only their state, once a second."""
RECENT = 20.0
"""Seconds for which an error is still news to a page that opens."""


@dataclass(eq=False)
class Page:
    outbox: Outbox
    watched: str = ""
    unanswered: int = 0


class Pages(Output):
    def __init__(self, source: Source, roster: Roster, clients: Clients) -> None:
        self.panels: dict[str, Callable[[], dict[str, Any]]] = {}
        """State that is no stream's, by the `type` that it is sent under."""
        self._source, self._roster, self._clients = source, roster, clients
        self._pages: list[Page] = []
        self._sent: dict[str, bytes] = {}
        self._thinners: dict[str, Thinner] = {}
        self._held: dict[tuple[str, str], Message] = {}
        self._any = asyncio.Event()

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        async with self._clients.welcome(request, as_arrays=True) as outbox:
            page = Page(outbox)
            self._greet(page)
            if not self._pages:
                self._roster.followers.append(self)
                self._any.set()
            self._pages.append(page)
            try:
                return await outbox.serve(lambda text: self._take(page, text))
            finally:
                self._pages.remove(page)
                self._rewatch()
                if not self._pages:
                    self._roster.followers.remove(self)
                    self._held.clear()
                    self._any.clear()

    async def run(self) -> None:
        for beat in itertools.count():
            await self._any.wait()
            await asyncio.sleep(1 / BEATS)
            self.refresh()
            if beat % BEATS == 0:
                self._tick()
            for page in self._pages:
                page.outbox.flush()

    def refresh(self) -> None:
        """Send the panels that have changed."""
        for kind, panel in self.panels.items():
            if (text := dumps({"type": kind} | panel())) != self._sent.get(kind):
                self._sent[kind] = text
                self._send(text)

    def _greet(self, page: Page) -> None:
        self.refresh()
        roster, since = self._roster, monotonic() - RECENT
        streams = [roster.summary(name) for name in roster.latest]
        errors = [error for when, error in roster.errors if when > since]
        hello = {"type": "hello", "ready": self._source.load().ready, "errors": errors}
        for text in [*self._sent.values(), dumps(hello | {"streams": streams})]:
            page.outbox.put(text)

    def _take(self, page: Page, text: str) -> None:
        if text == "tick":
            page.unanswered = 0
        elif text.startswith("watch "):
            page.watched = text.removeprefix("watch ")
            self._rewatch()
            self._detail(page.watched)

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
        if (
            len(self._roster.latest) <= CROWD
            or name in self._thinners
            or kind in ("event", "error")
        ):
            self._held.pop((name, kind), None)
            self._send(to_json(message), name)
        elif kind != "fixation":
            self._held[name, kind] = message

    def leave(self, stream: str, moved: bool) -> None:
        self._send(dumps({"type": "left", "stream": stream}), stream)

    def _show(self, name: str, samples: Samples) -> None:
        if (thinner := self._thinners.get(name)) and (gaze := thinner(samples)):
            self._send_watchers(name, gaze)

    def _detail(self, name: str) -> None:
        if latest := self._roster.latest.get(name, {}).get("prediction"):
            head = {"type": "detail", "stream": name}
            self._send_watchers(name, head | self._source.inspect(latest))

    def _tick(self) -> None:
        held, self._held = self._held, {}
        for message in held.values():
            if message.stream in self._roster.latest:
                self._send(to_json(message), message.stream)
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
