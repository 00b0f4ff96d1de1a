"""The hub and its backlog, on a clock that the test moves."""

import platform

import numpy as np
import psutil
import pytest

from gazestream import Samples
from gazestream.live import backlog
from gazestream.live.hub import IDLE
from gazestream.live.timing.lateness import STALE
from support.desk import Desk
from support.gaze import simulated
from support.outputs import Leaving
from support.parts import binary

ONE = b'{"t": 0, "x": 0.5, "y": 0.5}'


async def test_at_three_times_capacity_alerts_are_fresh_and_light_streams_whole(monkeypatch):
    road = {"name": "road", "rect": [2, 2, 3, 3], "role": "road"}
    desk = Desk(monkeypatch, cost=0.005, zones=[road])
    heavy = {f"h{i}": (simulated(30, seed=i, rate=190), 1) for i in range(3)}
    start, sent = desk.now, desk.play(heavy | {"light": (simulated(30, rate=30), 1)}, 20)
    live = list(desk.said)
    desk.wait(1)
    assert not desk.backlog.queues and desk.backlog.size == 0
    desk.wait(1.5)
    for name, count in sent.items():
        health = [m for _, m in desk.said if m.stream == name and m.type == "health"][-1]
        assert desk.health(name).samples + health.dropped == count
        assert health.dropped > count / 2 if name in heavy else health.dropped == 0
        ages = [at - start - m.t for at, m in live if m.stream == name and alerts(m)]
        assert len(ages) > 10
        assert max(ages) < (STALE if name in heavy else 0.15)
        assert np.median(ages) < 0.5


def alerts(message):
    return message.type == "attention" and message.alerts


async def test_a_flood_of_new_names_does_not_starve_a_stream_that_stays(monkeypatch):
    desk, gaze = Desk(monkeypatch, cost=2e-4, max_streams=10_000), simulated(1.5, rate=30)
    for turn in range(6 * len(gaze)):
        for k in range(25):
            desk.backlog.add(f"n{turn}-{k}", "gaze", ONE, desk.now)
        if turn % 6 == 0:
            desk.backlog.add("light", "gaze/binary", binary(gaze[turn // 6 :][:1]), desk.now)
        desk.backlog.work(24.5 * 2e-4)  # a little less time than all of them need
    assert desk.health("light").samples >= len(gaze) - 1


async def test_a_burst_faster_than_real_time_may_wait_and_loses_nothing(monkeypatch):
    desk = Desk(monkeypatch, cost=0.01)
    sent = desk.play({f"r{i}": (simulated(200, seed=i), 120) for i in range(8)}, 2.1, speed=100)
    assert desk.backlog.queues
    desk.wait(8)
    assert {name: desk.health(name).samples for name in sent} == sent


async def test_a_command_that_has_waited_does_not_fire(monkeypatch):
    desk = Desk(monkeypatch, cost=1.5, zones=[{"name": "lamp", "dwell": 0.5}])
    look = b'{"t": [0, 0.2, 0.4, 0.6, 0.8], "zone": ["lamp", "lamp", "lamp", "lamp", "lamp"]}'
    desk.read([("first", "gaze", look), ("second", "gaze", look)])
    desk.wait(5)
    assert [m.stream for _, m in desk.said if m.type == "event"] == ["first"]
    assert desk.hub.counts["stale"]


async def test_a_long_frame_is_taken_in_turns_and_in_order(monkeypatch):
    desk, gaze = Desk(monkeypatch, cost=0.1), simulated(400)
    desk.read([("long", "gaze/binary", binary(gaze)), ("long", "gaze/end", b"")])
    desk.read([("short", "gaze", ONE), ("short", "gaze/end", b"")])
    desk.wait(4)
    ended = [(m.stream, m.samples) for _, m in desk.said if m.type == "health"]
    assert (ended[0], ended[-1]) == (("short", 1), ("long", len(gaze)))
    assert not desk.hub.viewers


async def test_memory_is_bounded_and_an_end_is_never_dropped(monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BYTES", 20_000)
    desk, ended = Desk(monkeypatch, cost=0.01), []
    desk.hub.attach(Leaving(ended.append))
    flood = [("s", "gaze", ONE)] * 1000
    desk.read([*flood, ("s", "gaze/end", b""), *flood, ("other", "gaze", ONE)])
    assert desk.backlog.size <= 20_000
    desk.wait(2)
    assert ended == ["s"]
    assert desk.health("other").samples == 1
    assert desk.hub.received == 2001


async def test_passing_names_push_out_nobody_and_leave_nothing(monkeypatch):
    desk, gaze = Desk(monkeypatch, max_streams=50), simulated(40)
    desk.play({"steady": (gaze, 6), "pausing": (gaze[:600], 6)}, 10.2)
    for second in range(8):
        desk.read([("steady", "gaze/binary", binary(gaze[612 + 60 * second :][:60]))])
        desk.read((f"n{second}-{i}", "gaze", ONE) for i in range(12_500))
        desk.wait(1)
        assert {"steady", "pausing"} <= set(desk.hub.viewers)
        assert len(desk.hub.viewers) <= 50
    desk.wait(2)
    desk.read([("new", "gaze", ONE)])
    assert "new" in desk.hub.viewers
    errors = [m.message for _, m in desk.said if m.type == "error"]
    assert "raise max_streams" in errors[0] and len(errors) < 1500
    desk.wait(IDLE + 1)
    assert not desk.hub.viewers


async def test_time_without_a_broker_does_not_count_as_idle(monkeypatch):
    desk = Desk(monkeypatch)
    desk.read([("s", "gaze", ONE)])
    desk.wait(IDLE - 10)
    desk.lag = np.inf
    desk.wait(3 * IDLE)
    desk.lag = 0
    desk.wait(5)
    assert desk.hub.viewers
    desk.wait(10)
    assert not desk.hub.viewers


@pytest.mark.parametrize("name", ["", "n" * 129, "a\nb"])
async def test_a_bad_name_is_refused(monkeypatch, name):
    desk = Desk(monkeypatch)
    desk.read([(name, "gaze/binary", binary(Samples(*np.zeros((3, 1)))))])
    assert "1 to 128 printable characters" in desk.said[0][1].message
    assert not desk.hub.viewers


@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc", reason="other allocators have their own ways"
)
async def test_the_memory_of_forgotten_streams_goes_back_to_the_system(monkeypatch):
    desk = Desk(monkeypatch)
    desk.read((f"n{i}", "gaze", ONE) for i in range(1500))
    for name in list(desk.hub.viewers)[:-1]:
        desk.hub.viewers[name].idle = desk.hub.viewers[name].seen = IDLE
    full = psutil.Process().memory_info().rss
    desk.wait(1)
    assert list(desk.hub.viewers) == ["n1499"]
    # A stream with one sample has touched only part of its state, and the heap may keep some.
    assert full - psutil.Process().memory_info().rss > 1499 * 12_000
