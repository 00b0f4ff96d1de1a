"""Which channels of an LSL stream hold its gaze, and how they become samples."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gazestream.core.samples import Array, Fov, Samples, Setup
from gazestream.errors import GazestreamError
from gazestream.recordings import units
from gazestream.recordings.gaze import Size, known_speed, merge_eyes, to_fractions
from gazestream.recordings.names import Eye, Names, known_unit
from gazestream.recordings.options import DEFAULTS, ReadOptions
from gazestream.recordings.profiles import Profile, built_in
from gazestream.recordings.streams import REPLAY_SOURCE, StreamInfo

_CONVENTION = Profile("xdf-gaze")
_PLAIN = Profile("plain", x="x|gaze_x|gaze x|gazex", y="y|gaze_y|gaze y|gazey")
_DOUBTFUL_SAMPLES = 50


@dataclass
class Layout:
    """How to read one stream. Make one for each inlet."""

    stream: StreamInfo
    profile: Profile
    eyes: list[Eye]
    """Empty for a stream of zones."""
    speed: int | None
    screen: Size | None
    fov: Fov | None
    setup: Setup | None
    _doubtful: int | None = 0
    """Samples so far that look like fractions, until one is seen that does not."""

    def samples(self, values: Any, t: Any) -> Samples:
        """A live chunk, with a row for each sample. The result shares no memory with it."""
        t = np.array(t, np.float64)
        if not self.eyes:
            return Samples(t, zone=np.array([row[0] for row in values], dtype=object))
        values = np.asarray(values).reshape(len(t), len(self.stream.channels))
        profile = self.profile
        if profile.unit is None and self.screen:
            profile = self.profile = replace(profile, unit="px")
        with np.errstate(all="ignore"):
            x, y = self._gaze(values)
            if self._doubtful is not None and profile.unit in ("px", "percent"):
                self._check_scale(x, y)
            return Samples(t, *to_fractions(x, y, profile, self.screen), None, self._speed(values))

    def recording(self, values: Any, t: Array) -> Samples:
        """A whole stored stream, whose units can be checked against all its values."""
        if not self.eyes:
            return self.samples(values, t)
        x, y = units.checked_fractions(*self._gaze(values), self.profile, self.screen)
        return Samples(t, x, y, None, self._speed(values))

    def _gaze(self, values: Array) -> tuple[Array, Array]:
        def channel(place: int) -> Array:
            return values[:, place].astype(np.float64)

        return merge_eyes(channel, self.eyes, self.profile.lost)

    def _speed(self, values: Array) -> Array | None:
        return None if self.speed is None else known_speed(values[:, self.speed])

    def _check_scale(self, x: Array, y: Array) -> None:
        """Fractions that are taken for pixels would all sit in one corner, unnoticed."""
        distance = units.reach(x, y)
        if distance is not None and self._doubtful is not None:
            self._doubtful = None if distance > units.FAR else self._doubtful + len(x)
            if (self._doubtful or 0) >= _DOUBTFUL_SAMPLES:
                cause = f"x and y seem to be fractions, not {self.profile.unit}"
                raise _unreadable(self.stream, cause, self.eyes, 'unit = "fraction"')


def choose_layout(stream: StreamInfo, options: ReadOptions = DEFAULTS) -> Layout:
    """The layout of a gaze stream, or an error with its channels and the config lines to add."""
    labels = [channel.label for channel in stream.channels]
    if stream.format == "string":
        if [label.lower() for label in labels] != ["zone"]:
            raise GazestreamError(
                f"stream {stream.name!r} holds text; zones need one channel, labelled zone"
            )
        return Layout(stream, _PLAIN, [], None, None, options.fov or stream.fov, "zones")
    profile, eyes = _find_gaze(stream, labels, options)
    eyes = [_with_confidence(eye, stream) for eye in eyes]
    if profile.unit is None and (stated := stream.channels[eyes[0].x].unit):
        unit: Any = known_unit(stated)
        if unit in ("fraction", "percent", "px"):
            profile = replace(profile, unit=unit)
        elif profile not in options.profiles:
            raise _unreadable(stream, f"its gaze is in {stated[:40]!r}", eyes)
    screen = profile.screen or options.screen
    if profile.unit == "px" and screen is None:
        cause = "its gaze is in pixels of a screen whose size it does not state (give --screen)"
        lost = [f"lost = {json.dumps(profile.lost)}"] if profile.lost else []
        raise _unreadable(stream, cause, eyes, 'unit = "px"', "screen = [1920, 1080]", *lost)
    fov = options.fov or (Fov(*profile.fov) if profile.fov else stream.fov)
    setup = options.setup or profile.setup or stream.setup
    return Layout(stream, profile, eyes, Names(labels).find(profile.speed_kmh), screen, fov, setup)


def _find_gaze(
    stream: StreamInfo, labels: list[str], options: ReadOptions
) -> tuple[Profile, list[Eye]]:
    names = Names(labels if any(labels) else ["x", "y", *labels[2:]][: len(labels)])
    if stream.source_id.startswith(REPLAY_SOURCE) and (eyes := names.eyes(_PLAIN)):
        return replace(_PLAIN, unit="fraction"), eyes
    for profile in options.profiles:
        named = stream.is_named_by(profile)
        if (named or (not profile.stream and any(labels))) and (eyes := names.eyes(profile)):
            return profile, eyes
        if named:
            raise _unreadable(stream, f"it lacks the channels of profile {profile.name!r}", [])
    for profile in built_in().values():
        eyes = names.eyes(profile) if not profile.stream or stream.is_named_by(profile) else []
        # A name alone proves little: a script may relay a Neon's gaze as fractions.
        unit = known_unit(stream.channels[eyes[0].x].unit) if eyes and profile.stream else None
        if eyes and unit in (None, profile.unit):
            return profile, eyes
    if eyes := _by_convention(stream):
        return _CONVENTION, eyes
    if any(labels) and (eyes := names.eyes(_PLAIN)):
        return _PLAIN, eyes
    if not any(labels) and len(labels) in (2, 3):
        return _PLAIN, [Eye(0, 1, confidence=2 if len(labels) == 3 else None)]
    raise _unreadable(stream, "its gaze channels are not known", [])


def _typed(stream: StreamInfo, kind: str, eye: str) -> list[int]:
    return [
        place
        for place, channel in enumerate(stream.channels)
        if channel.type == kind and (channel.eye or "both") == eye
    ]


def _by_convention(stream: StreamInfo) -> list[Eye]:
    """The XDF Gaze convention: the gaze of both eyes, else of each."""
    for sides in (["both"], ["left", "right"]):
        pairs = [(_typed(stream, "screenx", eye), _typed(stream, "screeny", eye)) for eye in sides]
        if eyes := [Eye(xs[0], ys[0]) for xs, ys in pairs if len(xs) == len(ys) == 1]:
            return eyes
    return []


def _with_confidence(eye: Eye, stream: StreamInfo) -> Eye:
    own = _typed(stream, "confidence", stream.channels[eye.x].eye or "both")
    found = own or _typed(stream, "confidence", "both")
    return eye._replace(confidence=found[0]) if len(found) == 1 else eye


def _unreadable(stream: StreamInfo, cause: str, eyes: list[Eye], *lines: str) -> GazestreamError:
    """The error, with a profile to start from."""
    names = Names([channel.label for channel in stream.channels])

    def columns(places: list[int]) -> str:
        found = [names.given[place] or f"#{place + 1}" for place in places]
        return json.dumps(found if len(found) > 1 else found[0] if found else "CHANNEL")

    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in stream.name[:200])
    config = [
        "[[profiles]]",
        'name = "my-tracker"',
        f"stream = {json.dumps(pattern, ensure_ascii=False)}",
        f"x = {columns([eye.x for eye in eyes])}",
        f"y = {columns([eye.y for eye in eyes])}",
        *(lines or ['unit = "fraction"  # or "px", with screen = [1920, 1080]']),
    ]
    return GazestreamError(
        f"stream {stream.name[:200]!r} cannot be read: {cause}. Its channels are {names}. "
        "Add these lines to the config file, with your values:\n" + "\n".join(config)
    )
