"""All-pairs similarity: speed beside its peers, the paper's plots, and accuracy by method.

python -m benchmarks.similarity                 speed
python -m benchmarks.similarity --plots F.html  run time by length and count; error by hashes
python -m benchmarks.similarity --accuracy [M]  each method and classifier; takes minutes
"""

import argparse
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Hamming, Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse

from benchmarks.harness import Figure, cpu_seconds, data_folder, main
from gazestream.analysis.evaluation import evaluate_classifiers
from gazestream.analysis.reports.page import Page
from gazestream.analysis.reports.plots import panels, plain_log, styled
from gazestream.analysis.scanpaths.spelling import Scanpaths, to_scanpaths
from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.analysis.similarity.methods import SCANPATH_SLOTS, Method
from gazestream.analysis.similarity.signatures import fill_similarities
from gazestream.analysis.symbols import Symbols
from gazestream.analysis.words import Bag, Words, first_codes, word_table
from gazestream.core.classify.signature import LEVELS
from gazestream.model.metrics import accuracy
from gazestream.recordings import read_dataset

COUNT, LENGTH = 2000, 1000
NAMES = ("signature", "minhash", "subsmatch", "jaccard", "needleman-wunsch", "levenshtein")
CLASSIFIERS = ("knn-rows", "knn", "svm", "tree")


def real_gaze(data: Path) -> Scanpaths:
    return to_scanpaths(read_dataset(data / "sedentary"), Symbols(grid=(7, 7)))


def stretches(source: Scanpaths, count: int, length: int) -> Scanpaths:
    """Seeded stretches of all the recordings' fixations, end to end. They may overlap."""
    joined = np.concatenate(source.strings)
    starts = np.random.default_rng(0).choice(len(joined) - length, count, replace=False)
    return replace(source, strings=[joined[start : start + length] for start in starts])


def tokens_of(bags: list[Bag]) -> list[list[str]]:
    return [list(map(str, bag.words.tolist())) for bag in bags]


def rensa(tokens: list[list[str]], hashes: int) -> np.ndarray:
    """rensa has no all-pairs call. rapidfuzz compares its digests faster than it or NumPy does."""
    from rensa import RMinHash

    digests = RMinHash.digests_from_token_sets(tokens, hashes, 1)
    return cdist(digests, digests, scorer=Hamming.normalized_similarity)


def seconds(paths: Scanpaths, name: str, repeats: int = 3, **settings: object) -> float:
    method = Method(name=name, **settings)
    method.measure_scanpaths(replace(paths, strings=paths.strings[:2]))  # compiles
    return cpu_seconds(lambda: method.measure_scanpaths(paths), repeats)


def run(data: Path) -> list[Figure]:
    paths = stretches(real_gaze(data), COUNT, LENGTH)
    out, figures = np.empty((COUNT, COUNT), np.float32), []

    def count() -> list[Bag]:
        """The peers have no way to read words, so they get ours."""
        return [Words().count(string, len(paths.alphabet)) for string in paths.strings]

    def add(work: str, ours: float, peer: str, theirs: float) -> None:
        figures.append(Figure(work, ours, "s", peer, theirs))

    ours, bags = seconds(paths, "signature", 7), count()
    counts, tokens = sparse.csr_array(word_table(bags)[0], dtype=np.float32), tokens_of(bags)
    product = cpu_seconds(lambda: (counts @ counts.T).toarray(), 1)
    # Its time is the same for each pair, and all of them would take long.
    few = paths.texts()[: COUNT // 8]
    edits = cpu_seconds(lambda: cdist(few, few, scorer=Levenshtein.normalized_similarity), 1)
    fastest = cpu_seconds(lambda: rensa(tokens_of(count()), 128))
    work = f"All pairs of {COUNT:,} scanpaths of {LENGTH:,} fixations"
    add(work, ours, "rensa, 128 hashes", fastest)
    add(work, ours, "SciPy, counts ready-made", product)
    add(work, ours, "rapidfuzz, from 1/64 of the pairs", edits * 64)
    for slots, hashes in (SCANPATH_SLOTS, 128), (256, 256):
        add(
            f"The same from ready-made words, {slots:,} slots",
            cpu_seconds(partial(fill_similarities, out, bags, slots, 1), 7),
            f"rensa, {hashes} hashes, tokens ready-made",
            cpu_seconds(partial(rensa, tokens, hashes), 7),
        )
    add("The same by minhash", seconds(paths, "minhash"), "rensa, 128 hashes", fastest)
    add("The same by subsmatch", seconds(paths, "subsmatch"), "SciPy, counts ready-made", product)
    tracemalloc.start()
    size = Method().measure_scanpaths(paths).matrix.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [*figures, Figure("The same, memory beyond the result", (peak - size) / 1e6, "MB")]


def exact(paths: Scanpaths, name: str) -> np.ndarray:
    """What each estimate tends to, from dense counts."""
    alphabet = len(paths.alphabet)
    table, words = word_table(Words().count(string, alphabet) for string in paths.strings)
    counts, weights = table.toarray(), np.where(words >= first_codes(alphabet, 3)[3], 1.2, 1)
    if name == "signature":
        counts = np.searchsorted(LEVELS, counts, "right")
    rows = []
    for row in counts:
        low, high = np.minimum(row, counts), np.maximum(row, counts)
        if name == "signature":
            rows.append(low.sum(axis=1) / high.sum(axis=1))
        else:
            rows.append(low / high.clip(1) @ weights / ((high > 0) @ weights))
    return np.array(rows)


@styled
def plots(data: Path) -> Page:
    source, page = real_gaze(data), Page("Run time and error of scanpath similarity")
    figure, (by_length, by_count) = panels(1, 2, height=3.2, sharey=True)
    lengths, counts = (32, 128, 512, 2048, 8192), (8, 32, 128, 512, 2048)
    for name in NAMES:
        for axes, sizes in (
            (by_length, {n: (64, n) for n in lengths}),
            (by_count, {n: (n, 256) for n in counts}),
        ):
            times: dict[int, float] = {}
            for n, shape in sizes.items():
                if max(times.values(), default=0) < 0.7:
                    times[n] = seconds(stretches(source, *shape), name, 2)
            axes.loglog(times.keys(), times.values(), "o-", markersize=3, label=name)
    by_length.set(xlabel="Fixations in each of 64 scanpaths", ylabel="CPU seconds for all pairs")
    by_count.set(xlabel="Scanpaths of 256 fixations")
    figure.legend(*by_length.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    page.figure("run-time", plain_ticks(figure), "Run time, from symbols to the matrix.")

    paths, hashes = stretches(source, 64, LENGTH), [2**k for k in range(6, 14)]
    figure, (axes,) = panels(height=3, width=4.5)
    rows, pairs = [], np.triu_indices(64, 1)
    for name in NAMES[:2]:
        truth, errors = exact(paths, name), []
        for n in hashes:
            methods = (Method(name=name, hashes=n, seed=seed) for seed in range(5))
            misses = [(m.measure_scanpaths(paths).matrix - truth)[pairs] for m in methods]
            errors.append(float(np.sqrt(np.mean(np.square(misses)))))
        axes.loglog(hashes, errors, "o-", markersize=3, label=name)
        rows.append([name, *(f"{error:.4f}" for error in errors)])
        print(*rows[-1])
    axes.set(xlabel="Hashes or slots", ylabel="RMS error")
    axes.legend()
    caption = (
        f"Each estimate against its exact value: 64 scanpaths of {LENGTH:,} fixations, 5 seeds."
    )
    page.figure("error", plain_ticks(figure), caption)
    page.table(["Hashes", *map(str, hashes)], rows, "RMS error.")
    return page


def plain_ticks(figure):
    for axes in figure.axes:
        plain_log(axes.xaxis)
        plain_log(axes.yaxis)
    return figure


def accuracies(data: Path, only: str) -> None:
    """Cold windows of 30 s, people held out. The settings are the paper's, and were not tuned."""
    fixations = Symbols(runs=False)
    saccades = Symbols(saccade_sizes=(2, 6), saccade_directions=4)
    methods = {name: Method(name=name) for name in NAMES}
    methods["signature, grid words"] = Method(words=Words())
    for reading in ("shares", "global", "cosine"):
        methods[f"minhash, {reading}"] = Method(name="minhash", reading=reading)
    methods["minhash, reversal"] = Method(name="minhash", words=Words(reverse=True))
    methods["minhash, fixations"] = Method(name="minhash", symbols=fixations)
    methods["subsmatch, fixations"] = Method(name="subsmatch", symbols=fixations)
    methods["minhash, saccades"] = Method(name="minhash", symbols=saccades)
    for dataset in ("desktop", "sedentary"):
        recordings = read_dataset(data / dataset)
        for title, method in methods.items():
            if not title.startswith(only):
                continue
            judges = [Classifier(name=name) for name in CLASSIFIERS[: 4 if title in NAMES else 2]]
            found = evaluate_classifiers(recordings, method, judges, window=30)
            scores = [
                f"{j.name} {accuracy(e.cold):.2f}" for j, e in zip(judges, found, strict=True)
            ]
            print(dataset, title, *scores, sep=" | ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plots", type=Path)
    parser.add_argument("--accuracy", nargs="?", const="", metavar="METHOD")
    arguments = parser.parse_args()
    if arguments.plots:
        plots(data_folder()).save(arguments.plots)
    elif arguments.accuracy is not None:
        accuracies(data_folder(), arguments.accuracy)
    else:
        main(run)
