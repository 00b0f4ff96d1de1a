"""The moments at which one trial gives way to the next."""

from bisect import bisect_right, insort
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError

MAX_MARKS = 4096


class Label(NamedTuple):
    """A trial lasts while this stays the same."""

    trial: str | None = None
    stimulus: str | None = None

    @classmethod
    def of(cls, trial: object, stimulus: object) -> "Label":
        """From names or numbers. Empty text, None and NaN are no name."""
        return cls(_name(trial), _name(stimulus))


def _name(value: object) -> str | None:
    return None if value is None or value != value else str(value).strip() or None


NO_TRIAL = Label()


class Marker(NamedTuple):
    """What an experiment sends. Without a time, it holds from the next sample."""

    t: float | None
    trial: str | None = None
    stimulus: str | None = None


class Mark(NamedTuple):
    """From `t` on, samples have this label."""

    t: float
    label: Label
    timed: bool
    """Its marker stated the time, so may have overtaken another. Others came in line with gaze."""


@dataclass(slots=True)
class Marks:
    first: Label = NO_TRIAL
    """The label before all of `waiting`."""
    waiting: list[Mark] = field(default_factory=list)
    """In order of time."""

    def add(self, mark: Mark) -> None:
        if len(self.waiting) >= MAX_MARKS:
            raise GazestreamError(f"more than {MAX_MARKS:,} markers wait for their gaze")
        # A trial may start at the very time that another ends, and either marker may come first.
        insort(self.waiting, mark, key=lambda m: (m.t, not m.timed or m.label != NO_TRIAL))

    def at(self, t: float) -> Label:
        passed = bisect_right(self.waiting, t, key=_time) if self.waiting else 0
        return self.waiting[passed - 1].label if passed else self.first

    def pass_first(self) -> None:
        self.first = self.waiting.pop(0).label

    def columns(self, t: Array) -> tuple[Array, Array]:
        """The trial and the stimulus at each time, as `Samples` holds them."""
        labels = [self.first, *(mark.label for mark in self.waiting)]
        names = np.array([[name or "" for name in label] for label in labels], object)
        found = names[np.searchsorted([mark.t for mark in self.waiting], t, "right")]
        return found[:, 0], found[:, 1]


def _time(mark: Mark) -> float:
    return mark.t


def runs(samples: Samples) -> list[tuple[int, int, Label]]:
    """The start, the stop and the label of each run of rows with one trial and stimulus."""
    count, columns = len(samples), (samples.trial, samples.stimulus)
    if samples.trial is None and samples.stimulus is None:
        return [(0, count, NO_TRIAL)] if count else []
    edges = {0} if count else set()
    for names in columns:
        if names is not None:
            if (names := np.asarray(names)).shape != (count,):
                raise GazestreamError("trial and stimulus must be flat arrays as long as t")
            if count > 1:
                edges.update(row + 1 for row in (names[1:] != names[:-1]).nonzero()[0].tolist())
    starts: dict[int, Label] = {}
    last = None
    for row in sorted(edges):
        if (label := Label.of(*[None if c is None else c[row] for c in columns])) != last:
            starts[row] = last = label
    stops = [*starts, count][1:]
    return [(a, b, label) for (a, label), b in zip(starts.items(), stops, strict=True)]
