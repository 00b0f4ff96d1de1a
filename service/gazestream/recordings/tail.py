"""The end of a recording that is being written, with its markers turned into columns.

Samples go to the file at once. If a marker comes after its gaze, the last lines are written again.
"""

import math
from dataclasses import replace

import numpy as np

from gazestream.core.samples import Samples, join
from gazestream.core.signal.clock import LATE
from gazestream.core.trials.marks import NO_TRIAL, Label, Mark, Marker, Marks
from gazestream.core.trials.recent import KEPT


class Tail:
    def __init__(self) -> None:
        self.rewind: int | None = None
        """The size that the file must be cut back to, before `unwritten` is added."""
        self._marks, self._last = Marks(), -math.inf
        self._pending: list[Samples] = []
        self._sealed: list[Samples] = []
        """Pending samples of an earlier clock, which already have their trials."""
        self._written: list[tuple[int, Samples]] = []
        """The latest writes, each with its place in the file."""

    def add(self, samples: Samples) -> None:
        if samples.t[0] < self._last - LATE:  # a new clock
            self._sealed += [self._marked(part) for part in self._pending]
            self._pending, self._written = [], []
            self._pass_marks(self._last + LATE)
        self._pending.append(samples)
        self._last = float(samples.t[-1])

    def mark(self, marker: Marker) -> None:
        t = math.nextafter(self._last, math.inf) if marker.t is None else marker.t
        self._marks.add(Mark(t, Label.of(marker.trial, marker.stimulus), marker.t is not None))
        while self._written and self._written[-1][1].t.max() >= t:
            self.rewind, samples = self._written.pop()
            self._pending.insert(0, samples)

    def unwritten(self) -> Samples | None:
        if len(self._pending) > 1:
            self._pending = [join(self._pending)]
        parts = [*self._sealed, *map(self._marked, self._pending)]
        return join(parts) if parts else None

    def moved(self) -> None:
        """The file has been rewritten, so the places in it are no longer known."""
        self._written = []

    def written(self, place: int) -> None:
        """What `unwritten` gave is now in the file, from this place on."""
        if not self._sealed:
            self._written.append((place, self._pending[0]))
        self._pending, self._sealed = [], []
        self._written = [w for w in self._written if w[1].t[-1] >= self._last - KEPT]
        self._pass_marks(self._written[0][1].t[0] if self._written else self._last)

    def _pass_marks(self, until: float) -> None:
        while self._marks.waiting and self._marks.waiting[0].t <= until:
            self._marks.pass_first()

    def _marked(self, samples: Samples) -> Samples:
        """Rows that name their own trial or stimulus keep it."""
        if self._marks.first == NO_TRIAL and not self._marks.waiting:
            return samples
        none = np.full(len(samples), "", object)
        own = [none if names is None else names for names in (samples.trial, samples.stimulus)]
        named = (own[0] != "") | (own[1] != "")
        trial, stimulus = np.where(named, own, self._marks.columns(samples.t))
        return replace(samples, trial=trial, stimulus=stimulus)
