"""How gaze is spelled: channels, declared as data. Each turns a track's points into words."""

import math
from itertools import combinations
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gazestream.core.classify.tracks import MEASURES, TRACKS, UNITS

MAX_CHANNELS = 128
MAX_EDGES = 64
MAX_PARTS = 4
MAX_PATTERNS = 16
MAX_REACH = 32
WORDS = 1 << 14

Edges = Annotated[tuple[float, ...], Field(min_length=1, max_length=MAX_EDGES)]
Sectors = Annotated[int, Field(ge=2, le=MAX_EDGES)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def patterns(
    length: int, gaps: int = 0, reverse: bool = False, stride: int = 1
) -> list[tuple[int, ...]]:
    """The ways to read a word that ends at the newest symbol, as how long ago each symbol came.

    A word may leave out up to `gaps` symbols inside it, and may be read backwards too.
    """
    if length == 1:
        return [(0,)]
    agos = combinations(range(length + gaps - 1, 0, -1), length - 1)
    forward = [(*(ago * stride for ago in older), 0) for older in agos]
    return forward + [pattern[::-1] for pattern in forward] * reverse


def split_unit(name: str) -> tuple[str, str]:
    """`dx_4/spread_x_100` is the measure `dx_4` in the unit `spread_x_100`. "" is its own unit."""
    measure, _, unit = name.partition("/")
    return measure, unit


class Channel(Frozen):
    """A symbol is one bin of each measure: between its edges, or one of a circle's sectors."""

    track: str
    bins: dict[str, Edges | Sectors] = Field(min_length=1, max_length=MAX_PARTS)
    lengths: tuple[Annotated[int, Field(ge=1, le=8)], ...] = Field(default=(1,), max_length=8)
    stride: int = Field(default=1, ge=1)
    gaps: int = Field(default=0, ge=0, le=2)
    reverse: bool = False

    @property
    def sizes(self) -> list[int]:
        return [bins if isinstance(bins, int) else len(bins) + 1 for bins in self.bins.values()]

    @property
    def alphabet(self) -> int:
        return math.prod(self.sizes)

    @property
    def vocabulary(self) -> int:
        """How many different words it can spell."""
        return sum(self.alphabet**length for length in self.lengths)

    @property
    def absolute(self) -> bool:
        """Whether its words depend on where on the screen gaze is."""
        return "x" in self.bins or "y" in self.bins

    def patterns(self, length: int) -> list[tuple[int, ...]]:
        return patterns(length, self.gaps, self.reverse, self.stride)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        parts = map(split_unit, self.bins)
        known = all(measure in MEASURES and unit in ("", *UNITS) for measure, unit in parts)
        if self.track not in TRACKS or not known:
            raise ValueError(f"no track {self.track!r} with the measures {list(self.bins)}")
        every = [pattern for length in self.lengths for pattern in self.patterns(length)]
        if not 0 < len(every) <= MAX_PATTERNS or max(map(max, every)) >= MAX_REACH:
            raise ValueError("its words are too many or too long")
        return self


class Encoding(Frozen):
    """All that decides a signature. Those of different encodings cannot be compared."""

    channels: tuple[Channel, ...] = Field(max_length=MAX_CHANNELS)
    span: float = Field(ge=0.1, le=600)
    """Seconds for which a word stays in the dictionary."""
    zones: tuple[str, ...] = Field(default=(), max_length=MAX_EDGES)
    """The names that have a symbol of their own. All others share one."""
    seed: int = Field(default=1, ge=0, lt=1 << 31)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if sum(channel.vocabulary for channel in self.channels) > WORDS:
            raise ValueError(f"the channels spell more than {WORDS} different words")
        return self
