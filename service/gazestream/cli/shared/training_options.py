"""The options that `train` and `evaluate` share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared import trial_options
from gazestream.cli.shared.option_groups import with_option_groups
from gazestream.cli.shared.options import option
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.core.rules.plan import Rules
    from gazestream.recordings import ReadOptions, Recording
    from gazestream.settings import Settings

PANEL = "Several set-ups"

GeneralOption = Annotated[
    bool, option("--general", None, "Make a model for set-ups that it has not seen.", PANEL)
]
ForeignOption = Annotated[
    list[Path] | None,
    option("--foreign", "DATASET", "Gaze from another set-up, to be called unfamiliar.", PANEL),
]

Read = Callable[[Sequence[Path], "Settings", "ReadOptions"], "tuple[list[Recording], Rules]"]


@with_option_groups(read=trial_options.read_trials)
def read_labelled(
    paths: Sequence[Path],
    settings: "Settings",
    options: "ReadOptions",
    /,
    *,
    read: trial_options.Read,
    merge: Annotated[
        list[str] | None,
        option(
            "--merge", "NEW=OLD,...", "Merge labels, such as look=watch,drive,lab2/search.", PANEL
        ),
    ] = None,
    drop: Annotated[
        list[str] | None, option("--drop", "LABEL,...", "Leave out these labels.", PANEL)
    ] = None,
    local_ids: Annotated[
        bool, option("--local-ids", None, "Subjects' ids hold only within a data set.", PANEL)
    ] = False,
) -> "tuple[list[Recording], Rules]":
    """The recordings with the labels to learn, and the rules that they can have."""
    from gazestream.model.labels import relabel

    merges = _merges(merge)
    recordings = read(paths, options)
    rules = trial_options.rules_for(recordings, settings)
    return relabel(recordings, merges, _labels(drop), local_ids), rules


def read_foreign(paths: list[Path] | None, options: "ReadOptions") -> "list[Recording]":
    """The field of view and the kind of tracker that were given are those of the home set-up."""
    from gazestream.recordings import read_usable

    return read_usable(*paths or (), options=replace(options, fov=None, setup=None))


def _merges(texts: list[str] | None) -> dict[str, list[str]]:
    merges: dict[str, list[str]] = {}
    for text in texts or ():
        new, _, olds = text.partition("=")
        if not new.strip() or not _labels([olds]):
            raise GazestreamError(f"--merge is {text!r}; expected such as look=watch,drive")
        merges.setdefault(new.strip(), []).extend(_labels([olds]))
    return merges


def _labels(texts: list[str] | None) -> list[str]:
    return [label.strip() for text in texts or () for label in text.split(",") if label.strip()]
