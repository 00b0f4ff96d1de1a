"""Folds that keep a person, or failing that a recording or a stretch of time, on one side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Literal, get_args

import numpy as np

from gazestream.errors import GazestreamError
from gazestream.model.windows import cut, duration
from gazestream.recordings import Recording

By = Literal["people", "recordings", "time"]

GAP = 2.0
"""Seconds that are left out between two stretches of one recording."""
MIN_STRETCH = 3.0


@dataclass(frozen=True)
class Split:
    by: By
    recordings: Sequence[Recording]
    folds: Sequence[int]
    """The fold that tests each recording."""

    def __iter__(self) -> Iterator[tuple[list[Recording], list[Recording]]]:
        """Each fold's training and test recordings."""
        pairs = list(zip(self.recordings, self.folds, strict=True))
        for fold in sorted(set(self.folds)):
            yield [r for r, k in pairs if k != fold], [r for r, k in pairs if k == fold]


def split(recordings: Sequence[Recording], count: int, by: By) -> Split:
    """Up to `count` folds, each of which leaves every class something to train on."""
    if by == "people":
        people = {name: i for i, name in enumerate(sorted({r.subject or "" for r in recordings}))}
        folds = [people[r.subject or ""] % count for r in recordings]
    elif by == "recordings":
        turns = {r.label: cycle(range(count)) for r in recordings}
        folds = [next(turns[r.label]) for r in recordings]
    else:
        stretches = [pair for r in recordings for pair in _stretches(r, min(count, 3))]
        recordings, folds = [r for r, _ in stretches], [fold for _, fold in stretches]
    held = defaultdict(list)
    for recording, fold in zip(recordings, folds, strict=True):
        held[recording.label].append((fold, recording.subject))
    for label, places in held.items():
        if len({fold for fold, _ in places}) < 2:
            who = ", ".join(sorted({str(subject) for _, subject in places}))
            only = {
                "people": f"comes only from {who}",
                "recordings": "has only one recording",
                "time": "is too short to cut",
            }
            raise GazestreamError(f"{by} cannot be held out: the class {label!r} {only[by]}")
    return Split(by, recordings, folds)


def best_split(recordings: Sequence[Recording], count: int) -> Split:
    """The strictest split that the data allows."""
    *stricter, last = get_args(By)
    for by in stricter:
        try:
            return split(recordings, count, by)
        except GazestreamError:
            continue
    return split(recordings, count, last)


def _stretches(recording: Recording, count: int) -> list[tuple[Recording, int]]:
    length = (duration(recording.samples) - GAP * (count - 1)) / count
    if length < MIN_STRETCH:
        return [(recording, 0)]
    starts = np.arange(count) * (length + GAP)
    parts = [cut(recording.samples, start, start + length) for start in starts]
    return [(replace(recording, samples=part), k) for k, part in enumerate(parts) if len(part)]
