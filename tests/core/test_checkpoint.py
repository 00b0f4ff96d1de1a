"""Saving and restoring a stream."""

import hashlib
import json
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine, Fov, GazestreamError, load_model
from gazestream.core.checkpoint import OtherEngine, restore, save
from gazestream.core.rules.plan import Rules
from gazestream.settings import load_settings
from support.gaze import simulated
from support.rough import glances, rough
from support.scripted import config, of, positions

LAMP = Rules(zones=[{"name": "lamp", "rect": [0, 0, 1, 1], "dwell": 1, "role": "task"}])
HEAD = 38


def commands(seed):
    rng, rules = np.random.default_rng(seed), config("home")
    places = [*(zone.name for zone in rules.zones), "", "nowhere"]
    return positions(rules, [(rng.choice(places), rng.uniform(0.1, 1.5)) for _ in range(25)], 30)


@pytest.fixture(scope="module", params=["rough", "commands", "driver", "glances", "no model"])
def case(request, engine):
    return {
        "rough": (Engine(engine.model, config("lab")), rough),
        "commands": (Engine(engine.model, config("home")), commands),
        "driver": (Engine(engine.model, config("car")), rough),
        "glances": (Engine(load_model("driver"), config("car")), glances),
        "no model": (Engine(None, config("home")), commands),
    }[request.param]


@given(seed=st.integers(0, 2**31 - 1), cuts=st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_saving_and_restoring_at_any_sample_changes_no_output(case, seed, cuts):
    engine, gaze = case
    samples, source = gaze(seed), {"name": "a.b ü", "fov": Fov(40, 30), "setup": "screen"}
    whole, stream, said, start = engine.stream(**source), engine.stream(**source), [], 0
    for end in sorted(round(cut * len(samples)) for cut in cuts):
        said += stream.push(samples[start:end])
        stream, start = restore(save(stream), engine), end
    said += stream.push(samples[start:]) + stream.finish()
    assert repr(said) == repr(whole.push(samples) + whole.finish())
    assert (stream.health(), stream.mismatch) == (whole.health(), whole.mismatch)
    assert np.array_equal(stream.signature(), whole.signature())


@pytest.fixture(scope="module")
def saved(engine):
    stream = (engine := Engine(engine.model, LAMP)).stream()
    assert len(of(stream.push(simulated(12, blinks=False)), "event")) == 1
    return engine, save(stream)


def test_with_another_model_the_stream_warms_up_afresh_and_fires_nothing_again(saved):
    with pytest.raises(OtherEngine, match=r"its model$") as refusal:
        restore(saved[1], Engine(load_model("head-mounted"), LAMP))
    said = refusal.value.stream.push(simulated(2, start=12.01, blinks=False))
    assert {m.reason for m in of(said, "prediction")} == {"warming_up"}
    assert not of(said, "event")


def test_with_other_rules_only_they_start_afresh(saved):
    rules = Rules(zones=[{"name": "fan", "rect": [0, 0, 1, 2], "dwell": 1}])
    with pytest.raises(OtherEngine, match=r"its rules$") as refusal:
        restore(saved[1], Engine(saved[0].model, rules))
    more = simulated(2, start=12.01, blinks=False)
    said = refusal.value.stream.push(more)
    assert of(said, "prediction") == of(restore(saved[1], saved[0]).push(more), "prediction")
    assert [m.name for m in of(said, "event")] == ["fan"]


def test_settings_that_are_not_rules_do_not_count():
    here, there = (load_settings("car", broker=f"nats://127.0.0.1:{port}") for port in (1, 2))
    assert restore(save(here.engine().stream("a")), there.engine()).name == "a"


@given(at=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_any_damage_is_refused(saved, at, bit, cut):
    engine, data = saved
    damaged = bytearray(data[: int(at * len(data))] if cut else data)
    if not cut:
        damaged[int(at**4 * len(data))] ^= 1 << bit
    with pytest.raises(GazestreamError, match=r"damaged|has format"):
        restore(bytes(damaged), engine)


def rewritten(data, change):
    """As a release with another layout would have written it."""
    layout, facts = struct.unpack_from("<II", data, HEAD)
    parts = data[HEAD + 8 :]
    state, fields = zlib.decompress(parts[layout + facts :]), []
    for name, form, size in json.loads(zlib.decompress(parts[:layout])):
        fields.append((name, form, state[:size]))
        state = state[size:]
    fields, words = change(fields, state)
    names = zlib.compress(json.dumps([(n, form, len(v)) for n, form, v in fields]).encode())
    state = zlib.compress(b"".join(value for *_, value in fields) + words)
    body = struct.pack("<II", len(names), facts) + names + parts[layout : layout + facts] + state
    return data[:6] + hashlib.sha256(body).digest() + body


def test_fields_are_found_by_name(saved):
    engine, data = saved
    other = rewritten(data, lambda fields, words: ([("old", "|u1[]", b"x"), *fields[::-1]], words))
    assert save(restore(other, engine)) == data


def test_a_field_that_an_older_release_lacked_starts_as_zero(saved):
    engine, data = saved
    older = rewritten(data, lambda f, words: ([x for x in f if x[0] != "clock.samples"], words))
    stream = restore(older, engine)
    assert (stream.health().samples, stream.t) == (0, 12)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f, words: ([(n, t.replace("<", ">"), v) for n, t, v in f], words), "layout"),
        (lambda fields, words: (fields, words + b"\xff\xff"), "damaged"),
        (lambda fields, words: (fields, words * 100), "damaged"),
        (lambda fields, words: (fields, bytes(20 << 20)), "damaged"),
    ],
    ids=["other type", "no such word", "too many words", "too large"],
)
def test_what_does_not_fit_is_refused_though_its_checksum_holds(saved, change, cause):
    with pytest.raises(GazestreamError, match=cause):
        restore(rewritten(saved[1], change), saved[0])


def test_a_later_format_is_named(saved):
    with pytest.raises(GazestreamError, match="has format 2; this release reads 1"):
        restore(saved[1][:4] + b"\2\0" + saved[1][6:], saved[0])
