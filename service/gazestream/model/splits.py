"""Folds that keep a person, or failing that a recording or a stretch of time, on one side."""

from collections import Counter, defaultdict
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
        folds = _deal(recordings, sorted(r.subject or "" for r in recordings), count)
        if _stranded(recordings, folds):  # the few people of a class may have met in one fold
            sizes = Counter(label for label, _ in {(r.label, r.subject) for r in recordings})
            order = sorted((sizes[r.label], r.label or "", r.subject or "") for r in recordings)
            folds = _deal(recordings, [name for *_, name in order], count)
    elif by == "recordings":
        turns = {r.label: cycle(range(count)) for r in recordings}
        folds = [next(turns[r.label]) for r in recordings]
    else:
        stretches = [pair for r in recordings for pair in _stretches(r, min(count, 3))]
        recordings, folds = [r for r, _ in stretches], [fold for _, fold in stretches]
    for label in _stranded(recordings, folds):
        who = ", ".join(sorted({str(r.subject) for r in recordings if r.label == label}))
        only = {
            "people": f"comes only from {who}",
            "recordings": "has only one recording",
            "time": f"is too short to cut; it needs a recording of {3 * MIN_STRETCH + 2 * GAP:g} s",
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


def training_split(recordings: Sequence[Recording], count: int) -> Split:
    """As `best_split`, or else with a class's only recording in halves: unfit for a test."""
    try:
        return best_split(recordings, count)
    except GazestreamError:
        sizes = Counter(r.label for r in recordings)
        parts = [p for r in recordings for p in (_halves(r) if sizes[r.label] == 1 else [r])]
        return replace(split(parts, count, "recordings"), by="time")


def _deal(recordings: Sequence[Recording], people: Sequence[str], count: int) -> list[int]:
    """Each recording's fold, when the people are dealt out in this order."""
    places = {name: i for i, name in enumerate(dict.fromkeys(people))}
    return [places[r.subject or ""] % count for r in recordings]


def _stranded(recordings: Sequence[Recording], folds: Sequence[int]) -> list[str | None]:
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
