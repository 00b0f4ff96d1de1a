"""Tables of n-grams, with a row for each recording, that groups are compared by."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gazestream.analysis.compare.shuffles import pool
from gazestream.analysis.scanpaths.engine_words import EngineWords
from gazestream.analysis.scanpaths.spelling import Scanpaths
from gazestream.analysis.words import Words, first_codes, symbols_of, word_table
from gazestream.core.classify.explain import describe
from gazestream.core.samples import Array


class Ngrams(NamedTuple):
    counts: csr_array
    name: Callable[[int], str]
    """Gives the n-gram of a column as text."""

    def of(self, rows: Array) -> "Ngrams":
        """These rows, without the n-grams that never occur in them."""
        counts = self.counts[rows]
        seen = np.flatnonzero(counts.sum(axis=0))
        return Ngrams(counts[:, seen], lambda column: self.name(int(seen[column])))


def scanpath_ngrams(
    scanpaths: Scanpaths, strings: Sequence[Array], n: int, order_free: bool
) -> Ngrams:
    alphabet, words = max(len(scanpaths.alphabet), 1), Words(lengths=(n,), gaps=0)
    table, codes = word_table(words.count(string, alphabet) for string in strings)
    if order_free:
        symbols = np.sort(symbols_of(codes, n, alphabet))
        codes = np.ravel_multi_index(tuple(symbols.T), (alphabet,) * n)
        codes, merged = np.unique(codes + first_codes(alphabet, n)[n], return_inverse=True)
        table = csr_array(pool(csr_array(table.T), merged).T) if len(codes) else table
    symbols = symbols_of(codes, n, alphabet)
    between = " + " if order_free else " → "
    return Ngrams(table, lambda column: scanpaths.spell(symbols[column], between))


def engine_ngrams(words: EngineWords, lengths: Sequence[int]) -> dict[int, Ngrams]:
    table, codes = word_table(words)

    def of_length(n: int) -> Ngrams:
        columns = np.flatnonzero(words.lengths(codes) == n)
        name = cache(lambda column: describe(words.encoding, int(codes[columns[column]])))
        return Ngrams(table[:, columns], name)

    return {n: of_length(n) for n in lengths}
