"""Recordings in a table: our own, a tracker's export, or one that options describe."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from gazestream.core.samples import MIN_CONFIDENCE, TEXT_COLUMNS, Array, Fov, Samples, join
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.catalogue import Catalogue, Key, Texts, group_rows
from gazestream.recordings.formats.cells import FORMAT, FORMAT_COLUMN, read_name, read_text, unguard
from gazestream.recordings.formats.recognise import recognise
from gazestream.recordings.formats.rows import RowFilter
from gazestream.recordings.formats.table import Rows, Table, text_codes
from gazestream.recordings.formats.text import Text
from gazestream.recordings.recording import InParts, Recording, UnusableError
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.mapping import Size
from gazestream.recordings.trackers.markers import PLAIN as PLAIN_MARKERS
from gazestream.recordings.trackers.markers import WORDED, Marker, Timeline, parse_marker
from gazestream.recordings.trackers.names import tidy
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import listed, parse_columns

_END = 2**62
"""A block number beyond the last."""
_OUT_OF_ORDER_S = 2.0
"""How far a sample may be from its place, in a table that is not in order of time."""


@dataclass
class _Block:
    """The samples among some rows, with their texts read."""

    number: int
    rows: Rows
    texts: Texts
    groups: dict[Key, slice | Array]
    messages: dict[int, str]


class TableReader:
    """First learns what recordings and markers a table has, and then hands out their samples."""

    def __init__(self, path: Path, text: Text, options: ReadOptions) -> None:
        header, mapping = recognise(path, text, options)
        self.names, self.mapping, self.options = header.names, mapping, options
        self.given = parse_columns(options.columns)
        profile, find = mapping.profile, header.names.find
        self.clock, self.version = find(profile.t) or 0, find(FORMAT_COLUMN)
        self.confidence = None if mapping.eyes else find(profile.confidence)
        self.size = [
            place for key in (profile.width, profile.height) if (place := find(key)) is not None
        ]
        keys = [
            "recording",
            "subject",
            "label",
            "trial",
            "stimulus",
            *["zone"] * (not mapping.eyes),
        ]
        found = ((key, find(getattr(profile, key))) for key in keys)
        self.texts = {key: place for key, place in found if place is not None}
        rules = ((find(name), tidy(value)) for name, value in profile.rows.items())
        only = next(((place, value) for place, value in rules if place is not None), None)
        message = find(profile.message)
        if message in self.texts.values() or (only and {"trial", "stimulus"} <= self.texts.keys()):
            message = None  # it could add nothing to the columns
        gaze = list(dict.fromkeys(column.place for eye in mapping.eyes for column in eye.axes))
        self.row_filter = RowFilter(
            header,
            self.clock,
            gaze,
            self.texts.get("zone"),
            message,
            only,
            profile.names("message"),
        )

        numbers = {self.clock, self.version, self.confidence, *self.size, *mapping.places()}
        texts = {message, only[0] if only else None, *self.texts.values()}
        places = ([p for p in wanted if p is not None] for wanted in (numbers, texts))
        self.table = Table(text, header, next(places), next(places), self.clock)
        self.table.ends_with_newline = self.version is not None
        # Trackers write their event messages unquoted, with any quotes that those hold.
        self.table.quoted = not only or header.separator != "\t" or (header.line or "")[:1] == '"'

        self.catalogue = Catalogue()
        self.markers: dict[Key, list[tuple[float, Marker]]] = defaultdict(list)
        self.named: set[str] = set()
        """The recordings that rows of events name, and perhaps no sample."""
        self.screens: dict[Key, Size | None] = {}
        self.per_second, self.positions_checked = 0.0, mapping.kind != "x"

    def recordings(self, stem: str, hold: bool) -> Iterator[InParts]:
        """With `hold`, keep what was parsed in memory rather than read the file twice."""
        blocks: Iterable[_Block] = self._with_markers(self._blocks())
        if self.row_filter.message is None and not self.texts.keys() & {
            "recording",
            "subject",
            "label",
        }:
            self.catalogue.note(("", ""), 0, _END, set())  # one recording, so no need to look ahead
        elif hold or self.table.text.is_short:
            blocks = list(map(self._note_recordings, blocks))
        else:
            deque(map(self._note_recordings, blocks), 0)
            blocks = self._blocks()
        self.catalogue.close()
        profile = self.mapping.profile
        names = self.catalogue.names(
            stem, "recording" in self.given or not profile.names("recording")
        )
        waiting: dict[Key, deque[Samples]] = defaultdict(deque)
        progress, done = self._samples(blocks, waiting), -1

        def parts(key: Key) -> Iterator[Samples]:
            nonlocal done
            while True:
                while waiting[key]:
                    yield waiting[key].popleft()
                if done >= self.catalogue.listed[key].last_block:
                    return
                done = next(progress, _END)

        for key, entry in self.catalogue.listed.items():
            samples = parts(key) if profile.ordered else _in_order(parts(key))
            if (first := next(samples, None)) is None:
                raise UnusableError("holds no samples")
            label = entry.label
            fov = Fov(*profile.fov) if profile.fov else None
            setup = profile.setup if self.mapping.eyes else "zones"
            recording = Recording(names[key], first, label, key[1] or None, fov, setup)
            recording.screen = self.screens[key]
            yield recording, chain([first], samples)
            deque(samples, 0)
        if not names:
            raise UnusableError("holds no samples")
        for name in sorted(self.named - {name for name, _ in names}):
            yield Recording(name, Samples(np.empty(0))), iter(())

    def _blocks(self) -> Iterator[_Block]:
        as_name = read_name if self.version is None else unguard
        for number, given in enumerate(self.table):
            rows, messages = self.row_filter.split(given)
            if self.version is not None and (rows.numbers[self.version] > FORMAT).any():
                raise GazestreamError("was written by a newer gazestream; upgrade to read it")
            if "recording" in self.texts and len(rows) < len(given):
                self._note_names(given)
            texts = {
                key: text_codes(rows.texts[place], as_name if key in TEXT_COLUMNS else read_text)
                for key, place in self.texts.items()
            }
            groups = group_rows(texts, len(rows)) if len(rows) else {}
            yield _Block(number, rows, texts, groups, messages)

    def _note_names(self, rows: Rows) -> None:
        cells = rows.texts[self.texts["recording"]]
        if (words := rows.words.get(self.clock)) is not None:
            cells = cells.filter(words.is_null())
        names = text_codes(cells, read_text)[0]
        self.named |= {name for name in names[:1000] if name[:1].isalnum()}

    def _note_recordings(self, block: _Block) -> _Block:
        for key, rows in block.groups.items():
            labels = set()
            if "label" in block.texts:
                names, codes = block.texts["label"]
                labels = set(names if len(names) == 1 else names[np.unique(codes[rows])])
            self.catalogue.note(key, int(block.rows.lines[rows][0]), block.number, labels)
        return block

    def _with_markers(self, blocks: Iterator[_Block]) -> Iterator[_Block]:
        """Note each marker for the recording of the next sample, as the blocks pass."""
        messages: list[tuple[int, str]] = []
        for block in blocks:
            messages += block.messages.items()
            if messages and block.groups:
                keys, owners = list(block.groups), np.empty(len(block.rows), int)
                for number, rows in enumerate(block.groups.values()):
                    owners[rows] = number
                following = np.searchsorted(block.rows.lines, [line for line, _ in messages])
                placed = owners[following[following < len(owners)]].tolist()
                for owner, (line, text) in zip(placed, messages, strict=False):
                    if marker := parse_marker(text):
                        self.markers[keys[owner]].append((line, marker))
                del messages[: len(placed)]
            yield block

    def _samples(
        self, blocks: Iterable[_Block], waiting: dict[Key, deque[Samples]]
    ) -> Iterator[int]:
        """Add each block's samples to those that wait, and yield its number."""
        # Beside columns that name the trials, a bare word in a message is no trial.
        rank = WORDED if self.texts.keys() & {"trial", "stimulus"} else PLAIN_MARKERS
        markers: dict[Key, list[tuple[float, Marker]]] = defaultdict(list)
        timelines = {}
        for block in blocks:
            while self.markers:
                key, found = self.markers.popitem()
                markers[key := self.catalogue.filled_in(key)].extend(found)
                timelines[key] = Timeline(markers[key], rank)
            groups = self.catalogue.whole(block.groups)
            for key, rows in groups.items():
                if not self.screens.get(key):
                    self.screens[key] = self._screen(block.rows, rows, key[0])
            if groups:
                samples = self._read(block, groups)
            for key, rows in groups.items():
                part = self.mapping.place(samples[rows], self.screens[key])
                if key in timelines:
                    trial, stimulus = timelines[key].at(block.rows.lines[rows])
                    part.trial = trial if part.trial is None else part.trial
                    part.stimulus = stimulus if part.stimulus is None else part.stimulus
                waiting[key].append(part)
            yield block.number

    def _read(self, block: _Block, groups: dict[Key, slice | Array]) -> Samples:
        """The samples of all of a block's recordings. The first that can tell settle the units."""
        numbers = block.rows.numbers
        if not self.per_second:
            self._check_flags(numbers)
            self.per_second = self._time_unit(block, list(groups.values()))
        t = numbers[self.clock]
        samples = self.mapping.read(numbers, t / self.per_second)
        for key in block.texts.keys() & {*TEXT_COLUMNS}:
            names, codes = block.texts[key]
            setattr(samples, key, names[codes] if key == "zone" or any(names) else None)
        if samples.zone is not None and self.confidence is not None:
            samples.zone[numbers[self.confidence] < MIN_CONFIDENCE] = ""
        if not self.positions_checked and samples.x is not None and samples.y is not None:
            place = self.mapping.eyes[0].axes[0].place
            self.mapping.profile = units.with_stated_unit(self.mapping.profile, self.names, place)
            x, y = units.some_tracked(samples.x, samples.y)
            if len(x):
                screen = max(filter(None, self.screens.values()), default=None)
                self.mapping.profile = units.with_checked_unit(x, y, self.mapping.profile, screen)
                self.positions_checked = True
        return samples

    def _check_flags(self, numbers: dict[int, Array]) -> None:
        """Notice where `--columns valid=` names Tobii's codes, in which 0 is good."""
        eyes = self.mapping.eyes
        flags = [numbers[eye.valid.place] for eye in eyes if eye.valid and eye.valid.scale > 0]
        if not ("valid" in self.given and flags):
            return
        values = set(np.unique(flags[0][flags[0] == flags[0]]).tolist())
        if {0, 4} <= values <= {0, 1, 2, 3, 4}:
            self.mapping.eyes = [eye._replace(valid=None, validity=eye.valid) for eye in eyes]
        elif not np.any(flags) and len(np.unique(numbers[eyes[0].axes[0].place])) > 5:
            raise GazestreamError(
                "valid= is 0 in every sample, although the gaze moves. If 0 means good, as in "
                "Tobii's older codes, write validity= in its place"
            )

    def _time_unit(self, block: _Block, groups: list[slice | Array]) -> float:
        """The clock's ticks a second. One recording at a tracker's rate speaks for all."""
        profile, times = self.mapping.profile, block.rows.numbers[self.clock]
        choices, stated = listed(profile.time_unit), self.names.unit(self.clock)
        if self.table.dates is not None:
            choices = ["s"]
        elif stated in units.PER_SECOND and "time_unit" not in self.given:
            choices = listed(stated)
        rows = groups[0] if len(groups) == 1 else np.r_[tuple(groups)]
        if len(groups) > 1 and self.mapping.eyes:
            steps = [units.typical_step(times[each]) or np.inf for each in groups[:100]]
            rows = groups[int(np.argmin(steps))] if min(steps) < np.inf else rows
        t = times[rows] if profile.ordered else np.sort(times[rows])
        per_second = units.PER_SECOND[units.likely_time_unit(t, choices or ["s"])]
        zones = None if self.mapping.eyes else block.texts["zone"][1][rows]
        units.check_clock(t / per_second, zones, self.names.shown(self.clock), bool(choices))
        return per_second

    def _screen(self, block: Rows, rows: slice | Array, name: str) -> Size | None:
        sides = [float(np.fmax.reduce(block.numbers[place][rows])) for place in self.size]
        if len(sides) == 2 and all(1 <= side < 1e6 for side in sides):
            return sides[0], sides[1]
        return self.mapping.profile.screen or self.options.screen_of(name)


def _in_order(parts: Iterator[Samples]) -> Iterator[Samples]:
    """The samples sorted by time. The end of each part waits for any that belong before it."""
    held: list[Samples] = []
    for part in parts:
        if held and (early := held[0].t < part.t.min() - _OUT_OF_ORDER_S).any():
            yield held[0][early]
            held = [held[0][~early]]
        part = join([*held, part])
        held = [part[np.argsort(part.t, kind="stable")]]
    yield from held
