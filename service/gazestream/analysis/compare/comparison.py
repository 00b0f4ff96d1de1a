"""The settings and the results of `compare`."""

from dataclasses import dataclass, field
from math import log
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from gazestream.analysis.checked import Checked
from gazestream.analysis.compare.odds import Smoothing
from gazestream.analysis.scanpaths.spelling import Scanpaths
from gazestream.analysis.words import Lengths
from gazestream.core.samples import Array
from gazestream.core.signal.zones import Zone

ALPHA = 0.05


class CompareSettings(Checked):
    """The defaults are those of Reani et al. (2018)."""

    words: Literal["scanpath", "engine"] = "scanpath"
    lengths: Lengths | None = None
    """The values of n: 2 to 5, or 1 to 3 for the engine's words."""
    collapse: bool = True
    order_free: bool = False
    shuffles: int = Field(default=10_000, ge=19, le=1_000_000)
    seed: int = Field(default=0, ge=0)
    smoothing: Smoothing = "auto"
    min_length: int = Field(default=8, ge=1)
    """Shorter scanpaths are left out of eMINE only."""

    @property
    def ns(self) -> list[int]:
        return sorted(set(self.lengths or ((1, 2, 3) if self.words == "engine" else (2, 3, 4, 5))))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.words == "engine" and (self.order_free or not self.collapse):
            raise ValueError("the engine's words have their own order and repeats")
        return self


class LengthTest(NamedTuple):
    n: int
    hellinger: float
    p: float
    p_corrected: float
    """Corrected for having tried every n."""
    null_sd: float
    null_mean: float
    distinct: int


class OddsRatio(NamedTuple):
    """Above 1, the n-gram is more common in the first group."""

    ngram: str
    ratio: float
    low: float
    high: float
    person_low: float
    person_high: float
    counts: tuple[int, int]
    p: float
    p_corrected: float
    """Corrected for the number of n-grams of this length."""


class Group(NamedTuple):
    name: str
    people: int
    recordings: int
    ngrams: int
    """How many n-grams of the chosen length the group has, repeats included."""
    common_scanpath: str | None
    """By eMINE. Empty if there is none, and None if the group is too large to search."""
    common_of: int
    """How many scanpaths were long enough for eMINE."""


@dataclass(frozen=True)
class Evidence:
    """What the report draws."""

    scanpaths: Scanpaths
    zones: tuple[Zone, ...]
    members: tuple[Array, Array]
    """Each group's indices into the scanpaths."""
    nulls: dict[int, Array]
    frequencies: dict[int, Array]
    """For each n, how often each n-gram came in both groups together."""
    smoothed_over: int | None
    coding: str


@dataclass(frozen=True)
class Comparison:
    groups: tuple[str, str]
    best_n: int
    """The n whose null distribution is widest."""
    tests: list[LengthTest]
    odds_ratios: list[OddsRatio] = field(repr=False)
    """For each n-gram of length `best_n`, largest ratio first."""
    design: str
    summaries: tuple[Group, Group]
    notes: list[str]
    settings: CompareSettings
    evidence: Evidence = field(repr=False)
    p_across_pairs: float | None = None
    """Among several pairs of groups: the best n's corrected p, corrected again for the pairs."""

    @property
    def best(self) -> LengthTest:
        return next(test for test in self.tests if test.n == self.best_n)

    def extremes(self, each_way: int = 6) -> list[OddsRatio]:
        """The largest and smallest ratios. Those that survive the correction go before others."""
        ranked = sorted(self.odds_ratios, key=lambda o: (o.p_corrected > ALPHA, -abs(log(o.ratio))))
        above = [odds for odds in ranked if odds.ratio > 1][:each_way]
        below = [odds for odds in ranked if odds.ratio <= 1][:each_way]
        return sorted(above + below, key=lambda odds: -odds.ratio)

    def to_dict(self) -> dict[str, Any]:
        across = {} if self.p_across_pairs is None else {"p_across_pairs": self.p_across_pairs}
        return {
            "groups": list(self.groups),
            "best_n": self.best_n,
            **across,
            "tests": [test._asdict() for test in self.tests],
            "design": self.design,
            "summaries": [group._asdict() for group in self.summaries],
            "notes": self.notes,
            "settings": {**self.settings.model_dump(), "lengths": self.settings.ns},
            "coding": self.evidence.coding,
            "odds_ratios": [odds._asdict() for odds in self.odds_ratios],
        }
