"""`gazestream train`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli import options as o
from gazestream.cli.output import progress_bar, writable


def train(
    datasets: o.Datasets,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The new file.")],
    window: o.WindowOption = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    config: o.ConfigOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Train a model on labelled recordings. Zones that a config draws become symbols too."""
    from gazestream.model import training
    from gazestream.model.file import save_model
    from gazestream.recordings import read_dataset
    from gazestream.settings import load_settings

    settings = load_settings(config, fov=fov, setup=setup)
    writable(output)
    with progress_bar("Training") as progress:
        recordings = read_dataset(*datasets, options=o.options_of(settings, screen, columns))
        model = training.train(recordings, window, rules=settings.rules, progress=progress)
    save_model(model, output)
    notes = ", ".join(f"{key} {value}" for key, value in model.card.training.items())
    print(f"{output}: {', '.join(model.classes)} ({notes})", file=sys.stderr)
