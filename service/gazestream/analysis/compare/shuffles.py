"""Which labels may trade places under the null hypothesis, given who was recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb, prod
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from gazestream.core.jit import Array, kernel

BLOCK = 256
"""How many shuffles are computed at once, so that the inner loops vectorise."""


@dataclass(frozen=True)
class Design:
    """A unit is the recordings that move together. Labels are shuffled within each stratum."""

    unit: Array
    """Each recording's unit. The units of a stratum are numbered consecutively."""
    first: Array
    """For each unit, whether it is in the first group."""
    strata: Array
    """The first unit of each stratum, followed by the number of units."""
    kind: str

    @classmethod
    def of(cls, subjects: Sequence[str], first: Array) -> Self:
        cells: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for i, subject in enumerate(subjects):
            cells[subject][not first[i]].append(i)
        people = [cells[subject] for subject in sorted(cells)]
        strata = [[a or b for a, b in people if not (a and b)]]
        for a, b in people:
            # A person's two sets of recordings are swapped whole only if they are equally many,
            # because a smaller sample lies further from any other by chance alone.
            if a and b:
                whole = len(a) == len(b) and len(people) > 1
                strata.append([a, b] if whole else [[i] for i in a + b])
        units = [members for stratum in strata for members in stratum]
        unit = np.empty(len(subjects), np.int64)
        unit[np.concatenate(units)] = np.repeat(np.arange(len(units)), list(map(len, units)))
        kind = "between" if len(strata) == 1 else "mixed" if strata[0] else "paired"
        return cls(unit, first[[u[0] for u in units]], np.cumsum([0, *map(len, strata)]), kind)

    @property
    def arrangements(self) -> int:
        """In how many ways the labels can fall."""
        parts = np.split(self.first, self.strata[1:-1])
        return prod(comb(len(part), int(part.sum())) for part in parts)

    def blocks(self, shuffles: int, seed: int) -> Iterator[Array]:
        """A row for each unit and a column for each shuffle, with 1 for the first group.

        The first column of the first block holds the observed labels.
        """
        random = np.random.default_rng(seed).bit_generator
        for start in range(0, shuffles + 1, BLOCK):
            draws = random.random_raw(len(self.first) * BLOCK // 2).view(np.uint32)
            block = _shuffle(self.first, self.strata, draws.reshape(-1, BLOCK))
            if start == 0:
                block[:, 0] = self.first
            yield block


def pool(table: csr_array, into: Array) -> csr_array:
    """Sum the rows of a table. Row i is added to row `into[i]` of the result."""
    return csr_array((np.ones(len(into), np.int64), (into, np.arange(len(into))))) @ table


@kernel
def _shuffle(first: Array, strata: Array, draws: Array) -> Array:
    """Selection sampling: a unit is taken with the chance of places left ÷ units left."""
    block, places = np.empty(draws.shape, np.uint8), np.empty(BLOCK, np.int64)
    for stratum in range(len(strata) - 1):
        start, end = strata[stratum], strata[stratum + 1]
        total = 0
        for unit in range(start, end):
            total += first[unit]
        for i in range(BLOCK):
            places[i] = total
        for unit in range(start, end):
            for i in range(BLOCK):
                taken = np.int64(draws[unit, i]) * (end - unit) >> 32 < places[i]
                block[unit, i] = taken
                places[i] -= taken
    return block
