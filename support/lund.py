"""The coded viewings of `lund`, and how well a fixation detector agrees with their coders."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gazestream.core.jit import Array
from gazestream.core.samples import Fov, Samples
from gazestream.core.scanpath import find_fixations
from gazestream.recordings import read_recordings

FOV = Fov(31.7, 25.2)
CODERS = ("coder_mn", "coder_ra")
Detector = Callable[[Samples], Array]
"""Gives the start and end of each fixation, in its first two columns."""


@dataclass
class Viewing:
    samples: Samples
    coded: Array
    """Whether each sample is in a fixation; a column for each coder."""


def read_lund(data: Path, kind: str = "img") -> list[Viewing]:
    viewings = []
    for path in sorted((data / "lund").glob(f"*_{kind}_*.csv")):
        samples = read_recordings(path)[0].samples
        coded = pl.read_csv(path, columns=list(CODERS)).to_numpy() == "fixation"
        timely = samples.t == np.maximum.accumulate(samples.t)  # three videos have a stray stamp
        viewings.append(Viewing(samples[timely], coded[timely]))
    return viewings


def degrade(viewings: list[Viewing], hz: int, noise: float, lost: float) -> list[Viewing]:
    """Thin to at most `hz`, then add seeded white noise and loss."""
    rng, poorer = np.random.default_rng(0), []
    for viewing in viewings:
        t = viewing.samples.t
        rows = np.unique(np.searchsorted(t, np.arange(t[0], t[-1], 1 / hz)))
        samples = viewing.samples[rows]
        loss = np.where(rng.random(len(rows)) < lost, np.nan, 0)
        samples.x += rng.normal(0, noise / FOV.width, len(rows)) + loss
        samples.y += rng.normal(0, noise / FOV.height, len(rows)) + loss
        poorer.append(Viewing(samples, viewing.coded[rows]))
    return poorer


def kappas(detector: Detector, viewings: list[Viewing]) -> Array:
    """Cohen's kappa against each coder, over the pooled samples: fixation or not."""
    inside = []
    for viewing in viewings:
        t, found = viewing.samples.t[:, None], detector(viewing.samples)
        inside.append(((t >= found[:, 0]) & (t <= found[:, 1])).any(axis=1))
    ours, coded = np.concatenate(inside)[:, None], np.concatenate([v.coded for v in viewings])
    chance = ours.mean() * coded.mean(axis=0) + (~ours).mean() * (~coded).mean(axis=0)
    return ((ours == coded).mean(axis=0) - chance) / (1 - chance)


def ours(samples: Samples) -> Array:
    return find_fixations(samples, FOV)
