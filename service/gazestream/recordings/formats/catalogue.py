"""The recordings that one table holds, told apart by its columns `recording` and `subject`."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.header import MAX_RECORDINGS

Key = tuple[str, str]
"""A row's recording and subject, either of which may be empty."""
Texts = dict[str, tuple[Array, Array]]
"""For each column of text, its distinct texts and each row's place among them."""


def group_rows(texts: Texts, count: int) -> dict[Key, slice | Array]:
    """The rows that have each key, in the order in which the keys first appear."""
    none = np.array([""], object), np.zeros(count, np.uint8)
    (names, by_name), (subjects, by_subject) = (
        texts.get(k, none) for k in ("recording", "subject")
    )
    if len(names) == len(subjects) == 1:
        return {(names[0], subjects[0]): slice(0, count)}
    codes = by_name.astype(np.int64) * len(subjects) + by_subject
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    groups.sort(key=lambda rows: rows[0])
    return {(names[by_name[rows[0]]], subjects[by_subject[rows[0]]]): rows for rows in groups}


@dataclass
class Listed:
    first_line: int
    last_block: int = 0
    labels: set[str] = field(default_factory=set)

    @property
    def label(self) -> str | None:
        """Its one label, in any letter case. Several are those of single samples."""
        return max(self.labels) if len({label.casefold() for label in self.labels}) == 1 else None


class Catalogue:
    """Is shown each block of a table, and then names its recordings."""

    def __init__(self) -> None:
        self.listed: dict[Key, Listed] = {}
        self._filled: dict[Key, Key] = {}

    def note(self, key: Key, line: int, block: int, labels: set[str]) -> None:
        listed = self.listed.setdefault(key, Listed(line))
        listed.last_block = block
        if len(listed.labels) < 10:
            listed.labels |= labels - {""}
        if len(self.listed) > MAX_RECORDINGS:
            raise GazestreamError(f"holds more than the limit of {MAX_RECORDINGS:,} recordings")

    def close(self) -> None:
        """Fill in the empty cells, as where a subject is named only in its first row."""
        names = {name for name, _ in self.listed if name}
        only = next(iter(names)) if len(names) == 1 else ""
        subjects: dict[str, set[str]] = {}
        for name, subject in self.listed:
            subjects.setdefault(name or only, set()).update({subject} - {""})
        noted, self.listed = self.listed, {}
        for (name, subject), listed in noted.items():
            known = subjects[name or only]
            for column, cell, choices in ("recording", name, names), ("subject", subject, known):
                if not cell and len(choices) > 1:
                    raise GazestreamError(f"line {listed.first_line}: the {column} is empty")
            key = self._filled[name, subject] = name or only, subject or next(iter(known), "")
            last = max(listed.last_block, self.listed.get(key, listed).last_block)
            self.note(key, listed.first_line, last, listed.labels)

    def filled_in(self, key: Key) -> Key:
        return self._filled.get(key, key)

    def whole(self, groups: dict[Key, slice | Array]) -> dict[Key, slice | Array]:
        """A block's groups of rows, under their filled-in keys."""
        joined: dict[Key, slice | Array] = {}
        for key, rows in groups.items():
            if (key := self.filled_in(key)) in joined:
                rows = np.sort(np.r_[joined[key], rows])
            joined[key] = rows
        return joined

    def names(self, stem: str, own_names: bool) -> dict[Key, str]:
        """Without `own_names`, a file's only recording has its name, which says more."""
        if len(self.listed) == 1:
            return {key: (own_names and key[0]) or stem for key in self.listed}
        uses = Counter(name for name, _ in self.listed)
        names = {}
        for name, subject in self.listed:
            unique = name if uses[name] == 1 else f"{subject}_{name}"
            names[name, subject] = unique if name else f"{stem}_{subject}"
        return names
