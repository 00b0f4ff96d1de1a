"""A comparison in words and tables, for the terminal and the report alike."""

from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gazestream.analysis.compare.comparison import ALPHA, Comparison, Group


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    caption: str


SHUFFLED = {
    "between": "between people, each with all of their recordings",
    "paired": "within each person",
    "mixed": "within each person who was in both groups, and between the others",
}


def show_p(p: float) -> str:
    return f"{p:.2f}" if p >= 0.1 else f"{p:.2g}" if p >= 1e-4 - 1e-7 else f"{p:.6f}"


def show_ratio(ratio: float) -> str:
    if ratio < 0.0095:
        return np.format_float_positional(ratio, 1, fractional=False)
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}"


def verdict(result: Comparison) -> str:
    best = result.best
    p = result.p_across_pairs or best.p_corrected
    found = "differ" if p <= ALPHA else "were not shown to differ"
    if p > ALPHA >= best.p:
        found = "differ before correction, but not after it"
    corrected = [f"{show_p(best.p_corrected)} corrected for {len(result.tests)} lengths"]
    corrected *= len(result.tests) > 1
    corrected += [f"{show_p(p)} corrected for all pairs"] * (result.p_across_pairs is not None)
    ps = "; ".join([f"p = {show_p(best.p)}", *corrected])
    differing = sum(odds.p_corrected <= ALPHA for odds in result.odds_ratios)
    return (
        f"At the 5% level, the {best.n}-grams of {' and '.join(result.groups)} {found}: "
        f"Hellinger distance {best.hellinger:.3f}, {ps}. "
        f"Of the {best.distinct:,} different {best.n}-grams, "
        f"{f'{differing:,}' if differing else 'none'} {'differs' if differing < 2 else 'differ'} "
        "after correction for their number."
    )


def tests_table(result: Comparison) -> Table:
    rows = [
        [
            f"{test.n}{' (chosen)' * (test.n == result.best_n)}",
            f"{test.distinct:,}",
            f"{test.hellinger:.3f}",
            show_p(test.p),
            show_p(test.p_corrected),
            f"{test.null_mean:.3f}",
            f"{test.null_sd:.3f}",
        ]
        for test in result.tests
    ]
    header = ["n", "Different n-grams", "Hellinger", "p", "Corrected p", "Null mean", "Null SD"]
    return Table(header, rows, "Permutation tests. The n with the largest null SD is chosen.")


def odds_table(result: Comparison) -> Table:
    rows = [
        [
            odds.ngram,
            "{:,} / {:,}".format(*odds.counts),
            show_ratio(odds.ratio),
            f"{show_ratio(odds.low)}–{show_ratio(odds.high)}",
            f"{show_ratio(odds.person_low)}–{show_ratio(odds.person_high)}",
            show_p(odds.p),
            show_p(odds.p_corrected),
        ]
        for odds in result.extremes()
    ]
    header = ["n-gram", "Counts", "Odds ratio", "95% CI", "By person", "p", "Corrected p"]
    one, other = result.summaries
    caption = (
        f"The most extreme odds ratios. Counts are of {one.ngrams:,} in {one.name} / of "
        f"{other.ngrams:,} in {other.name}. A ratio above 1 means more common in the first."
    )
    return Table(header, rows, caption)


def groups_table(result: Comparison) -> Table:
    def common(group: Group) -> str:
        if group.common_scanpath is None:
            return "too large to search"
        runs = [(name, len(list(run))) for name, run in groupby(group.common_scanpath.split(" → "))]
        text = " → ".join(name + f" ×{count}" * (count > 1) for name, count in runs) or "none"
        return text if len(text) <= 80 else (text[:80].rpartition(" → ")[0] or text[:80]) + " …"

    rows = [
        [g.name, *(f"{n:,}" for n in (g.people, g.recordings, g.ngrams, g.common_of)), common(g)]
        for g in result.summaries
    ]
    grams, least = f"{result.best_n}-grams", result.settings.min_length
    header = ["Group", "People", "Recordings", grams, "In eMINE", "Common scanpath"]
    return Table(header, rows, f"The groups. eMINE took the scanpaths of {least} or more symbols.")


def pairs_table(results: Sequence[Comparison]) -> Table:
    rows = [
        [
            " / ".join(result.groups),
            str(result.best_n),
            f"{result.best.hellinger:.3f}",
            *map(show_p, (result.best.p, result.best.p_corrected, result.p_across_pairs or 1)),
        ]
        for result in results
    ]
    header = ["Groups", "n", "Hellinger", "p", "Corrected for n", "And for pairs"]
    return Table(header, rows, "Every pair of groups, at its chosen n.")


def methods(result: Comparison, origin: str = "") -> str:
    settings, evidence, (one, other) = result.settings, result.evidence, result.summaries
    lengths = ", ".join(str(test.n) for test in result.tests)
    smoothed = "adding counts to each n-gram's 2×2 table in proportion to the groups' totals"
    if evidence.smoothed_over:
        smoothed = (
            f"adding one to the count of each of the {evidence.smoothed_over:,} possible n-grams "
            f"or, where that would have reversed a ratio, {smoothed}"
        )
    sentences = [
        f"We compared {one.name} (people: {one.people}; recordings: {one.recordings:,}) with "
        f"{other.name} (people: {other.people}; recordings: {other.recordings:,}) by the method of "
        f"Reani, Peek and Jay (2018), using gazestream {version('gazestream')}.",
        origin,
        evidence.coding,
        "Consecutive repeats were collapsed." * (settings.collapse and settings.words != "engine"),
        f"For n = {lengths}, each group's n-grams were counted"
        f"{' regardless of the order within them' * settings.order_free}, and the Hellinger "
        "distance between the two distributions was tested against "
        f"{settings.shuffles:,} random permutations of the labels (seed {settings.seed}), made "
        f"{SHUFFLED[result.design]}. p is (b + 1) / (m + 1), where b of the m permutations "
        "reached the observed distance.",
        f"We chose n = {result.best_n}, whose null distribution had the largest standard "
        "deviation, and corrected p for the lengths tried by Westfall and Young's single-step "
        "min-p method." * (len(result.tests) > 1),
        "Holm's method corrected it for the pairs of groups." * (result.p_across_pairs is not None),
        f"Odds ratios were computed after {smoothed}. Their 95% intervals are Woolf's, with one "
        "added to each count, and extended to leave the same margin around the reported ratio. "
        "Those by person were widened to a sandwich estimate of the variance between people. Each "
        "n-gram was tested on the same permutations, by the smaller of two z-scores (its surplus "
        "over its usual share, and the root of its share in each permuted unit), and p was "
        "corrected for all n-grams of its length by the single-step max-T method.",
        "Common scanpaths were found with eMINE (Eraslan, Yesilada and Harper 2015), leaving out "
        f"scanpaths of fewer than {settings.min_length} symbols.",
        f"For eMINE and the heat maps: {evidence.scanpaths.description}"
        * (settings.words == "engine"),
    ]
    return " ".join(filter(None, sentences))
