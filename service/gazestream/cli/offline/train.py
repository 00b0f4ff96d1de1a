"""`gazestream train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared import training_options
from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.output import check_outputs, progress_bar
from gazestream.errors import GazestreamError

_MODEL_HELP = "Keep this model of the data; learn only --foreign."


@with_option_groups(read=training_options.read_labelled)
def train(
    datasets: o.Datasets,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new file.")],
    window: o.WindowOption = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    config: o.ConfigOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
    general: training_options.GeneralOption = False,
    foreign: training_options.ForeignOption = None,
    model: Annotated[
        str | None, o.option("--model", "MODEL", _MODEL_HELP, training_options.PANEL)
    ] = None,
    *,
    read: training_options.Read,
) -> None:
    """Train a model on labelled recordings. Zones that a config draws become symbols too."""
    from gazestream.model import training
    from gazestream.model.file import load_model, save_model
    from gazestream.model.fit.foreign import learn_foreign
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    options = o.read_options(settings, screen, columns)
    check_outputs([*datasets, *(foreign or ())], output)
    if model and (general or window or not foreign):
        raise GazestreamError("--model needs --foreign, and takes no --general or --window")
    with progress_bar("Training") as progress:
        recordings, rules = read(datasets, settings, options)
        others = training_options.read_foreign(foreign, options)
        if model:
            made = learn_foreign(load_model(model), recordings, others, rules, progress)
        else:
            made = training.train(
                recordings, window, rules=rules, general=general, foreign=others, progress=progress
            )
    save_model(made, output)
    notes = ", ".join(f"{key} {value}" for key, value in made.card.training.items())
    print(f"{output}: {', '.join(made.classes)} ({notes})", file=sys.stderr)
