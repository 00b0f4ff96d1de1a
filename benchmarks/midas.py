"""False commands from real idle gaze, against the success of simulated deliberate ones."""

import tomllib
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream import shipped
from gazestream.core.messages import Event
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Samples
from gazestream.core.stream import Engine
from gazestream.recordings import Recording, read_dataset
from gazestream.recordings.simulate.commands import LEAD_IN, simulate_command

ATTEMPTS = 2000
"""For each half of the people."""
NOISE_SECONDS = 8
LONGEST_BLINK = 0.5

Noise = tuple[Fov, Samples]


def config(name: str) -> Rules:
    tables = tomllib.loads(shipped.find(name, "config", ".toml").read_text(encoding="utf-8"))
    return Rules(**{key: tables[key] for key in Rules.model_fields if key in tables})


def schemes(home: Rules) -> dict[str, Rules]:
    """The shipped controls with a plain dwell, and confirmed with other holds."""
    controls = [z for z in home.zones if z.name in {g.zones[0] for g in home.gestures}]
    found = {}
    for dwell in (0.4, 0.8, 1.5, 3, 5):
        zones = [dict(zone) | {"dwell": dwell} for zone in controls]
        found[f"dwell {dwell} s"] = Rules(zones=zones, controls=home.controls)
    for hold in (0.1, 0.2, 0.3, 0.4, 0.6):
        gestures = [dict(gesture) | {"hold": hold} for gesture in home.gestures]
        name = f"confirm {hold} s" + " (shipped)" * (hold == home.gestures[0].hold)
        found[name] = Rules(**dict(home) | {"gestures": gestures})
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


def events(engine: Engine, samples: Samples) -> list[Event]:
    stream = engine.stream("viewer")
    return [m for m in stream.push(samples) + stream.finish() if isinstance(m, Event)]


def trial(
    name: str, rules: Rules, idle: list[Recording], noises: list[Noise], **viewer: float
) -> list[Figure]:
    """An attempt succeeds if it fires its own command, and nothing else."""
    engines = {fov: Engine(model=None, rules=rules, fov=fov) for fov in dict(noises)}
    rng, seconds = np.random.default_rng(0), []
    for i, (fov, noise) in enumerate(noises):
        command = rules.commands[i % len(rules.commands)]
        fired = events(engines[fov], simulate_command(rules, command, fov, rng, noise, **viewer))
        if [event.name for event in fired] == [command.name]:
            seconds.append(fired[0].t - LEAD_IN)
    figures = [
        Figure(f"{name}: simulated commands that succeed", 100 * len(seconds) / len(noises), "%"),
        Figure(f"{name}: median time of one", float(np.median(seconds)), "s"),
    ]
    if idle:
        false = sum(len(events(engines[r.fov], r.samples)) for r in idle)
        hours = sum(np.ptp(r.samples.t) for r in idle) / 3600
        figures.append(Figure(f"{name}: false commands in {hours:.1f} h", false, ""))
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
        figures += trial(f"{half}, shipped, hurried looks", home, [], noises, spare=0.3)
        figures += trial(f"{half}, shipped, 2° offset", home, [], noises, offset_deg=2)
    return [*figures, cost("car", recordings[0]), cost("home", recordings[0])]


if __name__ == "__main__":
    main(run)
