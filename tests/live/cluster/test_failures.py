"""Nothing lost, and nothing fired twice or late, while real workers and servers come and go."""

import json
import signal
import sys
from contextlib import suppress

import pytest

from gazestream.live.hub import STALE
from support.cluster import Cluster, Fleet, Servers, shared
from support.gaze import simulated, write
from support.parts import gazestream, until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

ZONES = """
[[zones]]
name = "road"
rect = [0.5, 0.0, 1.0, 1.0]
role = "road"

[[zones]]
name = "lamp"
rect = [0.0, 0.0, 0.5, 1.0]
dwell = 0.2
topic = "{}/house/lamp"

[controls]
rearm = 0.1
"""
OPTIONS = "--partitions", 8, "--checkpoint-every", 2
NAMES = [*(f"car-{i}" for i in range(13)), "lab.2", ".ü..", "$1"]
GAZE = {name: simulated(150, "scan", seed) for seed, name in enumerate(NAMES)}
SLACK = 2.0
"""For the way to the subscriber on a busy machine. test_hub.py has the exact limit."""


@pytest.fixture
def cluster(server, tmp_path):
    with Cluster(server, tmp_path, *OPTIONS, config=ZONES.format("own")) as cluster:
        yield cluster


def without_repeats(messages):
    """Less the notices of silence, which go by the wall clock. A repeat must be exact."""
    by_id = {}
    for message in messages:
        if "-clock-" not in (key := message.pop("id")):
            assert by_id.setdefault(key, message) == message
    return list(by_id.values())


async def check(cluster, fleet):
    """Compare with `predict`, and return how many predictions were repeats, and how many
    commands did not fire."""
    folder = cluster.folder
    files = [write(fleet.sent[name], folder / f"{i}.csv") for i, name in enumerate(NAMES)]
    lines = gazestream("predict", "--all", "--config", cluster.config, *files).stdout.splitlines()
    said = [m | {"stream": NAMES[int(m["stream"])]} for m in map(json.loads, lines)]
    repeats = missed = fired = alerts = 0
    for name in NAMES:

        def expected(kind, name=name):
            return [m for m in said if (m["stream"], m["type"]) == (name, kind)]

        def heard(kind, name=name):
            return without_repeats(fleet.messages(name, kind))

        for kind in "prediction", "fixation":
            with suppress(TimeoutError):
                await until(lambda kind=kind: len(heard(kind)) >= len(expected(kind)), 40)
            assert heard(kind) == expected(kind)
        ids = [m["id"] for m in fleet.messages(name, "prediction")]
        repeats += len(ids) - len(set(ids))
        for kind in "event", "attention":
            timed, possible = fleet.timed(name, kind), expected(kind)
            assert len({m["id"] for _, m in timed}) == len(timed)
            assert all(at - m["t"] < STALE + SLACK for at, m in timed)
            for message in heard(kind):
                # While gaze is held up, and for a moment after, nobody is called attentive.
                if message.get("state", "attentive") == "attentive":
                    possible.remove(message)  # each is right, and came once
                elif message["state"] == "distracted":
                    same = (m for m in possible if m["t"] == message["t"])
                    assert message["alerts"] in [m["alerts"] for m in same]
            missed += len(possible) * (kind == "event")
        fired += len(heard("event"))
        alerts += sum(bool(m["alerts"]) for m in heard("attention"))
    topic = next(topic for topic in fleet.heard if topic.endswith("house/lamp"))
    assert len(fleet.heard[topic]) == fired > 0
    assert alerts
    return repeats, missed


async def test_a_worker_is_killed(cluster):
    first, second = cluster.worker(), cluster.worker()
    await shared(first, second)
    async with Fleet(cluster) as fleet:
        async with fleet.driving(GAZE):
            await fleet.caught_up(3)
            first.process.kill()
            await shared(second)
            await fleet.caught_up(fleet.t + 1)
        repeats, _ = await check(cluster, fleet)
        assert repeats
        assert fleet.heard[f"{cluster.prefix}/status"][-1][1] == b"online"


async def test_a_frozen_worker_wakes_after_another_took_over(cluster):
    first, second = cluster.worker(), cluster.worker()
    await shared(first, second)
    async with Fleet(cluster) as fleet:
        async with fleet.driving(GAZE):
            await fleet.caught_up(2)
            first.process.send_signal(signal.SIGSTOP)
            try:
                await shared(second)
                await fleet.caught_up(fleet.t + 1)
            finally:
                first.process.send_signal(signal.SIGCONT)
            await until(lambda: first.log().count("another worker has taken it") >= 4)
            await shared(first, second)
            await fleet.caught_up()
        await check(cluster, fleet)


async def test_a_worker_joins_and_the_first_leaves(cluster):
    first = cluster.worker()
    await shared(first)
    async with Fleet(cluster, qos=1) as fleet:
        async with fleet.driving(GAZE):
            await fleet.caught_up(1)
            await shared(first, second := cluster.worker())
            await fleet.caught_up()
            first.process.terminate()
            await shared(second)
            await fleet.caught_up()
        repeats, _ = await check(cluster, fleet)
        assert repeats == 0 or "gave up" in first.log() + second.log()
        second.process.terminate()
        statuses = fleet.heard[f"{cluster.prefix}/status"]
        await until(lambda: statuses[-1][1] == b"offline")
        assert {status for _, status in statuses[:-1]} == {b"online"}


async def test_the_server_that_leads_the_log_is_killed(nats_server, tmp_path):
    """With the shipped config of three, so over TLS, and as each of its users."""
    zones = ZONES.format("gazestream/own")
    with (
        Servers(tmp_path, 3) as servers,
        Cluster(servers, tmp_path, *OPTIONS, config=zones) as cluster,
    ):
        leader = int((await servers.api(f"STREAM.INFO.{cluster.log}"))["cluster"]["leader"][1:])
        other = (leader + 1) % 3
        workers = [
            cluster.worker("--broker", f"tls://127.0.0.1:{servers.nats[i]}")
            for i in (leader, other)
        ]
        await shared(*workers)
        async with Fleet(cluster, qos=1, server=other) as fleet:
            async with fleet.driving(GAZE):
                await fleet.caught_up(3)
                servers.kill(leader)
                await fleet.caught_up(fleet.t + 1)
                await shared(*workers)
                await fleet.caught_up()
            await check(cluster, fleet)
