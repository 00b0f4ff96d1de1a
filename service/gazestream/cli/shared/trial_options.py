"""The options that make each trial a unit of analysis."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared.options import option

if TYPE_CHECKING:
    from gazestream.core.rules.plan import Rules
    from gazestream.recordings import ReadOptions, Recording
    from gazestream.settings import Settings

_PANEL = "Trials"

Read = Callable[[Sequence[Path], "ReadOptions"], "list[Recording]"]


def read_trials(
    paths: Sequence[Path],
    options: "ReadOptions",
    /,
    *,
    trials: Annotated[
        bool, option("--trials", None, "Take each trial as a recording.", _PANEL)
    ] = False,
    stimulus: Annotated[
        list[str] | None,
        option("--stimulus", "NAME", "Only its trials. May hold * and ?, and be repeated.", _PANEL),
    ] = None,
    by_stimulus: Annotated[
        bool, option("--label-by-stimulus", None, "Each trial's label is its stimulus.", _PANEL)
    ] = False,
) -> "list[Recording]":
    """The usable recordings of data sets. They stay whole unless one of the options is given."""
    from gazestream.recordings import read_usable
    from gazestream.recordings.trials import by_trial

    recordings = read_usable(*paths, options=options)
    asked = trials or stimulus or by_stimulus
    return by_trial(recordings, stimulus or (), by_stimulus) if asked else recordings


def rules_for(recordings: "Sequence[Recording]", settings: "Settings") -> "Rules":
    """The config's rules, with only the zones that these recordings can have, in fractions."""
    from gazestream.core.samples import DEFAULT_FOV
    from gazestream.core.signal.shapes import View
    from gazestream.recordings.trials import stimulus_of

    rules, first = settings.rules, recordings[0]
    shown = {None, *(map(stimulus_of, recordings) if any(z.stimulus for z in rules.zones) else ())}
    view = View(first.fov or DEFAULT_FOV, first.screen or settings.screen)
    zones = tuple(view.in_fractions(zone) for zone in rules.zones if zone.stimulus in shown)
    if len(zones) < len(rules.zones) and shown == {None}:
        print("The zones of a stimulus are used only with --trials.", file=sys.stderr)
    return rules.model_copy(update={"zones": zones, "gestures": ()})
