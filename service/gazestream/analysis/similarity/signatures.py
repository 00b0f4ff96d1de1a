"""The MinHash signature of any bag of words, and the similarity of many signatures at once."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba.extending import intrinsic

from gazestream.analysis.words import Bag
from gazestream.core.classify.channels import WORDS
from gazestream.core.classify.signature import LEVELS, SLOTS, TOKENS, token_of
from gazestream.core.jit import Array, kernel

EMPTY = 255
TILE = 32
"""How many signatures are kept in the processor's cache while they are compared with the rest."""


def signature(bag: Bag, slots: int = SLOTS, seed: int = 1) -> Array:
    """A byte for each slot, which names its smallest token, or is EMPTY."""
    return _signature(bag.words, bag.counts, (TOKENS // slots).bit_length() - 1, seed)


def fill_similarities(out: Array, bags: Iterable[Bag], slots: int, seed: int) -> None:
    """Matching slots ÷ slots filled in either: an estimate of the tokens' Jaccard index."""
    planes = np.empty((out.shape[1], 9, slots // 64), np.uint64)
    for row, bag in zip(planes, bags, strict=True):
        _to_planes(signature(bag, slots, seed).view(np.uint64), row)
    _pairs(planes, out)


@kernel
def _signature(words: Array, counts: Array, place_bits: int, seed: int) -> Array:
    """The engine's permutation covers WORDS words, so a larger vocabulary is read in pages."""
    least = np.full(TOKENS >> place_bits, 1 << 62 | EMPTY)
    words, counts, remaining = words.copy(), counts.copy(), len(words)
    slots, ranks = np.empty(remaining, np.uint64), np.empty(remaining, np.int64)
    for level in range(len(LEVELS)):  # the loops have no branches, so that they vectorise
        kept = 0
        for i in range(remaining):
            words[np.uint64(kept)], counts[np.uint64(kept)] = words[i], counts[i]
            kept += counts[np.uint64(kept)] >= LEVELS[level]
        remaining = kept
        for i in range(remaining):
            page = np.int64(np.uint64(words[i]) // np.uint64(WORDS))
            token = token_of(words[i] + (page * 0x1E3779B97F4A7C15 >> 40) & WORDS - 1, level, seed)
            slots[i], place = token >> place_bits, token & (1 << place_bits) - 1
            tie = words[i] * 0x3F58476D1CE4E5B9 >> 32 & 0xFFFFFF00
            ranks[i] = place << 32 | tie | np.uint32(place + (page << place_bits)) % np.uint32(251)
        for i in range(remaining):
            least[slots[i]] = min(least[slots[i]], ranks[i])
    return least.astype(np.uint8)


@kernel
def _to_planes(octets: Array, planes: Array) -> None:
    """Pack 64 slots to an integer: a plane for each of their 8 bits, and one for filled slots."""
    width, lowest = planes.shape[1], np.uint64(0x0101010101010101)
    planes[:] = 0
    for bit in range(8):
        plane, filled = planes[bit], planes[8]
        for k in range(8):
            part = octets[k * width : (k + 1) * width]
            for i in range(width):
                plane[i] |= (part[i] >> np.uint64(bit) & lowest) << np.uint64(k)
        for i in range(width):
            filled[i] |= ~plane[i]


def _ctpop(context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, types, arguments: builder.ctpop(*arguments)


_count_ones: Callable[[Any], Any] = intrinsic(_ctpop)


@kernel
def _pairs(planes: Array, out: Array) -> None:
    for tile in range(0, len(out), TILE):
        for j in range(tile, len(planes)):
            for i in range(tile, min(tile + TILE, len(out), j + 1)):
                same = either = np.uint64(0)
                for k in range(planes.shape[2]):
                    differ = np.uint64(0)
                    for bit in range(8):
                        differ |= planes[i, bit, k] ^ planes[j, bit, k]
                    same += _count_ones(planes[i, 8, k] & ~differ)
                    either += _count_ones(planes[i, 8, k] | planes[j, 8, k])
                out[i, j] = same / either
                if j < len(out):
                    out[j, i] = out[i, j]
