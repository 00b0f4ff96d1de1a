"""Bringing data sets together: labels merged or left out, and people told apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gazestream.errors import GazestreamError
from gazestream.recordings import Recording


def relabel(
    recordings: Sequence[Recording],
    merge: Mapping[str, Iterable[str]] | None = None,
    drop: Iterable[str] = (),
    local_ids: bool = False,
) -> list[Recording]:
    """The recordings with labels merged, as in `{"look": ["watch", "drive"]}`, or dropped.

    `lab/watch` is the label in that data set alone, and goes before a rule for plain `watch`.
    With `local_ids`, `P01` of two data sets is two people.
    """
    rules = [(old, new) for new, olds in (merge or {}).items() for old in olds]
    known = {name for recording in recordings for name in _names(recording)}
    new_labels: dict[str, str | None] = {}
    for old, new in [*rules, *((old, None) for old in drop)]:
        if old.casefold() not in known:
            labels = ", ".join(sorted({str(recording.label) for recording in recordings}))
            raise GazestreamError(f"no recording is labelled {old!r}; the labels are {labels}")
        if new_labels.setdefault(old.casefold(), new) != new:
            raise GazestreamError(f"the label {old!r} is merged or dropped in two ways")
    # A label that merged ones join takes their spelling.
    new_labels = {new.casefold(): new for _, new in rules} | new_labels
    kept = []
    for r in recordings:
        if label := next((new_labels[name] for name in _names(r) if name in new_labels), r.label):
            subject = f"{r.dataset}/{r.subject}" if local_ids else r.subject
            kept.append(replace(r, label=label, subject=subject))
    return kept


def _names(recording: Recording) -> tuple[str, str]:
    """What a rule may call its label, the more particular first."""
    return f"{recording.dataset}/{recording.label}".casefold(), str(recording.label).casefold()
