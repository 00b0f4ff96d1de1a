"""A permutation test for each n-gram, corrected for how many there are."""

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.compare.permutation import TIE, p_values
from gazestream.analysis.compare.shuffles import BLOCK, Design, pool
from gazestream.core.jit import Array, kernel, record

_FIELDS = ("roots", "root_scale", "count", "share", "surplus_scale", "z", "reached")
WORD = record(*[(key, "f8") for key in _FIELDS])
"""`roots` and `count` are what the first group has on average; `share` is of all words."""


def word_p_values(
    table: csr_array, design: Design, shuffles: int, seed: int
) -> tuple[Array, Array]:
    """Each word's p, alone and corrected for all words by Westfall and Young's max-T.

    The statistic is the smaller of two z-scores of the first group, as each alone is fooled when
    one group's scanpaths are longer. Its surplus over the word's usual share is fooled by a word
    that few have. Its sum of √share in each unit is fooled by the zeros of short scanpaths.
    """
    counts = csr_array(pool(table, design.unit), dtype=float)
    totals = counts.sum(axis=1)
    roots = csr_array(counts * (1 / totals.clip(1))[:, None]).sqrt()
    draw, words = _Draw(design), np.zeros(counts.shape[1], WORD)
    words["roots"], words["count"] = draw.chance @ roots, draw.chance @ counts
    words["root_scale"] = _scale(draw.variance(roots), (roots**2).sum(axis=0))
    share = words["share"] = counts.sum(axis=0) / totals.sum()
    spread = draw.covariance_weights(totals)
    surplus = draw.variance(counts) + share * (share * (spread @ totals) - 2 * spread @ counts)
    words["surplus_scale"] = _scale(surplus, (counts**2).sum(axis=0))

    held, largest = counts.tocsc(), []
    units, found = held.indices.astype(np.uint32), np.sqrt(held.data / totals[held.indices])
    packed = held.indptr.astype(np.int64), units, held.data, found
    for i, block in enumerate(design.blocks(shuffles, seed)):
        excess = (totals @ block - totals @ draw.chance)[: shuffles + 1 - i * BLOCK]
        largest.append(_z_scores(*packed, block, excess, i == 0, words))
    return words["reached"] / (shuffles + 1), p_values(np.concatenate(largest), words["z"])


class _Draw:
    """The exact moments of the first group's sums, which draws from each stratum's units."""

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
        """Times any column, these give its covariance with `values`."""
        return self.weight * (values - self._mean(values))


def _scale(variance: Array, squares: Array) -> Array:
    """1 ÷ SD, or 0 for what varies by rounding alone."""
    return (variance > TIE * squares) / np.sqrt(np.maximum(variance, TIE * squares))


@kernel
def _z_scores(
    starts: Array,
    units: Array,
    counts: Array,
    roots: Array,
    block: Array,
    excess: Array,
    opening: bool,
    words: Array,
) -> Array:
    """Count the shuffles that reach each word's z. Returns each shuffle's largest."""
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
        if opening:
            word.z = z[0]
        reached, bar = 0, word.z - TIE
        for i in range(len(excess)):
            reached += z[i] >= bar
        word.reached += reached
    return largest
