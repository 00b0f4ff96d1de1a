"""Dwell and gestures."""

from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.rules.plan import Rules
from gazestream.recordings import read_dataset
from gazestream.recordings.simulate.commands import simulate_home
from support.scripted import FOV, config, joined, named, positions, run, without_loss

HOME = config("home")
RULES = Rules(
    zones=[
        {"name": "lamp", "rect": [0, 0, 0.2, 0.2], "dwell": 1},
        {"name": "fan", "rect": [0.2, 0, 0.4, 0.2], "dwell": 1},
        *({"name": name, "rect": [i / 4, 0.8, i / 4 + 0.2, 1]} for i, name in enumerate("abc")),
    ],
    gestures=[{"name": "next", "zones": ["a", "b", "a", "c"], "within": 2}],
)
STROKES = Rules(gestures=[{"name": "nod", "strokes": ["right", "down", "left"], "within": 1.5}])
OFF, LOST = "nowhere", ""


def fired(rules, samples):
    return [(m.name, round(m.t, 2)) for m in run(rules, samples, "event")]


def every_way(rules, script):
    dense = positions(rules, script)
    return [named(script), named(script, 100), dense, without_loss(dense)]


DWELLS = {
    "passing over": ([(OFF, 1), ("lamp", 0.3), ("fan", 0.9), (OFF, 1)], []),
    "a long stare": ([(OFF, 1), ("lamp", 10)], [("lamp", 2)]),
    "leaving and a pause": ([("lamp", 2), (OFF, 0.6), ("lamp", 2)], [("lamp", 1), ("lamp", 3.6)]),
    "leaving with no pause": ([("lamp", 2), (OFF, 0.4), ("lamp", 5)], [("lamp", 1)]),
    "loss is not leaving": ([("lamp", 2), (LOST, 2), ("lamp", 5)], [("lamp", 1)]),
    "absence is": ([("lamp", 2), (LOST, 5), ("lamp", 2)], [("lamp", 1), ("lamp", 8)]),
    "a blink pauses": ([("lamp", 0.5), (LOST, 0.15), ("lamp", 1)], [("lamp", 1.15)]),
    "a blink at the end": ([("lamp", 0.95), (LOST, 0.3), ("lamp", 1)], [("lamp", 1.3)]),
    "long loss cancels": ([("lamp", 0.9), (LOST, 1), ("lamp", 0.9), (OFF, 1)], []),
    "never during loss": ([("lamp", 0.99), (LOST, 5), (OFF, 1)], []),
    "brief exits": ([("lamp", 0.3), (OFF, 0.1)] * 20, [("lamp", 1)]),
    "brief exits to a neighbour": ([("lamp", 0.3), ("fan", 0.1)] * 20, [("lamp", 1)]),
    "long exits": ([("lamp", 0.7), (OFF, 0.3)] * 5, []),
    "mostly outside": ([("lamp", 0.02), (OFF, 0.2)] * 30, []),
    "one after another": ([("lamp", 1.5), ("fan", 1.5)], [("lamp", 1), ("fan", 2.7)]),
    "a neighbour straight after": ([("lamp", 1.05), ("fan", 1.5), (OFF, 1)], [("lamp", 1)]),
}


@pytest.mark.parametrize("case", DWELLS)
def test_dwell(case):
    script, expected = DWELLS[case]
    for samples in every_way(RULES, script):
        assert fired(RULES, samples) == expected


def test_jitter_at_every_sample_holds_the_target():
    samples = positions(RULES, [((0.1, 0.19), 0.01), ((0.1, 0.21), 0.01)] * 300)
    assert fired(RULES, samples) == [("lamp", 1)]


def test_a_new_clock_cancels_a_look_and_repeats_no_command():
    def twice(seconds):
        return joined([positions(RULES, [("lamp", seconds)], origin=t) for t in (5000, 0)])

    assert fired(RULES, twice(0.9)) == []
    assert fired(RULES, twice(3)) == [("lamp", 5001)]


def test_a_source_of_names_that_falls_silent_fires_nothing():
    before, after = named([("lamp", 0.95)], 20), named([(OFF, 1)], 20, origin=9)
    assert fired(RULES, joined([before, after])) == []


def test_gaze_beside_the_screen_is_not_on_an_edge_target():
    assert fired(RULES, positions(RULES, [((-0.1, 0.1), 3), ((0.1, -0.01), 3)])) == []


@pytest.mark.parametrize("rate", [10, 30, 1000])
def test_progress_rises_in_tenths_of_a_second_and_is_taken_back(rate):
    samples = positions(RULES, [("lamp", 0.6), (OFF, 1), ("fan", 3), (OFF, 1)], rate)
    progress = [(m.name, round(m.progress * 10)) for m in run(RULES, samples, "dwell")]
    assert [p for name, p in progress if name == "lamp"] == [1, 2, 3, 4, 5, 0]
    assert [p for name, p in progress if name == "fan"] == [*range(1, 11), 0]
    assert [m.event for m in run(RULES, samples, "event")] == ["dwell"]


def looks(zones, seconds=0.3):
    return [(zone, seconds) for zone in zones]


GESTURES = {
    "in order": (looks("abac"), 1),
    "briskly": (looks("abac", 0.15), 1),
    "after a false start": (looks("ababac"), 1),
    "twice": ([*looks("abac"), *looks("abac")], 2),
    "then a stare": ([*looks("aba"), ("c", 10)], 1),
    "after a long first look": ([("a", 10), *looks("bac")], 1),
    "passing over a zone": ([*looks("aba"), ("b", 0.03), ("c", 0.3)], 1),
    "with a blink": ([*looks("ab"), (LOST, 0.2), *looks("ac")], 1),
    "too slowly": (looks("abac", 1), 0),
    "out of order": (looks("acab"), 0),
    "with a detour": (looks("abcac"), 0),
}


@pytest.mark.parametrize("case", GESTURES)
def test_a_sequence_of_zones(case):
    script, count = GESTURES[case]
    for samples in every_way(RULES, script):
        events = run(RULES, samples, "event")
        assert [(m.event, m.name) for m in events] == [("gesture", "next")] * count


@pytest.mark.parametrize(
    ("size", "seconds", "count"), [(0.4, 0.3, 1), (0.1, 0.3, 0), (0.4, 1, 0), (-0.4, 0.3, 0)]
)
@pytest.mark.parametrize("rate", [30, 500])
def test_strokes(size, seconds, count, rate):
    corners = [(0.5 + x * size, 0.5 + y * size) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]]
    samples = positions(STROKES, [*looks(corners, seconds), (corners[-1], 3)], rate)
    assert [m.event for m in run(STROKES, samples, "event")] == ["gesture"] * count


def test_the_dive_around_a_blink_is_no_stroke():
    rules = Rules(gestures=[{"name": "nod", "strokes": ["down", "up"]}])
    high, low = (0.5, 0.3), (0.5, 0.9)
    blink = [(high, 1), (low, 0.05), (LOST, 0.15), (low, 0.05), (high, 1)]
    assert fired(rules, positions(rules, blink)) == []
    assert len(fired(rules, positions(rules, looks([high, low, high])))) == 1


HOMES = {
    "as documented": ([("tv", 1), ("confirm", 1)], [("tv", 1.4)]),
    "at leisure": ([("fan", 5), ("screen", 0.7), ("confirm", 9)], [("fan", 6.1)]),
    "a change of mind": ([("fan", 1), ("lamp", 1), ("confirm", 1)], [("lamp", 2.4)]),
    "confirming twice": (looks(["tv", "confirm", "screen", "confirm"], 0.6), [("tv", 1)]),
    "a slip to a neighbour": ([*looks(["tv", "fan", "tv"], 0.2), ("confirm", 1)], [("tv", 1)]),
    "an idle look": ([("lamp", 20), ("screen", 1), ("confirm", 5)], []),
    "a passing look": ([("lamp", 0.3), ("confirm", 5)], []),
}


@pytest.mark.parametrize("case", HOMES)
def test_the_shipped_home(case):
    script, expected = HOMES[case]
    for samples in every_way(HOME, script):
        assert fired(HOME, samples) == expected


def test_progress_names_the_step_of_a_gesture():
    messages = run(HOME, positions(HOME, [("tv", 1), ("confirm", 1)]), "dwell")
    done = [(m.name, m.zone, m.step, m.steps) for m in messages if m.progress == 1]
    assert done == [("tv", "tv", 1, 2), ("tv", "confirm", 2, 2)]


@pytest.mark.parametrize("rules", [HOME, RULES, STROKES])
def test_the_simulated_viewer_gives_each_command(rules):
    samples = joined(islice(simulate_home(rules, FOV), 3 * len(rules.commands)))
    assert {name for name, _ in fired(rules, samples)} == {c.name for c in rules.commands}


@given(
    st.lists(
        st.tuples(st.sampled_from(["lamp", "fan", OFF, LOST]), st.sampled_from([0.1, 0.3, 0.7, 2])),
        min_size=1,
        max_size=30,
    )
)
def test_a_dwell_fires_only_on_its_zone_and_not_twice_in_a_row(script):
    samples, last = named(script, 100), {}
    for event in run(RULES, positions(RULES, script), "event"):
        assert event.name in samples.zone[round(event.t * 100) :][:2]
        assert event.t - last.get(event.name, -9) >= 1.5
        last[event.name] = event.t


def test_idle_people_fire_at_most_one_command_in_8_hours(data):
    idle = read_dataset(data / "sedentary") + read_dataset(data / "desktop")
    assert sum(len(run(HOME, r.samples, "event", r.fov)) for r in idle) <= 2
