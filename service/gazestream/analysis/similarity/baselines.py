"""The exact methods that Geisler et al. (2020) compare with. Each fills in values from 0 to 1."""

from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from gazestream.analysis.words import Bag, word_table
from gazestream.core.jit import Array, kernel

ROWS = 64
"""Of the matrix at a time, so that distances take little room beside it."""


def fill_subsmatch(out: Array, bags: Iterable[Bag]) -> None:
    """1 − half the L1 distance between the words' shares: the sum of the smaller shares."""
    _fill_overlaps(out, (Bag(w, np.divide(n, max(n.sum(), 1), dtype="f4")) for w, n in bags))
    out.clip(max=1, out=out)


def fill_jaccard(out: Array, bags: Iterable[Bag]) -> None:
    """Words in both ÷ words in either."""
    sizes = _fill_overlaps(out, (Bag(w, np.ones(len(w), np.float32)) for w, _ in bags))
    for row, size in zip(out, sizes, strict=False):
        row /= (size + sizes - row).clip(1)


def fill_levenshtein(out: Array, texts: list[str]) -> None:
    """1 − edits ÷ the longer length."""
    _fill_edits(out, texts, (1, 1, 1))


def fill_needleman_wunsch(out: Array, texts: list[str], scores: tuple[int, int, int]) -> None:
    """The best global alignment's score, between the worst and the best for these lengths.

    Against matching every symbol, a gap loses match / 2 − gap, and a mismatch match − mismatch.
    So the best score is the least edit distance with those costs.
    """
    match, mismatch, gap = scores
    _fill_edits(out, texts, (match - 2 * gap, match - 2 * gap, 2 * (match - mismatch)))


def _fill_edits(out: Array, texts: list[str], costs: tuple[int, int, int]) -> None:
    scorer, weights = Levenshtein.normalized_similarity, {"weights": costs}
    for start in range(0, len(out), ROWS):
        end = min(start + ROWS, len(out))
        rows = texts[start:end]  # as one object on both sides, only half the pairs are computed
        out[start:end, start:end] = cdist(rows, rows, scorer=scorer, scorer_kwargs=weights)
        out[start:end, end:] = cdist(rows, texts[end:], scorer=scorer, scorer_kwargs=weights)
        out[end:, start:end] = out[start:end, end : len(out)].T


def _fill_overlaps(out: Array, bags: Iterable[Bag]) -> Array:
    """Σ min over the words of each pair. Returns how many words each bag has."""
    table = word_table(bags)[0]
    holders = table.tocsc()
    rows = holders.indices.astype(np.uint32)
    _overlaps(table.indptr, table.indices, table.data, holders.indptr, rows, holders.data, out)
    return np.diff(table.indptr)


@kernel
def _overlaps(
    starts: Array, words: Array, values: Array, firsts: Array, rows: Array, held: Array, out: Array
) -> None:
    ahead, sums = firsts.copy(), np.zeros(out.shape[1])  # each word's first holder still to come
    for i in range(len(out)):
        for k in range(starts[i], starts[i + 1]):
            word, value = words[k], values[k]
            for at in range(np.uint64(ahead[word]), np.uint64(firsts[word + 1])):
                sums[rows[at]] += min(value, held[at])
            ahead[word] += 1
        for j in range(i, len(sums)):
            out[i, j], sums[j] = sums[j], 0
            if j < len(out):
                out[j, i] = out[i, j]
