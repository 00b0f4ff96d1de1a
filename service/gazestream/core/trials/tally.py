"""The measures of each zone in one trial, counted a fixation at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gazestream.core.messages import Measures


@dataclass(slots=True)
class _Count:
    first: float
    fixations: int = 0
    dwell: float = 0.0
    visits: int = 0
    first_pass: float = 0.0
    pupil_sum: float = 0.0
    pupil_samples: int = 0


@dataclass(slots=True)
class Tally:
    start: float
    end: float
    """Of its samples so far."""
    since: float
    """Its first sample on the present clock, which is `start` unless the clock has gone back."""
    before: float = 0.0
    """The seconds that it ran on earlier clocks."""
    dwell: float = 0.0
    """Of all fixations, also those in no zone."""
    last: str | None = None
    """The zone of the last fixation."""
    zones: dict[str, _Count] = field(default_factory=dict)

    def add(self, start: float, end: float, zone: str | None, pupil: tuple[float, int]) -> None:
        """Count a fixation that is cut to the trial. `pupil` is a sum of sizes, and how many."""
        self.dwell += end - start
        last, self.last = self.last, zone
        if zone is None:
            return
        if (count := self.zones.get(zone)) is None:
            count = self.zones[zone] = _Count(self.before + start - self.since)
        count.fixations += 1
        count.dwell += end - start
        count.visits += zone != last
        if count.visits == 1:
            count.first_pass = count.dwell
        count.pupil_sum += pupil[0]
        count.pupil_samples += pupil[1]

    def restart(self, t: float) -> None:
        """The trial goes on, on a clock that has gone back to `t`."""
        self.before += self.end - self.since
        self.since = self.end = t

    def measures(self, zones: Iterable[str]) -> dict[str, Measures]:
        return {name: self._measures(self.zones.get(name)) for name in zones}

    def _measures(self, count: _Count | None) -> Measures:
        if count is None:
            return Measures(dwell_share=0.0 if self.dwell else None)
        return Measures(
            count.fixations,
            round(count.dwell, 6),
            round(count.first, 6),
            count.visits,
            round(count.dwell / count.fixations, 6),
            round(count.first_pass, 6),
            round(count.dwell / self.dwell, 6),
            round(count.pupil_sum / count.pupil_samples, 4) if count.pupil_samples else None,
        )
