"""A stream in a lane gives what it would without one, and when it would."""

import json

import numpy as np
import pytest

from gazestream import Engine, Samples
from gazestream.core.rules.plan import Rules
from support.desk import Desk
from support.gaze import simulated
from support.outputs import Watcher
from support.parts import binary

ZONES = [
    {"name": "road", "rect": [0.2, 0.2, 0.8, 0.6], "role": "road"},
    {"name": "lamp", "rect": [0.0, 0.6, 1.0, 1.0], "dwell": 0.3},
]


def as_json(part):
    columns = {key: values.astype(float).tolist() for key, values in part.columns().items()}
    return json.dumps(columns).replace("NaN", "null").encode()


def eventful(desk, seed):
    """Gaze with markers, pauses, repeats, a restart and new zones. Returns the frames in a lane."""
    chance, gaze, in_lane = np.random.default_rng(seed), simulated(40, seed=seed, rate=250), 0
    gaze.t[8000:] -= 30
    if seed % 2:
        gaze.pupil = chance.uniform(3, 4, len(gaze)).astype(np.float32)
    for number, at in enumerate(range(0, len(gaze), 5)):
        part, luck = gaze[at : at + 5], chance.integers(300)
        frame = ("s", "gaze", as_json(part)) if seed % 2 else ("s", "gaze/binary", binary(part))
        in_lane += "s" in desk.hub.lanes.by_name
        if luck == 0:
            desk.read([("s", "gaze/marker", b'{"trial": %d}' % number)])
        elif luck == 1:
            desk.read([("s", "gaze", b"{"), ("s", "gaze/binary", b""), ("s", "gaze/binary", b"?")])
        if number == 700:
            desk.hub.use(Engine(None, Rules(zones=ZONES[1:])))
        if not 1000 <= number < 1150:
            desk.read([frame] * (1 + (luck == 2)))
        desk.wait(0.02)
    desk.read([("s", "gaze/end", b"")])
    return in_lane


@pytest.mark.parametrize("seed", range(4))
async def test_lanes_change_no_message_and_no_moment(monkeypatch, seed):
    said = []
    for watched in (True, False):
        desk = Desk(monkeypatch, zones=ZONES)
        if watched:
            desk.hub.attach(Watcher(lambda *_: None))
        in_lane = eventful(desk, seed)
        assert in_lane == 0 if watched else in_lane > 1500
        said.append((desk.said, desk.hub.received))
    assert said[0] == said[1]
    assert {"fixation", "attention", "event", "trial", "error"} <= {m.type for _, m in desk.said}


async def test_an_output_that_is_attached_sees_the_very_next_frame(monkeypatch):
    desk, gaze, seen = Desk(monkeypatch), simulated(5), []
    sent = desk.play({"s": (gaze, 2)}, 2)["s"]
    assert "s" in desk.hub.lanes.by_name
    desk.hub.attach(Watcher(lambda viewer, samples: seen.extend(samples.t)))
    desk.read([("s", "gaze/binary", binary(gaze[sent : sent + 2]))])
    assert seen == gaze.t[sent : sent + 2].tolist()


async def test_a_command_whose_gaze_met_a_stall_of_the_service_does_not_fire(monkeypatch):
    desk, t = Desk(monkeypatch, zones=ZONES[1:]), np.arange(120) / 60
    gaze = Samples(t, np.full(120, 0.5), np.where(t < 1.2, 0.3, 0.8) + t / 1000)
    sent = desk.play({"s": (gaze, 1)}, 1)["s"]
    assert "s" in desk.hub.lanes.by_name
    desk.now += 4
    desk.read([("s", "gaze/binary", binary(gaze[at : at + 1])) for at in range(sent, 120)])
    assert desk.hub.counts["stale"] and not [m for _, m in desk.said if m.type == "event"]
