"""The board of a home: its page, and the WebSocket that tells it what to show.

Beside the stream's `dwell` and `event` messages go `layout` and `state` when they change, and
`gaze`. A page sends `calibrate 5`, `calibrate 9` or `calibrate 0`.
"""

import asyncio
import itertools
from typing import Any, get_args

from aiohttp import web

from gazestream.core.messages import Message, to_json
from gazestream.core.rules.gestures import Gesture
from gazestream.core.rules.plan import Rules
from gazestream.core.signal.shapes import View
from gazestream.core.signal.zones import Command, Icon, Zone
from gazestream.live.home.seat import Seat
from gazestream.live.home.seats import Seats
from gazestream.live.web.api import dumps
from gazestream.live.web.files import static_file
from gazestream.live.web.gaze_socket import stream_name
from gazestream.live.web.outbox import Clients, Outbox

UPDATE_HZ = 20
"""The state is also sent once a second if unchanged, so that a page can notice a dead link."""
REQUESTS = {f"calibrate {count}": count for count in (0, 5, 9)}


def board_routes(seats: Seats, clients: Clients) -> web.RouteTableDef:
    routes = web.RouteTableDef()

    @routes.get("/board")
    async def page(request: web.Request) -> web.Response:
        if "stream" in request.query:
            stream_name(request)
        return static_file("board/index.html")

    @routes.get("/page/board")
    async def follow(request: web.Request) -> web.WebSocketResponse:
        name = stream_name(request)
        async with clients.welcome(request, as_arrays=True) as outbox:

            def hear(message: Message) -> None:
                if message.type in ("dwell", "event"):
                    outbox.put(to_json(message))

            def take(text: str) -> None:
                if text in REQUESTS:
                    seat.calibrate(REQUESTS[text])

            with seats.taken(name, hear) as seat:
                showing = asyncio.create_task(_show(seat, outbox))
                try:
                    return await outbox.serve(take)
                finally:
                    showing.cancel()

    return routes


async def _show(seat: Seat, outbox: Outbox) -> None:
    sent: dict[str, object] = {}
    shown = None
    for beat in itertools.count():
        seat.tick()
        if (settings := (seat.station.rules, seat.view)) != shown:
            shown = settings
            outbox.put(dumps({"type": "layout"} | layout(*settings)))
        if beat % UPDATE_HZ == 0:
            sent.pop("state", None)
        for kind, news in ("state", seat.state()), ("gaze", {"at": seat.gaze}):
            if news != sent.get(kind):
                sent[kind] = news
                outbox.put(dumps({"type": kind} | news))
        await asyncio.sleep(1 / UPDATE_HZ)


def layout(rules: Rules, view: View) -> dict[str, Any]:
    """The commands, and the zones of their steps, in fractions of the screen."""
    commands = [_command(rules, command) for command in rules.commands]
    used = {name for command in commands for name in command["steps"]}
    zones = [view.in_fractions(z) for z in rules.followed if z.drawn and z.name in used]
    return {
        "commands": commands,
        "exit": rules.controls.exit,
        "zones": [
            zone.model_dump(include={"name", "rect", "polygon"}) | {"icon": _icon(zone)}
            for zone in zones
        ],
    }


def _icon(zone: Zone) -> str:
    """Its own, or else one that a word of its name calls for."""
    words = zone.name.lower().split()
    return zone.icon or next((icon for icon in get_args(Icon) if icon in words), "power")


def _command(rules: Rules, command: Command) -> dict[str, Any]:
    steps, strokes, gap = [command.name], list[str](), 0.0
    if isinstance(command, Gesture):
        steps = [rules.followed[rules.zone_index(name)].name for name in command.zones]
        strokes, gap = list(command.strokes), (command.gap or command.within) * rules.controls.pace
    return {
        "name": command.name,
        "action": command.action,
        "steps": steps,
        "strokes": strokes,
        "gap": gap,
    }
