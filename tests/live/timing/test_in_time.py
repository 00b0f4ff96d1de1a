"""`attentive` only on fresh evidence, and a command at most once and never late.

The hub runs on a clock that the test moves. test_brokers.py has the same through real brokers.
"""

import json
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.live.mqtt.payloads import write_frame
from gazestream.live.timing.lateness import STALE, Lateness
from gazestream.live.timing.trust import FRESH
from support.desk import Desk
from support.scripted import named

LAMP = [{"name": "lamp", "dwell": 0.5}]


def looks(seconds, origin=0.0):
    """A command is due at 1.5 s, and then every 2 s."""
    return named([("wall", 1), ("lamp", 1)] * (seconds // 2), 10, origin)


def deliver(desk, *sources):
    """Each source is gaze, and for each sample the second at which it arrives."""
    start = desk.now
    due = [(at, i, k) for k, (_, times) in enumerate(sources) for i, at in enumerate(times)]
    for at, i, k in sorted(due):
        desk.wait(start + at - desk.now)
        desk.read([("s", *write_frame(sources[k][0][i : i + 1]))])
    return start


def said(desk, kind):
    return [(at, message) for at, message in desk.said if message.type == kind]


def errors(desk):
    return " ".join(message.message for _, message in said(desk, "error"))


def states(desk):
    return [state for state, _ in groupby(m.state for _, m in said(desk, "attention"))]


@pytest.mark.parametrize("pace", [0.6, 0.85, 0.97])
async def test_a_weak_link_fires_nothing_late_and_recovers(monkeypatch, pace):
    desk, gaze = Desk(monkeypatch, zones=LAMP), looks(240)
    # It falls behind, then stays as late for a minute, and then catches up at once.
    delay = np.minimum(gaze.t, 100) * (1 / pace - 1)
    times = np.where(gaze.t < 160, gaze.t + delay, np.maximum(gaze.t, 160 + delay))
    start = deliver(desk, (gaze, times))
    events = said(desk, "event")
    assert max(at - start - m.t for at, m in events) < STALE + 0.25
    assert (events[0][1].t, events[-1][1].t) == (1.5, 239.5)
    assert "late, so no command" in errors(desk) and "paused" not in errors(desk)
    delays = [m.delay for _, m in said(desk, "health")]
    assert max(delays) == pytest.approx(delay[-1], abs=0.3) and delays[-1] == 0


async def test_a_clock_that_paused_is_accepted_after_30_steady_seconds(monkeypatch):
    desk, gaze = Desk(monkeypatch, zones=LAMP), looks(60)
    jitter = np.random.default_rng(0).uniform(0, 0.08, len(gaze))
    deliver(desk, (gaze, gaze.t + jitter + 7 * (gaze.t > 10)))
    fired = [m.t for _, m in said(desk, "event")]
    assert fired == [t for t in np.arange(1.5, 60, 2) if not 10 < t < 40]
    assert "paused for 7." in errors(desk)


@pytest.mark.parametrize("before", [looks(10), looks(2)[:12], looks(10, origin=1e9)])
async def test_a_restart_of_the_tracker_blocks_no_command(monkeypatch, before):
    desk, again = Desk(monkeypatch, zones=LAMP), looks(10, origin=0.01)
    deliver(desk, (before, before.t - before.t[0]))
    desk.wait(20)
    desk.said.clear()
    deliver(desk, (again, again.t))
    assert [m.t for _, m in said(desk, "event")][-4:] == [3.51, 5.51, 7.51, 9.51]


@pytest.mark.parametrize("drift", [-1e-3, 1e-3])
def test_a_week_of_drift_is_not_lateness(drift):
    (clock := Lateness()).start(0, 0)
    for t in range(10, 7 * 86400, 10):
        clock.note(t, t * (1 + drift))
    assert clock.delay < 0.01


async def test_a_source_that_declares_its_speed_is_on_time(monkeypatch):
    desk, gaze = Desk(monkeypatch, zones=LAMP), looks(20)
    desk.read([("s", "gaze/info", b'{"speed": 0.5}')])
    deliver(desk, (gaze, 2 * gaze.t))
    assert (len(said(desk, "event")), errors(desk)) == (10, "")


@pytest.mark.parametrize("useless", [{"t": 3, "zone": "forward"}, {"t": "soon"}, {"x": 1, "y": 1}])
async def test_messages_of_which_none_is_taken_are_as_silence(monkeypatch, useless):
    desk, gaze = Desk(monkeypatch, config="car"), named([("forward", 3)], 30)
    start = deliver(desk, (gaze, gaze.t))
    for _ in range(150):
        desk.read([("s", "gaze", json.dumps({"t": 9} | useless).encode())])
        desk.wait(1 / 30)
    assert states(desk) == ["unknown", "attentive", "unknown"]
    assert min(at for at, m in said(desk, "attention")[2:] if m.state == "unknown") < start + 4.5


@pytest.mark.parametrize("apart", [-1, 0.3, 1, 30])
async def test_two_sources_under_one_name_are_unknown(monkeypatch, apart):
    desk = Desk(monkeypatch, config="car")
    road, phone = named([("forward", 12)], 30, 100), named([("cell_phone", 4)], 30, 103 - apart)
    start = deliver(desk, (road, road.t - 100), (phone, phone.t - 99.99 + apart))
    assert "two sources" in errors(desk)
    during = [m.state for at, m in said(desk, "attention") if 3.5 < at - start < 7]
    assert during and "attentive" not in during


@pytest.mark.parametrize("every", [1.5, 3])
async def test_in_bursts_the_state_is_steady_and_an_alert_goes_out(monkeypatch, every):
    desk = Desk(monkeypatch, config="car")
    gaze = named([("forward", 15), ("cell_phone", 9), ("forward", 15)], 30)
    start = deliver(desk, (gaze, np.where(gaze.t < 3, gaze.t, np.ceil(gaze.t / every) * every)))
    assert states(desk) == ["unknown", "attentive", "unknown", "distracted", "unknown"]
    alerted = next(at for at, m in said(desk, "attention") if "long_glance" in m.alerts)
    assert alerted - start <= 18 + every + 0.01


@given(st.integers(0, 2**32 - 1))
async def test_the_rule_holds_through_loss_delay_bursts_restarts_and_strays(seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(["forward", "forward", "cell_phone", "lamp", ""], 16)
    script = [("forward", 2), *zip(names, rng.uniform(0.3, 4, 16).round(1), strict=True)]
    truth = named(script, 20)
    gaze, times = truth[np.arange(len(truth))], truth.t.copy()
    for begin in rng.uniform(2, truth.t[-1], 3):
        after, length = truth.t > begin, rng.uniform(0.5, 6)
        within = after & (truth.t < begin + 3 * length)
        match rng.integers(3):
            case 0:  # a stall
                times[after] = np.maximum(times[after], begin + length)
            case 1:  # bursts
                times[within] = np.ceil(times[within] / length) * length
            case 2:  # a weak link
                times[within] += (truth.t[within] - begin) * rng.uniform(0.1, 0.7)
    times = np.maximum.accumulate(times)
    gaze.zone[rng.integers(0, len(gaze) // 10, 8) * 10] = "forward"
    on_time = np.flatnonzero((times == truth.t) & (truth.t > 3))
    restart = truth.t[rng.choice(on_time)] if len(on_time) and rng.random() < 0.5 else np.inf
    gaze.t = np.where(truth.t < restart, truth.t + 1000, truth.t)
    kept = rng.random(len(gaze)) > 0.03

    with pytest.MonkeyPatch.context() as monkeypatch:
        roles = [{"name": "forward", "role": "road"}, {"name": "cell_phone", "role": "cabin"}]
        desk = Desk(monkeypatch, zones=LAMP + roles)
        start = deliver(desk, (gaze[kept], times[kept]))
        desk.wait(8)

    def edge(message):
        return message.t % 1000

    fired = [edge(m) for _, m in said(desk, "event")]
    assert len(set(fired)) == len(fired) <= list(names).count("lamp") + (restart < np.inf)
    assert all(at - start - edge(m) < STALE + 0.1 for at, m in said(desk, "event"))
    attention = said(desk, "attention")
    assert attention[-1][1].state == "unknown"
    for (at, message), (until, _) in pairwise(attention):
        if message.state == "attentive":
            assert at - start - edge(message) < FRESH + 0.1
            newest = truth.t[kept][times[kept] <= until - start - 1e-6].max()
            assert until - start - newest < FRESH + 0.3
