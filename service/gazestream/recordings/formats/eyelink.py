"""EyeLink ASC: blocks of samples among lines of events and messages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl

from gazestream.core.samples import Array, Fov, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.table import single_spaces
from gazestream.recordings.formats.text import Text
from gazestream.recordings.recording import InParts, Recording, UnusableError
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.mapping import Eye, Mapping, Size
from gazestream.recordings.trackers.markers import WORDED, Marker, Timeline, parse_marker
from gazestream.recordings.trackers.names import Column
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import built_in

MAX_MODE_CHANGES = 2_000

_NOTE = re.compile(rb'\n"?(START|SAMPLES|END|MSG)[\t ;,"]([^\n]{0,1000})', re.IGNORECASE)
_MESSAGE = re.compile(r'[\s;,"]*(\d+(?:[.,]5)?)[\s;,"]+(?:(-?\d+) +(?=\D))?(.*?)[\s;,"]*')
_SAMPLE = re.compile(rb"\n\d+(?:\.\d+|,\d(?= ?[\t;]))? ?([\t;, ]) *[-.\d]")

Box = tuple[float, ...]
"""Left, top, width and height of the screen, in pixels."""


@dataclass
class _Mode:
    """What holds from a place in the file until the next change."""

    eyes: int
    doubled: bool
    """Above 1,000 Hz, two samples may share a whole millisecond."""
    box: Box | None


class _Notes:
    """What the lines between the samples say."""

    def __init__(self, text: Text) -> None:
        self.modes: dict[tuple[int, int], _Mode] = {}
        """By the block and the byte at which each starts."""
        self.resolutions: list[list[float]] = []
        """The pixels a degree of each stretch of samples."""
        self.markers: list[tuple[float, Marker]] = []
        self.separator = ""
        self._boxes: dict[bytes, Box] = {}
        self._mode: _Mode | None = None
        for number, (block, _) in enumerate(text.blocks()):
            block = b"\n" + block
            for found in _NOTE.finditer(block):
                self._take(found[1].upper(), found[2], (number, found.start()))
            # Before the first START, the results of a calibration look like samples.
            start = min((at for n, at in self.modes if n == number), default=0)
            if not self.separator and (first := _SAMPLE.search(block, start)):
                self.separator = first[1].decode("ascii")
        for mode in self.modes.values():  # some experiments state the screen only later
            mode.box = mode.box or next(iter(self._boxes.values()), None)

    def _take(self, kind: bytes, rest: bytes, place: tuple[int, int]) -> None:
        upper = rest.upper()
        if kind == b"MSG" and (found := re.search(rb"(GAZE|DISPLAY)_COORDS(.*)", upper)):
            if len(sides := _numbers(found[2])) >= 4:
                left, top, right, bottom = sides[:4]
                if right > left and bottom > top:  # both ends are inclusive
                    self._boxes[found[1]] = (left, top, right - left + 1, bottom - top + 1)
        elif kind == b"MSG":
            message = _MESSAGE.fullmatch(rest.decode("utf-8", "replace"))
            if message and (marker := parse_marker(message[3])):
                # A number before the text is how many milliseconds ago the event was.
                ms = float(message[1].replace(",", ".")) - float(message[2] or 0)
                self.markers.append((ms / 1000, marker))
        elif kind == b"END":
            if len(resolution := _numbers(upper.partition(b"RES")[2])) == 2 and min(resolution) > 0:
                self.resolutions.append(resolution)
        elif eyes := (b"LEFT" in upper) + (b"RIGHT" in upper):
            if kind == b"SAMPLES" and b"GAZE" not in upper:
                raise GazestreamError("holds HREF or raw samples, not gaze; run edf2asc with -sg")
            rate = _numbers(upper.partition(b"RATE")[2])
            doubled = rate[0] > 1000 if rate else bool(self._mode and self._mode.doubled)
            box = self._boxes.get(b"GAZE") or self._boxes.get(b"DISPLAY")
            if (mode := _Mode(eyes, doubled, box)) != self._mode:
                self._mode = self.modes[place] = mode
                if len(self.modes) > MAX_MODE_CHANGES:
                    raise GazestreamError(f"changes its layout over {MAX_MODE_CHANGES:,} times")


def read_eyelink(text: Text, stem: str, options: ReadOptions) -> Iterator[InParts]:
    notes = _Notes(text)
    if not notes.separator:
        raise UnusableError("holds no samples; run edf2asc without -e or -ns")
    if not notes.modes:
        raise GazestreamError("has no START line to name the eyes; run edf2asc without -s or -ne")
    parts = _parts(text, notes, options)
    if (first := next(parts, None)) is None:
        raise UnusableError("holds no samples that can be read")
    screen, fov = _screen([*notes.modes.values()][-1], options), None
    if screen and notes.resolutions:
        degrees = np.array(screen) / np.median(notes.resolutions, axis=0)
        fov = Fov(*degrees.tolist()) if degrees.max() <= 360 else None
    yield Recording(stem, first, fov=fov, setup="screen", screen=screen), chain([first], parts)


def _screen(mode: _Mode, options: ReadOptions) -> Size | None:
    return (mode.box[2], mode.box[3]) if mode.box else options.screen


def _stretches(text: Text, notes: _Notes) -> Iterator[tuple[_Mode, bytes]]:
    """The file's lines, cut wherever the mode changes."""
    mode = None
    for number, (block, _) in enumerate(text.blocks()):
        block = b"\n" + block
        changes = [at for n, at in notes.modes if n == number]
        for start, end in pairwise(sorted({0, *changes, len(block)})):
            if mode := notes.modes.get((number, start), mode):
                yield mode, block[start:end]


def _parts(text: Text, notes: _Notes, options: ReadOptions) -> Iterator[Samples]:
    profile, timeline = built_in()["eyelink"], Timeline(notes.markers, WORDED)
    previous, checked = np.nan, False
    for mode, lines in _stretches(text, notes):
        columns = _columns(lines, mode.eyes, notes.separator)
        if not len(t := columns[0]):
            continue
        if mode.doubled:
            t, previous = t + 0.5 * (np.diff(t, prepend=previous) == 0), t[-1]
        places = range(1, 3 * mode.eyes, 3)
        eyes = [Eye((Column(place), Column(place + 1))) for place in places]
        mapping = Mapping(profile, "x", eyes, {"pupil": [Column(place + 2) for place in places]})
        samples, screen = mapping.read(columns, t / 1000), _screen(mode, options)
        assert samples.x is not None and samples.y is not None
        if mode.box and any(mode.box[:2]):
            samples.x, samples.y = samples.x - mode.box[0], samples.y - mode.box[1]
        if not checked and len((tracked := units.some_tracked(samples.x, samples.y))[0]):
            checked = bool(units.with_checked_unit(*tracked, profile, screen))
        samples.trial, samples.stimulus = timeline.at(samples.t)
        yield mapping.place(samples, screen)


def _numbers(text: bytes) -> list[float]:
    if b"." not in text and not re.search(rb",\s|,\d+,", text):
        text = text.replace(b",", b".")
    return [float(number) for number in re.findall(rb"-?\d{1,9}(?:\.\d+)?", text)]


def _columns(block: bytes, eyes: int, separator: str) -> dict[int, Array]:
    """Time, and each eye's x, y and pupil, by their place. Remote mode adds columns after those."""
    if separator == " ":
        block = single_spaces(block)
    end = block.rfind(b"\n")
    if block.count(separator.encode("ascii"), end) < 3 * eyes:  # cut short within a sample
        block = block[:end]
    first = _SAMPLE.search(block)
    start = first.start() if first else 0
    places = range(1 + 3 * eyes)
    table = (
        pl.scan_csv(
            block,
            has_header=False,
            schema={str(place): pl.Float64 for place in places},
            missing_columns="insert",
            extra_columns="ignore",
            separator=separator,
            quote_char=None,
            decimal_comma=separator != "," and b"," in block[start : start + 20],
            encoding="utf8-lossy",
            ignore_errors=True,  # a lost eye is ".", and every other line starts with a word
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
        .select(map(str, places))
        .filter(pl.col("0").is_between(0, units.MAX_TIME, closed="left"))
        .collect()
    )
    return {place: table[str(place)].to_numpy() for place in places}
