"""Zones, and mistakes in the settings."""

import numpy as np
import pytest
from pydantic import ValidationError

from gazestream.core.rules.apply import RULES
from gazestream.core.rules.plan import Rules
from gazestream.core.signal.zones import ELSEWHERE, LOST
from support.scripted import config, positions, run

A, B = {"name": "a", "rect": [0, 0, 1, 1]}, {"name": "b"}


def zone(**keys):
    return {"zones": [{"name": "a", **keys}]}


def gestures(*tables):
    return {"zones": [A, B], "gestures": [{"name": f"g{i}", **t} for i, t in enumerate(tables)]}


@pytest.mark.parametrize(
    ("tables", "key", "cause"),
    [
        (zone(dwel=1), "zones.0.dwel", "not permitted"),
        ({"attention": {"long": 3}}, "attention.long", "not permitted"),
        (zone(rect=[0.3, 0.1, 0.1, 0.3]), "zones.0.rect", "inverted"),
        (zone(rect=[0, 0, 800, 1]), "zones.0.rect.2", "not pixels"),
        (zone(rect=[0, 0, np.nan, 1]), "zones.0.rect.2", "finite"),
        (zone(polygon=[[0, 0], [0.5, 0.5], [1, 1]]), "zones.0.polygon", "no area"),
        (zone(polygon=[]), "zones.0.polygon", "no area"),
        (zone(polygon=[[0, 0]] * 33), "zones.0.polygon", "at most 32"),
        (zone(rect=[0, 0, 1, 1], polygon=[[0, 0], [1, 0], [0, 1]]), "zones.0", "both"),
        (zone(name=" "), "zones.0.name", "blank"),
        (zone(role="windscreen"), "zones.0.role", "'road'"),
        (zone(dwell=0), "zones.0.dwell", "greater"),
        (zone(dwell=1, topic="home/#"), "zones.0.topic", "wildcard"),
        (zone(dwell=1, payload="on"), "zones.0", "no topic"),
        (zone(topic="home/lamp"), "zones.0", "no dwell"),
        ({"zones": [A, {"name": "A"}]}, "zones", "duplicate zone 'A'"),
        ({"zones": [{"name": f"z{i}", "dwell": 1} for i in range(65)]}, "zones", "at most 64"),
        ({"zones": [{"name": f"z{i}"} for i in range(4097)]}, "zones", "at most 4096"),
        ({"zones": [A, A | {"stimulus": "s"}]}, "zones", "duplicate zone"),
        ({"zones": [{"name": "a", "stimulus": s, "dwell": s} for s in (1, 2)]}, "zones", "differ"),
        (zone(circle=[0.5, 0.5, 0]), "zones.0.circle.2", "greater"),
        (zone(circle=[1500, 200, 1], unit="deg"), "zones.0.circle.0", "far outside"),
        (gestures({"zones": ["a", "c"]}), "gestures", "'g0' uses the missing zone 'c'"),
        ({"gestures": [{"name": "g", "zones": ["a", "b"]}]}, "gestures", "missing zone 'a'"),
        (gestures({"zones": ["a"]}), "gestures.0", "at least two"),
        (gestures({"zones": ["a"], "strokes": ["up"]}), "gestures.0", "either"),
        (gestures({"zones": ["a", "b"], "hold": 2}), "gestures.0", "cannot be done"),
        (gestures({"zones": ["a", "b"]}, {"zones": ["a", "b", "a"]}), "gestures", "never fire"),
        (gestures({"zones": ["a", "b"]}, {"name": "g0", "zones": ["b", "a"]}), "gestures", "dupl"),
        ({"attention": {"time_sharing": 40}}, "attention", "time_sharing_window"),
    ],
)
def test_a_mistake_is_refused_with_its_key_and_cause(tables, key, cause):
    with pytest.raises(ValidationError) as raised:
        Rules(**tables)
    (error,) = raised.value.errors()
    assert ".".join(map(str, error["loc"])) == key
    assert cause in error["msg"]


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ((0.1, 0.8), "L"),
        ((0.8, 0.1), "L"),
        ((0.8, 0.8), "under"),
        ((0.15, 0.15), "dot"),
        ((-0.2, 0.5), "beside"),
        ((1.1, 0.5), None),
    ],
)
def test_the_smallest_zone_that_holds_a_position_wins(place, name):
    corners = [[0, 0], [1, 0], [1, 0.3], [0.3, 0.3], [0.3, 1], [0, 1]]
    shapes = {
        "shapeless": {},
        "under": {"rect": [0, 0, 1, 1]},
        "L": {"polygon": corners},
        "dot": {"rect": [0.1, 0.1, 0.2, 0.2]},
        "beside": {"rect": [-1, 0, 0, 1]},
    }
    rules = Rules(zones=[{"name": name, "dwell": 0.1, **shape} for name, shape in shapes.items()])
    events = run(rules, positions(rules, [(place, 1)]), "event")
    assert [event.name for event in events] == [name] * bool(name)


def test_zones_by_name():
    rules = Rules(zones=[A, B])
    assert [rules.zone_index(name) for name in ["b", " A", "c", ""]] == [1, 0, ELSEWHERE, LOST]


def test_a_command_has_its_own_topic_and_payload():
    tables = gestures(
        {"zones": ["a", "b"], "topic": "tv/set", "payload": ""}, {"zones": ["b", "a"]}
    )
    tables["zones"][0] = A | {"dwell": 1, "topic": "lamp/set"}
    commands = [Rules(**tables).command(name) for name in ["a", "g0", "g1"]]
    assert commands == [("lamp/set", "a"), ("tv/set", ""), None]


def test_the_car_config_shows_the_defaults_and_the_state_is_small():
    defaults = Rules().attention
    assert config("car", alerts=defaults.alerts).attention == defaults
    assert RULES.itemsize < 24 * 1024
