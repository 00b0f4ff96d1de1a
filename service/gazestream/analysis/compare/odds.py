"""Where two groups differ: each n-gram's odds ratio."""

from math import comb
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from gazestream.analysis.compare.shuffles import pool
from gazestream.core.samples import Array

Smoothing = Literal["auto", "possible", "own"]
"""`possible` adds one to the count of every possible n-gram, as the paper does. `own` adds to each
n-gram's own 2×2 table, in proportion to the groups' totals."""

Z = 1.96
MAX_IMBALANCE = 3
MAX_DISTORTION = 1.5
"""`auto` follows the paper only if the groups' totals are within MAX_IMBALANCE times of each other,
and the added ones change their ratio by no more than MAX_DISTORTION times."""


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
    # Without repeats, a symbol can fill at most every second place. Subtract the sets with more.
    excess = n - (n + 1) // 2 - 1
    barred = symbols * comb(symbols + excess - 1, excess) if collapsed and excess >= 0 else 0
    return comb(symbols + n - 1, n) - barred


def odds_ratios(
    table: csr_array, first: Array, person: Array, possible: int, smoothing: Smoothing
) -> Odds:
    """`table` has a row for each recording, and `first` and `person` say whose it is."""
    counts = np.array([table[first].sum(axis=0), table[~first].sum(axis=0)])
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / totals
    as_paper = possible > 1 and (
        smoothing == "possible" or (smoothing == "auto" and _balanced(totals, possible))
    )
    hits = counts + 1.0
    misses = totals + float(possible if as_paper else 2) - hits
    add_one = np.subtract(*np.log(hits / misses))
    # One more counts for more in a small total than in a large one, and can turn a ratio around.
    # The same share, added to both groups, cannot.
    added = 1 / totals.mean()
    log_ratio = np.subtract(*np.log((shares + added) / (1 - shares + added)))
    if as_paper:
        log_ratio = np.where(np.sign(add_one) == np.sign(log_ratio), add_one, log_ratio)

    slopes = 1 / hits + 1 / misses
    woolf = Z * np.sqrt(slopes.sum(axis=0))
    by_person, people = woolf, min(len(set(person[first])), len(set(person[~first])))
    if people > 1:
        variance = _person_variance(table, first, person, shares, slopes) * people / (people - 1)
        by_person = np.maximum(woolf, stdtrit(people - 1, 0.975) * np.sqrt(variance))
    # Where the two estimates differ the counts are too few to choose, so an interval covers both.
    estimates = np.sort([add_one, log_ratio], axis=0)
    limits = [np.exp(estimates + [[-1], [1]] * margin) for margin in (woolf, by_person)]
    return Odds(counts, np.exp(log_ratio), limits[0], limits[1], possible if as_paper else None)


def _balanced(totals: Array, possible: int) -> bool:
    growth = (totals + float(possible)) / totals
    return (
        totals.max() <= MAX_IMBALANCE * totals.min()
        and growth.max() <= MAX_DISTORTION * growth.min()
    )


def _person_variance(
    table: csr_array, first: Array, person: Array, shares: Array, slopes: Array
) -> Array:
    """The sandwich estimate: the sum of squares of each person's influence on the log odds ratio.

    That influence is Σ over the groups of ± slope × (count − share × total). The square is
    multiplied out here, so that the table stays sparse.
    """
    parts = [pool(csr_array(table * group[:, None]), person) for group in (first, ~first)]
    totals = np.array([part.sum(axis=1) for part in parts], float)
    seen = parts[0] * slopes[0] - parts[1] * slopes[1]
    expected = shares * slopes * [[1], [-1]]
    cross = (totals @ seen * expected).sum(axis=0)
    square = (totals @ totals.T @ expected * expected).sum(axis=0)
    return ((seen * seen).sum(axis=0) - 2 * cross + square).clip(0)
