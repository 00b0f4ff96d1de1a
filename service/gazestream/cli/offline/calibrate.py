"""`gazestream calibrate`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.errors import GazestreamError, about


def calibrate(
    recording: Annotated[Path, typer.Argument(help="Uncorrected gaze with target_x and target_y.")],
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """From gaze at known targets, print the line `correction = …` for a config."""
    from gazestream.core.samples import DEFAULT_FOV
    from gazestream.core.signal import calibration
    from gazestream.core.signal.correction import Correction
    from gazestream.settings import load_settings

    options = o.read_options(load_settings(config, fov=fov), screen, columns)
    source, *others = o.read_all([recording], options)
    view = source.fov or DEFAULT_FOV
    with about(recording):
        if others:
            raise GazestreamError(f"holds {len(others) + 1} recordings; calibrate one at a time")
        looks = calibration.looks_at_targets(source.samples.with_positions(view))
        correction, errors = calibration.calibrate(looks, view)
    before = f"{len(errors)} targets: {looks.errors(Correction(), view).mean():.2f}° off"
    if correction == Correction():
        print(f"{before}; no fit is better, so this line changes nothing", file=sys.stderr)
    else:
        print(f"{before}, and {errors.mean():.2f}° when left out of the fit", file=sys.stderr)
    print(correction.toml())
