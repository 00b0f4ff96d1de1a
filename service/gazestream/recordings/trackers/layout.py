"""Which channels of an LSL stream hold its gaze, and how they become samples."""

import json
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gazestream.core.samples import Array, Fov, Samples, Setup
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.gaze import Size, known_speed, merge_eyes, to_fractions
from gazestream.recordings.trackers.names import Eye, Names, known_unit
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions
from gazestream.recordings.trackers.profiles import Profile, built_in
from gazestream.recordings.trackers.streams import REPLAY_SOURCE, StreamInfo

_CONVENTION = Profile("xdf-gaze")
_PLAIN = Profile("plain", x="x|gaze_x|gaze x|gazex", y="y|gaze_y|gaze y|gazey")
_DOUBTFUL_SAMPLES = 50
_IN_PIXELS = 'unit = "px"', "screen = [1920, 1080]"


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
    time: int | None = None
    """The channel in which a replay sends the times of its recording."""
    kind: str | None = None
    """The same for layouts that convert alike. None until gaze is seen that fits the unit."""
    _held: tuple[Array, Array] | None = None

    def samples(self, values: Any, t: Any) -> Samples:
        """A live chunk, with a row for each sample. The result shares no memory with it."""
        t = np.array(t, np.float64)
        values = np.asarray(values, None if self.eyes else object)
        values = values.reshape(len(t), len(self.stream.channels))
        if not self.eyes:
            return Samples(self._t(values, t), None, None, values[:, 0].copy(), self._speed(values))
        with np.errstate(all="ignore"):
            if not self.kind:
                values, t = self._fitting(values, t)
            x, y = to_fractions(*self._gaze(values), self.profile, self.screen)
            return Samples(self._t(values, t), x, y, None, self._speed(values))

    def recording(self, values: Any, t: Array) -> Samples:
        """A whole stored stream, whose units can be checked against all its values."""
        if not self.eyes:
            return self.samples(values, t)
        x, y = units.checked_fractions(*self._gaze(values), self.profile, self.screen)
        return Samples(self._t(values, t), x, y, None, self._speed(values))

    def _gaze(self, values: Array) -> tuple[Array, Array]:
        return merge_eyes(partial(_numbers, values), self.eyes, self.profile.lost)

    def _t(self, values: Array, stamps: Array) -> Array:
        return stamps if self.time is None else _numbers(values, self.time)

    def _speed(self, values: Array) -> Array | None:
        return None if self.speed is None else known_speed(_numbers(values, self.speed))

    def _fitting(self, values: Array, t: Array) -> tuple[Array, Array]:
        """Hold back the first gaze while it seems to be in another unit, and then refuse it."""
        if self.profile.unit is None and self.screen:
            self.profile = replace(self.profile, unit="px")
        if self._held:
            values, t = np.concatenate([self._held[0], values]), np.concatenate([self._held[1], t])
        self._held, (x, y), unit = None, self._gaze(values), self.profile.unit
        large = unit in ("px", "percent")
        real = slice(None) if large else x != y  # markers of loss are often large
        distance = units.reach(x[real], y[real])
        if distance is None or (distance > units.FAR) == large:
            if distance is not None:
                shape = values.shape[1], self.eyes, self.speed, self.time
                self.kind = repr((self.profile, self.screen, shape))
            return values, t
        if len(t) < _DOUBTFUL_SAMPLES:
            self._held = values.copy(), t
            return values[:0], t[:0]
        if large:
            cause = f"x and y seem to be fractions, not {unit}"
            raise _unreadable(self.stream, cause, self.eyes, 'unit = "fraction"')
        cause = "x and y seem to be pixels, not fractions from 0 to 1"
        fix = "" if unit else " (give the screen's size, as in --screen 1920x1080)"
        raise _unreadable(self.stream, cause + fix, self.eyes, *_IN_PIXELS)


def _numbers(values: Array, place: int) -> Array:
    try:
        return values[:, place].astype(np.float64)
    except ValueError:
        raise GazestreamError(f"channel {place + 1} holds text that is no number") from None


def choose_layout(stream: StreamInfo, options: ReadOptions = DEFAULTS) -> Layout:
    """The layout of a gaze stream, or an error with its channels and the config lines to add."""
    labels = [channel.label for channel in stream.channels]
    names = Names(labels)
    time = names.find("t") if stream.source_id.startswith(REPLAY_SOURCE) else None
    if stream.format == "string":
        if names.find("zone") != 0:
            raise GazestreamError(
                f"stream {stream.name!r} holds text; zones need a first channel labelled zone"
            )
        speed, fov = names.find("speed_kmh"), options.fov or stream.fov
        return Layout(stream, _PLAIN, [], speed, None, fov, "zones", time)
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
        raise _unreadable(stream, cause, eyes, *_IN_PIXELS, *lost)
    fov = options.fov or (Fov(*profile.fov) if profile.fov else stream.fov)
    setup = options.setup or profile.setup or stream.setup
    return Layout(stream, profile, eyes, names.find(profile.speed_kmh), screen, fov, setup, time)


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
