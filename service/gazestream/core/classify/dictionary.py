"""Step 6: how often each word came within the window. A ring remembers which leave it next.

Words are counted in runs, and without a branch on what each one does: a processor cannot guess
those, and its wrong guesses would take most of the time.
"""

import numpy as np

from gazestream.core.classify.channels import WORDS
from gazestream.core.classify.signature import FLIPS, LEVEL_AT, MAX_FLIPS, SIGNATURE, flip
from gazestream.core.jit import Array, Record, record, scratch, step

BEAT_MARK = WORDS
"""Stands in the ring between the words of one beat and the next."""

_IN, _OUT = np.int16(1), np.int16(-1)  # for plain constants, Numba would compile a step for each

DICTIONARY = record(
    ("head", "i8"),
    ("tail", "i8"),
    ("beats", "i8"),
    ("counts", "u2", WORDS),
    ("signature", SIGNATURE),
)


def new_ring(words: int) -> Array:
    """A ring for at least this many words. Its length is a power of two."""
    return np.zeros(1 << words.bit_length(), np.uint16)


@step
def place(ring: Array, at: int) -> int:
    """Unsigned, or Numba would check each time whether it counts from the end."""
    return np.uint64(at & (len(ring) - 1))  # type: ignore[return-value]


@step
def _count(
    dictionary: Record, ring: Array, at: int, change: np.int16, seed: int, table: Array
) -> int:
    """Count the words from `at` to the next BEAT_MARK, in or out, and give that mark's place."""
    counts, flips, word = dictionary.counts, scratch(FLIPS), ring[place(ring, at)]
    while word != BEAT_MARK:
        found = 0
        while word != BEAT_MARK and found < MAX_FLIPS:
            higher = np.int64(counts[word]) + (change > 0)
            counts[word] += change
            level = LEVEL_AT[np.uint64(min(int(higher), len(LEVEL_AT) - 1))]
            flips.word[np.uint64(found)], flips.level[np.uint64(found)] = word, level
            found += level >= 0
            at += 1
            word = ring[place(ring, at)]
        flip(dictionary.signature, flips, found, seed, table)
    return at


@step
def add_words(dictionary: Record, ring: Array, end: int, seed: int, table: Array) -> None:
    """Take the words that have been written to the ring, from its head up to `end`."""
    ring[place(ring, end)] = BEAT_MARK
    dictionary.head = _count(dictionary, ring, dictionary.head, _IN, seed, table)


@step
def end_beat(dictionary: Record, ring: Array, beats: int, seed: int, table: Array) -> None:
    """Close a beat, and forget the words from before the last `beats`."""
    ring[place(ring, dictionary.head)] = BEAT_MARK
    dictionary.head += 1
    dictionary.beats += 1
    while dictionary.beats > beats:
        dictionary.tail = _count(dictionary, ring, dictionary.tail, _OUT, seed, table) + 1
        dictionary.beats -= 1
