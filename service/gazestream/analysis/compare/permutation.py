"""Permutation tests of the Hellinger distance between two groups' n-grams."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.compare.shuffles import BLOCK, Design, pool
from gazestream.core.jit import Array, kernel

TIE = 1e-9
"""Values this close differ only by rounding. Such a tie counts as reaching the observed value."""


def _shared_words(units: csr_array) -> tuple[Array, Array, Array, Array]:
    """For each word, the units that have it and their counts; and each unit's total.

    A word that only one unit has is left out: it is never in both groups, so it adds no overlap.
    """
    words = units.tocsc()
    words = words[:, np.flatnonzero(np.diff(words.indptr) > 1)]
    members, totals = words.indices.astype(np.uint32), units.sum(axis=1).astype(float)
    return words.indptr.astype(np.int64), members, words.data.astype(np.int32), totals


def distances(tables: Sequence[csr_array], design: Design, shuffles: int, seed: int) -> Array:
    """A row for each table of counts: the observed distance, then that of each shuffle."""
    packed = [_shared_words(pool(table, design.unit)) for table in tables]
    blocks = [[_hellinger(*p, block) for p in packed] for block in design.blocks(shuffles, seed)]
    return np.concatenate(blocks, axis=1)[:, : shuffles + 1]


def p_values(statistics: Array, observed: Array) -> Array:
    """The share of `statistics` that reach each value. They include it, so p is never 0."""
    below = np.searchsorted(np.sort(statistics), observed - TIE)
    return (len(statistics) - below) / len(statistics)


def corrected_for_lengths(rows: Array) -> Array:
    """Westfall and Young's min-p: how often the best of the lengths does as well by chance."""
    p_by_length = np.array([p_values(row, row) for row in rows])
    return p_values(-p_by_length.min(axis=0), -p_by_length[:, 0])


def imbalance_p(table: csr_array, design: Design, shuffles: int, seed: int) -> float:
    """The share of shuffles whose smaller group has at most 1.25 times the words observed."""
    totals = np.bincount(design.unit, table.sum(axis=1))
    first = np.concatenate([totals @ block for block in design.blocks(shuffles, seed)])
    fewer = np.minimum(first, totals.sum() - first)[: shuffles + 1]
    return float(np.mean(fewer <= 1.25 * fewer[0]))


def holm(p: Sequence[float]) -> Array:
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


@kernel
def _hellinger(starts: Array, units: Array, counts: Array, totals: Array, block: Array) -> Array:
    """The distance for each shuffle of a block, as H² = 1 − Σ √(p q). An empty group gives 1."""
    sums, overlap = np.empty(BLOCK, np.int32), np.zeros(BLOCK)
    first, second = np.zeros(BLOCK), np.zeros(BLOCK)
    for unit in range(len(totals)):
        total, member = totals[unit], block[unit]
        for i in range(BLOCK):
            first[i] += total * member[i]
            second[i] += total * (1 - member[i])
    for word in range(len(starts) - 1):
        sums[:], total = 0, 0.0
        for k in range(starts[word], starts[word + 1]):
            count, member = counts[k], block[units[k]]
            total += count
            for i in range(BLOCK):
                sums[i] += count * member[i]
        for i in range(BLOCK):
            overlap[i] += math.sqrt(sums[i] * (total - sums[i]))
    for i in range(BLOCK):
        square = 1 - overlap[i] / math.sqrt(max(first[i] * second[i], 1.0))
        overlap[i] = math.sqrt(square) if square > 1e-12 else 0.0
    return overlap
