"""The options that `train` and `evaluate` share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gazestream.cli.shared.options import option
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.recordings import ReadOptions, Recording

PANEL = "Several set-ups"

GeneralOption = Annotated[
    bool, option("--general", None, "Make a model for set-ups that it has not seen.", PANEL)
]
ForeignOption = Annotated[
    list[Path] | None,
    option("--foreign", "DATASET", "Gaze from another set-up, to be called unfamiliar.", PANEL),
]
MergeOption = Annotated[
    list[str] | None,
    option("--merge", "NEW=OLD,...", "Merge labels, such as look=watch,drive,lab2/search.", PANEL),
]
DropOption = Annotated[
    list[str] | None, option("--drop", "LABEL,...", "Leave out these labels.", PANEL)
]
LocalIdsOption = Annotated[
    bool, option("--local-ids", None, "Subjects' ids hold only within a data set.", PANEL)
]


def read_foreign(paths: list[Path] | None, options: "ReadOptions") -> "list[Recording]":
    """The field of view and the kind of tracker that were given are those of the home set-up."""
    from gazestream.recordings import read_usable

    return read_usable(*paths or (), options=replace(options, fov=None, setup=None))


def parse_merges(texts: list[str] | None) -> dict[str, list[str]]:
    merges: dict[str, list[str]] = {}
    for text in texts or ():
        new, _, olds = text.partition("=")
        if not new.strip() or not parse_labels([olds]):
            raise GazestreamError(f"--merge is {text!r}; expected such as look=watch,drive")
        merges.setdefault(new.strip(), []).extend(parse_labels([olds]))
    return merges


def parse_labels(texts: list[str] | None) -> list[str]:
    return [label.strip() for text in texts or () for label in text.split(",") if label.strip()]
