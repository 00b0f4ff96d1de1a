"""`gazestream similarity`"""

import csv
import io
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gazestream.cli import scanpath_options as shared
from gazestream.cli.options import ColumnsOption, FovOption, ScreenOption, SetupOption
from gazestream.cli.output import progress_bar
from gazestream.cli.scanpath_options import given, option
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.analysis.similarities import Neighbour
    from gazestream.recordings import ReadOptions, Recording

METHODS = "signature (default), minhash, subsmatch, jaccard, needleman-wunsch or levenshtein"
CLASSIFIERS = "knn-rows (default), knn, svm or tree"


def _words(name: str, metavar: str | None, text: str) -> Any:
    return option(name, metavar, text, "Words")


def _method(name: str, metavar: str, text: str) -> Any:
    return option(name, metavar, text, "Method")


def similarity(
    datasets: shared.Datasets,
    method: Annotated[str, _method("--method", "M", f"{METHODS}.")] = "signature",
    output: Annotated[
        Path | None, option("--output", "F.csv", "Write here, not to stdout.")
    ] = None,
    nearest: Annotated[
        str | None, option("--nearest", "NAME", "List those most like this recording, or file.")
    ] = None,
    count: Annotated[int, option("--count", "N", "How many of the nearest. Default: 5.")] = 5,
    window: Annotated[float | None, option("--window", "S", "Cut recordings into windows.")] = None,
    report: shared.Report = None,
    figures: shared.Figures = None,
    classifier: Annotated[
        str | None, option("--classifier", "C", f"For the report: {CLASSIFIERS}.")
    ] = None,
    neighbours: Annotated[int | None, option("--neighbours", "K", "Of kNN. Default: 4.")] = None,
    hashes: Annotated[
        int | None, _method("--hashes", "N", "Of minhash (default: 256), or a signature's slots.")
    ] = None,
    thresholds: Annotated[int | None, _method("--thresholds", "N", "Default: 16.")] = None,
    weight: Annotated[float | None, _method("--weight", "W", "By length. Default: 1.2.")] = None,
    reading: Annotated[
        str | None, _method("--reading", "R", "Of minhash: pair (default), shares, global, cosine.")
    ] = None,
    confidence: Annotated[
        Path | None, _method("--confidence", "F.csv", "Write minhash's confidence of each pair.")
    ] = None,
    scores: Annotated[
        str | None, _method("--scores", "M,X,G", "Match, mismatch and gap. Default: 1,-1,-1.")
    ] = None,
    seed: Annotated[int | None, _method("--seed", "N", "Default: 1.")] = None,
    words: Annotated[str | None, _words("--words", "KIND", "scanpath or engine.")] = None,
    lengths: Annotated[str | None, _words("--lengths", "N-M", "Default: 2-3.")] = None,
    gaps: Annotated[int | None, _words("--gaps", "N", "Inside a word. Default: 1.")] = None,
    reverse: Annotated[bool, _words("--reverse", None, "Also read backwards.")] = False,
    config: shared.Zones = None,
    grid: shared.Grid = None,
    grow: shared.Grow = None,
    runs: shared.Runs = False,
    duration: shared.Duration = None,
    saccade_sizes: shared.Sizes = None,
    saccade_directions: shared.Directions = None,
    fov: FovOption = None,
    screen: ScreenOption = None,
    columns: ColumnsOption = None,
    setup: SetupOption = None,
) -> None:
    """Print how alike each pair of scanpaths is, from 0 to 1, as CSV."""
    from gazestream.analysis import similarities
    from gazestream.analysis.classifiers import Classifier
    from gazestream.analysis.files import writing
    from gazestream.recordings import read_dataset
    from gazestream.recordings.header import about

    if confidence and method.lower() != "minhash":
        raise GazestreamError("--confidence is for --method minhash")
    if nearest and (report or figures or confidence):
        raise GazestreamError("--nearest computes one row; a report or --confidence needs all")
    judge = Classifier(**given(name=classifier and classifier.lower(), k=neighbours))
    options, zones = shared.read_config(config, fov, screen, columns, setup)
    chosen = shared.parse_method(
        method,
        shared.parse_symbols(zones, grid, grow, runs, duration, saccade_sizes, saccade_directions),
        words,
        given(lengths=shared.parse_lengths(lengths), gaps=gaps, reverse=reverse or None),
        **given(hashes=hashes, thresholds=thresholds, weight=weight, reading=reading, seed=seed),
        **given(scores=shared.parse_list(scores)),
    )
    recordings = read_dataset(*datasets, options=options)
    if window is not None:
        with about(datasets[0]):
            recordings = similarities.in_windows(recordings, window)
    destination = writing(output) if output else nullcontext(sys.stdout.buffer)
    if nearest:
        query = _query(nearest, similarities.distinct_names(recordings), options)
        with about(datasets[0]):
            found = similarities.nearest(recordings, query, count, chosen)
        with destination as file:
            file.write(_listing(found).encode("utf-8", "replace"))
        return
    with about(datasets[0]), progress_bar("Comparing") as progress:
        result = similarities.similarity(recordings, chosen, progress=progress)
    if blank := result.blank:
        print(f"No gaze to compare in {len(blank)}, such as {blank[0]!r}.", file=sys.stderr)
    if confidence:
        with writing(confidence) as file:
            result.write_csv(file, result.confidence)
    if report or figures:
        from gazestream.analysis.similarity_report import similarity_report

        shared.save_page(similarity_report(result, judge), report, figures)
    with destination as file:
        result.write_csv(file)


def _query(name: str, names: list[str], options: "ReadOptions") -> "str | Recording":
    from gazestream.recordings import read_recordings

    if name in names or len(name) > 250 or not Path(name).is_file():
        return name
    if len(found := read_recordings(name, options)) != 1:
        raise GazestreamError(f"{name}: holds {len(found)} recordings; --nearest takes one")
    return found[0]


def _listing(found: "list[Neighbour]") -> str:
    from gazestream.recordings.cells import guard

    text, sure = io.StringIO(), any(neighbour.confidence for neighbour in found)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["recording", "label", "subject", "similarity", *["confidence"] * sure])
    for *names, alike, confidence in found:
        figures = [f"{alike:.4f}", *[f"{confidence or 0:.1f}"] * sure]
        writer.writerow([*(guard(name or "") for name in names), *figures])
    return text.getvalue()
