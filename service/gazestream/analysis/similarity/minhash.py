"""Algorithm 2 of Geisler et al. (2020).

The paper walks each permuted dictionary to the first word that either scanpath has. That word is
the smaller of the two scanpaths' own first words, and if those differ, the other scanpath lacks
it. So each scanpath keeps only its first word under each hash, and the result is the same.
"""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numba
import numpy as np

from gazestream.analysis.words import Bag
from gazestream.core.jit import Array, F, kernel

Reading = Literal["pair", "shares", "global", "cosine"]
"""The paper does not say where its thresholds lie. They are spread up to the larger count of the
`pair`, or the larger of its `shares` of all words, or the `global` largest count. `cosine` is
the paper's shortcut, without thresholds."""

NO_WORD = (1 << 32) - 1

_reordering: Callable[[F], F] = numba.njit(fastmath={"reassoc"}, _nrt=False)
"""Compiles a function whose sums may be reordered, which lets them vectorise."""


class FirstWords(NamedTuple):
    """Each scanpath's (row) first word under each hash (column)."""

    hashes: Array
    frequencies: Array
    weights: Array


def random_draws(hashes: int, seed: int) -> tuple[Array, Array]:
    """For each hash, its key and how far its thresholds are shifted from an even spacing."""
    random = np.random.default_rng(seed)
    return random.integers(1 << 32, size=hashes, dtype=np.uint32), random.random(hashes, np.float32)


def fill_similarities(
    out: Array,
    confidence: Array,
    bags: Iterable[tuple[Bag, Array]],
    hashes: int,
    thresholds: int,
    reading: Reading,
    seed: int,
) -> None:
    """Each bag comes with its words' weights. `confidence` is filled with the paper's c."""
    keys, shifts = random_draws(hashes, seed)
    shape, largest = (out.shape[1], hashes), 0
    firsts = FirstWords(np.full(shape, NO_WORD, np.uint32), *np.zeros((2, *shape), np.float32))
    for row, (bag, weights) in enumerate(bags):
        if len(bag.words):
            firsts.hashes[row], first = np.divmod(first_words(bag.words, keys), 1 << 32)
            total = bag.counts.sum() if reading == "shares" else 1
            firsts.frequencies[row] = bag.counts[first] / total
            firsts.weights[row] = weights[first]
            largest = max(largest, bag.counts.max())
    scale = np.float32(largest if reading == "global" else 0)
    steps = np.float32(0 if reading == "cosine" else thresholds)
    _pairs(*firsts, shifts, steps, scale, out, confidence)


@kernel
def first_words(words: Array, keys: Array) -> Array:
    """For each key: the smallest hash, times 2³², plus the index of the word that has it."""
    least = np.full(len(keys), np.uint32(NO_WORD))
    first = np.zeros(len(keys), np.uint32)
    for index in range(len(words)):
        mixed = words[index] * 0x1E3779B97F4A7C15
        word = np.uint32((mixed ^ mixed >> 29) * 0x3F58476D1CE4E5B9 >> 32)
        for i in range(len(keys)):
            value = np.uint32(np.uint32(word ^ keys[i]) * np.uint32(0x7FEB352D))
            value = np.uint32(np.uint32(value ^ value >> np.uint32(15)) * np.uint32(0x846CA68B))
            first[i] = np.uint32(index) if value < least[i] else first[i]
            least[i] = min(least[i], value)
    packed = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):
        packed[i] = np.uint64(least[i]) << np.uint64(32) | np.uint64(first[i])
    return packed


@_reordering
def _sum(values: Array) -> Any:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@_reordering
def _dot(weights: Array, a: Array, b: Array) -> Any:
    total = np.float32(0)
    for i in range(len(weights)):
        total += weights[i] * a[i] * b[i]
    return np.float64(total)


@kernel
def _pairs(
    hashes: Array,
    frequencies: Array,
    weights: Array,
    shifts: Array,
    steps: Any,
    scale: Any,
    out: Array,
    confidence: Array,
) -> None:
    zero, tiny = np.float32(0), np.float32(1e-30)
    a, b, f, term = shifts.copy(), shifts.copy(), shifts.copy(), shifts.copy()
    for i in range(len(out)):
        for j in range(i, len(hashes)):
            for k in range(len(shifts)):
                mine, theirs = hashes[i, k] <= hashes[j, k], hashes[j, k] <= hashes[i, k]
                a[k] = frequencies[i, k] * np.float32(mine)
                b[k] = frequencies[j, k] * np.float32(theirs)
                f[k] = max(weights[i, k] * np.float32(mine), weights[j, k] * np.float32(theirs))
            c = _sum(f)
            if steps:
                for k in range(len(shifts)):
                    # Threshold t lies at (t + shift) / steps of the scale. Count those below each.
                    unit = steps / max(a[k], b[k], scale, tiny)
                    apart = np.ceil(a[k] * unit - shifts[k]) - np.ceil(b[k] * unit - shifts[k])
                    term[k] = f[k] * max(steps - abs(apart), zero)
                out[i, j] = _sum(term) / (steps * c)
            else:
                out[i, j] = _dot(f, a, b) / max(np.sqrt(_dot(f, a, a) * _dot(f, b, b)), tiny)
            confidence[i, j] = c
            if j < len(out):
                out[j, i], confidence[j, i] = out[i, j], c
