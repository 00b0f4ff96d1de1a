"""Whatever bytes come: a result or a refusal, never a crash or a NaN."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazestream import GazestreamError
from gazestream.core.messages import to_json
from gazestream.core.samples import ROW_COLUMNS
from gazestream.live.hub import Hub
from gazestream.live.mqtt import packets
from gazestream.live.mqtt.client import KEPT
from gazestream.live.mqtt.payloads import (
    MAX_BYTES,
    MAX_SAMPLES,
    read_binary,
    read_json,
    write_frame,
)
from gazestream.live.mqtt.topics import take_gaze
from gazestream.live.output import Listener
from gazestream.settings import load_settings
from support.gaze import simulated
from support.packets import packet
from support.parts import binary

pytestmark = pytest.mark.filterwarnings("error")

NULLABLE = {
    "label",
    "reason",
    "zone",
    "percent_road_centre",
    "precision_deg",
    "perclos",
    "signal",
    "trial",
    "stimulus",
    "first_fixation_s",
}
EXTREME = [0.0, -0.0, 1e308, -1e308, 5e-324, 1e18, 3e38, 1e39, 3e8, np.inf, -np.inf, np.nan]


@pytest.fixture(scope="module")
def configs():
    return [(s.engine(), s) for s in map(load_settings, ("lab", "car", "home"))]


def said_to(config, messages):
    hub, said = Hub(*config), []
    hub.attach(Listener(said.append))
    for kind, payload in [*messages, ("gaze/end", b"")]:
        take_gaze(hub, "s", kind, payload)
    for message in said:  # a number that is not finite would be written as null
        nulls = {key for key, value in json.loads(to_json(message)).items() if value is None}
        assert nulls <= NULLABLE | ({"t"} if message.type == "error" else set()), message
        assert None not in json.loads(to_json(message)).get("probabilities", {}).values()
    return said


numbers = st.sampled_from(EXTREME) | st.floats(0, 3) | st.floats()
values = numbers | st.sampled_from([None, "", "forward", "\ud800", True, 10**400, {}, [[]]])
KEYS = ("x", "y", "zone", "confidence", "speed_kmh", "yaw", "pitch", "eyelid", "head_yaw", "trial")


def objects(t, other):
    return st.fixed_dictionaries({"t": t}, optional=dict.fromkeys(KEYS, other))


four = st.lists(numbers, min_size=4, max_size=4)
texts = (
    objects(values, values)
    | objects(four, four | values | st.lists(values, min_size=4, max_size=4))
    | st.fixed_dictionaries({"t": four, "x": four, "y": four, "speed_kmh": numbers})
).map(lambda found: json.dumps(found).encode())
damaged = st.builds(
    lambda text, at, junk: text[:at] + junk + text[at + 1 :],
    texts,
    st.integers(0, 60),
    st.binary(max_size=3),
)
rows = st.lists(st.tuples(numbers, st.floats(width=32), st.floats(width=32)), max_size=8).map(
    lambda found: b"".join(struct.pack("<dff", *row) for row in found)
)
infos = st.fixed_dictionaries({"fov": st.tuples(values, numbers)}).map(json.dumps).map(str.encode)
messages = st.one_of(
    st.tuples(st.just("gaze"), texts | damaged | st.binary(max_size=20)),
    st.tuples(st.just("gaze/binary"), rows | st.binary(max_size=48)),
    st.tuples(st.sampled_from(["gaze/info", "gaze/other"]), infos),
)


@settings(max_examples=250)
@given(st.integers(0, 2), st.booleans(), st.lists(messages, max_size=6))
def test_any_payload_gives_sound_messages(configs, which, begun, payloads):
    start = [("gaze/binary", binary(simulated(1, start=-1)))] * begun
    said_to(configs[which], start + payloads)


@pytest.mark.parametrize("column", ["t", "x"])
def test_extreme_values_amid_gaze_cause_no_more_messages_than_gaze_does(configs, column):
    usual = len(said_to(configs[0], [("gaze/binary", binary(simulated(20)))]))
    for value in EXTREME:
        samples = simulated(20)
        with np.errstate(all="ignore"):
            getattr(samples, column)[300::100] = value
            getattr(samples, column)[900:] += value
        assert len(said_to(configs[0], [("gaze/binary", binary(samples))])) < 1.5 * usual


@given(st.integers(0, 70), st.sets(st.sampled_from(ROW_COLUMNS[3:])), st.randoms())
def test_a_frame_keeps_each_value_in_its_column(count, keys, chance):
    sent = {key: [chance.choice([None, 1, 0.25]) for _ in range(count)] for key in "xy"}
    sent |= {key: chance.choice([2.5, list(range(count))]) for key in sorted(keys)}
    sent["t"] = [i / 64 for i in range(count)]
    got = read_json(json.dumps(sent).encode()).columns()
    for key in sent if count else "txy":
        np.testing.assert_array_equal(got[key], np.array(sent[key], float))
    with pytest.raises(GazestreamError, match=f"t has {count} values, but y has {count + 1}"):
        read_json(json.dumps(sent | {"y": [0] * (count + 1)}).encode())


def frame(t):
    return json.dumps({"t": list(t), "zone": [""] * len(t)}, separators=",:").encode()


@pytest.mark.parametrize(
    ("read", "payload", "cause"),
    [
        (read_json, b" " * MAX_BYTES + b"{}", "the limit is 1 MiB"),
        (read_binary, bytes(MAX_BYTES + 16), "the limit is 1 MiB"),
        (read_json, frame([0] * (MAX_SAMPLES + 1)), "at most 65536 items"),
        (read_json, b'{"t": 0, "more": ' + b"[" * 500_000, "recursion limit"),
        (read_json, frame(range(0, 4000, 50)), "limit of an hour"),
        (read_json, b'{"t": 0, "zone": "%b"}' % (b"z" * 257), "at most 256 characters"),
    ],
    ids=range(6),
)
def test_past_a_limit_it_is_refused(read, payload, cause):
    with pytest.raises(GazestreamError, match=cause):
        read(payload)


@pytest.mark.parametrize("other", [{"meta": {"t": [1]}}, {"note": '"t": ['}, {"pupil": [3, 4]}])
def test_other_keys_are_ignored(other):
    samples = read_json(json.dumps({"t": 0, "x": 0.5, "y": 0.25} | other).encode())
    assert {k: v.tolist() for k, v in samples.columns().items()} == {
        "t": [0],
        "x": [0.5],
        "y": [0.25],
    }


def test_every_column_survives_a_frame():
    frame = {"t": [0, 1], "yaw": [3, None], "pitch": [-2, None], "eyelid": 9, "trial": [3, None]}
    samples = read_json(write_frame(read_json(json.dumps(frame).encode()))[1])
    assert (samples.trial.tolist(), samples.eyelid.tolist()) == (["3", ""], [9, 9])
    assert (samples.pitch[0], samples.lost.tolist(), samples.x) == (-2, [False, True], None)


def test_at_the_limits_it_is_read():
    assert len(read_binary(bytes(MAX_BYTES))) == len(read_json(frame([0] * MAX_SAMPLES))) == 65536
    assert len(read_json(b'{"t": 0, "zone": "a", "more": %b}' % (b"[" * 199 + b"]" * 199))) == 1


SIZES = [0, 1, 124, 125, 16380, 16381, KEPT - 3, KEPT - 2, 2_100_000]


@given(st.lists(st.sampled_from([*SIZES, None]), max_size=5), st.randoms(use_true_random=True))
def test_packets_are_the_same_however_they_are_cut(sizes, random):
    ping, found, others, at = b"\xd0\x00", [], [], 0
    data = b"".join(ping if size is None else packet("t", b"\xb0" * size) for size in sizes)
    reader = packets.Packets(
        lambda topic, payload, retained: found.append((topic, len(payload))),
        lambda kind, body: others.append(bytes([kind, len(body)])),
        KEPT,
    )
    while at < len(data):
        count = random.choice([1, 1, 2, 3, 130, 400_000])
        reader.feed(data[at : (at := at + count)])
        assert len(reader._begun) < KEPT + 5
    assert found == [(b"t", min(size, KEPT - 3)) for size in sizes if size is not None]
    assert others == [ping] * sizes.count(None)
    assert KEPT - 65_537 > MAX_BYTES, "under any topic, a payload that is cut is too large"
