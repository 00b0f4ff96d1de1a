"""eMINE (Eraslan et al. 2015): the scanpath that a group has in common."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cdist

from gazestream.core.samples import Array

MAX_SCANPATHS = 4000
MAX_SYMBOLS = 1_000_000
"""Limits for one group, as the time grows with the square of each."""


def common_scanpath(scanpaths: Sequence[str]) -> str | None:
    """Replace the two nearest scanpaths by their longest common subsequence, until one is left.

    Ties are broken in alphabetical order. Past the limits the answer is None.
    """
    texts = sorted(set(scanpaths))
    if not texts or not set.intersection(*map(set, texts)):
        return ""
    if len(texts) > MAX_SCANPATHS or sum(map(len, texts)) > MAX_SYMBOLS:
        return None
    infinite = np.iinfo(np.int32).max
    distances = _edits(texts, texts)
    np.fill_diagonal(distances, infinite)
    nearest, alive, kept = distances.min(axis=1), np.ones(len(texts), bool), 0
    for _ in range(len(texts) - 1):
        kept = int(nearest.argmin())
        merged = int(distances[kept].argmin())
        blocks = LCSseq.editops(texts[kept], texts[merged]).as_matching_blocks()
        texts[kept] = "".join(texts[kept][block.a : block.a + block.size] for block in blocks)
        if not texts[kept]:
            break
        stale = alive & (np.minimum(distances[kept], distances[merged]) == nearest)
        alive[[kept, merged]] = False
        distances[[kept, merged]] = distances[:, merged] = infinite
        distances[kept, alive] = _edits([texts[kept]], [texts[i] for i in np.flatnonzero(alive)])[0]
        distances[:, kept], alive[kept] = distances[kept], True
        nearest = np.minimum(nearest, distances[kept])
        nearest[stale] = distances[stale].min(axis=1)
    return texts[kept]


def _edits(rows: list[str], columns: list[str]) -> Array:
    return cdist(rows, columns, scorer=Levenshtein.distance, dtype=np.int32)
