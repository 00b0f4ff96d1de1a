"""Zones that arrive by a name which the config does not have."""

from collections.abc import Iterable
from difflib import get_close_matches

from gazestream.core.rules.plan import Rules

MOST_WARNINGS = 64
MOST_REMEMBERED = 256
LONGEST = 65
"""Characters that are looked at: one more than a zone's name may have."""


class Unlisted:
    """Each such name gets one warning, since a typo of the road makes every driver distracted."""

    def __init__(self) -> None:
        self.warned: set[str] = set()
        self._checked: set[object] = set()
        """Names as they were spelled, so that most messages need no more than one look-up."""

    def first(self, names: Iterable[object], rules: Rules) -> tuple[int, str] | None:
        """Where the first new one is, and the warning for it."""
        if self._checked.issuperset(names) or len(self.warned) >= MOST_WARNINGS:
            return None
        listed = {zone.name.casefold(): zone.name for zone in rules.zones}
        for i, name in enumerate(names):
            if isinstance(name, str) and name not in self._checked:
                if len(self._checked) < MOST_REMEMBERED and len(name) < LONGEST:
                    self._checked.add(name)
                key = name.strip().casefold()[:LONGEST]
                if key and key not in listed and key not in self.warned:
                    self.warned.add(key)
                    like = get_close_matches(key, listed, 1)
                    hint = f"did you mean {listed[like[0]]!r}?" if like else "add it to [[zones]]"
                    cause = "is not in the config, so it counts as looking away"
                    return i, f"the zone {name[:LONGEST]!r} {cause}; {hint}"
        return None
