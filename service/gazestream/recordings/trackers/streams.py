"""What an LSL stream says of itself, live or in an XDF file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, get_args
from xml.etree import ElementTree

from gazestream.core.samples import Fov, Setup
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.names import tidy
from gazestream.recordings.trackers.profiles import Profile

OWN_SOURCE = "gazestream:"
"""How the source id of each of our outlets starts. None is read back, except a replay."""
REPLAY_SOURCE = OWN_SOURCE + "replay:"

MAX_INFO_CHARACTERS = 2**22
MAX_CHANNELS = 10_000
MIN_SPEED = 0.001
_GAZE_TYPES = ("gaze", "gaze2d", "eyetracker", "eyetracking", "wearableeyetracker")


class Channel(NamedTuple):
    label: str = ""
    type: str = ""
    unit: str = ""
    eye: str = ""


@dataclass(frozen=True)
class StreamInfo:
    name: str
    type: str
    channels: Sequence[Channel]
    """One for each channel, empty where the stream does not describe it."""
    source_id: str = ""
    format: str = "float32"
    model: str = ""
    """`desc/acquisition/model`"""
    fov: Fov | None = None
    """`desc/gazestream/width_deg` and `height_deg`, which a replay states."""
    setup: Setup | None = None
    """`desc/gazestream/setup`"""
    speed: float | None = None
    """`desc/gazestream/speed`: how many times as fast as real time it is meant to run."""

    @classmethod
    def from_xml(cls, xml: str) -> "StreamInfo":
        """From the text of pylsl's `as_xml()`, or of an XDF stream header."""
        if len(xml) > MAX_INFO_CHARACTERS or "<!DOCTYPE" in xml:
            raise GazestreamError("a stream's description is too large, or has a DOCTYPE")
        try:
            root = ElementTree.fromstring(xml)
            count = int(_text(root, "channel_count"))
        except (ElementTree.ParseError, ValueError) as error:
            raise GazestreamError(f"a stream's description cannot be read: {error}") from None
        if not 0 <= count <= MAX_CHANNELS:
            raise GazestreamError(f"a stream has {count} channels; the limit is {MAX_CHANNELS:,}")
        channels = [
            Channel(_text(e, "label") or _text(e, "name"), *(_text(e, k).lower() for k in _KEYS))
            for e in root.findall("desc/channels/channel")[:count]
        ]
        fov = Fov(*(_number(root, f"desc/gazestream/{side}_deg") for side in Fov._fields))
        speed = _number(root, "desc/gazestream/speed")
        setup: Any = _text(root, "desc/gazestream/setup")
        return cls(
            _text(root, "name"),
            _text(root, "type"),
            channels + [Channel()] * (count - len(channels)),
            _text(root, "source_id"),
            _text(root, "channel_format"),
            _text(root, "desc/acquisition/model"),
            fov if all(0 < side <= 360 for side in fov) else None,
            setup if setup in get_args(Setup) else None,
            speed if MIN_SPEED <= speed < math.inf else None,
        )

    def is_named_by(self, profile: Profile) -> bool:
        pattern = (profile.stream or "").lower()
        return bool(pattern) and any(
            fnmatchcase(name.lower(), pattern) for name in (self.name, self.model)
        )

    def is_gaze(self, profiles: Sequence[Profile] = ()) -> bool:
        """Whether to read it. This needs no channel metadata, so no open inlet."""
        if self.source_id.startswith(OWN_SOURCE):
            return self.source_id.startswith(REPLAY_SOURCE)
        if any(map(self.is_named_by, profiles)):
            return True
        by_product = re.search(r"(fixations|events|markers|pupillometry_only)$", self.name.lower())
        return tidy(self.type) in _GAZE_TYPES and not by_product

    def is_markers(self) -> bool:
        """Whether an experiment may mark its trials in it."""
        marks = tidy(self.type) in ("markers", "marker")
        return marks and not self.source_id.startswith(OWN_SOURCE)


_KEYS = Channel._fields[1:]


def _text(element: ElementTree.Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _number(element: ElementTree.Element, path: str) -> float:
    try:
        return float(_text(element, path))
    except ValueError:
        return math.nan
