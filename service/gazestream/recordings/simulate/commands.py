"""A simulated viewer who gives deliberate commands."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from gazestream.core.rules.commands import ACTIONS
from gazestream.core.rules.gestures import Gesture
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Array, Fov, Samples
from gazestream.core.signal.zones import Command, Zone
from gazestream.errors import GazestreamError
from gazestream.recordings.simulate.gaze import Look, middle, route, track, tracker_noise

CENTRE = np.array([0.5, 0.5])
LEAD_IN = 0.5
"""Seconds at the middle of the view before a command starts, and after it."""
SPARE = 0.5
"""Seconds that a look typically lasts beyond the dwell time, as the viewer corrects and reacts."""
REACTION = 0.25
"""Seconds from a change on the screen to the saccade that answers it."""
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def _zones(rules: Rules, command: Command) -> list[Zone]:
    names = command.zones if isinstance(command, Gesture) else (command.name,)
    return [rules.followed[rules.zone_index(name)] for name in names]


def _looks(
    rules: Rules, command: Command, fov: Fov, rng: np.random.Generator, spare: float
) -> list[Look]:
    if isinstance(command, Gesture) and command.strokes:
        jumps = np.array([DIRECTIONS[stroke] for stroke in command.strokes])
        places = CENTRE + np.cumsum(jumps, axis=0) * 1.75 * rules.controls.stroke_deg / fov
        return [(place, 0.35 * rng.lognormal(0, 0.2)) for place in places]
    # The viewer watches no progress display, so a blink can leave a look too short.
    zones = _zones(rules, command)
    hold = command.look if isinstance(command, Gesture) else zones[0].dwell or 0
    hold *= rules.controls.pace
    return [(middle(zone), hold + spare * rng.lognormal(0, 0.3)) for zone in zones]


def simulate_command(
    rules: Rules,
    command: Command,
    fov: Fov,
    rng: np.random.Generator,
    noise: Samples | None = None,
    offset_deg: float | Array = 1.0,
    spare: float = SPARE,
    stays: Sequence[float] = (),
) -> Samples:
    """One attempt at one of `rules.commands`, from and back to the middle of the view.

    `noise` gives the times of the samples, from 0, and their errors in degrees. An offset that is
    one number lies in a random direction. `stays` sets the seconds of the first looks.
    """
    looks = _looks(rules, command, fov, rng, spare)
    looks[: len(stays)] = [(place, stay) for (place, _), stay in zip(looks, stays, strict=False)]
    path = route([(CENTRE, LEAD_IN), *looks, (CENTRE, LEAD_IN)], fov, rng)
    angle = rng.uniform(0, 2 * np.pi)
    way = np.ones(2) if np.ndim(offset_deg) else np.array([np.cos(angle), np.sin(angle)])
    return track(path, noise or tracker_noise(path[0][-1], rng), offset_deg * way, fov)


def simulate_targets(
    places: Sequence[tuple[float, float]],
    seconds: float,
    fov: Fov,
    rng: np.random.Generator,
    offset_deg: Array,
    noise: Samples | None = None,
) -> Samples:
    """Gaze that follows a target from place to place, with the target's position."""
    targets = np.array(places)
    path = route([(place, seconds) for place in targets], fov, rng)
    samples = track(path, noise or tracker_noise(path[0][-1], rng), offset_deg, fov)
    # Each look ends at every fourth corner of the path, and the target moves a little sooner.
    shown = np.searchsorted(path[0][1:-1:4] - REACTION, samples.t)
    samples.target_x, samples.target_y = targets[shown].T
    return samples


def simulate_home(rules: Rules, fov: Fov, seed: int = 0) -> Iterator[Samples]:
    """Endless gaze from t = 0: a few idle seconds, then the next command, and so on."""
    commands = [c for c in rules.commands if all(z.drawn for z in _zones(rules, c))]
    if not commands:
        raise GazestreamError("nothing to simulate: no dwell or gesture has zones with a shape")
    commands.sort(key=lambda command: ACTIONS[command.action])  # so that a pause is resumed at once
    rng, start = np.random.default_rng(seed), 0.0
    for command in cycle(commands):
        idle = [(rng.normal(CENTRE, 0.06), rng.uniform(0.2, 0.5)) for _ in range(8)]
        path = route([*idle, *_looks(rules, command, fov, rng, SPARE)], fov, rng)
        samples = track(path, tracker_noise(path[0][-1], rng), np.array([0.5, 0.5]), fov)
        samples.t += start
        start = samples.t[-1] + 1 / 60
        yield samples
