"""Gaze over a WebSocket."""

import json

import aiohttp
import pytest

from gazestream.live.mqtt.payloads import MAX_BYTES
from support.gaze import simulated
from support.parts import binary, until


async def test_it_gives_what_mqtt_gives_and_refuses_what_mqtt_refuses(serve):
    gaze = simulated(40, rate=60)
    marker = {"t": gaze.t[100], "trial": "1", "stimulus": "map.png"}
    info, bad = {"fov": [30, 20]}, [b'{"t": 1}', b"[1]", b" " * (MAX_BYTES + 1)]
    first = {"t": gaze.t[0], "x": float(gaze.x[0]), "y": float(gaze.y[0])}
    async with serve(correction=[1, 0, 0.1, 0, 1, 0]) as web:
        for kind, payload in ("gaze/info", info), ("gaze", first), ("gaze/marker", marker):
            await web.mqtt.send("mqtt", payload, kind)
        await web.send("mqtt", gaze[1:])
        await web.mqtt.end("mqtt")
        async with web.http.ws_connect("/ws/gaze?stream=page") as socket:
            for payload, cause in zip(bad, ["needs x and y", "the message", "1 MiB"], strict=True):
                await socket.send_str(payload.decode())
                assert cause in (await socket.receive_json())["message"]
            for message in info | {"type": "info"}, first, marker | {"type": "marker"}:
                await socket.send_str(json.dumps(message))
            await socket.send_bytes(binary(gaze[1:]))
            await socket.send_json({"type": "end"})
            await until(lambda: web.mqtt.messages("page", "trial"))
        await until(lambda: "page" not in web.hub.viewers)
        await web.mqtt.send("last", b"")
        await until(lambda: web.mqtt.messages("last", "error"))
        for kind in ("fixation", "prediction", "trial"):
            ours = [m | {"stream": "mqtt"} for m in web.mqtt.messages("page", kind)]
            assert ours == web.mqtt.messages("mqtt", kind) != []
        for name in ("", "a/b", "#", "x" * 129, "\n"):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="400"):
                await web.http.ws_connect("/ws/gaze", params={"stream": name})


async def test_another_site_reads_or_sends_only_where_it_is_named(serve):
    reader, sender = "http://localhost:8080", "http://localhost:8081"
    async with serve(web_origins=[reader], web_senders=[f"{sender}/"], token="sesame") as web:

        async def status(path, origin, method="GET", token="sesame"):
            headers = {"Origin": origin, "Authorization": f"Bearer {token}"}
            async with web.http.request(method, path, headers=headers) as answer:
                return answer.status, answer.headers.get("Access-Control-Allow-Origin")

        assert await status("/api/streams", reader) == (200, reader)
        assert await status("/api/streams", reader, "OPTIONS", "") == (204, reader)
        assert await status("/api/streams", reader, token="") == (401, reader)
        assert await status("/page/do/zones", reader, "POST") == (403, None)
        for path in ("/ws/gaze?stream=a", "/page/board?stream=a", "/api/zones.toml"):
            assert await status(path, reader) == (403, None)
        for path in ("/ws", "/api/streams", "/page/board?stream=a"):
            assert await status(path, sender) == (403, None)
        assert await status("/ws/gaze?stream=a", sender, token="") == (401, sender)
        await (await web.http.ws_connect("/ws/gaze?stream=a&token=sesame", origin=sender)).close()
