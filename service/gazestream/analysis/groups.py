"""Whether two groups look differently, and where: Reani, Peek and Jay (2018)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, compress
from typing import Any

import numpy as np

from gazestream.analysis.compare import permutation
from gazestream.analysis.compare.comparison import (
    ALPHA,
    CompareSettings,
    Comparison,
    Evidence,
    Group,
    LengthTest,
    OddsRatio,
)
from gazestream.analysis.compare.emine import common_scanpath
from gazestream.analysis.compare.ngrams import Ngrams, engine_ngrams, scanpath_ngrams
from gazestream.analysis.compare.odds import odds_ratios, possible_ngrams
from gazestream.analysis.compare.shuffles import Design
from gazestream.analysis.compare.word_tests import word_p_values
from gazestream.analysis.scanpaths import engine_words
from gazestream.analysis.scanpaths.spelling import collapse, to_scanpaths
from gazestream.analysis.symbols import Symbols
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.fit.progress import Progress, unreported
from gazestream.recordings import Recording

DEFAULT_GRID = 3
MAX_GROUPS = 16


def compare(
    recordings: Sequence[Recording],
    groups: Sequence[str] | None = None,
    symbols: Symbols | None = None,
    **settings: Any,
) -> Comparison:
    """Compare two labels. `settings` are the fields of `CompareSettings`."""
    if len(names := _groups(recordings, groups)) > 2:
        raise GazestreamError(f"name two of the groups {_listed(names)}, or use compare_pairs")
    return compare_pairs(recordings, names, symbols, **settings)[0]


def compare_pairs(
    recordings: Sequence[Recording],
    groups: Sequence[str] | None = None,
    symbols: Symbols | None = None,
    *,
    progress: Progress = unreported,
    **settings: Any,
) -> list[Comparison]:
    """Compare every pair of these labels, or of all."""
    checked, names = CompareSettings(**settings), _groups(recordings, groups)
    if len(names) > MAX_GROUPS:
        raise GazestreamError(f"there are {len(names)} groups, over {MAX_GROUPS}; name two of them")
    counted = _Counted([r for r in recordings if r.label in names], symbols or Symbols(), checked)
    pairs, found = list(combinations(names, 2)), []
    for pair in pairs:
        found.append(counted.compare(*pair))
        progress(len(found) / len(pairs))
    if len(found) == 1:
        return found
    across = permutation.holm([comparison.best.p_corrected for comparison in found]).tolist()
    return [replace(c, p_across_pairs=p) for c, p in zip(found, across, strict=True)]


def _groups(recordings: Sequence[Recording], named: Sequence[str] | None) -> list[str]:
    for recording in recordings:
        if not (recording.label and recording.subject):
            raise GazestreamError(f"{recording.name} needs a label and a subject to be compared")
    labels = sorted({str(recording.label) for recording in recordings})
    folded = {label.casefold(): label for label in labels}
    names = [n if n in labels else folded.get(n.casefold(), n) for n in named or labels]
    for name in names:
        if name not in labels:
            raise GazestreamError(f"there is no group {name!r}; the labels are {_listed(labels)}")
    if len(names := list(dict.fromkeys(names))) < 2:
        raise GazestreamError(f"two groups are needed, but there is only {_listed(names)}")
    return names


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:MAX_GROUPS])) + "…" * (len(names) > MAX_GROUPS) or "none"


class _Counted:
    """The recordings' n-grams, counted once for all pairs of groups."""

    def __init__(
        self, recordings: list[Recording], symbols: Symbols, settings: CompareSettings
    ) -> None:
        self.settings, self.zones = settings, symbols.zones
        self.labels = np.array([recording.label for recording in recordings], object)
        self.subjects = np.array([recording.subject for recording in recordings], object)
        self.scanpaths = paths = to_scanpaths(recordings, symbols.or_grid(DEFAULT_GRID))
        self.strings = list(map(collapse, paths.strings)) if settings.collapse else paths.strings
        self.common = cache(self._common_scanpath)
        if settings.words == "engine":
            words = engine_words.EngineWords(recordings, symbols.zones)
            self.ngrams, self.coding = engine_ngrams(words, settings.ns), engine_words.DESCRIPTION
        else:
            self.coding = paths.description
            self.ngrams = {
                n: scanpath_ngrams(paths, self.strings, n, settings.order_free) for n in settings.ns
            }

    def compare(self, one: str, other: str) -> Comparison:
        settings = self.settings
        rows = np.flatnonzero((self.labels == one) | (self.labels == other))
        first = self.labels[rows] == one
        design = Design.of(self.subjects[rows].tolist(), first)
        tried = {n: ngrams.of(rows) for n, ngrams in self.ngrams.items()}
        usable = {n: g for n, g in tried.items() if g.counts[first].nnz and g.counts[~first].nnz}
        if not usable:
            n = settings.ns[0]
            lacking = other if tried[n].counts[first].nnz else one
            raise GazestreamError(
                f"the group {lacking!r} has no {n}-grams: its scanpaths are too short, "
                "or its gaze stays in one area"
            )
        shuffling = design, settings.shuffles, settings.seed
        distances = permutation.distances([g.counts for g in usable.values()], *shuffling)
        corrected = permutation.corrected_for_lengths(distances).tolist()
        tests = [
            LengthTest(n, float(row[0]), float(permutation.p_values(row, row[0])), p,
                       float(row[1:].std()), float(row[1:].mean()), ngrams.counts.shape[1])
            for (n, ngrams), row, p in zip(usable.items(), distances, corrected, strict=True)
        ]  # fmt: skip
        n = max(tests, key=lambda test: round(test.null_sd, 9)).n
        ratios, smoothed_over = self._odds(usable[n], n, rows, first, design)
        notes = [
            f"A group has no {k}-grams, so n = {k} was left out." for k in tried if k not in usable
        ]
        notes += _cautions(
            design,
            self.scanpaths.left_out,
            permutation.imbalance_p(usable[n].counts, *shuffling),
        )
        totals = np.sum([odds.counts for odds in ratios], axis=0).tolist()
        evidence = Evidence(
            self.scanpaths,
            self.zones,
            (rows[first], rows[~first]),
            dict(zip(usable, distances[:, 1:], strict=True)),
            {k: ngrams.counts.sum(axis=0) for k, ngrams in usable.items()},
            smoothed_over,
            self.coding,
        )
        summaries = self._group(one, totals[0]), self._group(other, totals[1])
        return Comparison(
            (one, other), n, tests, ratios, design.kind, summaries, notes, settings, evidence
        )

    def _odds(
        self, ngrams: Ngrams, n: int, rows: Array, first: Array, design: Design
    ) -> tuple[list[OddsRatio], int | None]:
        settings, possible = self.settings, 0
        if settings.words == "scanpath":
            seen = np.count_nonzero(np.bincount(np.concatenate([self.strings[i] for i in rows])))
            possible = possible_ngrams(int(seen), n, settings.collapse, settings.order_free)
        person = np.unique(self.subjects[rows], return_inverse=True)[1]
        odds = odds_ratios(ngrams.counts, first, person, possible, settings.smoothing)
        p = word_p_values(ngrams.counts, design, settings.shuffles, settings.seed)
        figures = np.column_stack((odds.ratio, *odds.woolf, *odds.by_person, *p)).tolist()
        counts = odds.counts.T.tolist()
        ratios = [
            OddsRatio._make((ngrams.name(i), *figures[i][:5], tuple(counts[i]), *figures[i][5:]))
            for i in np.argsort(-odds.ratio, kind="stable").tolist()
        ]
        return ratios, odds.smoothed_over

    def _group(self, label: str, ngrams: int) -> Group:
        rows = np.flatnonzero(self.labels == label)
        return Group(label, len(set(self.subjects[rows])), len(rows), ngrams, *self.common(label))

    def _common_scanpath(self, label: str) -> tuple[str | None, int]:
        """By eMINE, and how many scanpaths were long enough for it."""
        strings = compress(self.strings, self.labels == label)
        long = [string for string in strings if len(string) >= self.settings.min_length]
        text = common_scanpath(replace(self.scanpaths, strings=long).texts())
        return text and self.scanpaths.spell(list(map(ord, text))), len(long)


def _cautions(design: Design, left_out: float, imbalance_p: float) -> list[str]:
    notes = []
    if design.arrangements < 2 / ALPHA:
        notes.append(
            f"With so few people the labels can fall in only {design.arrangements} ways, "
            "so even a large difference may not reach significance."
        )
    if left_out > 0.25:
        notes.append(
            f"{left_out:.0%} of the fixations lay in no zone, and were left out. "
            "Grow the zones, or put a grid behind them, to keep those."
        )
    if imbalance_p <= ALPHA:
        notes.append(
            "One group's scanpaths have fewer n-grams than chance explains. That alone raises the "
            "distance, so the difference may lie in their length rather than their order."
        )
    return notes
