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
"""Shuffles that are worked on side by side."""


@dataclass(frozen=True)
class Design:
    """A unit is the recordings that move together. Labels are shuffled within each stratum."""

    unit: Array
    """For each recording. The units of a stratum are neighbours."""
    first: Array
    """For each unit, whether it is in the first group."""
    strata: Array
    """Where each stratum's units start, and then their number."""
    kind: str

    @classmethod
    def of(cls, subjects: Sequence[str], first: Array) -> Self:
        cells: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for i, subject in enumerate(subjects):
            cells[subject][not first[i]].append(i)
        people = [cells[subject] for subject in sorted(cells)]
        strata = [[a or b for a, b in people if not (a and b)]]
        for a, b in people:
            # Halves of unequal size cannot trade places: a smaller one lies further from any other.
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
        """Rows of units and BLOCK columns, 1 for the first group. The very first is as observed."""
        random = np.random.default_rng(seed).bit_generator
        for start in range(0, shuffles + 1, BLOCK):
            draws = random.random_raw(len(self.first) * BLOCK // 2).view(np.uint32)
            block = _deal(self.first, self.strata, draws.reshape(-1, BLOCK))
            if start == 0:
                block[:, 0] = self.first
            yield block


def pool(table: csr_array, into: Array) -> csr_array:
    """Add up rows: `into` has each one's new row."""
    return csr_array((np.ones(len(into), np.int64), (into, np.arange(len(into))))) @ table


@kernel
def _deal(first: Array, strata: Array, draws: Array) -> Array:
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
