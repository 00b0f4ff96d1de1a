"""The compiled way from LSL channels to rows, held against the way that files take."""

import numpy as np
import pytest

from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile
from support.lsl import outlet, pylsl, send
from support.outputs import Watcher
from support.parts import until

# isort: split
from gazestream import Engine
from gazestream.live.hub import Hub
from gazestream.live.lsl.batch import Batch
from gazestream.live.lsl.feed import Feed
from gazestream.live.lsl.inlet import Inlet
from gazestream.settings import Settings

ODD = [np.nan, np.inf, 0, -1, -999, 9999, -3.4e38, 7, 1, 2, 0.5]
EYES = {"x": ["a", "b"], "y": ["c", "d"]}
PROFILES = {
    "two eyes with pupils": EYES | {"pupil": ["e", "f"], "unit": "fraction"},
    "pixels from the centre": EYES | {"unit": "px", "origin": "center", "screen": (80, 60)},
    "flags": EYES | {"valid": ["e"], "validity": ["f", "g"], "confidence": ["h"], "lost": [7]},
    "a cabin": {"x": "a", "y": "b", "eyelid": ["c", "d"], "head_yaw": "e", "measured": "f"},
    "angles": {"yaw": "a", "pitch": "b", "head_yaw": "c", "angle_unit": "radians"},
    "directions": {"direction": ["a", "b", "c", "d", "e", "f"], "eyelid": "g"},
    "percent": {"x": "a", "y": "b", "speed_kmh": "c", "unit": "percent", "origin": "bottom-left"},
}


@pytest.mark.parametrize("name", PROFILES)
async def test_a_batch_gives_the_samples_that_the_layout_does(name):
    keys, chance, got = PROFILES[name], np.random.default_rng(1), []
    values = chance.random((3000, 8)) * (40 if keys.get("unit") in ("px", "percent") else 1)
    values[:100, 4:] = 1
    odd = chance.random((2900, 8)) < 0.4
    values[100:][odd] = chance.choice(ODD, odd.sum())
    t, hub = 1 + np.arange(len(values)) / 500, Hub(Engine(), Settings())
    hub.attach(Watcher(lambda _, part: got.append(part)))
    tracker = outlet(name, list("abcdefgh"))
    options = ReadOptions(profiles=[Profile("own", stream=name, **keys)])
    async with Inlet(pylsl.resolve_byprop("name", name, timeout=60)[0]) as inlet:
        feed = Feed(hub, "s", inlet, options)
        await send(tracker, t[:100], *values[:100].T)
        await until(lambda: inlet.waiting() == 100)
        feed.pull()
        assert feed.settled and feed.kind
        await send(tracker, t[100:], *values[100:].T)
        await until(lambda: inlet.waiting() == 2900)
        Batch(hub, [feed]).pull()
    ours, theirs = got[-1].columns(), feed.layout.samples(values[100:], t[100:]).columns()
    assert ours.keys() == theirs.keys() and 0 < got[-1].lost.mean() < 1
    for key, column in theirs.items():
        np.testing.assert_array_equal(ours[key], column)
