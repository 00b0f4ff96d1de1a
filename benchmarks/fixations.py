"""The fixation detector beside pymovements: agreement with the coders of `lund`, and speed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream.core.events import SECOND
from gazestream.core.jit import Array
from gazestream.core.samples import Fov, Samples
from gazestream.core.scanpath import find_fixations
from gazestream.core.signal.fixations import MAX_GAP
from gazestream.recordings import read_recordings

FOV = Fov(31.7, 25.2)
CODERS = ("coder_mn", "coder_ra")
TRACKERS = [(30, 0.1, 0.0), (60, 0.3, 0.1), (120, 0.15, 0.1), (300, 0.5, 0.2)]
"""Poorer trackers to imitate: Hz, degrees of noise on each axis, and the share lost."""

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


def bridge(viewing: Viewing) -> Viewing:
    """Interpolate the brief loss that we bridge, as a user of pymovements would."""
    t, x, y = viewing.samples.t, viewing.samples.x, viewing.samples.y
    valid = np.isfinite(x)
    gaps = np.diff(t[valid], prepend=-np.inf, append=np.inf)[np.searchsorted(t[valid], t)]
    x, y = (np.where(gaps <= MAX_GAP / SECOND, np.interp(t, t[valid], v[valid]), v) for v in (x, y))
    return Viewing(Samples(t, x, y), viewing.coded)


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


def peer(method: str, threshold: float, shortest: float, samples: Samples) -> Array:
    """pymovements wants even, whole timestamps, so it counts in samples."""
    from pymovements.events import idt, ivt
    from pymovements.transforms.numpy import pos2vel

    hz = 1 / np.diff(samples.t).mean()
    degrees = np.column_stack([samples.x, samples.y]) * FOV
    least = max(2, round(shortest * hz))
    if method == "I-VT":
        velocity = pos2vel(degrees, sampling_rate=hz, method="smooth" if hz > 150 else "preceding")
        events = ivt(velocity, minimum_duration=least, velocity_threshold=threshold)
    else:
        events = idt(degrees, minimum_duration=least, dispersion_threshold=threshold)
    return samples.t[events.frame.select("onset", "offset").to_numpy().astype(int)]


def agreement(name: str, viewings: list[Viewing]) -> list[Figure]:
    """Our defaults, beside the peer's best threshold and shortest duration for these very files."""
    figures, own, bridged = [], kappas(ours, viewings), list(map(bridge, viewings))
    for method, thresholds in ("I-VT", (20, 30, 45, 70, 100, 200)), ("I-DT", (0.5, 1, 2, 4)):
        tried = [partial(peer, method, a, b) for a in thresholds for b in (0.04, 0.1)]
        best = max((kappas(detector, bridged) for detector in tried), key=sum)
        for coder, value, theirs in zip(CODERS, own, best, strict=True):
            figures.append(Figure(f"{name}, {coder}", value, "kappa", f"{method}, tuned", theirs))
    return figures


def speed(viewings: list[Viewing]) -> list[Figure]:
    def cost(detector: Detector) -> float:
        seconds = cpu_seconds(lambda: [detector(viewing.samples) for viewing in viewings])
        return 1e9 * seconds / sum(len(viewing.samples) for viewing in viewings)

    return [
        Figure("Detect, for each sample", cost(ours), "ns", name, cost(partial(peer, name, a, 0.1)))
        for name, a in (("I-VT", 20), ("I-DT", 1))
    ]


def run(data: Path) -> list[Figure]:
    images = read_lund(data)
    figures = agreement("Images", images) + agreement("Videos", read_lund(data, "video"))
    for hz, noise, lost in TRACKERS:
        name = f"Images at {hz} Hz, {noise}° noise, {lost:.0%} lost"
        figures += agreement(name, degrade(images, hz, noise, lost))
    return figures + speed(images)


if __name__ == "__main__":
    main(run)
