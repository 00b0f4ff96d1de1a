"""Who is let in, and how much they may send."""

import aiohttp
import pytest

from support.gaze import simulated

READS = [
    "/",
    "/api/streams",
    "/api/zones.toml",
    "/metrics",
    "/ws",
    "/page/ws",
    "/page/picture/0.png",
]
RECORD = {"stream": "a", "label": "read", "subject": "P1"}
PNG = b"\x89PNG\r\n\x1a\n"


async def test_another_site_can_neither_read_nor_record(serve, folder):
    async with serve() as web:
        await web.send("a", simulated(1))
        port = web.url.rpartition(":")[2]
        for headers in [
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
            {"Host": f"127.0.0.1.other.example:{port}"},
            {"Host": "["},
        ]:
            assert {await web.status(path, headers=headers) for path in READS} == {403}
            assert await web.status("/page/do/record", "POST", json=RECORD, headers=headers) == 403
        embedded = {"Sec-Fetch-Site": "cross-site"}
        assert [await web.status(path, headers=embedded) for path in READS[:2]] == [200, 403]
        assert await web.status("/page/do/record", "POST", data=RECORD) == 415
        assert not folder.exists()
        own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
        assert await web.status("/api/streams", headers=own) == 200


async def test_a_listed_origin_may_read_the_websocket_and_nothing_else(serve):
    origin = "http://localhost:8080"
    async with serve(web_origins=[origin]) as web:
        await (await web.http.ws_connect("/ws", origin=origin)).close()
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await web.http.ws_connect("/page/ws", origin=origin)


async def test_a_token_guards_all_but_the_health_check(serve):
    async with serve(token="sésame") as web:
        for headers in ({}, {"Authorization": "Bearer sesame"}):
            assert {await web.status(path, headers=headers) for path in READS} == {401}
            assert await web.status("/page/do/train", "POST", json={}, headers=headers) == 401
        assert await web.status("/healthz") == 200
        assert await web.status("/metrics", headers={"Authorization": "Bearer sésame"}) == 200
        await (await web.http.ws_connect("/ws", params={"token": "sésame"})).close()


async def test_uploads_are_limited_and_bad_requests_are_explained(serve):
    async def unannounced():
        for _ in range(11):
            yield PNG + bytes(1 << 20)

    async with serve() as web:
        assert await web.status("/page/picture", "PUT", data=unannounced()) == 413
        assert await web.status("/page/picture", "PUT", data=b"<svg onload='alert(1)'/>") == 400
        assert await web.status("/page/picture", "PUT", data=PNG + bytes(1 << 19)) == 204
        name = (await web.panel("setup"))["pictures"][""]
        assert (await web.http.get(f"/page/picture/{name}")).content_type == "image/png"
        assert "limit is 1 MiB" in await web.act("stop", name="x" * (1 << 20))
        assert "seconds" in await web.act("record", **RECORD, seconds=-1)
        assert "no live stream" in await web.act("record", **RECORD)
        json = {"Content-Type": "application/json"}
        for text in (b"", b"\xff", b"[" * 100_000):
            assert await web.status("/page/do/edit", "POST", data=text, headers=json) == 400
        assert await web.status("/static/..%2Fserver.py") == 404
