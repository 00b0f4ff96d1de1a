"""Simulated drivers: one who by turns watches the road and is distracted, and a drowsy one."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples
from gazestream.core.signal.shapes import View
from gazestream.core.signal.zones import Zone
from gazestream.errors import GazestreamError
from gazestream.recordings.simulate.gaze import middle, route, track, tracker_noise
from gazestream.recordings.simulate.script import Step, perform

RATE = 60
SPEED_KMH = 80

ROAD, CHECK, CABIN = {"road", "task"}, {"mirror", "instruments"}, {"cabin"}
SCENES = (
    [(ROAD, 2.5), (CHECK, 0.6), (ROAD, 2.0)],
    [(ROAD, 0.5), (CABIN, 4.5), (ROAD, 3.0)],  # one long glance
    [(ROAD, 3.0), (CHECK, 0.7)] * 3 + [(ROAD, 2.0)],
    [(ROAD, 0.9), (CABIN, 1.6)] * 8 + [(ROAD, 4.0)],  # typing a message
)
"""The roles that each glance may go to, and its usual length in seconds."""

DOZING = (
    [("open", 4.0), ("shut", 0.8), ("open", 2.0), ("shut", 1.8), ("open", 4.0)],
    [("shut", 7.5), ("open", 5.0), ("squint", 3.0), ("shut", 1.5), ("open", 20.0)],
    [("open", 1.0), ("hidden", 8.0), ("open", 35.0)],  # awake for long enough to clear `drowsy`
)
"""The eyes in each scene, and for how many seconds."""


def simulate_driver(
    rules: Rules, fov: Fov, seed: int = 0, *, named: bool = False
) -> Iterator[Samples]:
    """Endless gaze from t = 0, a scene at a time: positions, or with `named` the zones' names."""
    usable = [zone for zone in rules.zones if named or zone.drawn]
    road = [zone for zone in usable if zone.role in ROAD]
    others = [zone for zone in usable if zone.role not in ROAD]
    if not road or not others:
        raise GazestreamError("a simulated driver needs a zone with the role road, and another")
    rng, start = np.random.default_rng(seed), 0.0

    def pick(roles: set[str]) -> Zone:
        zones = [zone for zone in usable if zone.role in roles] or others
        return zones[rng.integers(len(zones))]

    for scene in cycle(SCENES):
        zones = [pick(roles) for roles, _ in scene]
        lengths = np.array([usual for _, usual in scene]) * rng.uniform(0.9, 1.1, len(scene))
        if named:
            names = np.array([zone.name for zone in zones], dtype=object)
            names = np.repeat(names, (lengths * RATE).astype(int))
            samples = Samples(np.arange(len(names)) / RATE, zone=names)
        else:
            path = route(list(zip(map(middle, zones), lengths, strict=True)), fov, rng)
            samples = track(path, tracker_noise(path[0][-1], rng, RATE), np.zeros(2), fov)
        samples.t += start
        samples.speed_kmh = np.full(len(samples), SPEED_KMH, np.float32)
        start = samples.t[-1] + 1 / RATE
        yield samples


def simulate_drowsy_driver(rules: Rules, fov: Fov, seed: int = 0) -> Iterator[Samples]:
    """Endless angles, head pose and eyelids from t = 0, of a driver who keeps nodding off."""
    rng, start = np.random.default_rng(seed), 0.0
    for scene in cycle(DOZING):
        script = [Step.model_validate({"eyes": eyes, "for": seconds}) for eyes, seconds in scene]
        samples = perform(script, rules, View(fov), RATE, rng)
        samples.t += start
        samples.speed_kmh = np.full(len(samples), SPEED_KMH, np.float32)
        start = samples.t[-1] + 1 / RATE
        yield samples
