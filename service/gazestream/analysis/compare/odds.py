"""Where two groups differ: each n-gram's odds ratio."""

from math import comb
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from gazestream.analysis.compare.shuffles import pool
from gazestream.core.jit import Array

Smoothing = Literal["auto", "possible", "own"]
"""One is added to the count of every `possible` n-gram, or to each n-gram's `own` 2×2 table."""

Z = 1.96
MOST_DISTORTION = 1.5


class Odds(NamedTuple):
    counts: Array
    """A row for each group, before smoothing."""
    ratio: Array
    woolf: Array
    """Rows of the lower and upper 95% limit, if every occurrence were independent."""
    by_person: Array
    """The same, widened for how much people differ."""
    smoothed_over: int | None
    """The number of possible n-grams, if each of them was given one more."""


def possible_ngrams(symbols: int, n: int, collapsed: bool, order_free: bool) -> int:
    if not order_free:
        return symbols * (symbols - collapsed) ** (n - 1)
    # Without repeats, no symbol can fill more than every other place.
    excess = n - (n + 1) // 2 - 1
    barred = symbols * comb(symbols + excess - 1, excess) if collapsed and excess >= 0 else 0
    return comb(symbols + n - 1, n) - barred


def odds_ratios(
    table: csr_array, first: Array, person: Array, possible: int, smoothing: Smoothing
) -> Odds:
    """`table` has a row for each recording, and `first` and `person` say whose it is."""
    counts = np.array([table[first].sum(axis=0), table[~first].sum(axis=0)])
    totals = counts.sum(axis=1, keepdims=True)
    # Where the added ones outweigh the data, they make a larger group seem to do more of all.
    grown = (totals + float(possible)) / totals
    fair = grown.max() / grown.min() <= MOST_DISTORTION
    over_all = possible > 1 and (smoothing == "possible" or (smoothing == "auto" and fair))
    has = counts + 1.0
    others = totals + float(possible if over_all else 2) - has
    log_ratio = np.subtract(*np.log(has / others))
    woolf = Z * np.sqrt((1 / has + 1 / others).sum(axis=0))
    people = min(len(set(person[first])), len(set(person[~first])))
    spread = _person_variance(table, first, person, counts / totals, 1 / has + 1 / others)
    robust = (
        stdtrit(people - 1, 0.975) * np.sqrt(spread * people / (people - 1)) if people > 1 else 0
    )
    limits = [np.exp(log_ratio + [[-1], [1]] * half) for half in (woolf, np.maximum(woolf, robust))]
    return Odds(counts, np.exp(log_ratio), limits[0], limits[1], possible if over_all else None)


def _person_variance(
    table: csr_array, first: Array, person: Array, shares: Array, slopes: Array
) -> Array:
    """The sandwich estimate: the sum of squares of each person's pull on the log odds ratio.

    A pull is Σ over the groups of ± slope × (count − share × total). It is expanded here, so that
    the table stays sparse.
    """
    parts = [pool(csr_array(table * group[:, None]), person) for group in (first, ~first)]
    totals = np.array([part.sum(axis=1) for part in parts], float)
    seen = parts[0] * slopes[0] - parts[1] * slopes[1]
    expected = shares * slopes * [[1], [-1]]
    cross = (totals @ seen * expected).sum(axis=0)
    square = (totals @ totals.T @ expected * expected).sum(axis=0)
    return ((seen * seen).sum(axis=0) - 2 * cross + square).clip(0)
