"""The names of a table's columns or of an LSL stream's channels, and finding one among them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "μs", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanoseconds"], "ns"),
    **dict.fromkeys(["px", "pix", "pixel", "pixels", "dacspx", "adcspx", "mcspx"], "px"),
    **dict.fromkeys(["%", "percent"], "percent"),
    **dict.fromkeys(["fraction", "normalized", "normalised", "norm"], "fraction"),
    **dict.fromkeys(["screencoords", "mcsnorm", "dacsnorm"], "fraction"),
    **dict.fromkeys(["deg", "degree", "degrees", "°"], "degrees"),
    **dict.fromkeys(["rad", "radian", "radians"], "radians"),
    **dict.fromkeys(["mm", "dacsmm", "adcsmm"], "millimetres"),
}
_TURNED = re.compile(r"(\d{0,9})-(.+)")


class Column(NamedTuple):
    """Its values are `offset + scale × cell`."""

    place: int
    scale: float = 1.0
    offset: float = 0.0


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    """A name without what programs spell differently: letter case, spaces, `_` and `.`."""
    return re.sub(r"[\s_.]", "", name.casefold())


def known_unit(text: str) -> str | None:
    return _UNITS.get(tidy(text))


class Names:
    """Column names, found in any spelling, and with or without a unit in brackets."""

    def __init__(self, names: Sequence[str]) -> None:
        self.given = [name.strip() for name in names]
        self._tidy = [tidy(name) for name in names]
        self._bare = [name.partition("[")[0].partition("(")[0] for name in self._tidy]
        # A whole name comes before one without its unit, and an earlier column before a later.
        listed = [*enumerate(self._tidy), *enumerate(self._bare)]
        self._places = {name: place for place, name in reversed(listed) if name}

    def __len__(self) -> int:
        return len(self.given)

    def __str__(self) -> str:
        shown = [repr(self.shown(place)[:40])[1:-1] for place in range(min(len(self), 60))]
        return ", ".join(shown) + (", ..." if len(self) > 60 else "")

    def shown(self, place: int) -> str:
        return self.given[place] or f"#{place + 1}"

    def find(self, wanted: str | None) -> int | None:
        column = self.column(wanted)
        return None if column is None else column.place

    def column(self, wanted: str | None) -> Column | None:
        for name in map(tidy, wanted.split("|") if wanted else ()):
            if name in self._places:
                return Column(self._places[name])
            if name[:1] == "#" and re.fullmatch(r"[1-9][0-9]{0,5}", name[1:]):
                if int(name[1:]) <= len(self):
                    return Column(int(name[1:]) - 1)
            elif (turned := _TURNED.fullmatch(name)) and (found := self.column(turned[2])):
                return Column(found.place, -1.0, float(turned[1] or 0))
        return None

    def repeated(self, place: int) -> bool:
        return bool(self._tidy[place]) and self._tidy.count(self._tidy[place]) > 1

    def unit(self, place: int) -> str | None:
        """The unit that a name such as `Time [ms]` states."""
        return known_unit(self._tidy[place][len(self._bare[place]) :].strip("[]()"))
