"""Group comparison: the whole of it, and its permutations beside a plain NumPy loop."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream.analysis.compare.ngrams import scanpath_ngrams
from gazestream.analysis.compare.permutation import distances
from gazestream.analysis.compare.shuffles import Design
from gazestream.analysis.groups import compare
from gazestream.analysis.scanpaths.spelling import collapse, to_scanpaths
from gazestream.analysis.symbols import Symbols
from gazestream.model.windows import cold_windows
from gazestream.recordings import Recording, read_dataset

SHUFFLES = 10_000


def plain_loop(tables: list[np.ndarray], first: np.ndarray, shuffles: int) -> np.ndarray:
    """As a competent user would write it: counts made once, one shuffle for all lengths."""
    random, found = np.random.default_rng(0), np.empty((len(tables), shuffles))
    totals = [table.sum(axis=0) for table in tables]
    for i in range(shuffles):
        labels = random.permutation(first)
        for k, (table, total) in enumerate(zip(tables, totals, strict=True)):
            a = table[labels].sum(axis=0)
            b = total - a
            found[k, i] = np.sqrt(((np.sqrt(a / a.sum()) - np.sqrt(b / b.sum())) ** 2).sum() / 2)
    return found


def permutations(title: str, recordings: list[Recording], looped: int) -> Figure:
    paths = to_scanpaths(recordings, Symbols().or_grid(3))
    strings = list(map(collapse, paths.strings))
    tables = [scanpath_ngrams(paths, strings, n, False).counts for n in (2, 3, 4, 5)]
    first = np.array([recording.label == recordings[0].label for recording in recordings])
    design = Design.of([str(recording.subject) for recording in recordings], first)
    dense = [table.toarray() for table in tables]
    ours = cpu_seconds(partial(distances, tables, design, SHUFFLES, 0), 5)
    theirs = cpu_seconds(partial(plain_loop, dense, first, looped), 2) * SHUFFLES / looped
    peer = "NumPy loop" + f", from {looped:,} shuffles" * (looped < SHUFFLES)
    return Figure(f"10,000 permutations of four lengths, {title}", ours, "s", peer, theirs)


def false_positives(recordings: list[Recording], trials: int = 2000) -> list[Figure]:
    """Real scanpaths under random labels are groups from one population."""
    random, hits = np.random.default_rng(0), []
    for seed in range(trials):
        labels = random.permutation([recording.label for recording in recordings])
        people = [replace(r, label=label) for r, label in zip(recordings, labels, strict=True)]
        found = compare(people, shuffles=199, seed=seed, min_length=1000)
        hits.append(
            {
                "the chosen n": found.best.p,
                "any n, uncorrected": min(test.p for test in found.tests),
                "any n, corrected": min(test.p_corrected for test in found.tests),
                "any n-gram, uncorrected": min(odds.p for odds in found.odds_ratios),
                "any n-gram, corrected": min(odds.p_corrected for odds in found.odds_ratios),
            }
        )
    rates = {key: 100 * np.mean([hit[key] <= 0.05 for hit in hits]) for key in hits[0]}
    return [Figure(f"False positives on weather, {key}", rate, "%") for key, rate in rates.items()]


def run(data: Path) -> list[Figure]:
    weather = read_dataset(data / "weather" / "scanpaths.csv")
    windows = [
        replace(recording, samples=window)
        for recording in read_dataset(data / "sedentary")
        for window in cold_windows(recording.samples, 30, 30)
    ]
    # Each window counts as a person, which is the most work. The labels mean nothing.
    many = [replace(w, subject=str(i), label="ab"[i % 2]) for i, w in enumerate(windows[:1000])]
    return [
        Figure("compare, weather", cpu_seconds(partial(compare, weather)), "s"),
        Figure("compare, 1,000 recordings of 30 s", cpu_seconds(partial(compare, many), 2), "s"),
        permutations("weather", weather, SHUFFLES),
        permutations("1,000 scanpaths", many, 200),
        *false_positives(weather),
    ]


if __name__ == "__main__":
    main(run)
