"""The exact methods that Geisler et al. (2020) compare with. Each fills in values from 0 to 1."""

from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from gazestream.analysis.words import Bag, word_table
from gazestream.core.jit import Array, kernel

BLOCK_ROWS = 64
"""The matrix is filled this many rows at a time, which keeps temporary arrays small."""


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
    for start in range(0, len(out), BLOCK_ROWS):
        end = min(start + BLOCK_ROWS, len(out))
        rows = texts[start:end]  # given the same list twice, cdist computes each pair only once
        out[start:end, start:end] = cdist(rows, rows, scorer=scorer, scorer_kwargs=weights)
        out[start:end, end:] = cdist(rows, texts[end:], scorer=scorer, scorer_kwargs=weights)
        out[end:, start:end] = out[start:end, end : len(out)].T


def _fill_overlaps(out: Array, bags: Iterable[Bag]) -> Array:
    """Σ min over the words of each pair. Returns how many words each bag has."""
    table = word_table(bags)[0]
    by_word = table.tocsc()
    rows = by_word.indices.astype(np.uint32)
    _overlaps(table.indptr, table.indices, table.data, by_word.indptr, rows, by_word.data, out)
    return np.diff(table.indptr)


@kernel
def _overlaps(
    starts: Array, words: Array, values: Array, edges: Array, rows: Array, theirs: Array, out: Array
) -> None:
    """The table comes twice: by row (`starts`, `words`, `values`), and then by word."""
    # A word's cursor skips the rows before i, so that each pair is summed once.
    cursors, sums = edges.copy(), np.zeros(out.shape[1])
    for i in range(len(out)):
        for k in range(starts[i], starts[i + 1]):
            word, value = words[k], values[k]
            for at in range(np.uint64(cursors[word]), np.uint64(edges[word + 1])):
                sums[rows[at]] += min(value, theirs[at])
            cursors[word] += 1
        for j in range(i, len(sums)):
            out[i, j], sums[j] = sums[j], 0
            if j < len(out):
                out[j, i] = out[i, j]
