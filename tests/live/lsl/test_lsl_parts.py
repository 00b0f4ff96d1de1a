"""Names for LSL outlets, what the hub does with them without a broker, and `streams`."""

import asyncio
import json
import math
from time import perf_counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine
from gazestream.live.hub import IDLE, MAX_NAME, Hub
from gazestream.live.output import Listener
from gazestream.recordings.trackers.layout import choose_layout
from gazestream.recordings.trackers.streams import Channel, StreamInfo
from gazestream.settings import Settings
from support.desk import Desk
from support.gaze import simulated
from support.letters import looks
from support.lsl import Reader, outlet, pylsl, send
from support.outputs import Leaving, Watcher
from support.parts import gazestream, until

# isort: split
from gazestream.live.lsl.batch import Batch
from gazestream.live.lsl.feed import Feed
from gazestream.live.lsl.inlet import Inlet
from gazestream.live.lsl.names import Names, Origin
from gazestream.live.lsl.outlets import Outlets
from gazestream.live.lsl.source import Source
from gazestream.live.tools.lsl_replay import _outlet as replay_outlet

TEXT = st.sampled_from(["", "a", "a-2", "a/#", "a__", "x" * 300]) | st.text(max_size=5)


@given(st.lists(st.tuples(st.builds(Origin, TEXT, TEXT, TEXT), st.booleans()), max_size=12))
def test_names_are_one_topic_level_unique_and_kept(arrivals):
    names = Names()
    given = [names.take(origin, {"a"}, twin) for origin, twin in arrivals]
    assert len({"a", *given}) == len(given) + 1
    for name, (origin, twin) in zip(given, arrivals, strict=True):
        assert 0 < len(name) <= MAX_NAME and name.isprintable() and not set(name) & set("/+#")
        names.release(name)
        assert names.take(origin, given, twin) == name


def test_a_name_passes_to_a_new_source_id_but_not_to_another_host():
    names = Names()
    names.release(names.take(Origin("Tobii", "left", "1")))
    assert names.take(Origin("Tobii", "right", "")) == "Tobii-right"
    assert names.take(Origin("Tobii", "left", "2")) == "Tobii"


def test_the_brokers_lag_does_not_touch_direct_streams():
    hub, samples, ended = Hub(Engine(), Settings()), simulated(10), []
    hub.attach(Leaving(ended.append))
    now = perf_counter()
    hub.tick(now)
    hub.lag = lambda: math.inf
    for start in range(0, len(samples), 10):
        for name in ("lsl", "mqtt"):
            for at in range(start, min(start + 10, len(samples))):
                if viewer := hub.admit(name):
                    viewer.direct = name == "lsl"
                    hub.push(viewer, samples[at : at + 1])
        hub.tick(now := now + 0.25)
    assert hub.health(hub.viewers["lsl"]).samples == len(samples)
    hub.tick(now + IDLE + 60)
    assert ended == ["lsl"]


@given(st.integers(1, 40), st.integers(0, 20))
def test_stray_first_samples_are_held_and_not_lost(chunk, stray):
    layout = choose_layout(StreamInfo("a", "Gaze", [Channel()] * 2))
    values, t = np.full((100, 2), [0.25, 0.5]), np.arange(100.0)
    values[:stray, 0] = 30
    parts = [layout.samples(values[i : i + chunk], t[i : i + chunk]) for i in range(0, 100, chunk)]
    assert np.concatenate([part.x for part in parts]).tolist() == values[:, 0].tolist()


async def test_trackers_that_are_pulled_together_keep_their_own_gaze():
    hub, got = Hub(Engine(), Settings()), {}
    hub.attach(Watcher(lambda viewer, part: got.setdefault(viewer.name, []).append(part)))
    units = {"a": "normalized", "b": "normalized", "c": "percent", "d": "normalized"}
    trackers = [outlet(n, [f"x::{unit}", "y", "speed_kmh"]) for n, unit in units.items()]
    feeds = []
    for name in units:
        inlet = await Inlet(pylsl.resolve_byprop("name", name, timeout=60)[0]).__aenter__()
        feeds.append(Feed(hub, name, inlet, hub.settings.read_options()))
    gaze = [simulated(1, seed=i, rate=20 + i, start=10 * i + 1, blinks=False) for i in range(4)]
    for rows in (slice(5), slice(5, None)):
        for tracker, feed, samples in zip(trackers, feeds, gaze, strict=True):
            part, scale = samples[rows], 100.0 if feed.name == "c" else 1.0
            await send(tracker, part.t, part.x * scale, part.y * scale, part.t)
            await until(lambda feed=feed, part=part: feed.inlet.waiting() == len(part))
        if rows.start:
            Batch(hub, [feed for feed in feeds if feed.name != "c"]).pull()
            Batch(hub, feeds[2:3]).pull()
        else:
            for feed in feeds:
                feed.pull()
    assert len({feed.kind for feed in feeds}) == 2
    for name, samples in zip(units, gaze, strict=True):
        for ours, theirs in [("t", "t"), ("x", "x"), ("y", "y"), ("speed_kmh", "t")]:
            joined = np.concatenate([getattr(part, ours) for part in got[name]])
            assert joined == pytest.approx(getattr(samples, theirs))


@pytest.mark.parametrize(
    ("text", "speed"), [("0.5", 0.5), ("", None), ("slow", None), ("0", None), ("nan", None)]
)
def test_a_declared_speed_is_read_if_it_is_one(text, speed):
    desc = f"<desc><gazestream><speed>{text}</speed></gazestream></desc>"
    info = StreamInfo.from_xml(f"<info><channel_count>2</channel_count>{desc}</info>")
    assert info.speed == speed


async def test_a_slow_replay_fires_its_commands(monkeypatch, tmp_path):
    config = tmp_path / "lamp.toml"
    config.write_text('[[zones]]\nname = "lamp"\nrect = [0.6, 0.6, 0.9, 0.9]\ndwell = 1.0\n')
    desk = Desk(monkeypatch, config=config)
    recording = looks([(0.2, 0.2), (0.75, 0.75)], seconds=4, name="slow-replay")
    tracker, samples = replay_outlet("slow-replay", recording, 0.5), recording.samples
    found = pylsl.resolve_byprop("name", "slow-replay", timeout=60)[0]
    async with Inlet(found) as inlet:
        feed = Feed(desk.hub, "slow-replay", inlet, desk.hub.settings.read_options())
        await until(tracker.have_consumers)
        for at in range(0, len(samples), 12):
            part = samples[at : at + 12]
            tracker.push_chunk(np.column_stack([part.x, part.y, part.t]))
            await until(lambda part=part: inlet.waiting() == len(part))
            desk.wait(12 / 60 / 0.5)
            feed.pull()
    assert [said.name for _, said in desk.said if said.type == "event"] == ["lamp"]


async def test_a_remote_clock_moves_the_stamps_and_not_the_messages(monkeypatch):
    """Loopback has one clock, so the correction that liblsl measures is replaced."""
    correction = [None]
    monkeypatch.setattr(Inlet, "correction", lambda _: correction[0])
    monkeypatch.setattr("gazestream.live.lsl.feed.SYNC_WITHIN", math.inf)
    hub, samples, said = Hub(Engine(), Settings(prefix="remote")), simulated(5, start=50), []
    outlets = Outlets(source := Source(hub))
    hub.attach(outlets)
    hub.attach(Listener(said.append))
    reader, tracker = Reader("remote-fixations"), outlet("far")
    task = asyncio.create_task(source.run())
    try:
        await send(tracker, samples.t, samples.x, samples.y)
        await until(lambda: said and hub.viewers["far"].stream.t == samples.t[-1])
        correction[0] = 7000.0
        starts = [message.start for message in said if message.type == "fixation"]
        await until(lambda: len(reader.stamped("far")) == len(starts))
        stamped = [(stamp, message["start"]) for stamp, message in reader.stamped("far")]
        assert stamped == [(start + 7000, start) for start in starts] != []
    finally:
        task.cancel()
        await asyncio.wait([task])
        outlets.close()


async def test_streams_lists_profiles_measured_rates_and_problems():
    tobii = outlet("Tobii [bold]", ["left_x", "left_y", "right_x", "right_y"], "Eyetracker", 600)
    odd, slow, eeg = outlet("odd", ["alpha", "beta"]), outlet("slow"), outlet("eeg", 8, "EEG")
    runs = asyncio.gather(
        *(asyncio.to_thread(gazestream, "streams", "--seconds", 1, *o) for o in ([], ["--json"]))
    )
    count = 0
    while not runs.done():
        tobii.push_sample([0.4, 0.5, math.nan, math.nan], (count := count + 1) / 83)
        slow.push_sample([0.4, 0.5], count * 12)
        await asyncio.sleep(0.01)
    table, listed = (run.stdout for run in runs.result())
    seen = {one["name"]: one for one in json.loads(listed)}
    wanted = {"profile": "tobii-pro", "declared_hz": 600, "rate_hz": 83, "lost": 0, "problem": None}
    assert seen["Tobii [bold]"].items() >= wanted.items()
    assert "Its channels are alpha, beta" in seen["odd"]["problem"]
    assert "milliseconds" in seen["slow"]["problem"]
    assert (seen["eeg"]["gaze"], seen["eeg"]["rate_hz"]) == (False, None)
    row = next(line for line in table.splitlines() if line.startswith("Tobii [bold]"))
    assert row.split()[-6:] == ["tobii-pro", "600", "Hz", "83", "Hz", "0%"]
    assert "[[profiles]]" in table
    del odd, eeg
