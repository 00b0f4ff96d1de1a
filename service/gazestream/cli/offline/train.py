"""`gazestream train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared import training_options as t
from gazestream.cli.shared import trial_options as by
from gazestream.cli.shared.output import progress_bar, writable
from gazestream.errors import GazestreamError


def train(
    datasets: o.Datasets,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new file.")],
    window: o.WindowOption = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    config: o.ConfigOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
    general: t.GeneralOption = False,
    foreign: t.ForeignOption = None,
    merge: t.MergeOption = None,
    drop: t.DropOption = None,
    local_ids: t.LocalIdsOption = False,
    trials: by.Trials = False,
    stimulus: by.Stimuli = None,
    label_by_stimulus: by.ByStimulus = False,
    model: Annotated[
        str | None,
        o.option("--model", "MODEL", "Keep this model of the data; learn only --foreign.", t.PANEL),
    ] = None,
) -> None:
    """Train a model on labelled recordings. Zones that a config draws become symbols too."""
    from gazestream.model import training
    from gazestream.model.file import load_model, save_model
    from gazestream.model.fit.foreign import learn_foreign
    from gazestream.model.labels import relabel
    from gazestream.recordings import read_usable
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    options, merges = o.options_of(settings, screen, columns), t.parse_merges(merge)
    writable(output, *datasets, *foreign or ())
    if model and (general or window or not foreign):
        raise GazestreamError("--model needs --foreign, and takes no --general or --window")
    with progress_bar("Training") as progress:
        recordings = read_usable(*datasets, options=options)
        recordings = by.units(recordings, trials, stimulus, label_by_stimulus)
        rules = by.rules_for(recordings, settings)
        recordings = relabel(recordings, merges, t.parse_labels(drop), local_ids)
        others = t.read_foreign(foreign, options)
        if model:
            made = learn_foreign(load_model(model), recordings, others, rules, progress)
        else:
            made = training.train(
                recordings,
                window,
                rules=rules,
                general=general,
                foreign=others,
                progress=progress,
            )
    save_model(made, output)
    notes = ", ".join(f"{key} {value}" for key, value in made.card.training.items())
    print(f"{output}: {', '.join(made.classes)} ({notes})", file=sys.stderr)
