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
from gazestream.core.vectors import LANES, add_difference

LEVELS = (1, 2, 3, 5, 8, 13, 21, 34)
LEVEL_AT = np.array([LEVELS.index(n) if n in LEVELS else -1 for n in range(LEVELS[-1] + 2)])
"""The level that a count reaches, or -1."""

TOKENS = WORDS * len(LEVELS)
PLACES = 16
SLOTS = TOKENS // PLACES
MAX_COLUMNS = MAX_CLASSES + 2
MAX_FLIPS = 128
"""How many tokens come and go at a time."""

_FIRST, _SECOND = 0x1A5E3, 0x0D6B5
_UNDO_FIRST, _UNDO_SECOND = pow(_FIRST, -1, TOKENS), pow(_SECOND, -1, TOKENS)

SIGNATURE = record(
    ("filled", "i8"),
    ("sums", "i4", MAX_COLUMNS + LANES),  # those past the table's columns mean nothing
    ("slots", "u2", SLOTS),
)
FLIPS = record(
    ("word", "u2", MAX_FLIPS),  # the caller gives these two
    ("level", "i1", MAX_FLIPS),
    ("token", "u4", MAX_FLIPS),
    ("before", "u2", MAX_FLIPS),  # what its slot held
    ("added", "u4", MAX_FLIPS),  # where the rows of the slot's new and old winner begin
    ("taken", "u4", MAX_FLIPS),
)


@step
def token_of(word: int, level: int, seed: int) -> int:
    """The permutation. Each line maps the tokens one to one."""
    token = (word * len(LEVELS) + level + seed) * _FIRST & TOKENS - 1
    token = ((token ^ token >> 9) + (seed >> 8)) * _SECOND & TOKENS - 1
    return token ^ token >> 8


@step
def row_of(token: int, seed: int) -> int:
    """Undo the permutation. The result is level × WORDS + word."""
    mixed = (token ^ token >> 8 ^ token >> 16) * _UNDO_SECOND - (seed >> 8) & TOKENS - 1
    plain = (mixed ^ mixed >> 9) * _UNDO_FIRST - seed & TOKENS - 1
    return (plain & len(LEVELS) - 1) * WORDS + plain // len(LEVELS)


def by_word(table: Array, seed: int) -> Array:
    """A table as the kernel reads it: in the order of `row_of`, then zeros for an empty slot.

    The permutation scatters the common tokens. Side by side, they fit the processor's cache.
    """
    rows = np.zeros((TOKENS + 1 + LANES, table.shape[1]), table.dtype)
    for level in range(len(LEVELS)):
        tokens = token_of(np.arange(WORDS), level, seed)  # type: ignore[arg-type]
        rows[level * WORDS : (level + 1) * WORDS] = table[tokens]
    return rows


@step
def _winning_row(token: int, places: int, seed: int) -> int:
    """The row of the smallest token in the slot of this one, if the slot holds these places."""
    place = np.int64(trailing_zeros(np.uint32(places)))
    return row_of(token & -PLACES | place & PLACES - 1, seed) if places else TOKENS  # type: ignore[arg-type]


@step
def flip(signature: Record, flips: Record, count: int, seed: int, rows: Array) -> None:
    """Add the tokens of `flips` that are absent, and remove the others. `rows` are `by_word`.

    Each loop does one thing and has no branch, so most take LANES tokens at a time.
    """
    tokens, before, width, filled = flips.token, flips.before, rows.shape[1], 0
    whole = count + LANES - 1 & -LANES  # what is worked out for the spare ones is not used
    for i in range(whole):
        tokens[i] = token_of(flips.word[i], flips.level[i], seed)
    for i in range(count):
        token = tokens[i]
        places = before[i] = signature.slots[token // PLACES]
        after = signature.slots[token // PLACES] = places ^ 1 << (token & PLACES - 1)
        filled += (places == 0) - (after == 0)
    signature.filled += filled
    for i in range(whole):
        after = np.uint16(before[i] ^ 1 << (tokens[i] & PLACES - 1))
        flips.added[i] = _winning_row(tokens[i], after, seed) * width  # type: ignore[arg-type]
        flips.taken[i] = _winning_row(tokens[i], before[i], seed) * width
    at = 0
    while at < width:
        for i in range(count):
            add_difference(signature.sums, at, rows, flips.added[i] + at, flips.taken[i] + at)
        at += LANES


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
    return token_of(words, levels, seed)  # type: ignore[arg-type, return-value]
