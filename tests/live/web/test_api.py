"""What other programs use: the WebSocket, the JSON API, the health check and the metrics."""

import asyncio
import json
import re
import socket
import tomllib
from itertools import pairwise
from urllib.parse import quote

import aiohttp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from gazestream import Samples
from gazestream.core.messages import Error
from gazestream.errors import GazestreamError
from gazestream.live.service import running
from gazestream.live.web.page import pages, thinning
from gazestream.settings import Address, Settings, load_settings
from support.gaze import simulated
from support.parts import Mosquitto, Process, gazestream, until
from support.web import NASTY


async def metrics(web):
    async with web.http.get("/metrics") as answer:
        families = text_string_to_metric_families(await answer.text())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_the_websocket_says_what_mqtt_says(serve):
    async with (
        serve("lab") as web,
        web.http.ws_connect("/ws") as everything,
        web.http.ws_connect("/ws?stream=b&type=fixation&type=health") as some,
    ):
        for name in "ab":
            await web.send(name, simulated(10))
            await web.mqtt.end(name)
        published = [text.decode() for topic, text in web.mqtt.heard if topic.count("/") == 2]
        kinds = {json.loads(text)["type"] for text in published}
        assert kinds == {"prediction", "fixation", "attention", "health"}
        assert [await everything.receive_str() for _ in published] == published
        wanted = web.mqtt.messages("b", "fixation") + web.mqtt.messages("b", "health")
        assert [await some.receive_json() for _ in wanted] == wanted
        assert await web.status("/ws?type=predictions") == 400


async def test_the_api_and_metrics_follow_a_stream(serve):
    async with serve("lab") as web:
        await web.send(NASTY, simulated(10))
        await web.mqtt.send("broken", b"{")
        await until(lambda: web.mqtt.messages("broken", "error"))
        (summary,) = await web.get("/api/streams")
        assert summary["stream"] == NASTY
        assert summary["fixation"] == web.mqtt.messages(NASTY, "fixation")[-1]
        alone = await web.get(f"/api/streams/{quote(NASTY)}")
        assert alone["fixation"] == summary["fixation"]
        assert (await web.get("/api/model"))["classes"] == list(web.hub.engine.model.classes)
        assert await web.status("/api/streams", "POST") == 405

        found = await metrics(web)
        assert found["gazestream_messages_received_total",] == 2
        assert found["gazestream_messages_lost_total", "refused"] == 1
        fixations = len(web.mqtt.messages(NASTY, "fixation"))
        assert found["gazestream_messages_published_total", "fixation"] == fixations

        await web.mqtt.end(NASTY)
        assert await web.get("/api/streams") == []
        assert await web.status(f"/api/streams/{quote(NASTY)}") == 404


async def test_serve_prints_its_address_and_is_healthy_only_with_a_broker(tmp_path, mosquitto):
    broker = Mosquitto(tmp_path)
    with Process(tmp_path, "serve", "--broker", broker.url, "--web", "127.0.0.1:0") as service:
        url = (await until(lambda: re.search(r"dashboard is at (\S+)", service.log()), 120))[1]
        async with aiohttp.ClientSession(url) as http, asyncio.timeout(60):
            assert (await http.get("/healthz")).status == 503
            with broker:
                while (await http.get("/healthz")).status != 200:
                    await asyncio.sleep(0.05)
            while (await http.get("/healthz")).status != 503:
                await asyncio.sleep(0.05)
            async with http.ws_connect("/ws"):  # an open client must not hold up the end
                service.process.terminate()
                await until(lambda: service.process.poll() is not None)


async def test_only_the_default_port_gives_way(engine, mosquitto, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = Address(*taken.getsockname())
        done = gazestream("serve", "--broker", mosquitto.url, "--web", address, check=False)
        assert f"cannot listen on {address}" in done.stderr.splitlines()[-1]
        assert "Warning" not in done.stderr

        given = load_settings("lab", broker=mosquitto.url)
        unnamed = Settings.model_construct(given.model_fields_set, **dict(given) | {"web": address})
        async with running(engine, unnamed) as service:
            assert not service.dashboard.endswith(f":{address.port}")
        assert f"{address} is in use" in caplog.text


async def test_zones_take_effect_and_come_back_as_toml(serve, tmp_path):
    zones = [
        {"name": NASTY, "rect": [0.0, 0.0, 1.0, 1.0], "dwell": 0.5},
        {"name": "corner", "polygon": [[0.0, 0.0], [0.1, 0.0], [0.0, 0.1]], "role": "task"},
    ]
    gaze = simulated(10)
    async with serve() as web:
        await web.send("a", gaze[:300])
        assert await web.add_zones(*zones) is None
        await web.send("a", gaze[300:])
        await web.mqtt.end("a")
        places = [fixation["zone"] for fixation in web.mqtt.messages("a", "fixation")]
        assert (places[0], places[-1]) == (None, NASTY)
        assert [event["name"] for event in web.mqtt.messages("a", "event")] == [NASTY]

        assert "duplicate" in await web.add_zones(*zones)
        assert "inverted" in await web.add_zones({"name": "a", "rect": [1, 1, 0, 0]})
        assert "config only" in await web.add_zones(zones[0] | {"topic": "door/open"})
        text = await (await web.http.get("/api/zones.toml")).text()
        assert tomllib.loads(text)["zones"] == zones == await web.get("/api/zones")
        (config := tmp_path / "zones.toml").write_text(text, encoding="utf-8")
        assert load_settings(config).rules.zones == web.hub.engine.rules.zones


async def test_only_the_watched_stream_sends_samples(serve):
    async with serve() as web:
        unwatched = web.hub.outputs
        async with web.http.ws_connect("/page/ws") as page:
            await page.send_str("watch a")
            await until(lambda: web.hub.outputs != unwatched)
            for name in "ba":
                await web.send(name, simulated(0.5, rate=1000))
            await web.mqtt.end("b")
            heard = []
            while not any(message.get("status") == "ended" for message in heard):
                heard += await page.receive_json()
            (gaze,) = [message for message in heard if message["type"] == "gaze"]
            assert (gaze["stream"], len(gaze["t"])) == ("a", thinning.RATE // 2 + 1)
        await until(lambda: web.hub.outputs == unwatched)


@given(st.sampled_from([30, 120, 1000]), st.lists(st.integers(1, 500), max_size=20))
def test_thinning_does_not_depend_on_frames(rate, cuts):
    gaze = simulated(0.6, rate=rate, blinks=False)
    edges = sorted({0, len(gaze), *(cut for cut in cuts if cut < len(gaze))})
    thin = thinning.Thinner("a")
    parts = [thin(gaze[start:end]) for start, end in pairwise(edges)]
    assert [t for part in parts if part for t in part["t"]] == thinning.Thinner("a")(gaze)["t"]


@pytest.mark.filterwarnings("error")
def test_thinning_takes_any_time():
    t = np.array([np.nan, 1e308, -np.inf])
    assert thinning.Thinner("a")(Samples(t, np.zeros(3), np.zeros(3)))["x"] == [0, 0, 0]


async def test_a_client_that_reads_nothing_is_dropped_and_others_go_on(serve):
    async with serve() as web, web.http.ws_connect("/ws?type=fixation") as reader:
        stalled = await web.http.ws_connect("/ws")
        web.hub.detach(web.hub.outputs[0])  # the flood is not for the broker
        for _ in range(500):
            web.hub.say(Error("a", None, "x" * 500_000))
            if (await metrics(web))["gazestream_web_clients_dropped_total",]:
                break
        else:
            pytest.fail("250 MB were taken for a client that reads nothing")
        await web.send("a", simulated(2))
        assert (await reader.receive_json())["type"] == "fixation"
        assert (await metrics(web))["gazestream_web_clients",] == 1
        await stalled.close()


async def test_a_page_that_stops_answering_is_dropped(serve, monkeypatch):
    monkeypatch.setattr(pages, "MAX_UNANSWERED", 1)
    async with serve() as web, web.http.ws_connect("/page/ws") as page, asyncio.timeout(60):
        async for _ in page:
            pass
        assert (await metrics(web))["gazestream_web_clients_dropped_total",] == 1


async def test_a_crowd_sends_a_page_only_its_latest_state(serve, monkeypatch):
    monkeypatch.setattr(pages, "CROWD", 0)
    async with serve() as web, web.http.ws_connect("/page/ws") as page:
        await web.send("a", simulated(20))
        heard = []
        while not (predictions := [m for m in heard if m["type"] == "prediction"]):
            heard += await page.receive_json()
        assert [prediction["t"] > 18 for prediction in predictions] == [True]


async def test_beyond_loopback_needs_a_token(serve, tmp_path):
    (empty := tmp_path / "token").write_text("\n")
    for options in ({}, {"token_file": empty}):
        with pytest.raises(GazestreamError, match="GAZESTREAM_TOKEN"):
            async with serve(web="0.0.0.0:0", **options):
                pass
