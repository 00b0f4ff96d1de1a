"""Permutation tests of the Hellinger distance between two groups' n-grams."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.shuffles import BLOCK, Design, pool
from gazestream.core.jit import Array, kernel, record, step

TIE = 1e-9
"""Values this close are equal but for rounding, and count against the hypothesis."""

TALLY = record(*[(key, "f8") for key in ("observed", "reached", "sum", "squares", "mean", "scale")])


def _by_word(units: csr_array, least_holders: int) -> tuple[Array, Array, Array, Array]:
    """For each word, the units that have it and their counts; and each unit's total."""
    words = units.tocsc()
    holders = np.diff(words.indptr)
    kept = np.repeat(holders >= least_holders, holders)
    starts = np.r_[0, np.cumsum(holders[holders >= least_holders])]
    totals = units.sum(axis=1).astype(np.float64)
    return starts, words.indices[kept].astype(np.uint32), words.data[kept].astype(np.int32), totals


def distances(tables: Sequence[csr_array], design: Design, shuffles: int, seed: int) -> Array:
    """A row for each table of counts: the observed distance, then that of each shuffle."""
    # A word of one unit alone is never in both groups, so it adds nothing to their overlap.
    packed = [_by_word(pool(table, design.unit), 2) for table in tables]
    blocks = [[_hellinger(*p, block) for p in packed] for block in design.blocks(shuffles, seed)]
    return np.concatenate(blocks, axis=1)[:, : shuffles + 1]


def p_values(statistics: Array, observed: Array) -> Array:
    """The share of the statistics that reach each value. The observed one counts, so never 0."""
    return 1 - np.searchsorted(np.sort(statistics), observed - TIE) / len(statistics)


def corrected_for_lengths(rows: Array) -> Array:
    """Westfall and Young's min-p: how often the best of the lengths does as well by chance."""
    every = np.array([p_values(row, row) for row in rows])
    return p_values(-every.min(axis=0), -every[:, 0])


def word_p_values(
    table: csr_array, design: Design, shuffles: int, seed: int
) -> tuple[Array, Array]:
    """Each word's p, alone and corrected for all words by Westfall and Young's max-T.

    The statistic is the word's term of the distance, |√p − √q|, as a z-score among the shuffles.
    """
    packed, tally = _by_word(pool(table, design.unit), 0), np.zeros(table.shape[1], TALLY)

    def sweep() -> Array:
        largest = []
        for i, block in enumerate(design.blocks(shuffles, seed)):
            used = min(shuffles + 1 - i * BLOCK, BLOCK)
            largest.append(_terms(*packed, block, used, i == 0, tally))
        return np.concatenate(largest)

    sweep()
    tally["mean"] = tally["sum"] / (shuffles + 1)
    variance = tally["squares"] / (shuffles + 1) - tally["mean"] ** 2
    tally["scale"] = 1 / np.sqrt(variance.clip(1e-12))
    alone = tally["reached"] / (shuffles + 1)
    corrected = p_values(sweep(), (tally["observed"] - tally["mean"]) * tally["scale"])
    return alone, np.maximum(corrected, alone)


def chance_of_so_few(table: csr_array, design: Design, shuffles: int, seed: int) -> float:
    """How often a shuffle leaves a group as few words as the labels do, give or take a quarter."""
    totals = np.bincount(design.unit, table.sum(axis=1))
    first = np.concatenate([totals @ block for block in design.blocks(shuffles, seed)])
    fewer = np.minimum(first, totals.sum() - first)[: shuffles + 1]
    return float(np.mean(fewer <= 1.25 * fewer[0]))


def holm(p: Sequence[float]) -> Array:
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


@step
def _first_group(units: Array, counts: Array, block: Array, sums: Array) -> int:
    """A word's count in the first group of each shuffle. Returns its count in both."""
    total = 0
    for i in range(BLOCK):
        sums[i] = 0
    for k in range(len(units)):
        count, member = counts[k], block[units[k]]
        total += count
        for i in range(BLOCK):
            sums[i] += count * member[i]
    return total


@step
def _sizes(totals: Array, block: Array, first: Array, second: Array) -> None:
    for unit in range(len(totals)):
        total, member = totals[unit], block[unit]
        for i in range(BLOCK):
            first[i] += total * member[i]
            second[i] += total * (1 - member[i])


@kernel
def _hellinger(starts: Array, units: Array, counts: Array, totals: Array, block: Array) -> Array:
    """As H² = 1 − Σ √(p q). A group without any word is as far as can be."""
    sums, overlap = np.empty(BLOCK, np.int32), np.zeros(BLOCK)
    first, second = np.zeros(BLOCK), np.zeros(BLOCK)
    _sizes(totals, block, first, second)
    for word in range(len(starts) - 1):
        start, end = starts[word], starts[word + 1]
        total = float(_first_group(units[start:end], counts[start:end], block, sums))
        for i in range(BLOCK):
            overlap[i] += math.sqrt(sums[i] * (total - sums[i]))
    for i in range(BLOCK):
        square = 1 - overlap[i] / math.sqrt(max(first[i] * second[i], 1.0))
        overlap[i] = math.sqrt(square) if square > 1e-12 else 0.0
    return overlap


@kernel
def _terms(
    starts: Array,
    units: Array,
    counts: Array,
    totals: Array,
    block: Array,
    used: int,
    opening: bool,
    tallies: Array,
) -> Array:
    """Add a block to the words' tallies; or, once they have scales, find each shuffle's top z."""
    sums, terms, largest = np.empty(BLOCK, np.int32), np.empty(BLOCK), np.full(used, -np.inf)
    first, second = np.zeros(BLOCK), np.zeros(BLOCK)
    _sizes(totals, block, first, second)
    for i in range(BLOCK):
        first[i], second[i] = 1 / max(first[i], 1.0), 1 / max(second[i], 1.0)
    for word in range(len(starts) - 1):
        start, end = starts[word], starts[word + 1]
        total = float(_first_group(units[start:end], counts[start:end], block, sums))
        for i in range(BLOCK):
            terms[i] = abs(math.sqrt(sums[i] * first[i]) - math.sqrt((total - sums[i]) * second[i]))
        tally = tallies[word]
        if opening:
            tally.observed = terms[0]
        mean, scale, bar = tally.mean, tally.scale, tally.observed - TIE
        if scale:
            for i in range(used):
                largest[i] = max(largest[i], (terms[i] - mean) * scale)
            continue
        reached, added, squares = 0, 0.0, 0.0
        for i in range(used):
            reached += terms[i] >= bar
            added += terms[i]
            squares += terms[i] ** 2
        tally.reached += reached
        tally.sum += added
        tally.squares += squares
    return largest
