"""Which channels of an LSL stream hold its gaze, and how they become samples."""

import json
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from gazestream.core.samples import Array, Fov, Samples, Setup, join
from gazestream.errors import GazestreamError
from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.mapping import Eye, Mapping, Size
from gazestream.recordings.trackers.names import Column, Names, known_unit
from gazestream.recordings.trackers.options import DEFAULTS, ReadOptions
from gazestream.recordings.trackers.profiles import PLAIN, Profile, Unit, built_in
from gazestream.recordings.trackers.streams import REPLAY_SOURCE, StreamInfo

_CONVENTION = Profile("xdf-gaze")
_PLAIN = Profile("plain", x="x|gaze x", y="y|gaze y")
_PUPIL_TYPES = ("diameter", "pupildiameter", "pupilsize")
_DOUBTFUL_SAMPLES = 50
_IN_PIXELS = 'unit = "px"', "screen = [1920, 1080]"


@dataclass
class Layout:
    """How to read one stream. Make one for each inlet."""

    stream: StreamInfo
    mapping: Mapping
    screen: Size | None
    fov: Fov | None
    setup: Setup | None
    time: int | None = None
    """The channel in which a replay sends the times of its recording."""
    kind: str | None = None
    """The same for layouts that convert alike. None until gaze is seen that fits the unit."""
    _held: Samples | None = None

    @property
    def profile(self) -> Profile:
        return self.mapping.profile

    @property
    def eyes(self) -> list[Eye]:
        """Empty for a stream of zones."""
        return self.mapping.eyes

    def read(self, values: Any, t: Any) -> Samples:
        """A chunk with a row for each sample, in its own unit. No memory is shared with it."""
        values = np.asarray(values, None if self.eyes else object)
        values = values.reshape(len(t), len(self.stream.channels))
        t = np.array(t, np.float64) if self.time is None else _numbers(values, self.time)
        cells = {place: _numbers(values, place) for place in self.mapping.places()}
        samples = self.mapping.read(cells, t)
        if not self.eyes:
            samples.zone = values[:, 0].copy()
        return samples

    def samples(self, values: Any, t: Any) -> Samples:
        """A live chunk, as the engine takes it."""
        with np.errstate(all="ignore"):
            samples = self.read(values, t)
            if not self.kind and self.eyes:
                samples = self._fitting(samples)
            return self.mapping.place(samples, self.screen)

    def _fitting(self, samples: Samples) -> Samples:
        """Hold back the first gaze while it seems to be in another unit, and then refuse it."""
        if samples.x is None or samples.y is None:
            return self._settle(samples)
        if self._held:
            samples, self._held = join([self._held, samples]), None
        assert samples.x is not None and samples.y is not None
        x, y = units.some_tracked(samples.x, samples.y)
        unit = self.profile.unit or ("px" if self.screen else None)
        large = unit in ("px", "percent")
        if not large:  # a tracker's own marker of loss may be large
            x, y = x[x != y], y[x != y]
        if not len(x):
            return samples
        if (units.reach(x, y) > units.FAR) == large:
            self.mapping.profile = replace(self.profile, unit=unit)
            return self._settle(samples)
        if len(samples) < _DOUBTFUL_SAMPLES:
            self._held = samples
            return samples[:0]
        if large and self.profile.unit is None and np.ptp(x):  # the screen's size is for the zones
            return self._settle(samples)
        if large:
            cause = f"x and y seem to be fractions, not {unit}"
            raise _unreadable(self.stream, cause, self.eyes, 'unit = "fraction"')
        cause = "x and y seem to be pixels, not fractions from 0 to 1 ("
        cause += "" if unit else "give the screen's size, as in --screen 1920x1080; "
        cause += "if they are degrees, label the channels yaw and pitch)"
        raise _unreadable(self.stream, cause, self.eyes, *_IN_PIXELS)

    def _settle(self, samples: Samples) -> Samples:
        self.kind = repr((self.mapping, self.screen, len(self.stream.channels), self.time))
        return samples


def _numbers(values: Array, place: int) -> Array:
    try:
        return values[:, place].astype(np.float64)
    except ValueError:
        raise GazestreamError(f"channel {place + 1} holds text that is no number") from None


def choose_layout(stream: StreamInfo, options: ReadOptions = DEFAULTS) -> Layout:
    """The layout of a gaze stream, or an error with its channels and the config lines to add."""
    names = _names(stream)
    time = names.find("t") if stream.source_id.startswith(REPLAY_SOURCE) else None
    if stream.format == "string":
        if names.find("zone") != 0:
            raise GazestreamError(
                f"stream {stream.name!r} holds text; zones need a first channel labelled zone"
            )
        mapping = Mapping.of(_PLAIN, "zone", [], names)
        return Layout(stream, mapping, None, options.fov or stream.fov, "zones", time)
    mapping = _find_gaze(stream, names, options)
    eyes = mapping.eyes = [_with_confidence(eye, stream) for eye in mapping.eyes]
    pupils = [
        Column(i) for i, channel in enumerate(stream.channels) if channel.type in _PUPIL_TYPES
    ]
    if pupils:
        mapping.further.setdefault("pupil", pupils[:2])
    profile, stated = mapping.profile, stream.channels[eyes[0].axes[0].place].unit
    if mapping.kind == "x" and profile.unit is None and stated:
        unit: Any = known_unit(stated)
        if unit in get_args(Unit):
            profile = mapping.profile = replace(profile, unit=unit)
        elif profile not in options.profiles:
            cause = f"its gaze is in {stated[:40]!r} (for angles, write yaw and pitch for x and y)"
            raise _unreadable(stream, cause, eyes)
    screen = profile.screen or options.screen
    if profile.unit == "px" and screen is None:
        cause = "its gaze is in pixels of a screen whose size it does not state (give --screen)"
        lost = [f"lost = {json.dumps(profile.lost)}"] if profile.lost else []
        raise _unreadable(stream, cause, eyes, *_IN_PIXELS, *lost)
    fov = options.fov or (Fov(*profile.fov) if profile.fov else stream.fov)
    return Layout(
        stream, mapping, screen, fov, options.setup or profile.setup or stream.setup, time
    )


def _names(stream: StreamInfo) -> Names:
    """Radians go in brackets, as in a table's header. Without labels, x and y come first."""
    if not any(channel.label for channel in stream.channels):
        return Names(["x", "y", *[""] * len(stream.channels)][: len(stream.channels)])
    return Names([c.label + " [rad]" * (known_unit(c.unit) == "radians") for c in stream.channels])


def _find_gaze(stream: StreamInfo, names: Names, options: ReadOptions) -> Mapping:
    def find(profile: Profile) -> Mapping | None:
        mapping = Mapping.find(profile, names)
        return mapping if mapping and mapping.eyes else None

    labelled = any(channel.label for channel in stream.channels)
    if stream.source_id.startswith(REPLAY_SOURCE) and (
        mapping := find(replace(PLAIN, unit="fraction"))
    ):
        return mapping
    for profile in options.profiles:
        named = stream.is_named_by(profile)
        if (named or (not profile.stream and labelled)) and (mapping := find(profile)):
            return mapping
        if named:
            raise _unreadable(stream, f"it lacks the channels of profile {profile.name!r}", [])
    for profile in built_in().values():
        if (not profile.stream or stream.is_named_by(profile)) and (mapping := find(profile)):
            # A name alone proves little: a script may relay a Neon's gaze as fractions.
            unit = known_unit(stream.channels[mapping.eyes[0].axes[0].place].unit)
            if not profile.stream or unit in (None, profile.unit):
                return mapping
    if eyes := _by_convention(stream):
        return Mapping.of(_CONVENTION, "x", eyes, names)
    if labelled and (mapping := find(_PLAIN) or find(PLAIN)):
        return mapping
    if not labelled and len(names) in (2, 3):
        eye = Eye((Column(0), Column(1)), confidence=Column(2) if len(names) == 3 else None)
        return Mapping(_PLAIN, "x", [eye])
    raise _unreadable(stream, "its gaze channels are not known", [])


def _typed(stream: StreamInfo, kind: str, eye: str) -> list[Column]:
    return [
        Column(place)
        for place, channel in enumerate(stream.channels)
        if channel.type == kind and (channel.eye or "both") == eye
    ]


def _by_convention(stream: StreamInfo) -> list[Eye]:
    """The XDF Gaze convention: the gaze of both eyes, else of each."""
    for sides in (["both"], ["left", "right"]):
        pairs = [(_typed(stream, "screenx", eye), _typed(stream, "screeny", eye)) for eye in sides]
        if eyes := [Eye((xs[0], ys[0])) for xs, ys in pairs if len(xs) == len(ys) == 1]:
            return eyes
    return []


def _with_confidence(eye: Eye, stream: StreamInfo) -> Eye:
    own = _typed(stream, "confidence", stream.channels[eye.axes[0].place].eye or "both")
    found = own or _typed(stream, "confidence", "both")
    return eye._replace(confidence=found[0]) if len(found) == 1 else eye


def _unreadable(stream: StreamInfo, cause: str, eyes: list[Eye], *lines: str) -> GazestreamError:
    """The error, with a profile to start from."""
    names = Names([channel.label for channel in stream.channels])

    def columns(places: list[int]) -> str:
        found = list(map(names.shown, places))
        return json.dumps(found if len(found) > 1 else found[0] if found else "CHANNEL")

    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in stream.name[:200])
    config = [
        "[[profiles]]",
        'name = "my-tracker"',
        f"stream = {json.dumps(pattern, ensure_ascii=False)}",
        f"x = {columns([eye.axes[0].place for eye in eyes])}",
        f"y = {columns([eye.axes[1].place for eye in eyes])}",
        *(lines or ['unit = "fraction"  # or "px", with screen = [1920, 1080]']),
    ]
    return GazestreamError(
        f"stream {stream.name[:200]!r} cannot be read: {cause}. Its channels are {names}. "
        "Add these lines to the config file, with your values:\n" + "\n".join(config)
    )
