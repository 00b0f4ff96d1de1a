"""What a calibration gains: on real trackers' targets, and for simulated commands and drift."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, main
from benchmarks.midas import NOISE_SECONDS, Noise, config, halves, real_noise
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Array, Fov, join
from gazestream.core.signal.calibration import calibrate, looks_at_targets
from gazestream.core.signal.correction import Correction
from gazestream.errors import GazestreamError
from gazestream.live.home import summons
from gazestream.live.home.drift import Drift
from gazestream.live.home.targets import CHECKS, COLLECT, NINE, SETTLE, judge
from gazestream.recordings import Recording, read_dataset
from gazestream.recordings.simulate.commands import simulate_command, simulate_targets

PEOPLE, COMMANDS = 40, 50
"""Simulated people, each with a calibration of their own, and the commands that each gives."""
OFFSET_DEG = 4.0
DRIFT_DEG = 0.1
"""From one command to the next, always the same way."""


def real_targets(name: str, recordings: list[Recording]) -> list[Figure]:
    """Each target is left out of both the fit and the choice of its shape."""
    before, after = [], []
    for recording in recordings:
        looks, fov = looks_at_targets(recording.samples), recording.fov
        errors = []
        for place in np.unique(looks.targets, axis=0):
            left_out = (looks.targets == place).all(axis=1)
            try:
                correction = calibrate(looks.only(~left_out), fov)[0]
            except GazestreamError:
                correction = Correction()
            errors += [*looks.only(left_out).errors(correction, fov)]
        before.append(looks.errors(Correction(), fov).mean())
        after.append(np.mean(errors))
    work = f"{name}: error at targets left out"
    return [Figure(work, float(np.mean(after)), "°", "uncorrected", float(np.mean(before)))]


def on_the_board(noises: list[Noise], offset: Array, rng: np.random.Generator) -> Correction:
    fov = noises[0][0]
    noise = join([replace(n, t=n.t + i * NOISE_SECONDS) for i, (_, n) in enumerate(noises)])
    gaze = simulate_targets([*NINE, *CHECKS], SETTLE + COLLECT, fov, rng, offset, noise)
    return judge(looks_at_targets(gaze), Correction(), fov).correction or Correction()


def commands(
    rules: Rules, noises: list[Noise], calibrated: bool, drift: float = 0, follow: bool = False
) -> tuple[float, int]:
    """The percentage of commands that succeed, and how many went to another device."""
    rng, right, wrong = np.random.default_rng(0), 0, 0
    controls = [command for command in rules.commands if not command.action]
    by_view: dict[Fov, list[Noise]] = {}
    for noise in noises:
        by_view.setdefault(noise[0], []).append(noise)
    for person in range(PEOPLE):
        fov = noises[person][0]
        own = [by_view[fov][i] for i in rng.choice(len(by_view[fov]), COMMANDS + 3)]
        offset, way = (np.array([np.cos(a), np.sin(a)]) for a in rng.uniform(0, 2 * np.pi, 2))
        correction = on_the_board(own[:3], OFFSET_DEG * offset, rng) if calibrated else Correction()
        engine = Engine(None, rules, fov)
        for i, (_, noise) in enumerate(own[3:]):
            command, error = controls[i % len(controls)], OFFSET_DEG * offset + i * drift * way
            gaze = simulate_command(rules, command, fov, rng, noise, offset_deg=error)
            stream, follower = engine.corrected("", correction).stream(""), Drift()
            follower.see(stream.station.corrected(gaze))
            messages = stream.push(gaze)
            fired = [message.name for message in messages if message.type == "event"]
            right += fired == [command.name]
            wrong += any(name != command.name for name in fired)
            for message in messages if follow else ():
                shift = follower.hear(message, stream.station, stream.station.view())
                correction = correction if shift is None else correction.shifted(*shift)
    return 100 * right / (PEOPLE * COMMANDS), wrong


def run(data: Path) -> list[Figure]:
    figures = []
    for name in ("targets_etdq", "targets_phone"):
        figures += real_targets(name, read_dataset(data / "targets" / name))
    idle = halves(data)
    home, noises = config("home"), real_noise(idle["held out"], np.random.default_rng(0))
    for name, case in {
        "4° off": (False,),
        "4° off, calibrated": (True,),
        "calibrated, then 5° of drift": (True, DRIFT_DEG),
        "calibrated, then 5° of drift, followed": (True, DRIFT_DEG, True),
        "calibrated, no drift, followed": (True, 0, True),
    }.items():
        success, wrong = commands(home, noises, *case)
        figures.append(Figure(f"{name}: simulated commands that succeed", success, "%"))
        figures.append(Figure(f"{name}: sent to the wrong device", wrong, ""))
    for half, recordings in idle.items():
        pushed = (summons.listener().push(r.samples) for r in recordings)
        count = sum(message.type == "event" for messages in pushed for message in messages)
        figures.append(Figure(f"{half}: calibrations started by idle gaze", count, ""))
    return figures


if __name__ == "__main__":
    main(run)
