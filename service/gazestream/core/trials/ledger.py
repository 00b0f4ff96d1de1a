"""One stream's trials. Files, live streams and Python all get their measures from here.

Samples and fixations wait in `Recent` until no marker can move them to another trial, and are then
counted. A trial is closed once the fixation across its edge has ended, since only then is its
centre known. Nothing else that the engine says waits for this.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from gazestream.core.messages import Fixation, Message, Prediction, Trial
from gazestream.core.signal.clock import LATE
from gazestream.core.trials.layout import Layout
from gazestream.core.trials.marks import NO_TRIAL, Label, Marks
from gazestream.core.trials.recent import KEPT, Recent
from gazestream.core.trials.tally import Tally

OVERTAKEN = 1.25
"""Seconds of gaze after a trial's start in which the marker that ended the last may still come."""
LONGEST_LOOK = 600.0
"""Seconds for which a fixation that does not end can hold a trial open."""

Layouts = Callable[[str | None], Layout]
"""By stimulus."""
Closed = list[tuple[Label, Tally]]


@dataclass(slots=True)
class Ledger:
    marks: Marks = field(default_factory=Marks)
    tally: Tally | None = None
    """Of the samples that are counted and have the label `marks.first`."""
    counted: float = -math.inf
    """Samples before this time are counted."""
    in_columns: Label = NO_TRIAL
    """What the samples' own `trial` and `stimulus` said last."""
    told: list[tuple[float, float]] = field(default_factory=list)
    """The start and end of trials that were published before they could be closed."""
    told_to: float = -math.inf
    whole: bool = False
    """Until a trial begins, count the stream as one."""

    def label(self, messages: list[Message], recent: Recent, layouts: Layouts) -> None:
        """Give predictions and fixations their trial, and fixations the zone of its stimulus."""
        times, marks = recent.times, self.marks
        for message in messages:
            if isinstance(message, Fixation):
                message.trial, message.stimulus = marks.at(message.start)
                message.zone = layouts(message.stimulus).zone((message.x, message.y))
            elif isinstance(message, Prediction):  # it may lie between samples, and is rounded
                before = bisect_right(times, message.t + 1e-6)
                sampled = times[before - 1] if before else -math.inf
                message.trial, message.stimulus = marks.at(sampled)

    def settle(self, recent: Recent, looking_since: float, layouts: Layouts) -> Closed:
        """Count what can no longer change. `looking_since` starts the look still in progress."""
        if not recent.times:
            return []
        closed = self._restart(recent, layouts) if recent.restarted else []
        now = recent.times[-1]
        known = min(now, max(looking_since, now - LONGEST_LOOK))
        passed = 0
        for number, mark in enumerate(self.marks.waiting, 1):
            if mark.t > known:
                break
            before = self.marks.waiting[number - 2].label if number > 1 else self.marks.first
            ends_trial = mark.label == NO_TRIAL and before != NO_TRIAL
            if ends_trial or not mark.timed or now - mark.t >= OVERTAKEN:
                passed = number
        closed += self._pass(passed, recent, layouts)
        if (safe := min(known, now - KEPT)) > self.counted + 1:
            self._count(safe, recent, layouts)
        return closed

    def finish(self, recent: Recent, layouts: Layouts) -> Closed:
        """The stream has ended, and so has its last trial."""
        recent.end_glance()
        closed = self._pass(len(self.marks.waiting), recent, layouts)
        return closed + self._close(math.inf, recent, layouts)

    def last_edge(self, by: float) -> float:
        """The time of the last waiting marker that ends a trial, if one does by then."""
        edge, before = -math.inf, self.marks.first
        for t, label, _ in self.marks.waiting:
            if t > by:
                break
            if before not in (label, NO_TRIAL):
                edge = t
            before = label
        return edge

    def messages(self, stream: str, closed: Closed, layouts: Layouts) -> list[Trial]:
        found = []
        for label, tally in closed:
            if (span := (tally.start, tally.end)) in self.told:
                self.told.remove(span)
            else:
                zones = tally.measures(layouts(label.stimulus).names)
                found.append(Trial(stream, tally.end, *label, *span, zones))
        return found

    def _pass(self, count: int, recent: Recent, layouts: Layouts) -> Closed:
        closed = []
        for _ in range(count):
            mark = self.marks.waiting[0]
            if mark.label != self.marks.first:
                self.whole = False
                closed += self._close(mark.t, recent, layouts)
            self.marks.pass_first()
        return closed

    def _close(self, edge: float, recent: Recent, layouts: Layouts) -> Closed:
        self._count(edge, recent, layouts, cut=True)
        tally, self.tally = self.tally, None
        wanted = self.marks.first != NO_TRIAL or self.whole
        return [(self.marks.first, tally)] if tally and wanted else []

    def _restart(self, recent: Recent, layouts: Layouts) -> Closed:
        """The clock has gone back. Markers that came just before it did hold from there on."""
        first, marks = recent.times.pop(), self.marks
        last = recent.times[-1]
        closed = self._pass(sum(mark.t <= last for mark in marks.waiting), recent, layouts)
        self._count(math.inf, recent, layouts, cut=True)
        recent.times.append(first)
        recent.restart()
        self.counted = -math.inf
        if next_marks := sum(mark.t <= last + LATE for mark in marks.waiting):
            newest = marks.waiting[next_marks - 1]
            marks.waiting[:next_marks] = [newest._replace(t=-math.inf)]
            closed += self._pass(1, recent, layouts)
        if self.tally:
            self.tally.restart(first)
        return closed

    def _count(self, until: float, recent: Recent, layouts: Layouts, cut: bool = False) -> None:
        """Count the samples before `until`. With `cut`, a look across that time ends there."""
        times, looks = recent.times, recent.looks
        if not cut:  # leave a look whole, with the pupil sizes that belong to it
            until = next((min(until, start) for start, end, _ in looks if end >= until), until)
        if taken := bisect_left(times, until):
            self.tally = self.tally or Tally(times[0], times[0], times[0])
            # A zone that is given by name holds until the next sample.
            held = recent.glance is not None and taken < len(times)
            self.tally.end = times[taken - 1 + held]
        if self.tally and (self.marks.first != NO_TRIAL or self.whole):
            _count_looks(self.tally, recent, layouts(self.marks.first.stimulus), until, cut)
        self.counted = max(self.counted, until)
        recent.forget(until)


def _count_looks(tally: Tally, recent: Recent, layout: Layout, until: float, cut: bool) -> None:
    t, sizes = recent.pupil_sizes() if recent.pupils else (None, None)
    for start, end, place in recent.looks:
        if end >= until and not cut:
            break
        start, end, pupil = max(start, tally.since), min(end, tally.end), (0.0, 0)
        if end > start:
            if t is not None and sizes is not None:
                within = sizes[t.searchsorted(start) : t.searchsorted(end, "right")]
                pupil = float(within.sum()), len(within)
            tally.add(start, end, layout.zone(place), pupil)
