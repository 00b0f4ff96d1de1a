"""A lab, a car and a home: their settings, and simulated gaze that uses their features."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import tomli_w

from gazestream import Samples, shipped
from gazestream.live.mqtt.payloads import write_frame
from gazestream.settings import StreamSettings
from support.gaze import simulated
from support.packets import packet
from support.scripted import cabin, config, named, positions

SCREEN = 1920, 1080
WORDS = [(192 * column, 108 * row) for row in range(10) for column in range(10)]
TEXTS = [f"text-{number}" for number in range(20)]
TRIAL = 10
"""Seconds."""
DRIVE = [
    ("open", 14, "forward"),
    ("open", 0.8, "left_mirror"),
    ("open", 4, "forward"),
    ("open", 4, "center_stack"),
    ("open", 7, "forward"),
    ("shut", 1.6, "forward"),
    ("open", 6, "forward"),
    ("hidden", 2.6, "left_window"),
]
"""The eyes, the seconds and the zone of each step."""


def study_settings() -> dict:
    """Twenty texts, with a zone for each of their hundred words."""
    zones = [
        {"name": f"w{i}", "stimulus": text, "rect": [x, y, x + 192, y + 108], "unit": "px"}
        for text in TEXTS
        for i, (x, y) in enumerate(WORDS)
    ]
    return {"screen": SCREEN, "zones": zones}


def write_config(folder: Path) -> Path:
    """Streams named `lab-…`, `car-…` and `home-…` get those settings, and others the defaults."""
    tables = {"lab-*": study_settings()}
    keys = {*StreamSettings.model_fields, "zones", "gestures", "attention", "controls"}
    for name in "car", "home":
        table = tomllib.loads(shipped.find(name, "config", ".toml").read_text(encoding="utf-8"))
        tables[f"{name}-*"] = {key: value for key, value in table.items() if key in keys}
    settings = {"teach_folder": str(folder / "teach"), "streams": tables}
    (path := folder / "users.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
    return path


def looped(gaze: Samples, start: int, count: int, rate: int) -> Samples:
    """These rows of gaze that repeats for ever."""
    rows = np.arange(start, start + count)
    return replace(gaze[rows % len(gaze)], t=rows / rate)


def reader(rate: int) -> Samples:
    return simulated(600, rate=rate)


def in_trials(gaze: Samples) -> Samples:
    """With the columns of an experiment: pupil sizes, and a new text for each trial."""
    trial = (gaze.t // TRIAL).astype(int)
    return replace(
        gaze,
        pupil=(4 + np.sin(gaze.t)).astype(np.float32),
        trial=trial.astype(str).astype(object),
        stimulus=np.array(TEXTS, object)[trial % len(TEXTS)],
    )


def marker(t: float) -> bytes:
    trial = int(t // TRIAL)
    return json.dumps({"t": t, "trial": trial, "stimulus": TEXTS[trial % len(TEXTS)]}).encode()


def driver(rate: int) -> Samples:
    """Angles, head pose and eyelids."""
    return cabin(DRIVE, rate)


def driver_zones(rate: int) -> Samples:
    return named([(zone, seconds) for _, seconds, zone in DRIVE], rate)


def resident(rate: int) -> Samples:
    """Switches the lamp every four seconds."""
    gaze = positions(config("home"), [("lamp", 0.7), ("confirm", 0.7), ("screen", 2.6)], rate)
    jitter = np.random.default_rng(0).normal(0, 0.002, (2, len(gaze))).astype(np.float32)
    return Samples(gaze.t, gaze.x + jitter[0], gaze.y + jitter[1])


def gaze_packet(stream: str, samples: Samples) -> bytes:
    kind, payload = write_frame(samples)
    return packet(f"gazestream/{stream}/{kind}", payload)
