"""Gaze over a WebSocket. Each message joins the same backlog as if it had come over MQTT."""

from contextlib import ExitStack, suppress
from time import perf_counter

import pydantic_core
from aiohttp import web

from gazestream.core.messages import Message, to_json
from gazestream.errors import GazestreamError
from gazestream.live.backlog import Backlog
from gazestream.live.home.corrections import Corrections
from gazestream.live.hub import MAX_NAME, Hub, is_name
from gazestream.live.mqtt.payloads import MAX_BYTES
from gazestream.live.output import Listener
from gazestream.live.web.outbox import Clients

PATH = "/ws/gaze"
TYPES = ("marker", "info", "end")
"""A message with one of these as its `type` goes where the topic `gaze/<type>` would."""


def stream_name(request: web.Request) -> str:
    """The name in `?stream=`. It must do as a level of a topic."""
    name = request.query.get("stream", "")
    if not is_name(name) or set(name) & set("/+#"):
        raise GazestreamError(
            f"give ?stream=NAME, with 1 to {MAX_NAME} printable characters and no /, + or #"
        )
    return name


def _kind(payload: bytes) -> str:
    with suppress(ValueError, AttributeError):  # the reader of gaze says what is wrong with it
        if b'"type"' in payload and (kind := pydantic_core.from_json(payload).get("type")) in TYPES:
            return f"gaze/{kind}"
    return "gaze"


def gaze_routes(
    hub: Hub, backlog: Backlog, corrections: Corrections, clients: Clients
) -> web.RouteTableDef:
    routes = web.RouteTableDef()

    @routes.get(PATH)
    async def receive(request: web.Request) -> web.WebSocketResponse:
        name = stream_name(request)

        def take_text(text: str) -> None:
            backlog.add(name, _kind(payload := text.encode()), payload, perf_counter())

        def take_bytes(payload: bytes) -> None:
            backlog.add(name, "gaze/binary", payload, perf_counter())

        # A message somewhat over the limit gets its error; a far larger one ends the connection.
        async with clients.welcome(request, as_arrays=False, largest=2 * MAX_BYTES) as outbox:

            def tell_errors(message: Message) -> None:
                if message.type == "error" and message.stream == name:
                    outbox.put(to_json(message))

            with ExitStack() as stack:
                hub.attach(listener := Listener(tell_errors))
                stack.callback(hub.detach, listener)
                if "pointer" in request.query:
                    stack.enter_context(corrections.pointer(name))
                return await outbox.serve(take_text, take_bytes)

    return routes
