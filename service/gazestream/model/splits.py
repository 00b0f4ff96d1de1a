"""Folds that keep a data set, a person, a recording or a stretch of time on one side."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, cycle
from typing import Literal, get_args

import numpy as np

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.windows import cut, duration
from gazestream.recordings import Recording

By = Literal["datasets", "people", "recordings", "time"]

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
        for tested in self.tested:
            yield list(compress(self.recordings, ~tested)), list(compress(self.recordings, tested))

    @property
    def tested(self) -> Array:
        """For each fold, whether it tests each recording."""
        return np.unique(self.folds)[:, None] == self.folds


def split(recordings: Sequence[Recording], count: int, by: By) -> Split:
    """Up to `count` folds, each of which leaves every class something to train on."""
    if by == "datasets":
        _check_people_apart(recordings)
    owners = [(r.dataset if by == "datasets" else r.subject) or "" for r in recordings]
    pairs = sorted({(r.label or "", owner) for r, owner in zip(recordings, owners, strict=True)})
    if by in ("datasets", "people"):
        folds = _deal(owners, sorted(owners), count)
        if _classes_in_one_fold(recordings, folds):  # deal again, rare classes first
            sizes = Counter(label for label, _ in pairs)
            folds = _deal(owners, [o for _, o in sorted(pairs, key=lambda p: sizes[p[0]])], count)
    elif by == "recordings":
        turns = {r.label: cycle(range(count)) for r in recordings}
        folds = [next(turns[r.label]) for r in recordings]
    else:
        stretches = [pair for r in recordings for pair in _stretches(r, min(count, 3))]
        recordings, folds = [r for r, _ in stretches], [fold for _, fold in stretches]
    for label in _classes_in_one_fold(recordings, folds):
        who = ", ".join(owner or "one" for name, owner in pairs if name == label)
        only = {
            "datasets": f"comes only from {who}",
            "people": f"comes only from {who}",
            "recordings": "has only one recording",
            "time": f"is too short to cut; it needs a recording of {3 * MIN_STRETCH + 2 * GAP:g} s",
        }
        raise GazestreamError(f"{by} cannot be held out: the class {label!r} {only[by]}")
    return Split(by, recordings, folds)


def best_split(recordings: Sequence[Recording], count: int, strictest: By = "people") -> Split:
    """The strictest split that the data allows."""
    kinds = get_args(By)
    *stricter, last = kinds[kinds.index(strictest) :]
    for by in stricter:
        try:
            return split(recordings, count, by)
        except GazestreamError:
            continue
    return split(recordings, count, last)


def training_split(recordings: Sequence[Recording], count: int, strictest: By = "people") -> Split:
    """As `best_split`, or else with a class's only recording in halves: unfit for a test."""
    try:
        return best_split(recordings, count, strictest)
    except GazestreamError:
        sizes = Counter(r.label for r in recordings)
        parts = [p for r in recordings for p in (_halves(r) if sizes[r.label] == 1 else [r])]
        return replace(split(parts, count, "recordings"), by="time")


def _check_people_apart(recordings: Sequence[Recording]) -> None:
    homes: dict[str | None, str | None] = {}
    for r in recordings:
        if homes.setdefault(r.subject, r.dataset) != r.dataset:
            raise GazestreamError(
                f"data sets cannot be held out: {r.subject} is in both {homes[r.subject]} and "
                f"{r.dataset}; if ids hold only within a data set, say so with --local-ids"
            )


def _deal(owners: Sequence[str], order: Sequence[str], count: int) -> list[int]:
    """The fold of each recording's owner, when the owners are dealt out in this order."""
    places = {name: i for i, name in enumerate(dict.fromkeys(order))}
    return [places[owner] % count for owner in owners]


def _classes_in_one_fold(recordings: Sequence[Recording], folds: Sequence[int]) -> list[str | None]:
    """The classes that lie in one fold alone."""
    held = defaultdict(set)
    for recording, fold in zip(recordings, folds, strict=True):
        held[recording.label].add(fold)
    return [label for label, places in held.items() if len(places) < 2]


def _halves(recording: Recording) -> list[Recording]:
    half = duration(recording.samples) / 2
    parts = [cut(recording.samples, start, start + half) for start in (0, half)]
    if min(map(len, parts)) < 2:
        raise GazestreamError(f"the class {recording.label!r} has too little gaze")
    return [replace(recording, samples=part) for part in parts]


def _stretches(recording: Recording, count: int) -> list[tuple[Recording, int]]:
    length = (duration(recording.samples) - GAP * (count - 1)) / count
    if length < MIN_STRETCH:
        return [(recording, 0)]
    starts = np.arange(count) * (length + GAP)
    parts = [cut(recording.samples, start, start + length) for start in starts]
    return [(replace(recording, samples=part), k) for k, part in enumerate(parts) if len(part)]
