"""Simulated signals that no eye makes: what a broken tracker, a test pattern or a mouse gives."""

import numpy as np

from gazestream.core.samples import Array, Fov, Samples

KINDS = {"stuck": 0.05, "circle": 0.2, "sweep": 0.12, "jumps": 0.35, "cloud": 0.16, "walk": 0.12}
"""How often each kind is drawn. Those that are most like gaze need the most examples."""


def simulate_fault(seconds: float, fov: Fov, rng: np.random.Generator) -> Samples:
    """Gaze that is stuck, follows a pattern, or moves at random, at any rate and noise."""
    t = np.arange(0, seconds, 1 / rng.choice([25, 30, 60, 120, 250]))
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    centre, noise = rng.uniform(0.3, 0.7, 2), rng.choice([0, 0, 0.05, 0.1, 0.3])
    if kind == "stuck":
        path, noise = np.tile(rng.uniform(0, 1, 2), (len(t), 1)), rng.uniform(0, 0.01)
    elif kind == "jumps":
        path = _jumps(t, rng)
    elif kind == "cloud":
        path = rng.normal(centre, _log_uniform(0.0005, 0.4, rng), (len(t), 2))
    elif kind == "walk":
        step = _log_uniform(0.02, 0.6, rng) * np.sqrt(seconds / len(t))
        path = np.abs((centre + np.cumsum(rng.normal(0, step, (len(t), 2)), axis=0) + 1) % 2 - 1)
    else:
        turns = rng.choice([-1, 1]) * t / _log_uniform(0.3, 15, rng) + rng.uniform()
        if kind == "sweep":
            along = [np.abs(turns % 1 * 4 - 2) - 1, np.sin(2 * np.pi * turns), turns % 1 * 2 - 1]
            angle = rng.choice([0, rng.uniform(0, np.pi)])
            wave = np.outer(along[rng.integers(3)], [np.cos(angle), np.sin(angle)])
        else:
            ratio = rng.choice([1, 1, _log_uniform(0.3, 3, rng)])
            wave = np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns * ratio)]
        path = centre + wave * _log_uniform(0.05, 0.5, rng) * rng.uniform(0.6, 1.2, 2)
    x, y = (path + rng.normal(0, noise, path.shape) / fov).T.astype(np.float32)
    return Samples(t, x, y)


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.uniform())


def _jumps(t: Array, rng: np.random.Generator) -> Array:
    """A new place, anywhere, at each sample or after each short stay."""
    margin = rng.choice([0, 0, 0.1])
    places = rng.uniform(margin, 1 - margin, (len(t), 2))
    if rng.uniform() < 0.35:
        return places
    spread = rng.choice([0, 0.3, 0.6])
    stays = _log_uniform(0.1, 0.8, rng) * rng.uniform(1 - spread, 1 + spread, len(t))
    return places[np.minimum(np.searchsorted(np.cumsum(stays), t), len(t) - 1)]
