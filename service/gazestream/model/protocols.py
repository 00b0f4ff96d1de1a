"""The two ways a model is tried: on cold windows, and on a stream that switches activity."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from gazestream.core.engine import Engine
from gazestream.core.events import PREDICTION, of_kind
from gazestream.core.samples import Array, Samples
from gazestream.model.windows import cold_windows, duration, switching
from gazestream.recordings import Recording


@dataclass(frozen=True)
class Outcomes:
    """Predictions beside the truth, one to a row. Classes are indexes into the model's."""

    truth: Array
    subject: Array
    age: Array
    """Seconds since the stream began."""
    probabilities: Array
    reason: Array
    """An index into REASONS; 0 is an answer."""
    oddness: Array
    """How unnatural the gaze is, and how rare its words are."""
    dataset: Array

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Array) -> "Outcomes":
        return Outcomes(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def guess(self) -> Array:
        return self.probabilities.argmax(axis=1)

    @property
    def balance(self) -> Array:
        """Weights that sum to 1: equal for each class, and within it for each data set."""
        datasets = np.unique(self.dataset, return_inverse=True)[1]
        groups, group, sizes = np.unique(
            np.c_[self.truth, datasets], axis=0, return_inverse=True, return_counts=True
        )
        weights = 1 / sizes[group.ravel()] / np.bincount(groups[:, 0])[self.truth]
        return weights / weights.sum()

    @staticmethod
    def join(parts: Iterable["Outcomes"]) -> "Outcomes":
        columns = zip(*([getattr(p, f.name) for f in fields(p)] for p in parts), strict=True)
        return Outcomes(*map(np.concatenate, columns))


def cold(
    engine: Engine,
    recordings: Sequence[Recording],
    length: float,
    every: float = 10.0,
    ages: Sequence[float] = (np.inf,),
) -> Outcomes:
    """Each window is a fresh stream, scored at its last sample, or at these `ages`."""
    parts = []
    for recording in recordings:
        truth = engine.model.classes.index(recording.label or "")
        for window in cold_windows(recording.samples, length, every):
            times = np.unique(np.minimum(ages, duration(window)))
            parts.append(_at(engine, recording, window, times, np.full(len(times), truth)))
    return Outcomes.join(parts)


def switches(engine: Engine, recordings: Sequence[Recording]) -> Outcomes:
    """Each person's recordings as one stream, scored by the latest prediction at each second."""
    people, parts = defaultdict(list), []
    for recording in recordings:
        people[recording.subject].append(recording)
    for own in people.values():
        joined, starts, labels = switching(own)
        times = np.arange(1, duration(joined.samples))
        truth = np.array([engine.model.classes.index(label) for label in labels])
        bouts = np.searchsorted(starts, times) - 1
        parts.append(_at(engine, joined, joined.samples, times, truth[bouts]))
    return Outcomes.join(parts)


def _at(engine: Engine, source: Recording, samples: Samples, ages: Array, truth: Array) -> Outcomes:
    """The latest prediction at each age, of a fresh stream."""
    rows = engine.stream(fov=source.fov, setup=source.setup).rows(samples, finish=True)
    rows = of_kind(rows, PREDICTION)
    latest = np.searchsorted(rows["t"], samples.t[0] + ages + 1e-6) - 1
    known = latest >= 0
    rows = rows[latest[known]]
    subject, dataset = (
        np.full(len(rows), n or "", object) for n in (source.subject, source.dataset)
    )
    said, shares = rows["prediction"], rows["probabilities"][:, : len(engine.model.classes)]
    oddness = np.column_stack([said["unnatural"], said["rarity"]])
    return Outcomes(truth[known], subject, ages[known], shares, said["reason"], oddness, dataset)
