"""Model files that are damaged, too large, or valid but extreme."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazestream import Engine, GazestreamError, Samples, load_model
from gazestream.core.classify.dictionary import BEAT_MARK
from gazestream.core.classify.signature import SLOTS, TOKENS
from gazestream.core.classify.tracks import MEASURES, TRACKS
from gazestream.core.messages import to_json
from gazestream.model.file import save_model
from support.gaze import simulated

pytestmark = pytest.mark.filterwarnings("error")

CHANNEL = {"track": "beat", "bins": {"x": [0.5]}}
CARD = {
    "encoding": {"channels": [CHANNEL], "span": 5},
    "classes": ["a", "b"],
    "priors": [0.5, 0.5],
    "scale": [1, 1, 1, 1],
    "bias": [0, 0, 0, 0],
    "examples": [["r", 0, "a"]],
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "mine.model"


def written(path, card=CARD, **arrays):
    usual = {
        "gazestream": np.int64(1),
        "card": np.frombuffer(json.dumps(card).encode(), np.uint8),
        "table": np.tile(np.int16([32767, -32768, 32767, 32767]), (TOKENS, 1)),
        "bank": np.ones((1, SLOTS), np.uint8),
        "weights": np.full(TOKENS, 1e6, np.float32),
    }
    with path.open("wb") as file:
        np.savez(file, **usual | arrays)
    return path


def spelled(*channels, span=5):
    return {"card": CARD | {"encoding": {"channels": channels, "span": span}}}


def test_a_saved_model_is_the_same(path):
    save_model(model := load_model("driver"), path)
    assert load_model(path).fingerprint == model.fingerprint


MANY_WAYS = CHANNEL | {"lengths": [4], "gaps": 2}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"gazestream": np.int64(3)}, "has format 3"),
        ({"table": np.zeros((TOKENS - 1, 4), np.int16)}, "table has the wrong type or shape"),
        ({"table": np.array([print], object)}, "allow_pickle"),
        ({"bank": np.full((1, SLOTS), 17, np.uint8)}, "out of range"),
        ({"weights": np.full(TOKENS, 3e38, np.float32)}, "out of range"),
        ({"weights": np.full(TOKENS, np.nan, np.float32)}, "out of range"),
        ({"card": CARD | {"bias": [float("nan")] * 4}}, r"card, bias\[0\]"),
        ({"card": CARD | {"classes": ["a", "a"]}}, "the classes repeat"),
        (spelled(MANY_WAYS, span=600), "more words than a stream can count"),
        (spelled(*[MANY_WAYS] * 128, span=400), "more words than a stream can count"),
        (spelled(CHANNEL | {"bins": {"x": [1e308]}}), "x: the edges"),
        (spelled(CHANNEL | {"bins": {"x": [2, 1]}}), "x: the edges"),
        (spelled(CHANNEL | {"bins": {"direction_1": [0.5]}}), "directions have sectors"),
        (spelled(CHANNEL | {"bins": {"direction_1": 64}, "lengths": [8]}), "different words"),
    ],
)
def test_it_is_refused_with_its_cause(change, cause, path):
    with pytest.raises(GazestreamError, match=f"mine.model: .*{cause}"):
        load_model(written(path, **change))


def test_size_is_judged_before_anything_is_unpacked(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("table.npy", bytes(65 << 20))
    with pytest.raises(GazestreamError, match="limit of 64 MiB"):
        load_model(path)
    header = io.BytesIO()
    claim = {"descr": "<i8", "fortran_order": False, "shape": (1 << 50,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("gazestream.npy", header.getvalue())
    with pytest.raises(GazestreamError, match="is damaged"):
        load_model(path)


def test_damage_is_refused_or_changes_nothing(path):
    save_model(model := load_model("driver"), path)
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(150):
        at, length = rng.integers(len(whole)), rng.integers(1, 9)
        middle = rng.bytes(length) if rng.random() < 0.7 else b""
        path.write_bytes(whole[:at] + middle + whole[at + length :] * (rng.random() < 0.9))
        try:
            assert load_model(path).fingerprint == model.fingerprint
        except GazestreamError:
            refused += 1
    assert refused > 100


def ends(*values, count=None):
    one = st.sampled_from(values)
    return one if count is None else st.lists(one, min_size=count, max_size=count)


def bins_of(measure):
    edges = st.lists(ends(-1e6, -1.0, 0.0, 0.5, 1.0, 1e6), min_size=1, max_size=3).map(sorted)
    return st.tuples(st.just(measure), ends(2, 5) if measure.startswith("direction") else edges)


WORDS = [([1], 0, False, 10**30), ([2], 0, True, 31), ([1, 2, 2], 2, True, 1), ([2], 2, False, 10)]
channels = st.builds(
    lambda track, bins, words: (
        {"track": track, "bins": dict(bins)}
        | dict(zip(("lengths", "gaps", "reverse", "stride"), words, strict=True))
    ),
    ends(*TRACKS),
    st.lists(ends(*MEASURES).flatmap(bins_of), min_size=1, max_size=2),
    ends(*WORDS),
)
calibrations = st.fixed_dictionaries(
    {
        "gain": ends(0, 100),
        "bout": ends(6, 1e6),
        "ages": ends(-1e308, 0, 5, 1e308, count=4),
        "mixes": st.lists(ends(0, 100, count=3), min_size=4, max_size=4),
        "sure": ends(0, 1),
        "warm_up": ends(0, 600),
        "unnatural": ends(-1e308, 1e308),
    }
)
encodings = st.fixed_dictionaries(
    {
        "channels": st.lists(channels, max_size=8),
        "span": ends(0.1, 1, 600),
        "seed": ends(0, 2**31 - 1),
        "zones": ends([], [str(i) for i in range(64)]),
    }
)
cards = st.fixed_dictionaries(
    {
        "encoding": encodings,
        "calibration": calibrations,
        "priors": ends(5e-324, 1, count=2),
        "scale": ends(-1e6, 0, 5e-324, 1e6, count=4),
        "bias": ends(-1e6, 0, 1e6, count=4),
        "fov": ends(0.1, 360, count=2),
        "setup": ends("screen", "zones"),
    }
)


def recount(stream):
    """The counts of the words that the ring still holds."""
    state = stream.dictionary
    assert state["head"] - state["tail"] <= len(stream.ring)
    words = stream.ring[np.arange(state["tail"], state["head"]) % len(stream.ring)]
    return np.bincount(words, minlength=BEAT_MARK + 1)[:-1]


@settings(max_examples=60)
@given(cards, st.booleans())
def test_an_extreme_card_gives_sound_predictions(path, card, named):
    samples = simulated(6, "scan", rate=30)
    if named:
        samples = Samples(samples.t, zone=(samples.t * 11).astype(int).astype(str).astype(object))
    stream = Engine(load_model(written(path, CARD | card))).stream(explain=True)
    predictions = [m for m in stream.push(samples) + stream.finish() if m.type == "prediction"]
    assert predictions
    for prediction in predictions:
        assert sum(prediction.probabilities.values()) == pytest.approx(1)
        prediction.label, prediction.reason = "a", "unsure"
        assert b"null" not in to_json(prediction)
    assert (recount(stream) == stream.dictionary["counts"]).all()


def test_the_commonest_word_that_is_allowed_does_not_overflow(path):
    stream = Engine(load_model(written(path, **spelled(MANY_WAYS, span=436)))).stream()
    t = np.arange(0, 500, 0.1)
    stream.rows(Samples(t, 0.1 + t % 1 / 10, 0.1 + t % 1 / 10))
    assert recount(stream).max() == stream.dictionary["counts"].max() == 43_600
