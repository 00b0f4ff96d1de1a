"""A permutation test for each n-gram, corrected for how many there are."""

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.compare.permutation import TIE, p_values
from gazestream.analysis.compare.shuffles import BLOCK, Design, pool
from gazestream.core.jit import Array, kernel, record

_FIELDS = ("roots", "root_scale", "count", "share", "surplus_scale", "z", "reached")
WORD = record(*[(key, "f8") for key in _FIELDS])
"""`roots` and `count` are the first group's expected sums under shuffling, and the scales turn its
deviations into z-scores. `share` is the word's share of all words, `z` its observed statistic, and
`reached` the number of shuffles that reached it."""


def word_p_values(
    table: csr_array, design: Design, shuffles: int, seed: int
) -> tuple[Array, Array]:
    """Each word's p, alone and corrected for all words by Westfall and Young's max-T.

    The statistic is the smaller of two z-scores of the first group, because each alone gives false
    positives when one group's scanpaths are longer. The surplus over the word's usual share does
    so for a word that few people have. The sum of √share over units does so because short
    scanpaths lack most words.
    """
    counts = csr_array(pool(table, design.unit), dtype=float)
    totals = counts.sum(axis=1)
    roots = csr_array(counts * (1 / totals.clip(1))[:, None]).sqrt()
    null, words = _NullMoments(design), np.zeros(counts.shape[1], WORD)
    words["roots"], words["count"] = null.chance @ roots, null.chance @ counts
    words["root_scale"] = _scale(null.variance(roots), (roots**2).sum(axis=0))
    share = words["share"] = counts.sum(axis=0) / totals.sum()
    spread = null.covariance_weights(totals)
    surplus = null.variance(counts) + share * (share * (spread @ totals) - 2 * spread @ counts)
    words["surplus_scale"] = _scale(surplus, (counts**2).sum(axis=0))

    by_word, largest = counts.tocsc(), []
    units = by_word.indices.astype(np.uint32)
    unit_roots = np.sqrt(by_word.data / totals[units])
    packed = by_word.indptr.astype(np.int64), units, by_word.data, unit_roots
    for i, block in enumerate(design.blocks(shuffles, seed)):
        excess = (totals @ block - totals @ null.chance)[: shuffles + 1 - i * BLOCK]
        largest.append(_z_scores(*packed, block, excess, i == 0, words))
    return words["reached"] / (shuffles + 1), p_values(np.concatenate(largest), words["z"])


class _NullMoments:
    """The exact mean and variance of a sum over the first group's units, under shuffling."""

    def __init__(self, design: Design) -> None:
        sizes = np.diff(design.strata)
        self.stratum = np.repeat(np.arange(len(sizes)), sizes)
        self.size = sizes[self.stratum]
        self.chance = self._mean(design.first)
        self.weight = self.chance * (1 - self.chance) * self.size / (self.size - 1).clip(1)

    def _mean(self, values: Array) -> Array:
        return np.bincount(self.stratum, values)[self.stratum] / self.size

    def variance(self, table: csr_array) -> Array:
        of_sums = np.bincount(self.stratum, self.weight / self.size**2)
        return self.weight @ table**2 - of_sums @ pool(table, self.stratum) ** 2

    def covariance_weights(self, values: Array) -> Array:
        """The dot product of these with any column is that column's covariance with `values`."""
        return self.weight * (values - self._mean(values))


def _scale(variance: Array, squares: Array) -> Array:
    """1 ÷ SD, or 0 where the variance is only rounding error."""
    return (variance > TIE * squares) / np.sqrt(np.maximum(variance, TIE * squares))


@kernel
def _z_scores(
    starts: Array,
    units: Array,
    counts: Array,
    roots: Array,
    block: Array,
    excess: Array,
    first_block: bool,
    words: Array,
) -> Array:
    """Count the shuffles that reach each word's z. Return each shuffle's largest z."""
    z, extra, largest = np.empty(BLOCK), np.empty(BLOCK), np.zeros(len(excess))
    for index in range(len(words)):
        word = words[index]
        z[:], extra[:] = -word.roots, -word.count
        for k in range(starts[index], starts[index + 1]):
            root, count, member = roots[k], counts[k], block[units[k]]
            for i in range(BLOCK):
                z[i] += root * member[i]
                extra[i] += count * member[i]
        root_scale, share, surplus_scale = word.root_scale, word.share, word.surplus_scale
        for i in range(len(excess)):
            z[i] = min(abs(z[i]) * root_scale, abs(extra[i] - share * excess[i]) * surplus_scale)
            largest[i] = max(largest[i], z[i])
        if first_block:
            word.z = z[0]
        reached, observed = 0, word.z - TIE
        for i in range(len(excess)):
            reached += z[i] >= observed
        word.reached += reached
    return largest
