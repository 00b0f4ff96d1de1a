"""False commands from real idle gaze, against the success of simulated deliberate ones."""

import tomllib
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream import shipped
from gazestream.core.engine import Engine
from gazestream.core.messages import Event
from gazestream.core.rules.gestures import PRESETS
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples
from gazestream.core.signal.zones import Command
from gazestream.recordings import Recording, read_dataset
from gazestream.recordings.simulate.commands import LEAD_IN, REACTION, simulate_command

ATTEMPTS = 2000
"""For each half of the people."""
NOISE_SECONDS = 8
LONGEST_BLINK = 0.5
FASTER = [(0.25, 0.2), (0.25, 0.6)]
SACCADE = 0.05
"""Seconds from the middle of the view to a control."""
LONG_LOOK = 4.0
"""Seconds for which a viewer waits for a ring to fill."""

Noise = tuple[Fov, Samples]


def config(name: str) -> Rules:
    tables = tomllib.loads(shipped.find(name, "config", ".toml").read_text(encoding="utf-8"))
    return Rules(**{key: tables[key] for key in Rules.model_fields if key in tables})


def schemes(home: Rules) -> dict[str, Rules]:
    """The shipped controls with a plain dwell, with each preset, and tuned for speed."""
    devices = [gesture for gesture in home.gestures if not gesture.action]
    controls = [zone for zone in home.zones if zone.name in {g.zones[0] for g in devices}]
    found = {}
    for dwell in (0.8, 3):
        zones = [dict(zone) | {"dwell": dwell} for zone in controls]
        found[f"dwell {dwell} s"] = Rules(zones=zones, controls=home.controls)
    for preset in PRESETS:
        found[preset] = Rules(**dict(home) | {"controls": dict(home.controls) | {"preset": preset}})
    for hold, gap in FASTER:
        gestures = [dict(gesture) | {"hold": hold, "gap": gap} for gesture in devices]
        found[f"hold {hold} s, gap {gap} s"] = Rules(**dict(home) | {"gestures": gestures})
    return found


def halves(data: Path) -> dict[str, list[Recording]]:
    """Every other person of each data set. The shipped scheme was chosen on the first half."""
    found: dict[str, list[Recording]] = {"tuning": [], "held out": []}
    for name in ("sedentary", "desktop"):
        recordings = read_dataset(data / name)
        people = sorted({r.subject for r in recordings})
        for r in recordings:
            found["held out" if people.index(r.subject) % 2 else "tuning"].append(r)
    return found


def real_noise(recordings: list[Recording], rng: np.random.Generator) -> list[Noise]:
    """Stretches of real gaze less their running median: timing, noise, spikes and blinks."""
    found = []
    while len(found) < ATTEMPTS:
        recording = recordings[rng.integers(len(recordings))]
        t, fov = recording.samples.t, recording.fov
        start = rng.uniform(t[0], t[-1] - NOISE_SECONDS)
        s = recording.samples[slice(*np.searchsorted(t, [start, start + NOISE_SECONDS]))]
        if np.diff([start, *s.t, start + NOISE_SECONDS]).max() <= LONGEST_BLINK:
            x, y = (
                (v - median_filter(v, 15)) * size for v, size in zip((s.x, s.y), fov, strict=True)
            )
            found.append((fov, Samples(s.t - s.t[0], x, y)))
    return found


def events(engine: Engine, samples: Samples, paused: bool = False) -> list[Event]:
    stream = engine.stream("viewer")
    if paused:
        stream.pause()
    return [m for m in stream.push(samples) + stream.finish() if isinstance(m, Event)]


def watching(engine: Engine, command: Command, noise: Noise, seed: int) -> Samples:
    """An attempt by a viewer who watches the board, and moves on when the ring is full."""

    def attempt(*stays: float) -> Samples:
        rng = np.random.default_rng(seed)  # the same saccades each time
        return simulate_command(engine.rules, command, noise[0], rng, noise[1], stays=stays)

    patient = attempt(LONG_LOOK, LONG_LOOK)
    full = [m.t for m in engine.stream().push(patient) if m.type == "dwell" and m.progress == 1]
    reaction = REACTION * np.random.default_rng([seed, 1]).lognormal(0, 0.3)
    return attempt(full[0] - LEAD_IN - SACCADE + reaction, LONG_LOOK) if full else patient


def trial(name: str, rules: Rules, idle: list[Recording], noises: list[Noise]) -> list[Figure]:
    """An attempt succeeds if it fires its own command, and nothing else."""
    engines = {fov: Engine(model=None, rules=rules, fov=fov) for fov in dict(noises)}
    commands, figures = [command for command in rules.commands if not command.action], []
    for viewer in ("with the board", "without"):
        rng, seconds = np.random.default_rng(0), []
        for i, (fov, noise) in enumerate(noises):
            command = commands[i % len(commands)]
            if viewer == "without":
                gaze = simulate_command(rules, command, fov, rng, noise)
            else:
                gaze = watching(engines[fov], command, (fov, noise), i)
            fired = events(engines[fov], gaze)
            if [event.name for event in fired] == [command.name]:
                seconds.append(fired[0].t - LEAD_IN)
        success = 100 * len(seconds) / len(noises)
        figures.append(Figure(f"{name}, {viewer}: simulated commands that succeed", success, "%"))
        figures.append(Figure(f"{name}, {viewer}: median time", float(np.median(seconds)), "s"))
    hours = sum(np.ptp(r.samples.t) for r in idle) / 3600
    false = sum(len(events(engines[r.fov], r.samples)) for r in idle)
    figures.append(Figure(f"{name}: false commands in {hours:.1f} h", false, ""))
    if len(commands) < len(rules.commands):
        woken = sum(bool(events(engines[r.fov], r.samples, paused=True)) for r in idle)
        figures.append(Figure(f"{name}: rests ended by idle gaze", woken, ""))
    return figures


def cost(name: str, recording: Recording) -> Figure:
    """The engine's time for a 20 ms frame of 500 Hz gaze, with a config's rules and without."""
    s = recording.samples
    t = np.arange(s.t[0], s.t[-1], 0.002)
    gaze = Samples(t, *(np.interp(t, s.t, v).astype(np.float32) for v in (s.x, s.y)))
    frames = [gaze[i : i + 10] for i in range(0, len(gaze), 10)]

    def microseconds(rules: Rules) -> float:
        def push_all() -> None:
            stream = Engine(model=None, rules=rules, fov=recording.fov).stream("viewer")
            for frame in frames:
                stream.push(frame)

        return cpu_seconds(push_all, 7) / len(frames) * 1e6

    work = f"a frame through the engine with the {name} config"
    return Figure(work, microseconds(config(name)), "µs", "no rules", microseconds(Rules()))


def run(data: Path) -> list[Figure]:
    home, figures = config("home"), []
    for half, recordings in halves(data).items():
        noises = real_noise(recordings, np.random.default_rng(0))
        for name, rules in schemes(home).items():
            figures += trial(f"{half}, {name}", rules, recordings, noises)
    return [*figures, cost("car", recordings[0]), cost("home", recordings[0])]


if __name__ == "__main__":
    main(run)
