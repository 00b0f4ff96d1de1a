"""The zones that exist while one stimulus is shown."""

from collections.abc import Iterable

import numpy as np

from gazestream.core.jit import Array, kernel
from gazestream.core.signal.shapes import View, zone_at
from gazestream.core.signal.zones import Zone


class Layout:
    def __init__(self, zones: Iterable[Zone], view: View, stimulus: str | None) -> None:
        shown = [zone for zone in zones if zone.exists_in(stimulus)]
        self.names = [zone.name for zone in shown]
        self._by_name = {name.casefold(): name for name in self.names}
        self._shapes = view.pack(enumerate(shown))

    def zone(self, place: tuple[float, float] | str) -> str | None:
        """The zone that holds a position, or that a source means by a name."""
        if isinstance(place, str):
            return self._by_name.get(place.strip().casefold())
        index = _find(self._shapes, *place)
        return self.names[index] if index >= 0 else None


@kernel
def _find(shapes: Array, x: float, y: float) -> int:
    # The zones' corners are float32. Rounding the point alike keeps one on an edge inside.
    return zone_at(shapes, len(shapes), np.float32(x), np.float32(y))  # type: ignore[arg-type]
