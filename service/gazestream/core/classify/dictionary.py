"""Step 6: how often each word came within the window. A ring remembers which leave it next."""

import numpy as np

from gazestream.core.classify.channels import WORDS
from gazestream.core.classify.signature import LEVEL_AT, SIGNATURE, flip, token_of
from gazestream.core.jit import Array, Record, record, step

BEAT_MARK = WORDS
"""Stands in the ring between the words of one beat and the next."""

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
def _count(dictionary: Record, word: int, change: int, seed: int, table: Array) -> None:
    before = int(dictionary.counts[word])
    dictionary.counts[word] = before + change
    level = LEVEL_AT[min(max(before, before + change), len(LEVEL_AT) - 1)]
    if level >= 0:
        flip(dictionary.signature, token_of(word, level, seed), table)


@step
def add_word(dictionary: Record, ring: Array, word: int, seed: int, table: Array) -> None:
    ring[dictionary.head & (len(ring) - 1)] = word
    dictionary.head += 1
    _count(dictionary, word, 1, seed, table)


@step
def end_beat(dictionary: Record, ring: Array, beats: int, seed: int, table: Array) -> None:
    """Close a beat, and forget the words from before the last `beats`."""
    ring[dictionary.head & (len(ring) - 1)] = BEAT_MARK
    dictionary.head += 1
    dictionary.beats += 1
    while dictionary.beats > beats:
        word = int(ring[dictionary.tail & (len(ring) - 1)])
        dictionary.tail += 1
        if word == BEAT_MARK:
            dictionary.beats -= 1
        else:
            _count(dictionary, word, -1, seed, table)
