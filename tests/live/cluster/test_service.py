"""Preparing a cluster, what it stores, its outlets and its dashboard, with a real server."""

import asyncio
import json
import os
import socket
import threading
from contextlib import asynccontextmanager, suppress

import aiohttp
import psutil
import pytest
from playwright.async_api import expect

from gazestream import Engine, GazestreamError, load_model
from gazestream.live.cluster.jetstream.bus import Bus
from gazestream.live.cluster.jetstream.layout import prepare, read_layout
from gazestream.live.cluster.partitions.lease import PIECE, Lease, LeaseLost
from gazestream.live.cluster.service import joined, work
from gazestream.settings import load_settings
from support.cluster import PASSWORDS, Cluster, Fleet, Servers
from support.gaze import simulated
from support.parts import connected, free_port, gazestream, until
from support.web import CHROMIUM, browser_page

GAZE = {f"car-{i}": simulated(150, seed=i, blinks=False) for i in range(6)}
LAMP = '[[zones]]\nname = "lamp"\nrect = [0, 0, 1, 1]\ndwell = 0.5\nrole = "task"\n'


@asynccontextmanager
async def worker(cluster, model="screen", **options):
    """In this process, which starts faster."""
    settings = load_settings(cluster.config, **{"web": "off"} | options)
    task = asyncio.create_task(work(Engine(load_model(model), settings.rules), settings))
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def eventually(condition):
    async with asyncio.timeout(60):
        while not (value := await condition()):
            await asyncio.sleep(0.1)
    return value


async def test_a_lease_is_one_workers_and_stays_lost(server, tmp_path):
    settings = load_settings(Cluster(server, tmp_path).config)
    async with joined(settings) as (bus, layout, _):
        leases = [Lease(bus, layout, 0) for _ in range(3)]
        claims = await asyncio.gather(*(lease.claim() for lease in leases))
        assert sum(claims) == 1
        first, second, large = leases[claims.index(True)], Lease(bus, layout, 0), os.urandom(PIECE)
        await first.save(6, b"older")
        await first.save(7, large * 5)
        assert await eventually(second.claim)
        assert second.since == first.until
        for _ in range(2):
            with pytest.raises(LeaseLost):
                await first.save(9, b"of a worker that woke")
        assert (second.terms.covered, await second.load()) == (7, large * 5)
        await second.save(8, b"a")
        await second.save(9, b"b")
        assert (await bus.stream_info(layout.store))["state"]["messages"] == 2


async def test_a_request_can_be_cancelled_as_its_answer_comes(server):
    """Or a partition that is being handed over would go on renewing its lease."""

    async def ask_on():
        while True:
            await bus.api("INFO")
            await bus.round_trip()

    async with (bus := Bus(load_settings(broker=server.url))).opened():
        for turns in range(200):
            task = asyncio.create_task(ask_on())
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task], timeout=5)
            assert task.cancelled()


async def test_gaze_and_checkpoints_expire(server, tmp_path):
    cluster = Cluster(server, tmp_path, "--partitions", 2, "--checkpoint-every", 0.5)
    async with joined(load_settings(cluster.config)) as (bus, layout, _):

        async def stored(name, subjects=">"):
            info = await bus.api(f"STREAM.INFO.{name}", subjects_filter=subjects)
            return sum(info["state"].get("subjects", {}).values())

        async def none(*place):
            return not await stored(*place)

        checkpoints = layout.store, layout.subject("state", "checkpoint", ">")
        async with worker(cluster), Fleet(cluster, qos=1) as fleet:
            async with fleet.driving(GAZE):
                await eventually(lambda: stored(*checkpoints))
            await eventually(lambda: none(*checkpoints))
            await eventually(lambda: none("$MQTT_msgs"))
            assert not [topic for topic in fleet.heard if not topic.startswith(cluster.prefix)]
        for name in layout.log, layout.store:
            config = (await bus.stream_info(name))["config"]
            assert config["max_age"] == 300e9
            assert await stored(name)
            await bus.api(
                f"STREAM.UPDATE.{name}", **config | {"max_age": 10**9, "duplicate_window": 0}
            )
            await eventually(lambda name=name: none(name))


async def test_acknowledged_gaze_outlives_a_restart_of_the_only_server(nats_server, tmp_path):
    """The fleet's subscriber to `#` must not hold the log up."""
    with Servers(tmp_path) as server:
        cluster = Cluster(server, tmp_path, "--partitions", 2)
        async with Fleet(cluster, qos=1) as fleet, worker(cluster):
            async with fleet.driving(GAZE):
                await fleet.caught_up(0)
                server.kill(0)
                server.start(0)
                await fleet.caught_up(fleet.t + 1.5)
            await fleet.all_scored()


async def test_prepare_again_changes_settings_and_remove_stops_the_workers(server, tmp_path):
    cluster = Cluster(server, tmp_path, "--partitions", 2)
    assert "2 of 2 partitions have no worker" in cluster.run("status", check=False).stderr
    async with joined(load_settings(cluster.config)) as (bus, layout, roster):
        with pytest.raises(GazestreamError, match="the cluster has 2; to change that"):
            await prepare(bus, layout.model_copy(update={"partitions": 3}))
        with pytest.raises(ExceptionGroup) as stopped:
            async with worker(cluster) as task:
                await until(lambda: not roster.unheld())
                await prepare(bus, layout.model_copy(update={"keep": 60, "epoch": "other"}))
                assert await read_layout(bus) == layout.model_copy(update={"keep": 60})
                await asyncio.to_thread(cluster.run, "remove")
                await until(task.done)
        assert stopped.group_contains(GazestreamError, match="run gazestream cluster prepare")


def in_vss(heard):
    return {json.loads(payload)["stream"] for _, payload in heard}


async def test_a_new_model_rolls_out_and_the_outlets_follow_the_streams(server, tmp_path, caplog):
    config = f'home_assistant = true\nvss_topic = "vss"\n{LAMP}'
    cluster = Cluster(server, tmp_path, "--partitions", 4, config=config)
    async with Fleet(cluster) as fleet, worker(cluster) as old, fleet.driving(GAZE):
        await until(lambda: all(fleet.messages(name, "event") for name in GAZE))
        await fleet.caught_up(0)
        async with worker(cluster, "head-mounted"):
            old.cancel()
            await until(old.done)
            await fleet.caught_up(fleet.t + 1)
            since = len(fleet.heard["vss"])
            await until(lambda: in_vss(fleet.heard["vss"][since:]) >= set(GAZE))
            presence = [heard for topic, heard in fleet.heard.items() if topic.endswith("presence")]
            assert {payload for heard in presence for _, payload in heard[1:]} == {b"ON"}
    assert "warm up afresh" in caplog.text
    for name in GAZE:
        said = fleet.messages(name, "prediction")
        new = [m for m in said if tuple(m["probabilities"]) == load_model("head-mounted").classes]
        assert new[0]["reason"] == "warming_up"
        assert said[-len(new) :] == new != said
        assert len(fleet.messages(name, "event")) == 1
    async with connected(server.mqtt[0]) as late:
        await until(lambda: sum(topic.endswith("/config") for topic, _ in late.heard) == len(GAZE))


async def test_the_dashboard_of_one_worker_shows_them_all(server, tmp_path):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    address = f"127.0.0.1:{free_port()}"
    table = '[streams."car-1"]\nzones = [{name = "own", rect = [0, 0, 0.5, 0.5]}]'
    with Cluster(server, tmp_path, "--partitions", 4, config=table) as cluster:
        pool = cluster.start("cluster", "work", "-n", 2, "--web", address)
        await until(lambda: pool.log().count("holds 2 of 4") >= 2, 120)
        async with Fleet(cluster) as fleet, browser_page() as page, aiohttp.ClientSession() as http:

            async def metrics():
                text = await (await http.get(f"http://{address}/metrics")).text()
                return dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")

            async with fleet.driving(GAZE):
                await page.goto(f"http://{address}")
                await expect(page.locator(".card")).to_have_count(len(GAZE), timeout=30_000)
                await expect(page.locator(".workers")).to_contain_text(
                    "2 workers · lag", timeout=30_000
                )
                found = await metrics()
                assert found['gazestream_streams{state="live"}'] == "6.0"
                assert sum(key.startswith("gazestream_worker_lag_seconds") for key in found) == 2
                async with http.ws_connect(f"http://{address}/page/ws") as socket:
                    await socket.send_str("watch car-1")
                    while "gaze" not in [m["type"] for m in await socket.receive_json()]:
                        await socket.send_str("tick")
            await expect(page.locator(".past .card")).to_have_count(len(GAZE), timeout=30_000)
            saved = await http.get(f"http://{address}/api/streams/car-1/predictions.csv")
            times = [float(row.split(",")[1]) for row in (await saved.text()).splitlines()[1:]]
            assert times == sorted(times)
            assert len(times) > 2
            await page.goto(f"http://{address}/#/zones")
            await page.get_by_label("Gaze of").select_option(label="car-1")
            await expect(page.locator(".zone-list li")).to_have_text(["own"], timeout=30_000)
            await expect(page.get_by_role("button", name="Rectangle")).to_have_count(0)
        children = psutil.Process(pool.process.pid).children()
        pool.process.kill()
        await until(lambda: pool.log().count("holds 0 of 4") >= 2)
        await until(lambda: all(map(gone, children)))


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


async def test_wrong_credentials_and_certificates_are_named(nats_server, server, tmp_path):
    with Servers(tmp_path, 3) as secure:
        good = {"broker": secure.url, "username": "worker", "ca_file": secure.ca_file}
        for change, cause in [
            ({"password": "wrong"}, "refused the user name and password"),
            ({"username": "tracker", "password": PASSWORDS["tracker"]}, "refused the user name"),
            ({"ca_file": None}, "the certificate of .* is not trusted"),
            ({"broker": server.url.replace("nats:", "tls:")}, "does not offer TLS"),
        ]:
            with pytest.raises(GazestreamError, match=cause):
                async with Bus(load_settings(**good | change)).opened():
                    pass


def test_a_server_that_is_too_old_is_refused():
    def greet():
        with listener.accept()[0] as client:
            client.sendall(b'INFO {"version": "2.10.27", "jetstream": true, "max_payload": 1}\r\n')
            while data := client.recv(4096):
                client.sendall(b"PONG\r\n" * data.count(b"PING"))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        url = f"nats://127.0.0.1:{listener.getsockname()[1]}"
        refusal = gazestream("cluster", "prepare", "--broker", url, check=False).stderr
    assert "is nats-server 2.10.27; 2.14 or later is needed" in refusal


async def test_what_a_worker_cannot_do_is_refused(engine, server):
    spaced = [{"name": "a", "rect": [0, 0, 1, 1], "dwell": 1, "topic": "living room/lamp"}]
    for options, cause in [
        ({"lsl": True}, "--lsl"),
        ({"zones": spaced}, "cannot carry the topic 'living room/lamp'"),
        ({"prefix": "unprepared"}, "run gazestream cluster prepare"),
    ]:
        with pytest.raises(GazestreamError, match=cause):
            await work(engine, load_settings(broker=server.url, **options))
