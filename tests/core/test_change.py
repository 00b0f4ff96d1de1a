"""What a running stream keeps when its settings change."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine, Fov, Samples, load_model, load_settings
from gazestream.core.checkpoint import OtherEngine, restore, save
from gazestream.core.rules.plan import Rules
from gazestream.core.station import Station
from support.scripted import config, named, of, positions

LAMP = {"name": "lamp", "rect": [0, 0, 0.4, 0.4], "dwell": 0.5}
FAN = {"name": "fan", "rect": [0.6, 0, 1, 0.4], "dwell": 0.5}
ROAD = {"name": "road", "rect": [0, 0.6, 1, 1], "role": "road"}
RULES = Rules(zones=[LAMP, FAN, ROAD])
EDITS = {
    "another zone moves": [LAMP, FAN | {"rect": [0.7, 0, 1, 0.4]}, ROAD],
    "the order changes": [ROAD, FAN, LAMP],
    "another zone goes": [ROAD, LAMP],
    "it grows": [LAMP | {"rect": [0, 0, 0.5, 0.5]}, FAN, ROAD],
    "it is renamed": [FAN, LAMP | {"name": "light"}, ROAD],
}


def change(stream, **settings):
    stream.change(replace(stream.station, **settings), stream.source_fov, stream.setup)


@pytest.mark.parametrize("first", ["driver", "screen"])
def test_a_new_model_sees_no_glance_that_never_was(first):
    stream = load_settings("car", model=first).engine().stream()
    stream.push(named([("forward", 5)], 10))
    change(stream, model=load_model("driver"))
    said = of(stream.push(named([("forward", 3)], 10, origin=15)), "prediction")
    assert {max(m.probabilities, key=m.probabilities.get) for m in said} == {"attentive"}


@pytest.mark.parametrize("edit", EDITS)
@given(at=st.integers(1, 700), stored=st.booleans())
def test_editing_zones_fires_nothing_again_and_keeps_the_alerts(edit, at, stored):
    gaze, edited = positions(RULES, [("road", 2), ("lamp", 6)]), Rules(zones=EDITS[edit])
    whole, stream = Engine(rules=RULES).stream().push(gaze), Engine(rules=RULES).stream()
    said = stream.push(gaze[:at])
    if stored:
        with pytest.raises(OtherEngine) as other:
            restore(save(stream), Engine(rules=edited))
        stream = other.value.stream
    else:
        change(stream, rules=edited)
    said += stream.push(gaze[at:])
    assert [m.t for m in of(said, "event")] == [m.t for m in of(whole, "event")] == [2.5]
    assert of(said, "attention") == of(whole, "attention")
    assert "long_glance" in of(said, "attention")[-1].alerts


def test_a_control_that_is_removed_in_mid_look_does_not_fire():
    gaze, stream = positions(RULES, [("road", 2), ("lamp", 2)]), Engine(rules=RULES).stream()
    stream.push(gaze[:230])
    change(stream, rules=Rules(zones=[FAN, ROAD]))
    assert not of(stream.push(gaze[230:]) + stream.finish(), "event")


def test_rules_that_come_later_count_time_from_then():
    gaze, stream = positions(RULES, [("fan", 20)]), Engine(rules=Rules(zones=[LAMP])).stream()
    stream.push(gaze[:1000])
    change(stream, rules=RULES)
    said = of(stream.push(gaze[1000:]), "attention")
    assert next(m.t for m in said if "long_glance" in m.alerts) == pytest.approx(13, abs=0.15)


def test_a_new_field_of_view_leaves_a_fixation_where_it_is():
    t = np.arange(120) / 120
    x, y = 0.8 + np.random.default_rng(0).normal(0, 2e-4, (2, 120))
    stream = Engine(load_model()).stream(fov=Fov(47.7, 28))
    said = stream.push(Samples(t, x, y)[:60])
    stream.change(stream.station, Fov(103, 77), None)
    said += stream.push(Samples(t, x, y)[60:]) + stream.finish()
    (fixation,) = of(said, "fixation")
    assert (fixation.x, fixation.y) == pytest.approx((0.8, 0.8), abs=1e-3)
    assert fixation.end - fixation.start > 0.95


@pytest.mark.parametrize("missing", [None, np.nan, np.float32("nan"), ""])
def test_a_missing_name_is_loss(missing):
    def said(name):
        zones = np.array(["forward", name, "forward"], object)
        stream = Engine(rules=config("car")).stream()
        return stream.push(Samples(np.array([0, 5, 9.0]), zone=zones))

    assert said(missing) == said("")
    assert "unknown" in [m.state for m in said(missing) if 6 < m.t < 9]


@pytest.mark.parametrize("marker", [0, -1])
def test_a_loss_marker_is_no_fixation(marker):
    t, x = np.arange(60) / 60, np.full(60, marker)
    stream = Engine(tables={"": Station()}).stream()
    assert not of(stream.push(Samples(t, x, x)) + stream.finish(), "fixation")
    assert stream.health().lost == 1
