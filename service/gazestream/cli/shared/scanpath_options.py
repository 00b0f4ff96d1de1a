"""The options that `similarity`, `compare` and `evaluate` share, in groups."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.options import option
from gazestream.errors import GazestreamError
from gazestream.sizes import parse_size

if TYPE_CHECKING:
    from gazestream.analysis.similarity.classifiers import Classifier
    from gazestream.analysis.similarity.methods import Method
    from gazestream.analysis.symbols import Symbols
    from gazestream.core.signal.zones import Zone

METHODS = "signature, minhash, subsmatch, jaccard, needleman-wunsch or levenshtein."
READINGS = "Of minhash: pair (default), shares, global or cosine."


_symbols, _words, _method = (partial(option, panel=p) for p in ("Symbols", "Words", "Method"))

Report = Annotated[Path | None, option("--report", "F.html", "Write a self-contained report.")]
Figures = Annotated[Path | None, option("--figures", "FOLDER", "Save the report's figures as SVG.")]


def given(**values: Any) -> dict[str, Any]:
    """Only the options that the user set, so that the rest keep the library's defaults."""
    return {key: value for key, value in values.items() if value is not None and value is not False}


def parse_list(text: str | None) -> list[str] | None:
    return None if text is None else re.split(r"\s*,\s*", text.strip())


def parse_lengths(text: str | None) -> Sequence[object] | None:
    if span := re.fullmatch(r"\s*(\d)\s*[-–]\s*(\d)\s*", text or ""):
        low, high = sorted(map(int, span.groups()))
        return range(low, high + 1)
    return parse_list(text)


def symbol_options(
    zones: "tuple[Zone, ...]",
    /,
    *,
    grid: Annotated[
        str | None, _symbols("--grid", "CxR", "Such as 7x7. It lies behind the config's zones.")
    ] = None,
    grow: Annotated[
        float | None, _symbols("--grow", "DEG", "Grow the zones this far, or until they meet.")
    ] = None,
    unit: Annotated[
        str | None, _symbols("--unit", "KIND", "What gets a symbol: fixations, or runs of samples.")
    ] = None,
    duration: Annotated[
        float | None, _symbols("--duration", "S", "A symbol for each S seconds, up to three.")
    ] = None,
    sizes: Annotated[
        str | None, _symbols("--saccade-sizes", "DEG,...", "Add saccade symbols, cut at these.")
    ] = None,
    directions: Annotated[
        int | None, _symbols("--saccade-directions", "N", "Add saccade symbols for N directions.")
    ] = None,
) -> "Symbols":
    from gazestream.analysis.symbols import Symbols

    cells = grid and (parse_size(grid) or parse_size(f"{grid}x{grid}"))
    if grid is not None and not cells:
        raise GazestreamError(f"--grid is {grid!r}; expected columns x rows, such as 7x7")
    if unit not in (None, "fixations", "runs"):
        raise GazestreamError(f"--unit is {unit!r}; use fixations or runs")
    return Symbols(
        zones=zones,
        runs=None if unit is None else unit == "runs",
        **given(grid=cells, grow=grow, duration=duration),
        **given(saccade_sizes=parse_list(sizes), saccade_directions=directions),
    )


@with_option_groups(symbols=symbol_options)
def method_options(
    zones: "tuple[Zone, ...]",
    /,
    *,
    symbols: "Callable[..., Symbols]",
    method: Annotated[str | None, _method("--method", "M", METHODS)] = None,
    hashes: Annotated[
        int | None, _method("--hashes", "N", "Of minhash (default: 256), or a signature's slots.")
    ] = None,
    thresholds: Annotated[
        int | None, _method("--thresholds", "N", "Of minhash. Default: 16.")
    ] = None,
    weight: Annotated[float | None, _method("--weight", "W", "Of minhash. Default: 1.2.")] = None,
    reading: Annotated[str | None, _method("--reading", "R", READINGS)] = None,
    scores: Annotated[
        str | None, _method("--scores", "M,X,G", "Match, mismatch and gap. Default: 1,-1,-1.")
    ] = None,
    seed: Annotated[int | None, _method("--seed", "N", "Of the hashes. Default: 1.")] = None,
    words: Annotated[str | None, _words("--words", "KIND", "scanpath or engine.")] = None,
    lengths: Annotated[str | None, _words("--lengths", "N-M", "Default: 2-3.")] = None,
    gaps: Annotated[int | None, _words("--gaps", "N", "Inside a word. Default: 1.")] = None,
    reverse: Annotated[bool, _words("--reverse", None, "Also read backwards.")] = False,
) -> "Method":
    from gazestream.analysis.similarity.methods import Method
    from gazestream.analysis.words import Words

    spelling = given(lengths=parse_lengths(lengths), gaps=gaps, reverse=reverse)
    if words not in (None, "scanpath", "engine"):
        raise GazestreamError(f"--words is {words!r}; use scanpath or engine")
    if words == "engine" and spelling:
        raise GazestreamError("the engine's words have their own lengths, gaps and direction")
    chosen: Any = Words(**spelling) if words == "scanpath" or spelling else words
    return Method(
        symbols=symbols(zones),
        words=chosen,
        **given(name=method and method.lower().replace("_", "-"), scores=parse_list(scores)),
        **given(hashes=hashes, thresholds=thresholds, weight=weight, reading=reading, seed=seed),
    )


def classifier_options(
    *,
    classifier: Annotated[
        str | None, _method("--classifier", "C", "knn-rows (default), knn, svm or tree.")
    ] = None,
    neighbours: Annotated[int | None, _method("--neighbours", "K", "Of kNN. Default: 4.")] = None,
) -> "Classifier":
    from gazestream.analysis.similarity.classifiers import Classifier

    return Classifier(**given(name=classifier and classifier.lower(), k=neighbours))
