"""Rest, the quiet after a command, and presets."""

import pytest
from pydantic import ValidationError

from gazestream.core import checkpoint
from gazestream.core.engine import GENERAL, Engine
from gazestream.core.rules.plan import Rules
from support.scripted import FOV, config, joined, named, of, positions, run

HOME = config("home")
IDLE = [((0.5, 0.5), 1)]
LAMP = [("lamp", 1), ("confirm", 1), *IDLE]
PAUSE = [("rest", 1), ("confirm", 1), *IDLE]
RESUME = [("rest", 1), ("confirm", 1), ("rest", 1), *IDLE]


def names(messages):
    return [event.name for event in of(messages, "event")]


def changed(**tables):
    return Rules(**dict(HOME) | tables)


def test_rest_holds_all_but_the_gesture_that_ends_it():
    script = [*LAMP, *PAUSE, *LAMP, *PAUSE, ("", 90), *LAMP, *RESUME, *LAMP]
    assert names(run(HOME, positions(HOME, script), "event")) == ["lamp", "rest", "resume", "lamp"]
    assert {m.name for m in run(HOME, positions(HOME, PAUSE + LAMP), "dwell")} == {"rest"}


def test_rest_outlasts_a_new_clock_new_settings_and_a_takeover():
    engine = Engine(None, HOME, FOV)
    stream = engine.stream()
    stream.push(joined([positions(HOME, PAUSE, origin=5000), positions(HOME, IDLE)]))
    engine = engine.changed(GENERAL, rules=changed(zones=HOME.zones[::-1]))
    stream.change(engine.station(""), None, None)
    stream = checkpoint.restore(checkpoint.save(stream), engine)
    assert names(stream.push(positions(HOME, LAMP + RESUME + LAMP, origin=2))) == ["resume", "lamp"]


def test_rest_ends_when_nothing_could_end_it_any_more():
    stream = Engine(None, HOME, FOV).stream()
    stream.push(positions(HOME, PAUSE))
    stream.change(Engine(None, changed(gestures=HOME.gestures[:4]), FOV).station(""), None, None)
    assert names(stream.push(positions(HOME, LAMP, origin=3.01))) == ["lamp"]


def test_a_pause_needs_a_way_back():
    with pytest.raises(ValidationError, match="'nap' pauses, but no command"):
        Rules(zones=[{"name": "nap", "dwell": 1, "action": "pause"}])


def test_strokes_pause_a_look_in_progress_and_resume():
    nod = {"strokes": ["right", "left"]}
    rules = Rules(
        zones=[{"name": "all", "rect": [0, 0, 1, 1], "dwell": 2}],
        gestures=[nod | {"name": action, "action": action} for action in ("pause", "resume")],
    )
    there_and_back = [((0.2, 0.5), 0.3), ((0.8, 0.5), 0.3), ((0.2, 0.5), 4)]
    assert names(run(rules, positions(rules, there_and_back * 2), "event")) == ["pause", "resume"]


@pytest.mark.parametrize(("quiet", "second"), [(0, 1.05), (0.7, 1.7), (2, 3)])
def test_a_neighbour_waits_for_the_quiet_to_end(quiet, second):
    zones = [
        {"name": n, "rect": [i / 2, 0, i / 2 + 0.5, 1], "dwell": 0.5} for i, n in enumerate("ab")
    ]
    rules, script = Rules(zones=zones, controls={"quiet": quiet}), [("a", 0.55), ("b", 4)]
    for samples in named(script), positions(rules, script):
        assert [m.t for m in run(rules, samples, "event")] == pytest.approx([0.5, second])


@pytest.mark.parametrize(("preset", "hold"), [("quick", 0.3), ("usual", 0.4), ("slow", 0.8)])
def test_a_preset_sets_how_long_a_look_must_last(preset, hold):
    rules = changed(controls=dict(HOME.controls) | {"preset": preset})
    for look, expected in (hold - 0.05, []), (hold + 0.05, ["tv"]):
        script = [*IDLE, ("tv", look), ("confirm", look), *IDLE]
        assert names(run(rules, positions(rules, script), "event")) == expected


def test_the_shipped_controls_keep_off_the_edge():
    edges = [edge for zone in HOME.zones if zone.name != "screen" for edge in zone.rect]
    assert 0.05 <= min(edges) <= max(edges) <= 0.95


@pytest.mark.parametrize(
    ("name", "rect", "alerts"),
    [("home", [0.3, 0.3, 0.5, 0.5], False), ("home", [-2, -1, 3, 2], True), ("car", None, True)],
)
def test_a_zone_without_a_role_is_part_of_the_task_that_it_lies_on(name, rect, alerts):
    shipped = config(name)
    rect = rect or [0.49, 0.39, 0.51, 0.41]
    rules = Rules(**dict(shipped) | {"zones": [*shipped.zones, {"name": "new", "rect": rect}]})
    look = positions(rules, [((rect[0] + 0.01, rect[1] + 0.01), 8)])
    assert run(rules, look, "fixation")[0].zone == "new"
    assert any("long_glance" in m.alerts for m in run(rules, look, "attention")) == alerts


def test_a_zone_on_the_task_keeps_a_role_of_its_own():
    rules = changed(
        zones=[*HOME.zones, {"name": "ad", "rect": [0.4] * 2 + [0.6] * 2, "role": "cabin"}]
    )
    said = run(rules, positions(rules, [("ad", 8)]), "attention")
    assert "long_glance" in said[-1].alerts
