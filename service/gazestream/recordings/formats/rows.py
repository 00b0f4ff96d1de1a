"""Which rows of a table are samples, and which are the experiment's messages or mere notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.header import Header
from gazestream.recordings.formats.table import Rows
from gazestream.recordings.trackers.markers import PLAIN, parse_marker
from gazestream.recordings.trackers.names import tidy
from gazestream.recordings.trackers.units import MAX_TIME

_FOOTER_ROWS = 3
_NO_MESSAGE = ["", "-", ".", "0", "-1", "NA", "nan", "NaN", "None", "null"]


@dataclass
class RowFilter:
    """Columns are given by their place."""

    header: Header
    clock: int
    gaze: Sequence[int]
    """The places of the numbers that give the gaze. Empty for zones."""
    zone: int | None
    message: int | None
    only: tuple[int, str] | None
    """A column, and the text that it has in samples."""
    trusted: bool
    """Whether the column of messages was named as such. Else a sample's bare word is no marker."""

    def split(self, rows: Rows) -> tuple[Rows, dict[int, str]]:
        """The samples, and the messages by their line."""
        t = rows.numbers[self.clock]
        plain = self.only is None and not rows.words and not self._has_messages(rows)
        if plain and (not len(t) or -MAX_TIME < t.min() <= t.max() < MAX_TIME):
            return rows, {}
        timed = abs(t) < MAX_TIME
        filled = sum((~np.isnan(rows.numbers[place]) for place in self.gaze), np.zeros(len(t), int))
        keep = timed | (filled >= 2 if self.gaze else self._names_a_zone(rows))
        if self.only:
            keep &= _holds(rows.texts[self.only[0]], self.only[1])
            rows.words.pop(len(self.header.names), None)  # a tracker's events may be longer
        if rows.last and timed.any():
            after = len(t) - int(np.argmax(timed[::-1]))
            if np.count_nonzero(keep[after:]) <= _FOOTER_ROWS:  # such as totals with no label
                keep[after:] = False
        messages = self._take_messages(rows, keep, filled)
        samples = rows[keep]
        (samples if timed.any() or self.only else rows).check(self.header)
        for line in rows.lines[keep & ~timed][:1]:
            raise GazestreamError(
                f"line {line}: {self.header.names.shown(self.clock)!r} holds no time"
            )
        return samples, messages

    def _has_messages(self, rows: Rows) -> bool:
        return self.message is not None and rows.texts[self.message].null_count() < len(rows)

    def _names_a_zone(self, rows: Rows) -> Array:
        """Whether each row has a zone, and is no comment and no repeat of the header."""
        assert self.zone is not None
        named = rows.texts[self.zone].str.strip_chars().fill_null("") != ""
        if (words := rows.words.get(self.clock)) is not None:
            words = words.str.strip_chars().fill_null("")
            named &= (words != self.header.names.given[self.clock]) & ~words.str.contains(
                "^#[^A-Z]"
            )
        return named.to_numpy()

    def _take_messages(self, rows: Rows, keep: Array, filled: Array) -> dict[int, str]:
        """The messages by their line. Rows that hold one in place of gaze leave `keep`."""
        found: dict[int, str] = {}
        words = [rows.words[place] for place in self.gaze if place in rows.words]
        if words and not self.only:  # a message may stand where the gaze would
            count = sum(cells.is_not_null().to_numpy().astype(int) for cells in words)
            alone = keep & (count == 1) & (filled == 0)
            if (first := rows.words.get(self.clock)) is not None:
                alone |= (first == "MSG").fill_null(False).to_numpy() & (count == 1)
            for row in np.flatnonzero(alone).tolist():
                found[row] = "".join(cells[row] or "" for cells in words)
            keep &= ~alone
        if self.message is not None and self._has_messages(rows):
            cells = rows.texts[self.message].str.strip_chars().replace(_NO_MESSAGE, None)
            said = cells.is_not_null().to_numpy() & (~keep if self.only else True)
            # A column with a word in most samples, or the same one in a row, labels the samples.
            tracked = keep & (filled >= 2) if self.gaze else keep
            if np.count_nonzero(said & tracked) > max(np.count_nonzero(tracked) / 4, 1):
                said &= ~keep
            lone = cells.ne_missing(cells.shift(1)) & cells.ne_missing(cells.shift(-1))
            chosen = np.flatnonzero(said & (lone.to_numpy() | ~keep))
            found.update(zip(chosen.tolist(), cells.gather(chosen), strict=True))
            keep[chosen] &= (filled[chosen] > 0) | (not self.gaze)
            for row in [] if self.trusted else chosen[keep[chosen]].tolist():
                if (marker := parse_marker(found[row])) and marker.rank == PLAIN:
                    del found[row]
        return {int(rows.lines[row]): text for row, text in sorted(found.items())}


def _holds(cells: pl.Series, wanted: str) -> Array:
    """Whether each cell has this text, in any spelling. `*` is any text."""
    texts = cells.drop_nulls().unique().to_list()
    fitting = [text for text in texts if (tidy(text) if wanted == "*" else tidy(text) == wanted)]
    return cells.is_in(fitting).fill_null(not wanted).to_numpy()
