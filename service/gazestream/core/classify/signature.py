"""Step 7: the MinHash signature of the dictionary, and its scores.

A token is a word with a frequency level that it has reached. One permutation sends each token to
a place in a slot, and the slot's smallest token is its part of the signature. A slot is a bit
mask of its places, so a token comes and goes in O(1).

A linear SVM's score is a weighted sum of similarities to the bank. That sum folds into a table
with a row for each token, so a changed slot costs one subtraction and one addition, whatever the
size of the bank. The sums are integers, and never drift.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gazestream.core.classify.channels import WORDS
from gazestream.core.events import MAX_CLASSES
from gazestream.core.jit import Array, Record, kernel, record, step

LEVELS = (1, 2, 3, 5, 8, 13, 21, 34)
LEVEL_AT = np.array([LEVELS.index(n) if n in LEVELS else -1 for n in range(LEVELS[-1] + 2)])
"""The level that a count reaches, or -1."""

TOKENS = WORDS * len(LEVELS)
PLACES = 16
SLOTS = TOKENS // PLACES
MAX_COLUMNS = MAX_CLASSES + 2

SIGNATURE = record(("filled", "i8"), ("sums", "i4", MAX_COLUMNS), ("slots", "u2", SLOTS))


@step
def token_of(word: int, level: int, seed: int) -> int:
    """The permutation. Each line maps the tokens one to one."""
    token = (word * len(LEVELS) + level + seed) * 0x1A5E3 & TOKENS - 1
    token = ((token ^ token >> 9) + (seed >> 8)) * 0x0D6B5 & TOKENS - 1
    return token ^ token >> 8


@step
def flip(signature: Record, token: int, table: Array) -> None:
    """Add a token that is absent, or remove one that is present."""
    slot, bit = token // PLACES, 1 << token % PLACES
    before = np.int64(signature.slots[slot])
    signature.slots[slot] = before ^ bit
    if before & (bit - 1):
        return  # a smaller token holds the slot either way
    sign, others, sums = -1 if before & bit else 1, before & ~bit, signature.sums
    if others:
        runner_up = slot * PLACES + trailing_zeros(others)
        for column in range(table.shape[1]):
            sums[column] += sign * (table[token, column] - table[runner_up, column])
    else:
        signature.filled += sign
        for column in range(table.shape[1]):
            sums[column] += sign * table[token, column]


@kernel
def winners(slots: Array) -> Array:
    """The signature as a sorted array: the smallest token of each filled slot."""
    found, count = np.empty(SLOTS, np.int32), 0
    for slot in range(SLOTS):
        if slots[slot]:
            found[count] = slot * PLACES + trailing_zeros(slots[slot])
            count += 1
    return found[:count].copy()


def permutation(seed: int) -> Array:
    """The token of each word at each level, with shape (WORDS, levels)."""
    words, levels = np.ogrid[:WORDS, : len(LEVELS)]
    return token_of.py_func(words, levels, seed)  # type: ignore[attr-defined]
