"""`gazestream compare`"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared import options as o
from gazestream.cli.shared import scanpath_options as scanpaths
from gazestream.cli.shared import trial_options
from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.options import option
from gazestream.cli.shared.output import check_outputs, progress_bar, save_page
from gazestream.cli.shared.scanpath_options import given
from gazestream.errors import GazestreamError, about

if TYPE_CHECKING:
    from gazestream.analysis.compare.comparison import Comparison
    from gazestream.analysis.symbols import Symbols


_test, _dbscan = (partial(option, panel=panel) for panel in ("Test", "Zones from the data"))


@with_option_groups(read=trial_options.read_trials, symbols=scanpaths.symbol_options)
def compare(
    datasets: o.Datasets,
    groups: Annotated[
        tuple[str, str] | None, option("--groups", "A B", "Two labels. Default: every pair.")
    ] = None,
    as_json: Annotated[bool, option("--json", None, "Print all figures as JSON.")] = False,
    report: scanpaths.Report = None,
    figures: scanpaths.Figures = None,
    words: Annotated[
        str | None, _test("--words", "KIND", "scanpath (default), or engine, which needs no zones.")
    ] = None,
    lengths: Annotated[str | None, _test("--lengths", "N-M", "Values of n. Default: 2-5.")] = None,
    order_free: Annotated[bool, _test("--order-free", None, "Count ABC as CBA.")] = False,
    keep_repeats: Annotated[bool, _test("--keep-repeats", None, "Leave AAB as it is.")] = False,
    shuffles: Annotated[int | None, _test("--shuffles", "N", "Default: 10000.")] = None,
    seed: Annotated[int | None, _test("--seed", "N", "Default: 0.")] = None,
    smoothing: Annotated[
        str | None, _test("--smoothing", "KIND", "Of odds ratios: auto (default), possible or own.")
    ] = None,
    min_length: Annotated[
        int | None, _test("--min-length", "N", "The shortest scanpath for eMINE. Default: 8.")
    ] = None,
    find_zones: Annotated[
        Path | None, _dbscan("--find-zones", "F.toml", "Use DBSCAN's zones, and save them here.")
    ] = None,
    radius: Annotated[float | None, _dbscan("--radius", "DEG", "Default: 1.")] = None,
    min_fixations: Annotated[
        int | None, _dbscan("--min-fixations", "N", "Within the radius. Default: 1% of all.")
    ] = None,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
    setup: o.SetupOption = None,
    *,
    read: trial_options.Read,
    symbols: "Callable[..., Symbols]",
) -> None:
    """Test whether two groups look differently, and where. Gaze without zones gets a 3x3 grid."""
    from gazestream.analysis.compare.comparison import CompareSettings
    from gazestream.analysis.groups import compare_pairs
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    test = given(
        words=words, lengths=scanpaths.parse_lengths(lengths), shuffles=shuffles, seed=seed
    )
    test |= given(smoothing=smoothing, min_length=min_length, order_free=order_free)
    test = dict(CompareSettings(collapse=not keep_repeats, **test))
    dbscan = given(radius=radius, min_fixations=min_fixations)
    if dbscan and not find_zones:
        raise GazestreamError("--radius and --min-fixations are for --find-zones")
    check_outputs(datasets, report, find_zones)
    recordings = read(datasets, o.read_options(settings, screen, columns))
    zones, origin = trial_options.rules_for(recordings, settings).zones, ""
    if find_zones:
        from gazestream.analysis import clusters

        with about(datasets[0]):
            zones, origin = clusters.find_zones(recordings, **dbscan)
        clusters.save_zones(zones, find_zones)
    coding = symbols(zones)
    with about(datasets[0]), progress_bar("Permuting") as progress:
        results = compare_pairs(recordings, groups, coding, progress=progress, **test)
    if report or figures:
        from gazestream.analysis.compare_report import compare_report

        save_page(compare_report(results, origin), report, figures)
    if as_json:
        pairs = [result.to_dict() for result in results]
        names = list(dict.fromkeys(name for result in results for name in result.groups))
        print(json.dumps(pairs[0] if len(pairs) == 1 else {"groups": names, "pairs": pairs}))
    else:
        _show(results)


def _show(results: "list[Comparison]") -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    from gazestream.analysis.reports import compare_text as text

    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 160
    tables = [text.pairs_table(results)]
    if len(results) == 1:
        console.print(text.verdict(results[0]), *results[0].notes, sep="\n", soft_wrap=True)
        tables = [
            make(results[0]) for make in (text.tests_table, text.odds_table, text.groups_table)
        ]
    for header, rows, caption in tables:
        others = (Column(name, justify="right", overflow="fold") for name in header[1:])
        table = Table(Column(header[0], overflow="fold"), *others, box=SIMPLE_HEAD, show_edge=False)
        for row in rows:
            table.add_row(*row)
        console.print(f"\n{caption}", table)
