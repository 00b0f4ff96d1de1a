"""Recordings in a table: our own, a tracker's export, or one that options describe."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import polars as pl

from gazestream.core.samples import MIN_CONFIDENCE, TEXT_COLUMNS, Array, Fov, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.formats import vendors
from gazestream.recordings.formats.cells import FORMAT, FORMAT_COLUMN, MISSING, read_text, unguard
from gazestream.recordings.formats.header import MAX_RECORDINGS, Header, about, find_header
from gazestream.recordings.formats.table import LINE, read_table, text_codes, whole_lines
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.gaze import Size, known_speed, merge_eyes
from gazestream.recordings.trackers.names import choose_profile
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile, listed

EXPECTED = (
    "t,x,y or t,zone or a tracker's export. Name other columns and their units, "
    "as in --columns t=time:ms,x=gx:px,y=gy:px"
)

_OPTIONAL = ("speed_kmh", "head_yaw", "head_pitch", "eyelid", "pupil", "target_x", "target_y")

Rows = slice | Array


def read_delimited(path: Path, head: bytes, options: ReadOptions) -> list[Recording]:
    expected = f"the columns in --columns {options.columns}" if options.columns else EXPECTED
    header = find_header(head, lambda names: choose_profile(names, options), expected)
    profile = choose_profile(header.names, options)
    assert profile
    if options.columns:
        header.names.require(profile)
    profile = vendors.refine(profile, path, header, options)
    return _Table(path, header, profile, options).recordings(path.stem)


class _Table:
    """A table's columns as arrays, from which each recording takes its rows."""

    def __init__(self, path: Path, header: Header, profile: Profile, options: ReadOptions) -> None:
        self.profile, self.options, self.names = profile, options, header.names
        find = self.names.find
        self.clock = find(profile.t) or 0
        self.eyes = self.names.eyes(profile) if profile.zone == "zone" else []
        self.angles = not self.eyes and profile.zone == "zone" and self.names.angles(profile)
        self.eyes = self.angles or self.eyes
        self.confidence = find(profile.confidence)
        found = ((key, find(getattr(profile, key))) for key in _OPTIONAL)
        self.optional = {key: place for key, place in found if place is not None}
        self.size = [find(profile.width), find(profile.height)]
        version = find(FORMAT_COLUMN)
        wanted = [self.clock, self.confidence, version, *self.size, *self.optional.values()]
        numbers = {place for place in sum(self.eyes, (*wanted,)) if place is not None}
        keys = [
            "recording",
            "subject",
            "label",
            "trial",
            "stimulus",
            *([] if self.eyes else ["zone"]),
        ]
        texts = {key: place for key in keys if (place := find(getattr(profile, key))) is not None}
        rules = ((find(name), value.lower()) for name, value in profile.rows.items())
        only = next(((place, value) for place, value in rules if place is not None), None)

        source = path if version is None else whole_lines(path.read_bytes())
        table = read_table(source, header, numbers, set(texts.values()), only)
        if table.is_empty():
            raise GazestreamError("holds no samples")
        self.lines: pl.Series = table[LINE]
        self.numbers = {place: table[str(place)].to_numpy() for place in numbers}
        if version is not None and (self.numbers[version] > FORMAT).any():
            raise GazestreamError("was written by a newer gazestream; upgrade to read it")
        cleaners = dict.fromkeys(TEXT_COLUMNS, unguard if version else _read_name)
        self.texts = {
            key: text_codes(table[str(place)], cleaners.get(key, read_text))
            for key, place in texts.items()
        }
        self.t, self.unit_is_stated = self._seconds()

    def _seconds(self) -> tuple[Array, bool]:
        t = self.numbers[self.clock]
        if not -units.MAX_TIME < t.min() <= t.max() < units.MAX_TIME:
            line = self.lines[int(np.argmin(abs(t) < units.MAX_TIME))]
            raise GazestreamError(f"line {line}: {self.names.given[self.clock]!r} holds no time")
        choices, stated = listed(self.profile.time_unit), self.names.unit(self.clock)
        if stated in units.PER_SECOND and not (self.options.columns and choices):
            choices = listed(stated)
        return t / units.PER_SECOND[units.likely_time_unit(t, choices or ["s"])], bool(choices)

    def _groups(self) -> list[Rows]:
        """The rows of each recording, in the order in which the recordings first appear."""
        # Only our own `recording` column is unique. Elsewhere two people may share a name.
        own = self.profile.recording == "recording" and "recording" in self.texts
        keys = [key for key in ["recording", *([] if own else ["subject"])] if key in self.texts]
        varying = [key for key in keys if np.count_nonzero(self.texts[key][0] != "") > 1]
        if not varying:
            return [slice(None)]
        key = np.zeros(len(self.t), np.int64)
        for column in varying:
            names, codes = self.texts[column]
            if "" in names:
                line = self.lines[int(np.argmax(names[codes] == ""))]
                raise GazestreamError(f"line {line}: the {column} is empty")
            key = key * len(names) + codes
        order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(np.diff(key[order])) + 1
        if len(starts) >= MAX_RECORDINGS:
            raise GazestreamError(f"holds more than the limit of {MAX_RECORDINGS:,} recordings")
        return [*sorted(np.split(order, starts), key=lambda rows: rows[0])]

    def recordings(self, stem: str) -> list[Recording]:
        groups = self._groups()
        several = len(groups) > 1
        # A tracker's own name for its one recording means less than the name of the file.
        named = several or self.options.columns or self.profile.recording == "recording"
        recordings = []
        for rows in groups:
            label, subject = self._text("label", rows), self._text("subject", rows)
            name = (named and self._text("recording", rows)) or stem
            if several and "recording" not in self.texts:
                name = f"{stem}_{subject}"
            with about(f"recording {name!r}") if several else nullcontext():
                samples = self._samples(rows)
            fov = Fov(*self.profile.fov) if self.profile.fov else None
            setup = self.profile.setup if self.eyes else "zones"
            screen = self._screen(lambda place, rows=rows: self.numbers[place][rows])  # type: ignore[misc]
            recordings.append(Recording(name, samples, label, subject, fov, setup, screen=screen))
        if several:  # each may be too short to tell
            t = np.concatenate([self.t[rows] for rows in groups])
            zones = [] if self.eyes else [self.texts["zone"][1][rows] for rows in groups]
            self._check_clock(t, np.concatenate(zones) if zones else None)
        uses = Counter(recording.name for recording in recordings)
        for recording in recordings:
            if uses[recording.name] > 1:
                recording.name = f"{recording.subject}_{recording.name}"
        return recordings

    def _text(self, key: str, rows: Rows) -> str | None:
        """The one value that a column has in a recording, leaving out empty cells."""
        if key not in self.texts:
            return None
        names, codes = self.texts[key]
        values = set(names if len(names) == 1 else names[np.unique(codes[rows])]) - {""}
        return values.pop() if len(values) == 1 else None

    def _check_clock(self, t: Array, zones: Array | None) -> None:
        units.check_clock(t, zones, self.names.given[self.clock], self.unit_is_stated)

    def _samples(self, rows: Rows) -> Samples:
        def column(place: int) -> Array:
            return self.numbers[place][rows]

        samples = Samples(self.t[rows])
        if self.angles:
            angles = merge_eyes(column, self.eyes, self.profile.lost)
            samples.yaw, samples.pitch = (side.astype(np.float32) for side in angles)
        elif self.eyes:
            x, y = merge_eyes(column, self.eyes, self.profile.lost)
            profile = units.with_stated_unit(self.profile, self.names, self.eyes[0].x)
            samples.x, samples.y = units.checked_fractions(x, y, profile, self._screen(column))
        else:
            names, codes = self.texts["zone"]
            samples.zone = names[codes[rows]]
            if self.confidence is not None:
                samples.zone[column(self.confidence) < MIN_CONFIDENCE] = ""
        for key, place in self.optional.items():
            setattr(samples, key, known_speed(column(place)))
        for key in self.texts.keys() & {"trial", "stimulus"}:
            names, codes = self.texts[key]
            setattr(samples, key, names[codes[rows]] if any(names) else None)
        if not self.profile.ordered:
            samples = samples[np.argsort(samples.t, kind="stable")]
        self._check_clock(samples.t, samples.zone)
        return samples

    def _screen(self, column: Callable[[int], Array]) -> Size | None:
        sides = [float(np.fmax.reduce(column(place))) for place in self.size if place is not None]
        if len(sides) == 2 and all(1 <= side < 1e6 for side in sides):
            return sides[0], sides[1]
        return self.profile.screen or self.options.screen


def _read_name(cell: str) -> str:
    zone = read_text(cell)
    return "" if zone.lower() in MISSING else zone
