from itertools import groupby, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov
from gazestream.recordings.simulate.driver import simulate_driver
from support.scripted import config, joined, named, onsets, positions, run, without_loss

CAR, EXACT = config("car"), config("car", min_glance=0)
ROAD, AWAY, CABIN, MIRROR, LOST = "forward", "right_window", "center_stack", "left_mirror", ""
SHARING = [(AWAY, 1.5), (ROAD, 1.0)]


def attention(samples, rules=CAR):
    return run(rules, samples, "attention")


def states(messages):
    return [state for state, _ in groupby(m.state for m in messages)]


def at_speed(samples, speed):
    samples.speed_kmh = np.broadcast_to(speed, len(samples)).astype(np.float32)
    return samples


LONG = [(ROAD, 5), (AWAY, 2.9), (ROAD, 4.1), (AWAY, 7)]
EXAMPLES = [
    (LONG, "long_glance", 15.0),
    (LONG, "unresponsive", 18.0),
    (SHARING * 7, "time_sharing", 16.0),
    ([*SHARING * 2, (AWAY, 1.5), (ROAD, 2.0), *SHARING * 7], "time_sharing", 24.5),
    ([(AWAY, 1), (ROAD, 0.5), (AWAY, 1), (ROAD, 0.5), (AWAY, 2)], "attend", 3.8),
    ([(MIRROR, 4)], "attend", 3.0),
    ([(ROAD, 1), (CABIN, 5)], "addw", 4.5),
    ([(AWAY, 2.4), (ROAD, 0.3)] * 5, "time_sharing", 11.2),
    ([(AWAY, 2.5), (ROAD, 0.3)] * 5, "time_sharing", 10.9),
]


@pytest.mark.parametrize(("script", "alert", "t"), EXAMPLES)
def test_an_alert_comes_as_its_threshold_is_crossed(script, alert, t):
    assert onsets(attention(named(script)), alert) == [t]
    for rate in (10, 30, 60, 500, 2000):
        assert onsets(attention(named(script, rate)), alert) == [t]
        assert onsets(attention(positions(CAR, script, rate)), alert) == [t]
    late = attention(positions(CAR, script, 83, origin=1.7e9))
    assert onsets(late, alert) == [pytest.approx(1.7e9 + t, rel=0, abs=0.05)]


def test_an_alert_does_not_wait_for_the_glance_to_end():
    assert attention(positions(CAR, [(ROAD, 1), (AWAY, 3)]))[-1].alerts == ["long_glance", "attend"]


def test_thresholds_and_rules_are_configurable():
    rules = config("car", long_glance=4, unresponsive=1, alerts=["long_glance"])
    messages = attention(named(LONG), rules)
    assert (onsets(messages, "long_glance"), onsets(messages, "unresponsive")) == ([16], [17])
    assert {alert for m in messages for alert in m.alerts} == {"long_glance"}


@pytest.mark.parametrize(
    ("speed", "long_glance", "addw"),
    [(0, [], []), (19, [], []), (20, [4], [7]), (50, [4], [4.5]), (np.nan, [4], [4.5])],
)
def test_speed_gates_alerts(speed, long_glance, addw):
    messages = attention(at_speed(named([(ROAD, 1), (CABIN, 8)], 10), speed))
    assert (onsets(messages, "long_glance"), onsets(messages, "addw")) == (long_glance, addw)


def test_the_last_known_speed_holds():
    speed = np.full(101, np.nan)
    speed[[0, 50, 80]] = 5, 30, 0
    messages = attention(at_speed(positions(CAR, [(AWAY, 10)], 10), speed))
    assert onsets(messages, "long_glance") == [5]
    assert next(m.t for m in messages if m.t > 5 and not m.alerts) == 8


def test_addw_is_only_for_the_cabin():
    assert onsets(attention(named([(MIRROR, 4), (AWAY, 4), ("unlisted", 4)])), "addw") == []


def test_a_stream_starts_unknown_and_reports_each_second():
    messages = attention(named([(ROAD, 59)]))
    assert states(messages) == ["unknown", "attentive"]
    assert [m.t for m in messages if m.t % 1 == 0] == list(range(60))
    assert len(messages) == 61


@pytest.mark.parametrize(("seen", "lost"), [(0.02, 0.02), (0.1, 0.2), (0.3, 0.15), (1, 1), (0, 20)])
def test_flicker_is_one_steady_unknown(seen, lost):
    flicker = [(LOST, lost), *[(ROAD, seen)] * (seen > 0)] * int(20 / (seen + lost))
    script = [(ROAD, 3), *flicker, (ROAD, 3)]
    dense = positions(CAR, script)
    for samples in [named(script), dense, *[without_loss(dense)] * (lost > 0.1)]:
        messages = attention(samples)
        assert states(messages) == ["unknown", "attentive", "unknown", "attentive"]
        during = [m for m in messages if 5.5 <= m.t <= 22]
        assert {(m.state, m.eyes_on_road) for m in during} == {("unknown", False)}
        assert {alert for m in messages for alert in m.alerts} <= {"not_seen"}
    assert states(attention(positions(CAR, flicker))) == ["unknown"]


@pytest.mark.parametrize("silence", [3, 20, 200])
def test_a_camera_that_falls_silent_is_unknown_but_a_lone_name_holds(silence):
    def around_silence(rate):
        return joined([named([(ROAD, 5)], rate, origin) for origin in (0, 5 + silence)])

    messages = attention(around_silence(10))
    assert states(messages) == ["unknown", "attentive", "unknown", "attentive"]
    assert {m.state for m in messages if 5.6 < m.t <= 5 + silence} == {"unknown"}
    assert states(attention(around_silence(None))) == ["unknown", "attentive"]


def test_a_sample_now_and_then_is_not_tracking():
    assert states(attention(positions(CAR, [(ROAD, 100)], rate=1))) == ["unknown"]


def test_vanishing_clears_no_alert_and_refills_no_buffer():
    glimpses = [(LOST, 0.5), (ROAD, 0.2)] * 3
    messages = attention(named([(ROAD, 1), (CABIN, 4), (LOST, 40), *glimpses, (ROAD, 3)]))
    gone = [m for m in messages if 5.5 < m.t < 47]
    assert {(m.state, *m.alerts[:3]) for m in gone} == {
        ("unknown", "long_glance", "attend", "addw")
    }
    assert {m.attend_buffer for m in gone if m.t <= 45} == {0}
    assert (messages[-1].state, messages[-1].alerts) == ("attentive", [])


@pytest.mark.parametrize("origin", [-5000, 3600])
def test_a_new_clock_restarts_the_timers_but_clears_no_alert(origin):
    before = positions(CAR, [(ROAD, 1), (AWAY, 2.5)])
    after = positions(CAR, [(AWAY, 4), (ROAD, 1)], origin=origin)
    messages = attention(joined([before, after]))
    first = next(m for m in messages if m.t == origin)
    assert (first.state, first.alerts, first.time_away) == ("unknown", ["attend"], 0)
    assert onsets(messages, "long_glance") == [origin + 3]
    assert messages[-1].state == "attentive"


def test_loss_raises_only_not_seen():
    messages = attention(named([(ROAD, 1), (CABIN, 1.9), (LOST, 30)]))
    assert {(m.state, *m.alerts) for m in messages if m.alerts} == {("unknown", "not_seen")}
    assert onsets(messages, "not_seen") == [12.9]


def test_blinks_and_their_dives_are_no_glances():
    blink = [(CABIN, 0.05), (LOST, 0.2), (CABIN, 0.05)]
    messages = attention(positions(CAR, [(ROAD, 2), *blink] * 5 + [(ROAD, 1)]))
    assert {(m.state, m.eyes_on_road, m.time_away) for m in messages[1:]} == {
        ("attentive", True, 0)
    }


def test_a_blink_or_stray_samples_do_not_end_a_long_glance():
    script = [(ROAD, 1), (AWAY, 1), (LOST, 0.2), (AWAY, 0.5), (ROAD, 0.03), (AWAY, 3)]
    assert onsets(attention(positions(CAR, script)), "long_glance") == [4]
    strays = [(ROAD, 1), *[(AWAY, 0.09), (ROAD, 0.01)] * 40]
    assert onsets(attention(positions(CAR, strays)), "long_glance") == [pytest.approx(4.1)]


def test_percent_road_centre():
    wide = (0.64, 0.4)  # on the road, but 14° from its middle
    script = [(ROAD, 7), (wide, 1), (CABIN, 2), (LOST, 2)] * 5 + [(ROAD, 60)]
    messages = run(CAR, positions(CAR, script), "attention", Fov(100, 56))
    percent = {m.t: m.percent_road_centre for m in messages}
    assert (percent[0], percent[60], percent[120]) == (None, pytest.approx(70, abs=1), 100)
    assert attention(named([(ROAD, 45), (AWAY, 15)]))[-1].percent_road_centre == 75
    assert attention(positions(CAR, [(CABIN, 5)]))[-1].percent_road_centre == 0


def test_a_task_is_watched_like_a_road():
    home = config("home")
    messages = attention(positions(home, [("screen", 2), ("nowhere", 6)]), home)
    assert states(messages) == ["unknown", "attentive", "distracted"]
    assert onsets(messages, "long_glance") == [7]
    assert attention(named([("a", 5)]), Rules(zones=[{"name": "a", "dwell": 1}])) == []


def test_very_many_glances_still_add_up():
    script = [(AWAY, 0.01), (ROAD, 0.01)] * 1100
    assert onsets(attention(named(script), EXACT), "time_sharing") == [19.99]


def scripts(zones):
    glance = st.tuples(st.sampled_from(zones), st.integers(1, 25).map(lambda n: n / 10))
    return st.lists(glance, min_size=1, max_size=80)


@given(scripts([ROAD, AWAY, CABIN, MIRROR, LOST]))
def test_sparse_and_dense_input_agree(script):
    assert attention(named(script)) == attention(named(script, 50))


@given(st.lists(st.tuples(st.integers(1, 21), st.integers(1, 12)), min_size=20, max_size=60))
def test_time_sharing_is_the_sum_over_its_window(tenths):
    script = [look for road, away in tenths for look in [(ROAD, road / 10), (AWAY, away / 10)]]
    expected, counted = [], np.zeros(0)
    for road, away in tenths:
        counted = np.r_[counted * (road < 20), np.zeros(road)]
        for _ in range(away):
            counted = np.r_[counted, 1]
            if counted[-300:].sum() == 100 and counted[-301:-1].sum() == 99:
                expected.append(len(counted) / 10)
    assert onsets(attention(named(script), EXACT), "time_sharing") == expected


@pytest.mark.parametrize("by_name", [False, True])
def test_the_simulated_driver_sets_off_every_glance_rule(by_name):
    scenes = list(islice(simulate_driver(CAR, Fov(100, 56), named=by_name), 4))
    assert not any(m.alerts for m in attention(scenes[0]))
    alerts = {alert for m in attention(joined(scenes)) for alert in m.alerts}
    assert alerts == set(Rules().attention.alerts)


@pytest.mark.parametrize("before", [[], [(ROAD, 3), (LOST, 2)]])
def test_nobody_is_attentive_before_a_look_at_the_road(before):
    start = sum(seconds for _, seconds in before)
    for script, expected in [
        ([(CABIN, 4)], ["unknown", "distracted"]),
        ([(ROAD, 0.04), (CABIN, 4)], ["unknown", "distracted"]),
        ([(CABIN, 1.8), (ROAD, 2)], ["unknown", "attentive"]),
    ]:
        for samples in named(before + script, 50), positions(CAR, before + script):
            assert states(m for m in attention(samples) if m.t >= start) == expected


@pytest.mark.parametrize("rate", [None, 10, 30])
def test_a_stray_name_does_not_end_a_glance(rate):
    frame = 1 / (rate or 30)
    strays = [("cell_phone", 1.5 - frame), (ROAD, frame)] * 4
    messages = attention(named([(ROAD, 3), *strays], rate))
    found = onsets(messages, "long_glance") + onsets(messages, "addw")
    assert found == pytest.approx([6, 6.5], abs=1e-4)


def test_a_stray_frame_between_two_glances_is_no_look_at_the_road():
    script = [(ROAD, 1), (MIRROR, 2), (CABIN, 0.1), (ROAD, 0.03), (CABIN, 2)]
    assert onsets(attention(named(script)), "long_glance") == [4]


@pytest.mark.parametrize("max_loss", [0.07, 0.3, 0.4, 0.41, 0.5])
def test_max_loss_is_the_share_that_it_says(max_loss):
    for lost, state in [(max_loss - 0.005, "attentive"), (max_loss + 0.005, "unknown")]:
        flicker = [(LOST, lost * 0.8), (ROAD, (1 - lost) * 0.8)] * 200
        rules = config("car", max_loss=max_loss, min_glance=0)
        assert attention(named([(ROAD, 2), *flicker]), rules)[-1].state == state


def test_a_name_that_is_not_in_the_config_gets_one_warning():
    samples = named([("Forward", 1), ("foward", 1), (LOST, 1), ("FOWARD", 1), ("sky", 1)], 10)
    said = Engine(rules=CAR).stream().push(samples)
    typo, other = (m for m in said if m.type == "error")
    assert typo.t == 1 and "'foward'" in typo.message and "mean 'forward'?" in typo.message
    assert "'sky'" in other.message
    stream = Engine(rules=CAR).stream()
    assert [m for i in range(len(samples)) for m in stream.push(samples[i : i + 1])] == said
