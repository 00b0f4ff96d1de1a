"""Trials and their measures, however the markers and the gaze arrive."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazestream import Engine, Fov, GazestreamError, Samples
from gazestream.core.checkpoint import restore, save
from gazestream.core.messages import to_json
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import join
from gazestream.core.scanpath import find_fixations
from support.gaze import simulated
from support.scripted import named, of, positions
from support.study import RULES, plain_count, session, with_columns

ENGINE = Engine(None, RULES)
seeds = st.integers(0, 10_000)


def whole(samples, engine=ENGINE, **source):
    stream = engine.stream(**source)
    return stream.push(samples) + stream.finish()


def labelled(samples, trial, stimulus=""):
    trial, stimulus = (np.full(len(samples), name, object) for name in (trial, stimulus))
    return replace(samples, trial=trial, stimulus=stimulus)


@settings(max_examples=20)
@given(seeds, st.sampled_from([30, 60, 500]), st.sampled_from([0, 1.7e9]))
def test_measures_are_a_plain_count_over_the_fixations(seed, rate, start):
    gaze = with_columns(*session(seed, 20, rate, start))
    found = {
        (trial.trial, name): (
            m.fixations,
            m.dwell_s,
            m.first_fixation_s,
            m.visits,
            m.first_pass_s,
            m.pupil,
        )
        for trial in of(whole(gaze), "trial")
        for name, m in trial.zones.items()
    }
    fixations = [(a, b, round(x, 5), round(y, 5)) for a, b, x, y in find_fixations(gaze, None)]
    expected = plain_count(gaze, fixations)
    assert list(found) == list(expected)
    for key, measures in expected.items():
        assert found[key] == pytest.approx(measures, abs=1e-4)


@settings(max_examples=20)
@given(seeds, st.sampled_from([1, 7, 60]), st.booleans())
def test_markers_a_second_early_or_late_give_the_same_trials(seed, size, plain):
    """Also across checkpoints, and for a first marker that finds no trials prepared."""
    engine = Engine(None, Rules(zones=RULES.zones[:1])) if plain else ENGINE
    (gaze, markers), rng = session(seed, 15), np.random.default_rng(seed)
    due = sorted((m.t + rng.choice([-1, 1, rng.uniform(-1, 1)]), i) for i, m in enumerate(markers))
    stream, said = engine.stream(), []
    for at in range(0, len(gaze), size):
        part = gaze[at : at + size]
        while due and due[0][0] <= part.t[-1]:
            stream.mark(*markers[due.pop(0)[1]])
        said += stream.push(part)
        if rng.random() < size / 200:
            stream = restore(save(stream), engine)
    for _, i in due:
        stream.mark(*markers[i])
    expected = of(whole(with_columns(gaze, markers), engine), "trial")
    assert of(said + stream.finish(), "trial") == expected != []


@pytest.mark.parametrize("size", [1, 50])
def test_columns_and_timely_markers_label_alike_in_any_split(engine, size):
    engine, (gaze, markers) = Engine(engine.model, RULES), session(3)
    columns = with_columns(gaze, markers)
    expected, split, marked = whole(columns, engine), engine.stream(), engine.stream()
    said = [m for at in range(0, len(gaze), size) for m in split.push(columns[at : at + size])]
    assert said + split.finish() == expected
    for marker in markers:
        marked.mark(*marker)
    said = marked.push(gaze) + marked.finish()
    for kind in ("prediction", "fixation", "trial"):
        assert of(said, kind) == of(expected, kind)
    for fixation in of(said, "fixation"):
        assert (fixation.trial or "") == columns.trial[gaze.t == fixation.start][0]
        assert (b'"stimulus"' in to_json(fixation)) == bool(fixation.trial)
    assert {p.stimulus for p in of(said, "prediction")} > {None, "a.png"}


def test_a_trial_ends_with_the_fixation_across_its_edge():
    gaze, stream = simulated(20, "scan", blinks=False), ENGINE.stream()
    stream.mark(2, "1")
    stream.push(gaze[:600])
    stream.mark(10, None)
    assert [(t.start, t.end) for t in of(stream.push(gaze[600:645]), "trial")] == [(2, 599 / 60)]


def test_a_trial_that_is_told_early_comes_again_only_if_it_has_grown():
    gaze = simulated(20, "scan")
    for heard, again in (600, []), (500, [599 / 60]):
        stream = ENGINE.stream()
        stream.mark(2, "1"), stream.mark(10, "2"), stream.push(gaze[:heard])
        assert [trial.trial for trial in stream.ended_trials(11)] == ["1"]
        assert stream.ended_trials(11) == []
        later = of(stream.push(gaze[heard:]) + stream.finish(), "trial")
        assert [trial.end for trial in later] == [*again, 20]


def test_each_trial_may_have_a_clock_of_its_own_and_stray_stamps():
    parts = [labelled(simulated(5, "scan", seed), str(seed), "a.png") for seed in range(3)]
    alone = [of(whole(part), "trial")[0] for part in parts]
    together = of(whole(join(parts)), "trial")
    assert [(t.trial, t.start, t.end) for t in together] == [(t.trial, 0, 5) for t in alone]
    for one, other in zip(alone, together, strict=True):  # the detector has learned the noise
        assert one.zones["word"].dwell_s == pytest.approx(other.zones["word"].dwell_s, abs=0.1)
    parts[0].t[100], parts[0].t[200] = 1e6, -50
    (trial,) = of(whole(parts[0]), "trial")
    assert (trial.start, trial.end) == (0, 5)


def test_a_source_of_zones_has_its_glances_counted():
    rules = Rules(zones=[{"name": "road"}, {"name": "phone"}])
    script = [("road", 2), ("Phone", 1), ("", 0.5), ("road", 1), ("radio", 1), ("road", 4)]
    for rate in (None, 20):
        (trial,) = of(whole(labelled(named(script, rate), "drive"), Engine(None, rules)), "trial")
        found = {name: (m.fixations, m.dwell_s, m.visits) for name, m in trial.zones.items()}
        assert found == {"road": (3, 7, 3), "phone": (1, 1, 1)}


def test_a_dwell_acts_only_while_its_stimulus_is_shown():
    button = {"name": "next", "dwell": 0.5}
    left, right = {"rect": [0, 0, 0.4, 1]}, {"rect": [0.6, 0, 1, 1]}
    rules = Rules(zones=[button | left | {"stimulus": "a"}, button | right | {"stimulus": "b"}])
    stream = Engine(None, rules).stream()
    stream.mark(3, 1, "a"), stream.mark(6, 2, "b"), stream.mark(9, 3, "c")
    script = [((0.2, 0.5), 1), ((0.8, 0.5), 1), ((0.5, 0.5), 1)] * 4
    events = of(stream.push(positions(rules, script)), "event")
    assert [round(event.t, 1) for event in events] == [3.5, 7.5]


@pytest.mark.parametrize(
    ("shape", "inside", "outside"),
    [
        ({"circle": [1500, 200, 120], "unit": "px"}, (1580, 280), (1590, 290)),
        ({"circle": [0.5, 0.5, 0.1]}, (1000, 690), (1000, 710)),
        ({"rect": [100, 100, 300, 200], "unit": "px"}, (300, 200), (99, 200)),
        ({"polygon": [[0, 0], [900, 0], [0, 900]], "unit": "px"}, (440, 440), (460, 460)),
        ({"rect": [-10, 5, 0, 0], "unit": "deg"}, (510, 260), (510, 510)),
    ],
)
def test_shapes_and_units_among_thousands_of_zones(shape, inside, outside):
    words = [{"name": f"w{i}", "rect": [2 + i / 1000, 2, 2.001 + i / 1000, 3]} for i in range(3000)]
    rules = Rules(zones=[*words, {"name": "it"} | shape])
    script = [(tuple(np.divide(place, (2000, 1000))), 1) for place in (inside, outside)]
    said = whole(positions(Rules(), script), Engine(None, rules, Fov(40, 20)), screen=(2000, 1000))
    assert [fixation.zone for fixation in of(said, "fixation")] == ["it", None]


def test_pixels_need_the_size_of_the_screen():
    rules = Rules(zones=[{"name": "a", "stimulus": "s", "circle": [9, 9, 9], "unit": "px"}])
    with pytest.raises(GazestreamError, match="'a' is in pixels"):
        Engine(None, rules).warm_up()


@pytest.mark.parametrize("marked", [False, True])
def test_memory_does_not_grow_with_a_stream_or_a_trial(marked):
    gaze, stream = session(seconds=200)[0], Engine().stream()
    if marked:
        stream.mark(None, "long")
    for at in range(0, len(gaze), 30):
        stream.push(gaze[at : at + 30])
    recent = stream.recent
    assert len(recent.times) < 500 and len(recent.pupils) < 1000 and len(recent.looks) < 40


@pytest.mark.parametrize("sent", [True, False])
def test_health_has_the_loss_since_the_stream_began(sent):
    gaze, stream = simulated(60, blinks=False), Engine().stream()
    gaze.x[600:1800] = np.nan
    stream.push(gaze if sent else gaze[~gaze.lost])
    health = stream.health()
    assert health.lost < 0.01 and health.lost_total == pytest.approx(1 / 3, abs=0.002)


def test_columns_of_another_length_are_refused():
    with pytest.raises(GazestreamError, match="as long as t"):
        Engine().stream().push(Samples(*np.ones((3, 5)), trial=np.array(["1"], object)))
