"""The correction that a calibration gives: an affine map from reported to true gaze."""

from typing import NamedTuple

import numpy as np

from gazestream.core.samples import Array


class Correction(NamedTuple):
    """In fractions of the view, x becomes `a·x + b·y + c` and y becomes `d·x + e·y + f`."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0
    e: float = 1.0
    f: float = 0.0

    def apply(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Lost samples stay lost."""
        with np.errstate(all="ignore"):  # the engine reports absurd numbers
            # As precise as a binary frame, so that every way in gives the same result.
            x, y = (np.asarray(v, np.float32).astype(np.float64) for v in (x, y))
            x[marks_loss(x, y)] = np.nan
            return self.a * x + self.b * y + self.c, self.d * x + self.e * y + self.f

    def shifted(self, right: float, down: float) -> "Correction":
        return self._replace(c=self.c + right, f=self.f + down)

    def toml(self) -> str:
        return f"correction = [{', '.join(str(round(value, 6) + 0.0) for value in self)}]"


def marks_loss(x: Array, y: Array) -> Array:
    """Many trackers write loss as exactly (0, 0) or (-1, -1)."""
    return np.asarray((x == y) & ((x == 0) | (x == -1)))
