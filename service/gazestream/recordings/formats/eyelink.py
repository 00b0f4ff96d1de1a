"""EyeLink ASC: blocks of samples among lines of events and messages."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gazestream.core.samples import Array, Fov, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.gaze import merge_eyes
from gazestream.recordings.trackers.names import Eye
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import built_in

MAX_LAYOUT_CHANGES = 2_000

_SETTING = re.compile(
    rb'\n"?((?:START|SAMPLES|END)[\t ;,"]|MSG[^\n]{1,40}?(?:GAZE|DISPLAY)_COORDS)([^\n]{0,200})',
    re.IGNORECASE,
)
_SAMPLE = re.compile(rb"\n\d+(?:\.\d+|,\d(?= ?[\t;]))? ?([\t;, ]) *[-.\d]")


@dataclass
class _Layout:
    """What holds from a place in the file until the next change."""

    eyes: int
    doubled: bool
    """Above 1,000 Hz, two samples may share a whole millisecond."""
    box: tuple[float, ...] | None
    """Left, top, width and height of the screen, in pixels."""


def read_eyelink(path: Path, options: ReadOptions) -> list[Recording]:
    data = b"\n" + path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if data.count(b"\n", 0, 4096) == 1:
        data = data.replace(b"\r", b"\n")
    layouts, resolutions = _settings(data)
    first = _SAMPLE.search(data, min(layouts, default=0))
    if not first:
        raise GazestreamError("holds no samples; run edf2asc without -e or -ns")
    if not layouts:
        raise GazestreamError("has no START line to name the eyes; run edf2asc without -s or -ne")
    profile = built_in()["eyelink"]
    parts = []
    ends = [*list(layouts)[1:], len(data)]
    for (start, layout), end in zip(layouts.items(), ends, strict=True):
        columns = _columns(data[start:end], layout.eyes, first[1].decode("ascii"))
        t = columns[0]
        if layout.doubled:
            t = t + 0.5 * np.r_[False, t[1:] == t[:-1]][: len(t)]
        eyes = [Eye(1 + 3 * eye, 2 + 3 * eye) for eye in range(layout.eyes)]
        x, y = merge_eyes(columns.__getitem__, eyes, profile.lost)
        screen = options.screen
        if layout.box:
            left, top, width, height = layout.box
            x, y, screen = x - left, y - top, (width, height)
        parts.append((t / 1000, *units.checked_fractions(x, y, profile, screen)))
    samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(samples):
        raise GazestreamError("holds no samples that can be read")
    fov = None
    if screen and resolutions:
        degrees = np.array(screen) / np.median(resolutions, axis=0)
        fov = Fov(*degrees.tolist()) if degrees.max() <= 360 else None
    return [Recording(path.stem, samples, fov=fov, setup=profile.setup, screen=screen)]


def _settings(data: bytes) -> tuple[dict[int, _Layout], list[list[float]]]:
    """The layouts by the byte at which they start, and each block's pixels a degree."""
    layouts: dict[int, _Layout] = {}
    boxes: dict[bytes, tuple[float, ...]] = {}
    resolutions = []
    last = None
    for found in _SETTING.finditer(data):
        kind, rest = found[1].upper(), found[2].upper()
        if kind.endswith(b"_COORDS"):
            if len(sides := _numbers(rest)) >= 4:
                left, top, right, bottom = sides[:4]
                if right > left and bottom > top:  # both ends are inclusive
                    boxes[kind[-11:]] = (left, top, right - left + 1, bottom - top + 1)
        elif kind.startswith(b"END"):
            if len(resolution := _numbers(rest.partition(b"RES")[2])) == 2 and min(resolution) > 0:
                resolutions.append(resolution)
        elif eyes := (b"LEFT" in rest) + (b"RIGHT" in rest):
            if kind.startswith(b"SAMPLES") and b"GAZE" not in rest:
                raise GazestreamError("holds HREF or raw samples, not gaze; run edf2asc with -sg")
            rate = _numbers(rest.partition(b"RATE")[2])
            doubled = rate[0] > 1000 if rate else bool(last and last.doubled)
            layout = _Layout(eyes, doubled, boxes.get(b"GAZE_COORDS") or _any(boxes))
            if layout != last:
                last = layouts[found.start()] = layout
                if len(layouts) > MAX_LAYOUT_CHANGES:
                    raise GazestreamError(f"changes its layout over {MAX_LAYOUT_CHANGES:,} times")
    for layout in layouts.values():  # some experiments state the screen only later
        layout.box = layout.box or _any(boxes)
    return layouts, resolutions


def _any(boxes: dict[bytes, tuple[float, ...]]) -> tuple[float, ...] | None:
    return next(iter(boxes.values()), None)


def _numbers(text: bytes) -> list[float]:
    if b"." not in text and not re.search(rb",\s|,\d+,", text):
        text = text.replace(b",", b".")
    return [float(number) for number in re.findall(rb"-?\d{1,9}(?:\.\d+)?", text)]


def _columns(block: bytes, eyes: int, separator: str) -> dict[int, Array]:
    """Time, and x and y of each eye, by their place. Remote mode adds columns after those."""
    if separator == " ":
        block = block.replace(b"\t", b" ")
        while b"  " in block:  # re.sub would take a hundred times the memory
            block = block.replace(b"  ", b" ")
    end = block.rfind(b"\n")
    if block.count(separator.encode("ascii"), end) < 3 * eyes:  # cut short within a sample
        block = block[:end]
    first = _SAMPLE.search(block)
    start = first.start() if first else 0
    places = [0, 1, 2, 4, 5][: 1 + 2 * eyes]
    table = (
        pl.scan_csv(
            block,
            has_header=False,
            schema={str(place): pl.Float64 for place in range(3 * eyes)},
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
