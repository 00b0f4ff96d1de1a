"""Simulated gaze with all that a real tracker does to its clock."""

import numpy as np

from support.gaze import STYLES, simulated
from support.scripted import named


def rough(seed):
    """Gaze with holes, repeats, late samples, a stray stamp and a clock that starts again."""
    rng = np.random.default_rng(seed)
    samples = simulated(15, STYLES[seed % 3], seed, rng.choice([30, 60, 250]))
    samples.t = np.round(samples.t + rng.uniform(0, 0.002, len(samples)), 4)
    at = rng.integers(1, len(samples) - 1, 6)
    samples.t[at[0] :] += rng.choice([0, 0.3, 3, 4000, -500])
    samples.t[at[1]] += rng.choice([0, 1e5, -0.05])
    samples.t[at[2]] = samples.t[at[2] - 1]
    samples.x[at[3] : at[3] + 40] = np.nan
    return samples


def glances(seed):
    rng = np.random.default_rng(seed)
    zones = ["forward", "center_stack", "left_mirror", ""]
    script = [(rng.choice(zones), round(rng.uniform(0.1, 4), 1)) for _ in range(20)]
    return named(script, rng.choice([0, 10, 60]))
