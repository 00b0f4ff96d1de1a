"""eMINE (Eraslan et al. 2015): the scanpath that a group has in common."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cdist

from gazestream.core.jit import Array

MAX_SCANPATHS = 4000
MAX_SYMBOLS = 1_000_000
"""In one group. The time grows with the square of each."""


def common_scanpath(scanpaths: Sequence[str]) -> str | None:
    """Replace the two nearest scanpaths by their longest common subsequence, until one is left.

    Ties go to the first in the order of the alphabet. Past the limits the answer is None.
    """
    texts = sorted(set(scanpaths))
    if not texts or not set.intersection(*map(set, texts)):
        return ""
    if len(texts) > MAX_SCANPATHS or sum(map(len, texts)) > MAX_SYMBOLS:
        return None
    never = np.iinfo(np.int32).max
    apart = _edits(texts, texts)
    np.fill_diagonal(apart, never)
    nearest, alive, kept = apart.min(axis=1), np.ones(len(texts), bool), 0
    for _ in range(len(texts) - 1):
        kept = int(nearest.argmin())
        gone = int(apart[kept].argmin())
        blocks = LCSseq.editops(texts[kept], texts[gone]).as_matching_blocks()
        texts[kept] = "".join(texts[kept][block.a : block.a + block.size] for block in blocks)
        if not texts[kept]:
            break
        stale = alive & (np.minimum(apart[kept], apart[gone]) == nearest)
        alive[[kept, gone]] = False
        apart[[kept, gone]] = apart[:, gone] = never
        apart[kept, alive] = _edits([texts[kept]], [texts[i] for i in np.flatnonzero(alive)])[0]
        apart[:, kept], alive[kept] = apart[kept], True
        nearest = np.minimum(nearest, apart[kept])
        nearest[stale] = apart[stale].min(axis=1)
    return texts[kept]


def _edits(rows: list[str], columns: list[str]) -> Array:
    return cdist(rows, columns, scorer=Levenshtein.distance, dtype=np.int32)
