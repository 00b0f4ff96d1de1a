"""What a cabin camera sends: angles, head pose and eyelids."""

from dataclasses import replace
from itertools import groupby, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine, Fov, Samples, load_model, load_settings
from gazestream.analysis.driving.alerts import alert_spans
from gazestream.core.checkpoint import restore, save
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import CABIN_FOV
from gazestream.recordings.simulate.driver import simulate_drowsy_driver
from support import eyelids
from support.scripted import cabin, config, joined, of, onsets, run

CAR = config("car")


def attention(samples, rules=CAR):
    return run(rules, samples, "attention", CABIN_FOV)


def raised(samples, rules=CAR):
    """Each alert, with its start and end to a tenth of a second."""
    found = alert_spans(attention(samples, rules), samples.t[-1])
    return [(name, round(start, 1), round(end, 1)) for name, start, end in found]


def changes(messages, *keys):
    return [key for key, _ in groupby(tuple(getattr(m, key) for key in keys) for m in messages)]


def steady(t, yaw, pitch, **others):
    return Samples(t, yaw=np.full(len(t), yaw), pitch=np.full(len(t), pitch), **others)


@pytest.mark.parametrize(
    "stream",
    [
        lambda: load_settings("car").engine().stream(),
        lambda: load_settings("car").engine().stream(fov=Fov(47.7, 28)),
        lambda: load_settings("car", model="general").engine().stream(),
        lambda: Engine(load_model("driver"), CAR).stream(),  # an older copy, which has no `fov`
    ],
)
def test_angles_fall_in_the_zones_of_car(stream):
    t = np.arange(120) / 30
    for yaw, pitch, alerts in [(13, 12, []), (0, -12, ["long_glance", "attend"])]:
        assert of(stream().push(steady(t, yaw, pitch)), "attention")[-1].alerts == alerts


@pytest.mark.parametrize(("centre", "noise"), [((25, -20), 0.5), ((0, 2), 1), ((-1, 0), 0.5)])
def test_degrees_sent_as_positions_get_the_fix(centre, noise):
    x, y = np.random.default_rng(0).normal(centre, noise, (90, 2)).T
    said = Engine(rules=CAR).stream().push(Samples(np.arange(90) / 30, x, y))
    assert "send degrees as yaw and pitch" in of(said, "error")[0].message


def test_one_glance_gives_small_steady_degrees_away_but_gaze_beside_the_view_is_kept():
    t = np.arange(600) / 30
    for away, errors in [(30.0, 1), (2.5, 0)]:
        x = np.where(t % 10 > 9, away, 0.4)
        assert len(run(CAR, Samples(t, x, 0 * t + 0.3), "error")) == errors


def test_the_head_stands_in_for_lost_eyes_within_its_margin():
    samples = cabin([("open", 3), ("hidden", 20), ("open", 3)])
    samples.head_yaw += 18 * (samples.t > 8)  # beyond the road, for gaze
    said = changes(attention(samples), "state", "signal", "eyes_on_road")[1:]
    assert said == [("attentive", signal, True) for signal in ("eyes", "head", "eyes")]


def test_the_head_raises_alerts_with_names_and_no_shapes_too():
    t = np.arange(300) / 30
    samples = Samples(t, zone=np.where(t < 2, "ahead", ""), head_yaw=50.0 * (t >= 4))
    rules = Rules(zones=[{"name": "ahead", "role": "road"}])
    assert onsets(attention(samples, rules), "long_glance") == [7]


def test_a_head_that_faces_forward_ends_no_glance_in_a_blink_and_no_alert_at_once():
    phone = [("open", 1.2, "center_stack"), ("hidden", 0.3)]
    samples = cabin([("open", 2), *phone * 3, ("hidden", 6)])
    samples.head_yaw[:] = samples.head_pitch[:] = 0
    assert ("long_glance", 5, 9.6) in raised(samples)  # 0.4 s of blink, and 3 s of the head


UNITS = {
    "mm": lambda mm: mm,
    "percent": lambda mm: 11 * mm,
    "aspect ratio": lambda mm: 0.15 + mm / 60,
    "negative": lambda mm: mm - 9,
    "far from zero": lambda mm: 100 + mm,
}


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("rate", [10, 60])
def test_closures_in_any_unit(unit, rate):
    samples = cabin([("open", 30), ("squint", 6), ("open", 5), ("shut", 7), ("open", 3)], rate)
    samples.eyelid = UNITS[unit](samples.eyelid)
    expected = [("microsleep", 42, 48.1), ("sleep", 44, 48.1), ("unresponsive", 47, 48.1)]
    assert raised(samples) == expected
    said = changes(attention(samples), "state", "eyes_on_road")[1:]
    assert said == [("attentive", True), ("attentive", False), ("distracted", False), said[0]]


def test_the_first_closure_needs_no_blink_before_it():
    assert raised(cabin([("open", 1), ("shut", 2), ("open", 1)])) == [("microsleep", 2, 3.1)]


def test_a_long_closure_and_a_drowsy_hour_do_not_drag_the_levels():
    hour = [("squint", 8), ("shut", 0.8)] * 410
    script = [("open", 60), ("shut", 300), *hour, ("squint", 2), ("shut", 1.5), ("squint", 2)]
    samples = cabin(script, 10)
    samples.eyelid[(samples.t > 3968) & (samples.eyelid < 3)] = 1.7  # shut only by the first levels
    found = [alert[1:] for alert in raised(samples) if alert[0] == "microsleep"]
    assert found == [(61, 360.1), (3971, 3971.6)]


def test_stray_values_do_not_move_the_levels():
    samples = cabin([("open", 40), ("shut", 2), ("open", 1)], 60)
    samples.eyelid[[100, 500, 900]], samples.eyelid[1000:1030] = -99, 50
    assert raised(samples) == [("microsleep", 41, 42.1)]


def test_lost_tracking_is_not_shut_eyes_and_clears_no_alert():
    assert raised(cabin([("open", 5), ("shut", 0.9), ("covered", 5), ("shut", 0.9)])) == []
    samples = cabin([("open", 5), ("shut", 3.5), ("hidden", 6), ("covered", 12), ("open", 3)])
    assert raised(samples) == [
        ("microsleep", 6, 26.6),
        ("sleep", 8, 26.6),
        ("not_seen", 24.5, 28.1),
    ]
    assert {m.state for m in attention(samples) if m.eyelid_alert} == {"distracted"}


def test_a_loss_after_a_closure_does_not_raise_perclos():
    said = attention(cabin([("open", 60), ("shut", 7), ("open", 2), ("covered", 40), ("open", 5)]))
    assert max(m.perclos or 0 for m in said) == pytest.approx(7 / 60, abs=0.002)


def test_an_eyelid_in_only_some_samples_is_enough():
    samples = cabin([("open", 10), ("shut", 3.5), ("open", 2)], 60)
    samples.eyelid[np.arange(len(samples)) % 6 > 0] = np.nan
    samples.yaw[:] = samples.pitch[:] = 0
    said = attention(samples)
    assert onsets(said, "microsleep") + onsets(said, "sleep") == pytest.approx([11, 13], abs=0.11)


def test_a_row_for_each_change_works_and_a_blink_at_one_hertz_is_no_closure():
    def rows(t, eyelid):
        return Samples(np.array(t, float), zone=np.full(len(t), "forward"), eyelid=np.array(eyelid))

    assert onsets(attention(rows([0, 41, 48, 50], [1, 0, 1, 1])), "sleep") == [44]
    assert raised(rows(range(60), [1, 1, 1, 1, 0] * 12)) == []


def test_perclos_is_of_the_last_minute_and_drowsy_clears():
    samples = cabin([("open", 60), *[("open", 2.3), ("shut", 0.7)] * 30, ("open", 62)])
    perclos = {round(m.t): m.perclos for m in attention(samples)}
    assert [perclos[t] for t in (59, 149, 211)] == [0, pytest.approx(0.233, abs=0.01), 0]
    ((name, start, end),) = raised(samples)
    assert (name, start, end) == ("drowsy", pytest.approx(98.9, abs=0.2), pytest.approx(177, abs=1))
    assert {m.perclos for m in attention(replace(samples, eyelid=None))} == {None}


@pytest.mark.parametrize("rules", [config("home"), Rules(zones=CAR.zones)])
def test_a_config_that_did_not_ask_gets_none_of_the_new_alerts(rules):
    said = attention(cabin([("open", 5), ("shut", 20), ("covered", 15)]), rules)
    assert not any(m.eyelid_alert or "not_seen" in m.alerts for m in said)


STEPS = st.tuples(
    st.sampled_from(["open", "open", "squint", "shut", "hidden", "covered"]),
    st.sampled_from([0.1, 0.3, 0.7, 1.5, 4, 11]),
    st.sampled_from([None, None, "left_mirror", "center_stack"]),
)


@given(st.lists(STEPS, min_size=3, max_size=15), st.lists(st.floats(0, 1), max_size=4))
def test_splits_checkpoints_and_missing_keys_change_no_message(script, cuts):
    samples, engine = cabin(script), Engine(rules=CAR)
    stream, said, start = engine.stream(), [], 0
    for end in sorted([len(samples), *(round(cut * len(samples)) for cut in cuts)]):
        columns = samples[start:end].columns()
        for key in ("eyelid", "head_yaw", "head_pitch"):
            columns[key] = None if np.isnan(columns[key]).all() else columns[key]
        said += of(stream.push(Samples(**columns)), "attention")
        stream, start = restore(save(stream), engine), end
    assert said + of(stream.finish(), "attention") == attention(samples)
    assert (np.diff([m.t for m in said]) > -1e-5).all()  # a tick
    assert all(m.state == "distracted" for m in said if m.eyelid_alert)
    assert all((m.signal is None) == (m.state == "unknown") for m in said)


def test_the_drowsy_simulated_driver_raises_each_eyelid_alert_and_recovers():
    said = attention(joined(islice(simulate_drowsy_driver(CAR, CABIN_FOV), 3)))
    names = {span.name for span in alert_spans(said, 0)}
    assert names == {"microsleep", "sleep", "unresponsive", "drowsy"}
    assert said[-1].state == "attentive"


@pytest.mark.parametrize("unit", [lambda mm: mm, lambda mm: 0.09 + 0.024 * mm])
def test_real_closures_raise_microsleep_and_real_squints_do_not(data, unit):
    closures = 0
    for name, samples in eyelids.acted(data).items():
        found = alert_spans(attention(replace(samples, eyelid=unit(samples.eyelid))), 60)
        alerts = [span for span in found if span.name == "microsleep"]
        for start, end in eyelids.closures(samples):
            assert any(span.start <= end + 0.2 and span.end >= start + 1 for span in alerts), name
            closures += 1
        assert not alerts or not name.endswith(("squints", "partial_blinks"))
    assert closures == 70
