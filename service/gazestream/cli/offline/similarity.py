"""`gazestream similarity`"""

import csv
import io
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared import options as o
from gazestream.cli.shared import scanpath_options as scanpaths
from gazestream.cli.shared import trial_options
from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.options import option
from gazestream.cli.shared.output import check_outputs, progress_bar, save_page
from gazestream.errors import GazestreamError, about

if TYPE_CHECKING:
    from gazestream.analysis.similarities import Neighbour
    from gazestream.analysis.similarity.classifiers import Classifier
    from gazestream.analysis.similarity.methods import Method
    from gazestream.recordings import ReadOptions, Recording


@with_option_groups(
    read=trial_options.read_trials,
    method=scanpaths.method_options,
    classifier=scanpaths.classifier_options,
)
def similarity(
    datasets: o.Datasets,
    output: Annotated[
        Path | None, option("--output", "F.csv", "Write here, not to stdout.")
    ] = None,
    nearest: Annotated[
        str | None, option("--nearest", "NAME", "List those most like this recording, or file.")
    ] = None,
    count: Annotated[int, option("--count", "N", "How many of the nearest. Default: 5.")] = 5,
    window: Annotated[float | None, option("--window", "S", "Cut recordings into windows.")] = None,
    report: scanpaths.Report = None,
    figures: scanpaths.Figures = None,
    confidence: Annotated[
        Path | None, option("--confidence", "F.csv", "Write minhash's confidence of each pair.")
    ] = None,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
    setup: o.SetupOption = None,
    *,
    read: trial_options.Read,
    method: "Callable[..., Method]",
    classifier: "Callable[[], Classifier]",
) -> None:
    """Print how alike each pair of scanpaths is, from 0 to 1, as CSV. The default is signature."""
    from gazestream.analysis import similarities
    from gazestream.atomic import writing
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    options = o.read_options(settings, screen, columns)
    # Bad options are refused before any file is read. The method gets its final zones after that.
    chosen, chosen_classifier = method(settings.rules.zones), classifier()
    if confidence and chosen.name != "minhash":
        raise GazestreamError("--confidence is for --method minhash")
    if nearest and (report or figures or confidence):
        raise GazestreamError("--nearest computes one row; a report or --confidence needs all")
    check_outputs(datasets, output, report, confidence)
    recordings = read(datasets, options)
    chosen = method(trial_options.rules_for(recordings, settings).zones)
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
            result.write_confidence(file)
    if report or figures:
        from gazestream.analysis.similarity_report import similarity_report

        save_page(similarity_report(result, chosen_classifier), report, figures)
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
    from gazestream.recordings.formats.cells import guard

    text, columns = io.StringIO(), 5 if any(neighbour.confidence for neighbour in found) else 4
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["recording", "label", "subject", "similarity", "confidence"][:columns])
    for *names, alike, confidence in found:
        row = [*(guard(name or "") for name in names), f"{alike:.4f}", f"{confidence or 0:.1f}"]
        writer.writerow(row[:columns])
    return text.getvalue()
