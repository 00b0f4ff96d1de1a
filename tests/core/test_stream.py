"""The engine through its Python interface: splits, clocks, loss and abstention."""

from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine, GazestreamError, Samples, find_fixations, load_model
from gazestream.core.messages import to_json
from gazestream.core.station import Station
from support.gaze import STYLES, simulated
from support.rough import glances, rough
from support.scripted import config, joined, of

seeds = st.integers(0, 2**31 - 1)
TIMES = ("t", "start", "end")


def run(engine, samples, cuts=(), **source):
    stream = engine.stream(**source)
    edges = [0, *sorted(cut % (len(samples) + 1) for cut in cuts), len(samples)]
    return [m for a, b in pairwise(edges) for m in stream.push(samples[a:b])] + stream.finish()


def still(t, x=0.5):
    """A fixation, with a little noise."""
    noise = np.random.default_rng(0).normal(0, 2e-4, (2, len(t)))
    return Samples(np.array(t, float), x + noise[0], 0.5 + noise[1])


@pytest.fixture(scope="module", params=["positions", "zones"])
def case(request, engine):
    if request.param == "positions":
        return Engine(engine.model, config("home")), rough
    return Engine(load_model("driver"), config("car")), glances


@given(seeds, st.lists(st.integers(0, 10_000), max_size=80))
def test_any_split_into_messages_gives_the_same_output(case, seed, cuts):
    engine, make = case
    assert run(engine, make(seed), cuts) == run(engine, make(seed))


def test_single_samples_and_explanations_give_the_same_output(engine):
    samples = rough(1)
    assert run(engine, samples, range(len(samples))) == run(engine, samples)
    assert run(engine, samples, [50, 51, 300], explain=True) == run(engine, samples, explain=True)


@given(seeds, st.sampled_from([1.7e9, 1799020800.123, -12345.678, 86400.0]))
def test_a_shift_of_the_clock_changes_only_times(case, seed, origin):
    engine, make = case
    samples = make(seed)
    shifted = run(engine, replace(samples, t=samples.t + origin))
    for a, b in zip(map(asdict, run(engine, samples)), map(asdict, shifted), strict=True):
        for key in a.keys() & TIMES:
            assert b.pop(key) - origin == pytest.approx(a.pop(key), abs=2e-5)
        assert a == b


@given(seeds)
def test_a_prediction_follows_each_fixation_and_each_second(engine, seed):
    samples = simulated(12, STYLES[seed % 3], seed)
    samples.t[400:] += seed % 7
    messages = run(engine, samples)
    times = [prediction.t for prediction in of(messages, "prediction")]
    assert 0 < np.diff([0, *times]).min() <= np.diff([0, *times]).max() <= 1.0
    assert {fixation.t for fixation in of(messages, "fixation")} <= set(times)
    assert times[-1] == pytest.approx(samples.t[-1])


@given(seeds)
def test_published_fixations_are_those_of_the_command(engine, seed):
    found = [(f.start, f.end, f.x, f.y) for f in of(run(engine, rough(seed)), "fixation")]
    assert np.array(found) == pytest.approx(find_fixations(rough(seed), None), abs=1e-5)


def test_late_and_repeated_samples_are_counted_and_the_fixation_goes_on(engine):
    stream = engine.stream()
    t = np.r_[np.arange(0, 0.3, 0.004), 0.1, 0.296, np.arange(0.3, 0.6, 0.004)]
    (fixation,) = of(stream.push(still(t)) + stream.finish(), "fixation")
    assert (fixation.start, fixation.end, fixation.cut_short) == (0, t[-1], True)
    assert (stream.health().late, stream.health().duplicates) == (1, 1)
    assert stream.finish() == []


@pytest.mark.parametrize("stray", [1e9, -1e9, 30, 1e308, np.inf, np.nan])
def test_one_stray_stamp_blocks_nothing(engine, stray):
    samples = simulated(10)
    strayed = samples[np.r_[:200, 199 : len(samples)]]
    strayed.t[200] = stray
    assert of(run(engine, strayed), "prediction") == of(run(engine, samples), "prediction")


@pytest.mark.parametrize("leap", [-5000, 3600, 3e8])
def test_a_new_clock_closes_the_fixation_is_reported_and_starts_afresh(engine, leap):
    before, after = still(5000 + np.arange(60) / 60), simulated(6, start=5001 + leap)
    messages = run(engine, joined([before, after]))
    first = of(messages, "fixation")[0]
    assert (first.end, first.cut_short) == (before.t[-1], True)
    (error,) = of(messages, "error")
    assert "clock jumped" in error.message
    later = of(messages[messages.index(error) :], "prediction")
    assert [p.reason for p in later[:3]] == ["warming_up"] * 3
    assert len(later) < 40


def test_a_hole_makes_two_fixations(engine):
    t = np.r_[np.arange(0, 0.5, 0.01), np.arange(2.5, 3, 0.01)]
    found = of(run(engine, still(t)), "fixation")
    assert [(f.start, round(f.end, 2)) for f in found] == [(0, 0.49), (2.5, 2.99)]


def test_gaze_beside_the_screen_is_kept(engine):
    (fixation,) = of(run(engine, still(np.arange(30) / 60, -0.1)), "fixation")
    assert fixation.x == pytest.approx(-0.1, abs=1e-3)


def test_the_rate_is_measured_not_assumed(engine):
    stream = engine.stream()
    stream.push(still(np.cumsum(np.random.default_rng(0).uniform(0.5, 1.5, 1000) / 83)))
    assert stream.health().rate_hz == pytest.approx(83, abs=3)


@pytest.mark.parametrize("rate", [30, 500, 2000])
@pytest.mark.parametrize(
    ("scales", "cause"),
    [
        ((1e3, 1), "milliseconds"),
        ((1e6, 1), "milliseconds"),
        ((1e9, 1), "milliseconds"),
        ((1, 1920), "pixels"),
    ],
)
def test_wrong_units_get_an_error_and_no_prediction(engine, scales, cause, rate):
    samples = simulated(3, rate=rate)
    messages = run(
        engine, Samples(samples.t * scales[0], samples.x * scales[1], samples.y * scales[1])
    )
    assert any(cause in error.message for error in of(messages, "error"))
    assert not of(messages, "prediction")


@given(st.lists(st.tuples(st.floats(), st.floats(), st.floats()), max_size=30), seeds)
def test_extreme_values_give_finite_output(engine, odd, seed):
    samples = simulated(6, seed=seed)
    table = np.c_[samples.t, samples.x, samples.y]
    rng = np.random.default_rng(seed)
    for row, values in zip(rng.integers(len(table), size=len(odd)), odd, strict=True):
        columns = rng.random(3) < 0.5
        table[row, columns] = np.array(values)[columns]
    for message in run(engine, Samples(*table.T)):
        numbers = [*asdict(message).values(), *getattr(message, "probabilities", {}).values()]
        assert np.isfinite([n for n in numbers if isinstance(n, float)]).all(), to_json(message)


def odd_gaze(kind, rate, seed):
    rng, t = np.random.default_rng(seed), np.arange(0, 40, 1 / rate)
    turn = 2 * np.pi * t / (1, 2, 5, 10)[seed]
    if kind == "flicker":
        x, y = (getattr(simulated(40, "scan", seed, rate), axis)[: len(t)] for axis in "xy")
        return Samples(t, np.where(t / (0.5, 1, 2, 3)[seed] % 1 < 0.2, x, np.nan), y)
    x, y = {
        "frozen": np.full((2, len(t)), rng.uniform(0.1, 0.9)),
        "nearly frozen": rng.normal(rng.uniform(0.1, 0.9), 1e-5, (2, len(t))),
        "circle": 0.5 + (0.1, 0.4, 0.2, 0.3)[seed] * np.array([np.cos(turn), np.sin(turn)]),
        "noise": rng.uniform(0, 1, (2, len(t))),
        "jumps": rng.uniform(0, 1, (2, 400))[:, (t / (0.2, 0.25, 0.3, 0.5)[seed]).astype(int)],
        "lost": np.full((2, len(t)), np.nan),
    }[kind]
    return Samples(t, x, y)


@pytest.mark.parametrize("model", ["general", "screen", "head-mounted"])
@pytest.mark.parametrize(
    "kind", ["frozen", "nearly frozen", "circle", "noise", "jumps", "lost", "flicker"]
)
def test_gaze_that_no_eye_makes_gets_no_label(model, kind):
    engine, reason = (
        Engine(load_model(model)),
        "tracking_lost" if kind in ("lost", "flicker") else "unfamiliar",
    )
    for rate in (30, 60, 250):
        for seed in range(4):
            predictions = of(run(engine, odd_gaze(kind, rate, seed)), "prediction")
            assert not [p for p in predictions if p.label], (rate, seed)
            assert {p.reason for p in predictions if p.t > 6} == {reason}, (rate, seed)
            assert sum(predictions[-1].probabilities.values()) == pytest.approx(1)


def test_the_first_moments_get_no_label(engine):
    assert {p.reason for p in of(run(engine, simulated(3.5)), "prediction")} == {"warming_up"}


@pytest.mark.parametrize(
    ("model", "source", "advice"),
    [("screen", "head-mounted", "general"), ("head-mounted", "screen", "general"),
     ("general", "zones", "driver"), ("driver", "screen", "general")],
)  # fmt: skip
def test_a_source_of_another_kind_gets_no_label_and_the_model_to_use(model, source, advice):
    stream = Engine(load_model(model)).stream(setup=source)
    messages = stream.push(glances(0) if source == "zones" else simulated(20))
    assert {p.reason for p in of(messages, "prediction")} == {"unfamiliar"}
    assert f"--model {advice}" in stream.mismatch


def test_an_explanation_names_words_and_examples(engine):
    last = of(run(engine, simulated(20), explain=True), "prediction")[-1]
    assert len(last.words) == 5
    assert all(word.count > 0 and word.weight > 0 for word in last.words)
    assert [e.similarity for e in last.nearest] == sorted(
        (e.similarity for e in last.nearest), reverse=True
    )
    assert {example.label for example in last.nearest} <= set(engine.model.classes)


def test_a_new_model_takes_over_and_fixations_go_on(engine):
    samples, stream = simulated(12), engine.stream(fov=(47.7, 28))
    messages = stream.push(samples[:400])
    stream.change(Station(load_model("head-mounted")), stream.source_fov, None)
    messages += stream.push(samples[400:]) + stream.finish()
    assert of(messages, "fixation") == of(run(engine, samples), "fixation")
    assert tuple(of(messages, "prediction")[-1].probabilities) == load_model("head-mounted").classes


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("shapes", [(3, 2, 3), (3, 2, 4), ((2, 2),) * 3, (2, (2, 2), 2), ((),) * 3])
def test_arrays_of_different_lengths_are_refused(engine, kind, shapes):
    t, x, y = map(np.zeros, shapes, (np.float64, kind, kind))
    with pytest.raises(GazestreamError, match="one length"):
        engine.stream().push(Samples(t, x, y))
