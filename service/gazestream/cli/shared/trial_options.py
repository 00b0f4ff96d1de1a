"""The options that make each trial a unit of analysis."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared.options import option

if TYPE_CHECKING:
    from gazestream.core.rules.plan import Rules
    from gazestream.recordings import Recording
    from gazestream.settings import Settings

_PANEL = "Trials"

Trials = Annotated[bool, option("--trials", None, "Take each trial as a recording.", _PANEL)]
Stimuli = Annotated[
    list[str] | None,
    option("--stimulus", "NAME", "Only its trials. May hold * and ?, and be repeated.", _PANEL),
]
ByStimulus = Annotated[
    bool, option("--label-by-stimulus", None, "Each trial's label is its stimulus.", _PANEL)
]


def cut_into_trials(
    recordings: "list[Recording]", trials: bool, stimuli: list[str] | None, by_stimulus: bool
) -> "list[Recording]":
    """The recordings stay whole unless one of the options is given."""
    from gazestream.recordings.trials import by_trial

    asked = trials or stimuli or by_stimulus
    return by_trial(recordings, stimuli or (), by_stimulus) if asked else recordings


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
