"""The fixation detector beside pymovements: agreement with the coders of `lund`, and speed."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream.core.events import SECOND
from gazestream.core.jit import Array
from gazestream.core.samples import Samples
from gazestream.core.signal.fixations import MAX_GAP
from support.lund import CODERS, FOV, Detector, Viewing, degrade, kappas, ours, read_lund

TRACKERS = [(30, 0.1, 0.0), (60, 0.3, 0.1), (120, 0.15, 0.1), (300, 0.5, 0.2)]
"""Poorer trackers to imitate: Hz, degrees of noise on each axis, and the share lost."""


def bridge(viewing: Viewing) -> Viewing:
    """Interpolate the brief loss that we bridge, as a user of pymovements would."""
    t, x, y = viewing.samples.t, viewing.samples.x, viewing.samples.y
    valid = np.isfinite(x)
    gaps = np.diff(t[valid], prepend=-np.inf, append=np.inf)[np.searchsorted(t[valid], t)]
    x, y = (np.where(gaps <= MAX_GAP / SECOND, np.interp(t, t[valid], v[valid]), v) for v in (x, y))
    return Viewing(Samples(t, x, y), viewing.coded)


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
