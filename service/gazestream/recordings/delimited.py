"""Recordings in a table: our own, a tracker's export, or one that options describe."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazestream.core.jit import Array
from gazestream.core.samples import MIN_CONFIDENCE, Fov, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings import units, vendors
from gazestream.recordings.cells import FORMAT, FORMAT_COLUMN, read_text, unguard
from gazestream.recordings.gaze import merge_eyes
from gazestream.recordings.header import Header, about, find_header
from gazestream.recordings.names import Names
from gazestream.recordings.options import ReadOptions
from gazestream.recordings.profiles import PLAIN, Profile, built_in, listed, parse_columns
from gazestream.recordings.recording import Recording
from gazestream.recordings.table import LINE, MISSING, col, read_table

log = logging.getLogger(__name__)

MAX_RECORDINGS = 100_000
EXPECTED = (
    "t,x,y or t,zone or a tracker's export. Name other columns and their units, "
    "as in --columns t=time:ms,x=gx:px,y=gy:px"
)


def choose_profile(names: Names, options: ReadOptions) -> Profile | None:
    if options.columns:
        profiles = [parse_columns(options.columns)]
    else:
        profiles = [*options.profiles, PLAIN, *built_in().values()]
    for profile in profiles:
        if profile.stream and profile.t == "t":  # made for a stream, so it must not take our files
            continue
        zones = profile.x == "x" or profile.zone != "zone"
        if names.find(profile.t) is not None and (
            names.eyes(profile) or (zones and names.find(profile.zone) is not None)
        ):
            return profile
    return None


def read_delimited(path: Path, head: bytes, options: ReadOptions) -> list[Recording]:
    expected = f"the columns in --columns {options.columns}" if options.columns else EXPECTED
    header = find_header(head, lambda names: choose_profile(names, options), expected)
    profile = choose_profile(header.names, options)
    assert profile
    if options.columns:
        _require_named_columns(header.names, profile)
    return _Reader(path, header, vendors.refine(profile, path, header, options), options).read()


def _require_named_columns(names: Names, profile: Profile) -> None:
    keys = ["x", "y", "valid", "confidence", "zone", "speed_kmh", "recording", "subject", "label"]
    for key in keys:
        for name in listed(getattr(profile, key)):
            if name != key and names.find(name) is None:
                raise GazestreamError(f"has no column {name!r}; its columns are {names}")


def _whole_lines(path: Path) -> bytes:
    """A file that we wrote, without the last line if a crash cut that short."""
    data = path.read_bytes()
    end = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2:  # that line break was inside a zone's name
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return data[:end]


class _Reader:
    def __init__(self, path: Path, header: Header, profile: Profile, options: ReadOptions) -> None:
        self.path, self.header, self.profile, self.options = path, header, profile, options
        self.names = names = header.names
        self.t = names.find(profile.t) or 0
        self.eyes = names.eyes(profile) if profile.zone == "zone" else []
        self.version = names.find(FORMAT_COLUMN)

    def read(self) -> list[Recording]:
        table = self._table()
        find, profile = self.names.find, self.profile
        keys = [find(profile.recording)]
        if profile.recording != "recording":  # a tracker's names are unique for each person only
            keys.append(find(profile.subject))
        by = [str(key) for key in keys if key is not None]
        if by and table.select(by).n_unique() > MAX_RECORDINGS:
            raise GazestreamError(f"holds more than the limit of {MAX_RECORDINGS:,} recordings")
        table = table.with_columns(pl.col(key).str.strip_chars().fill_null("") for key in by)
        parts = table.partition_by(by) if by else [table]
        named = len(parts) > 1 or (by and self.options.columns) or find("recording") is not None
        recordings = []
        for part in parts:
            name = named and self._text(part, profile.recording if keys[0] is not None else "")
            if len(parts) > 1 and keys[0] is not None and not name:
                raise GazestreamError(f"line {part[LINE][0]}: the recording has no name")
            if len(parts) == 1:
                recordings.append(self._recording(part, name or self.path.stem))
                continue
            name = name or self._text(part, profile.subject) or self.path.stem
            with about(f"recording {name!r}"):
                recordings.append(self._recording(part, name))
        uses = Counter(recording.name for recording in recordings)
        for recording in recordings:
            if uses[recording.name] > 1:
                recording.name = f"{recording.subject} {recording.name}"
        return recordings

    def _table(self) -> pl.DataFrame:
        profile, find = self.profile, self.names.find
        numbers = {self.t, self.version, *(column for eye in self.eyes for column in eye)}
        numbers |= set(map(find, [profile.confidence, profile.speed_kmh]))
        numbers |= set(map(find, [profile.width, profile.height]))
        texts = set(map(find, [profile.recording, profile.subject, profile.label]))
        texts.add(None if self.eyes else find(profile.zone))
        rules = ((find(name), value.lower()) for name, value in profile.rows.items())
        table = read_table(
            self.path if self.version is None else _whole_lines(self.path),
            self.header,
            [column for column in numbers if column is not None],
            [column for column in texts if column is not None],
            only=next(((column, value) for column, value in rules if column is not None), None),
        )
        if table.is_empty():
            raise GazestreamError("holds no samples")
        if self.version is not None and table.select((col(self.version) > FORMAT).any()).item():
            raise GazestreamError("was written by a newer gazestream; upgrade to read it")
        for row in (~(table[str(self.t)].abs() < 1e30).fill_null(False)).arg_true().head(1):
            name = self.names.given[self.t]
            raise GazestreamError(f"line {table[LINE][row]}: {name!r} holds no valid time")
        return table

    def _text(self, part: pl.DataFrame, name: str) -> str | None:
        """The one value that a column has for a recording."""
        column = self.names.find(name)
        if column is None:
            return None
        values = set(map(read_text, part[str(column)].unique())) - {""}
        return values.pop() if len(values) == 1 else None

    def _recording(self, part: pl.DataFrame, name: str) -> Recording:
        profile, find = self.profile, self.names.find
        if not profile.ordered:
            part = part.sort(str(self.t), maintain_order=True)

        def column(place: int) -> Array:
            return part[str(place)].to_numpy()

        stated = self.names.unit(self.t)
        time_units = listed(profile.time_unit)
        if stated in units.PER_SECOND and not (self.options.columns and time_units):
            time_units = listed(stated)
        t = column(self.t)
        t = t / units.PER_SECOND[units.likely_time_unit(t, time_units or ["s"])]
        samples = Samples(t)
        if self.eyes:
            samples.x, samples.y = self._gaze(part, column)
        else:
            samples.zone = self._zones(part, column)
        if (speed := find(profile.speed_kmh)) is not None:
            kmh = column(speed).astype(np.float32)
            if (known := np.isfinite(kmh)).any():
                samples.speed_kmh = np.where(known, kmh, np.nan)
        units.check_clock(t, samples.zone, self.names.given[self.t], bool(time_units))
        return Recording(
            name,
            samples,
            label=self._text(part, profile.label),
            subject=self._text(part, profile.subject),
            fov=Fov(*profile.fov) if profile.fov else None,
            setup=profile.setup if self.eyes else "zones",
        )

    def _gaze(self, part: pl.DataFrame, column: Callable[[int], Array]) -> tuple[Array, Array]:
        profile = self.profile
        stated: Any = self.names.unit(self.eyes[0].x)
        if profile.unit is None and stated in ("px", "percent"):
            profile = replace(profile, unit=stated)
        screen = self.options.screen or profile.screen
        width, height = map(self.names.find, (profile.width, profile.height))
        if width is not None and height is not None:
            sizes = part.select(col(width), col(height)).head(1000).drop_nulls()
            if len(sizes) and all(1 <= side < 1e6 for side in sizes.row(0)):
                screen = sizes.row(0)
        x, y = merge_eyes(column, self.eyes, profile.lost)
        return units.checked_fractions(x, y, profile, screen)

    def _zones(self, part: pl.DataFrame, column: Callable[[int], Array]) -> Array:
        cells = part[str(self.names.find(self.profile.zone))].fill_null("")
        distinct = cells.unique().to_list()
        if self.version is None:
            names = [
                "" if name.lower() in MISSING[:7] else name for name in map(read_text, distinct)
            ]
        else:
            names = list(map(unguard, distinct))
        codes = cells.replace_strict(distinct, range(len(distinct)), return_dtype=pl.UInt32)
        zones = np.array(names, dtype=object)[codes.to_numpy()]
        if (confidence := self.names.find(self.profile.confidence)) is not None:
            zones[column(confidence) < MIN_CONFIDENCE] = ""
        return zones
