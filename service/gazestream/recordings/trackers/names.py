"""Finding a profile's columns among those of a table or an LSL stream."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gazestream.errors import GazestreamError
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import PLAIN, Profile, built_in, listed, parse_columns

_UNITS = {
    **dict.fromkeys(["s", "sec", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "μs", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanoseconds"], "ns"),
    **dict.fromkeys(["px", "pixel", "pixels", "dacs px", "dacspx", "mcs px"], "px"),
    **dict.fromkeys(["%", "percent"], "percent"),
    **dict.fromkeys(["fraction", "normalized", "normalised", "norm", "screencoords"], "fraction"),
    **dict.fromkeys(["deg", "degrees", "°"], "degrees"),
    **dict.fromkeys(["mm", "dacs mm", "dacsmm"], "millimetres"),
}


class Eye(NamedTuple):
    """The places of one eye's columns."""

    x: int
    y: int
    valid: int | None = None
    confidence: int | None = None


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def known_unit(text: str) -> str | None:
    return _UNITS.get(tidy(text))


class Names:
    """Column names, found in any letter case, and with or without a unit in brackets."""

    def __init__(self, names: Sequence[str]) -> None:
        self.given = [name.strip() for name in names]
        self._tidy = [tidy(name) for name in names]
        self._bare = [re.split(r" ?[\[(]", name, maxsplit=1)[0] for name in self._tidy]

    def __len__(self) -> int:
        return len(self.given)

    def __str__(self) -> str:
        shown = [repr(name[:40])[1:-1] or f"#{i}" for i, name in enumerate(self.given[:60], 1)]
        return ", ".join(shown) + (", ..." if len(self) > 60 else "")

    def find(self, wanted: str | None) -> int | None:
        for name in map(tidy, wanted.split("|") if wanted else ()):
            for names in (self._tidy, self._bare):
                if name in names:
                    return names.index(name)
            if re.fullmatch(r"#[1-9][0-9]{0,5}", name) and int(name[1:]) <= len(self):
                return int(name[1:]) - 1
        return None

    def repeated(self, column: int) -> bool:
        return bool(self._tidy[column]) and self._tidy.count(self._tidy[column]) > 1

    def unit(self, column: int) -> str | None:
        """The unit that a name such as `Time [ms]` states."""
        return known_unit(self._tidy[column][len(self._bare[column]) :].strip(" []()"))

    def eyes(self, profile: Profile) -> list[Eye]:
        """Those of the profile's eyes that are here."""
        if profile.needs and self.find(profile.needs) is None:
            return []
        xs, ys = listed(profile.x), listed(profile.y)
        flags = (listed(profile.valid) or [""]) * len(xs)
        found = (map(self.find, columns) for columns in zip(xs, ys, flags, strict=False))
        return [
            Eye(x, y, valid, self.find(profile.confidence))
            for x, y, valid in found
            if x is not None and y is not None
        ]

    def angles(self, profile: Profile) -> list[Eye]:
        """The profile's yaw and pitch, if they are here."""
        yaw, pitch = self.find(profile.yaw), self.find(profile.pitch)
        if yaw is None or pitch is None:
            return []
        return [Eye(yaw, pitch, None, self.find(profile.confidence))]

    def require(self, profile: Profile) -> None:
        """A column that the user has named must be here, even if the key is optional."""
        keys = ["x", "y", "valid", "confidence", "zone", "speed_kmh", "recording", "subject"]
        for key in [*keys, "label"]:
            for name in listed(getattr(profile, key)):
                if name != key and self.find(name) is None:
                    raise GazestreamError(f"has no column {name!r}; its columns are {self}")


def choose_profile(names: Names, options: ReadOptions) -> Profile | None:
    """The first profile that fits a table with these columns."""
    if options.columns:
        profiles = [parse_columns(options.columns)]
    else:
        # One that names a stream but no time column is for LSL alone, and must not take t,x,y.
        given = [profile for profile in options.profiles if not profile.stream or profile.t != "t"]
        profiles = [*given, PLAIN, *built_in().values()]
    for profile in profiles:
        zones = profile.x == "x" or profile.zone != "zone"
        if names.find(profile.t) is not None and (
            names.eyes(profile)
            or (zones and (names.angles(profile) or names.find(profile.zone) is not None))
        ):
            return profile
    return None
