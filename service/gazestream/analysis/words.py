"""How often each word comes in a scanpath: step 2 of Geisler et al. (2020)."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from gazestream.analysis.checked import Checked
from gazestream.core.classify.channels import MAX_REACH, patterns
from gazestream.core.classify.words import word_code
from gazestream.core.jit import Array, kernel
from gazestream.errors import GazestreamError

MAX_LENGTH = 8
Lengths = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_LENGTH)], ...], Field(min_length=1)]


class Bag(NamedTuple):
    """A scanpath's dictionary: the code of each word that it has, and its count."""

    words: Array
    counts: Array


class Words(Checked):
    """Which words are read. The defaults are those of the paper's evaluation."""

    lengths: Lengths = (2, 3)
    gaps: int = Field(default=1, ge=0, le=3)
    """How many symbols a word may leave out inside it."""
    reverse: bool = False
    """Whether the scanpath is also read backwards."""

    @property
    def description(self) -> str:
        lengths = ", ".join(map(str, sorted(set(self.lengths))))
        ways = "in both directions" if self.reverse else "forwards"
        return f"Words of length {lengths} were read {ways}, skipping up to {self.gaps} inside."

    def count(self, string: Array, alphabet: int) -> Bag:
        """Shorter words have lower codes; those of one length follow their symbols' order."""
        packed = _patterns(self.lengths, self.gaps, self.reverse, alphabet)
        return Bag(*_count(np.asarray(string, np.uint16), *packed, alphabet))


@lru_cache
def first_codes(alphabet: int, longest: int) -> Array:
    """The first word code of each length from 0, followed by the number of codes."""
    sizes = [0, 0, *(alphabet**length for length in range(1, longest + 1))]
    if sum(sizes) >= 1 << 62:
        raise GazestreamError(
            f"{alphabet} symbols make too many words of length {longest}; "
            "use shorter words or fewer areas"
        )
    return np.cumsum(sizes, dtype=np.int64)


def symbols_of(words: Array, length: int, alphabet: int) -> Array:
    """A row of symbols for each code of one length."""
    codes = words - first_codes(alphabet, length)[length]
    return np.column_stack(np.unravel_index(codes, (alphabet,) * length))


def word_table(bags: Iterable[Bag]) -> tuple[csr_array, Array]:
    """The counts, with a row for each bag, and the word of each column."""
    words, counts = zip(*bags, strict=True)
    vocabulary, columns = np.unique(np.concatenate(words), return_inverse=True)
    starts = np.cumsum([0, *map(len, words)])
    table = csr_array((np.concatenate(counts), columns, starts), (len(words), len(vocabulary)))
    return table, vocabulary


@lru_cache
def _patterns(
    lengths: tuple[int, ...], gaps: int, reverse: bool, alphabet: int
) -> tuple[Array, Array, Array]:
    every = [p for length in sorted(set(lengths)) for p in patterns(length, gaps, reverse)]
    offsets = np.array([(*p, *[0] * (MAX_LENGTH - len(p))) for p in every], np.uint8)
    return offsets, np.array(list(map(len, every))), first_codes(alphabet, max(lengths))


@kernel
def _count(
    string: Array, offsets: Array, lengths: Array, first: Array, alphabet: int
) -> tuple[Array, Array]:
    """Count in a hash table with linear probing, or by direct index if the vocabulary is small."""
    most = min(len(string) * len(lengths), first[-1])
    bits = int(np.log2(most + 1)) + 2
    mask = (1 << bits) - 1
    direct = first[-1] <= 8 << bits
    places = np.zeros(first[-1] if direct else 1 << bits, np.int32)  # 1 + index into `words`
    words, counts = np.empty(most + 1, np.int64), np.zeros(most + 1, np.int32)
    codes, found = np.empty(len(string), np.int64), 0
    for i in range(len(lengths)):
        ring, pattern, length = np.zeros(MAX_REACH, np.uint16), offsets[i], lengths[i]
        for newest in range(len(string)):
            ring[newest % MAX_REACH] = string[newest] + 1
            codes[newest] = word_code(ring, newest, pattern, length, alphabet)
        for code in codes[pattern.max() :]:  # earlier words would begin before the string
            word = first[length] + code
            at = np.uint64(word if direct else word * 0x1E3779B97F4A7C15 >> 64 - bits & mask)
            while not direct and places[at] and words[places[at] - 1] != word:
                at = np.uint64(np.int64(at) + 1 & mask)
            words[np.uint64(found)], new = word, places[at] == 0
            found += new
            places[at] = place = places[at] + new * found
            counts[np.uint64(place - 1)] += 1
    return words[:found].copy(), counts[:found].copy()
