"""`gazestream evaluate`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared import scanpath_options as scanpaths
from gazestream.cli.shared import training_options
from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.output import check_outputs, progress_bar
from gazestream.errors import GazestreamError

LENGTHS = (2, 5, 10, 20, 30, 60, 120)
"""The lengths of window, in seconds, that a report compares."""
HELD_OUT = {
    "datasets": "each data set held out in turn",
    "people": "people held out",
    "recordings": "recordings held out, not people: this says nothing of new people",
    "time": "stretches of time held out, not people: this says nothing of new people",
    "test set": "on the test set",
}


@with_option_groups(
    read=training_options.read_labelled,
    method=scanpaths.method_options,
    classifier=scanpaths.classifier_options,
)
def evaluate(
    datasets: o.Datasets,
    test: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Train on all, and test on this.")
    ] = None,
    window: o.WindowOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="F.html", help="Write a page of plots.")
    ] = None,
    switching: Annotated[
        bool, typer.Option("--switching", help="Also change activity each minute.")
    ] = False,
    split: Annotated[
        Literal["datasets", "people", "recordings", "time"] | None,
        typer.Option(help="What to hold out."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Test this model, and train none.")
    ] = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    config: o.ConfigOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
    general: training_options.GeneralOption = False,
    foreign: training_options.ForeignOption = None,
    *,
    read: training_options.Read,
    method: Any,
    classifier: Any,
) -> None:
    """Measure accuracy on people that the model has not seen. Or that of a paper's --method."""
    from gazestream.model import evaluation
    from gazestream.model.file import load_model
    from gazestream.recordings.dataset import dataset_names
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    options = o.read_options(settings, screen, columns)
    paths = [*datasets, test] if test else datasets
    check_outputs([*paths, *(foreign or ())], report)
    if sum(choice is not None for choice in (test, split, model)) > 1:
        raise GazestreamError("give only one of --test, --split and --model")
    paper_options = scanpaths.given(**method.keywords, **classifier.keywords)
    if paper_options and (
        model or switching or not paper_options.keys() & {"method", "classifier"}
    ):
        raise GazestreamError("the paper's options need --method, without --model or --switching")
    if (general or foreign) and (model or paper_options):
        raise GazestreamError(
            "--general and --foreign train a model, so not with --model or --method"
        )
    extras: dict[str, Any] = {"switching": switching, "lengths": LENGTHS if report else ()}
    with progress_bar("Evaluating") as progress:
        recordings, rules = read(paths, settings, options)
        unseen = None
        if test:
            tested = dataset_names(paths)[-1]
            unseen = [recording for recording in recordings if recording.dataset == tested]
            recordings = [recording for recording in recordings if recording.dataset != tested]
            if not unseen:
                raise GazestreamError(f"{test}: none of its recordings is left to test on")
        if model:
            found = evaluation.evaluate_model(
                load_model(model), recordings, window, rules=rules, progress=progress, **extras
            )
        elif paper_options:
            from gazestream.analysis.evaluation import evaluate_method

            how = method(rules.zones), classifier()
            found = evaluate_method(recordings, *how, unseen, window, by=split, progress=progress)
        else:
            found = evaluation.evaluate(
                recordings,
                unseen,
                window,
                by=split,
                rules=rules,
                general=general,
                foreign=training_options.read_foreign(foreign, options),
                progress=progress,
                **extras,
            )
    if (longest := found.cold.age.max()) < found.window - 1:
        note = f"no recording fills the {found.window:g} s window; the longest is {longest:.3g} s"
        print(note, file=sys.stderr)
    summary = found.summary()
    if as_json:
        print(json.dumps(summary))
    else:
        _show(summary)
    if report:
        from gazestream.analysis.reports.evaluation_report import write_report

        write_report(found, HELD_OUT[found.held_out], report)


def _show(summary: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    from gazestream.model.evaluation import dataset_rows

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(f"Cold {summary['window']:g} s windows, {HELD_OUT[summary['held_out']]}")
    console.print(_lines(summary))
    if live := summary.get("switching"):
        delay = "over a minute" if live["median_delay"] is None else f"{live['median_delay']:g} s"
        console.print(f"Switching activity each minute\n{_lines(live)}")
        console.print(f"  label changes      {live['label_changes_a_minute']:.2f} a minute")
        console.print(f"  median delay       {delay}")
    table = Table("truth \\ guess", *(str(i + 1) for i in range(len(summary["classes"]))), box=None)
    for i, (name, row) in enumerate(zip(summary["classes"], summary["confusion"], strict=True)):
        table.add_row(f"{i + 1} {name}", *map(str, row))
    console.print(table)
    if "by_dataset" in summary:
        table = Table("data set", "class", "windows", "right", "wrong", "no label", box=None)
        for row in dataset_rows(summary):
            table.add_row(*row)
        console.print("\nLabels by data set. The mean is over data sets, then over classes.")
        console.print(table)


def _lines(found: dict[str, Any]) -> str:
    interval = right = ""
    if found["interval"]:
        interval = " (95% over people: {:.3f} to {:.3f})".format(*found["interval"])
    if found["coverage"]:
        right = f", of which {found['answered_accuracy']:.3f} are right"
    return (
        f"  accuracy           {found['accuracy']:.3f}{interval}\n"
        f"  macro F1           {found['macro_f1']:.3f}\n"
        f"  calibration error  {found['calibration_error']:.3f}\n"
        f"  coverage           {found['coverage']:.1%} of {found['windows']:,} get a label{right}"
    )
