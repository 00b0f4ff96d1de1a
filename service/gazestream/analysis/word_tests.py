"""A permutation test for each n-gram, corrected for how many there are."""

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.permutation import TIE, p_values
from gazestream.analysis.shuffles import BLOCK, Design, pool
from gazestream.core.jit import Array, kernel, record

WORD = record(*[(key, "f8") for key in ("centre", "scale", "usual", "net_scale", "z", "reached")])


def word_p_values(
    table: csr_array, design: Design, shuffles: int, seed: int
) -> tuple[Array, Array]:
    """Each word's p, alone and corrected for all words by Westfall and Young's max-T.

    The statistic is the first group's sum of √(the word's share of a unit's words), as a z-score.
    Shares of the pooled group would make every rare word significant once the groups' totals
    differ. Units without any word would do the like, so a word must also stand out net of them.
    """
    units = pool(table, design.unit)
    totals = units.sum(axis=1)
    roots, active = csr_array(units * (1 / totals.clip(1))[:, None]).sqrt(), (totals > 0) * 1.0
    words, chance = _moments(roots, active, design)
    held, largest = roots.tocsc(), []
    packed = held.indptr.astype(np.int64), held.indices.astype(np.uint32), held.data
    for i, block in enumerate(design.blocks(shuffles, seed)):
        excess = (active @ block - active @ chance)[: shuffles + 1 - i * BLOCK]
        largest.append(_z_scores(*packed, block, excess, i == 0, words))
    return words["reached"] / (shuffles + 1), p_values(np.concatenate(largest), words["z"])


def _moments(values: csr_array, active: Array, design: Design) -> tuple[Array, Array]:
    """The exact moments of drawing without replacement, and each unit's chance to be drawn."""
    sizes = np.diff(design.strata)
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    n = sizes[stratum]
    chance = np.bincount(stratum, design.first)[stratum] / n
    weight = chance * (1 - chance) * n / (n - 1).clip(1)
    variance = weight @ values**2 - np.bincount(stratum, weight / n**2) @ pool(values, stratum) ** 2
    centred = weight * (active - np.bincount(stratum, active)[stratum] / n)
    words = np.zeros(values.shape[1], WORD)
    words["centre"], words["usual"] = chance @ values, values.sum(axis=0) / active.sum()
    net = variance + words["usual"] * (words["usual"] * (centred @ active) - 2 * centred @ values)
    for key, spread in ("scale", variance), ("net_scale", net):
        words[key] = (spread > TIE) / np.sqrt(spread.clip(TIE))
    return words, chance


@kernel
def _z_scores(
    starts: Array,
    units: Array,
    values: Array,
    block: Array,
    excess: Array,
    opening: bool,
    words: Array,
) -> Array:
    """Count the shuffles that reach each word's z. Returns each shuffle's largest."""
    z, largest = np.empty(BLOCK), np.zeros(len(excess))
    for index in range(len(words)):
        word = words[index]
        z[:] = -word.centre
        for k in range(starts[index], starts[index + 1]):
            value, member = values[k], block[units[k]]
            for i in range(BLOCK):
                z[i] += value * member[i]
        scale, usual, net_scale = word.scale, word.usual, word.net_scale
        for i in range(len(excess)):
            z[i] = min(abs(z[i]) * scale, abs(z[i] - usual * excess[i]) * net_scale)
            largest[i] = max(largest[i], z[i])
        if opening:
            word.z = z[0]
        reached, bar = 0, word.z - TIE
        for i in range(len(excess)):
            reached += z[i] >= bar
        word.reached += reached
    return largest
