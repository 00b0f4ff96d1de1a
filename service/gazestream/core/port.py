"""All that the kernel needs of one stream, behind one address.

Numba takes longer to unpack a call's arrays than the engine takes for a frame of gaze.
"""

import numpy as np

from gazestream.core.classify.model import Model
from gazestream.core.jit import Array, address_of, record

ROOM = 512
"""Samples that the kernel can take before Python has to collect their times."""

PORT = record(
    *[(name, "i8") for name in ("state", "ring", "model", "table", "plan")],  # addresses
    *[(name, "i8") for name in ("ring_length", "table_rows", "table_columns")],
    ("taken", "i8"),
    ("sized", "i8"),
    ("times", "f8", ROOM),  # of the samples that were taken
    ("pupils", "f8", 2 * ROOM),  # a time and a size, for those that have one
)


class Port:
    """It keeps alive the arrays whose addresses it holds."""

    __slots__ = ("_arrays", "_counts", "_plan", "_pupils", "_record", "_times", "address")

    def __init__(self, states: Array, ring: Array, model: Model, plan: Array) -> None:
        self._record = own = np.zeros(1, PORT)
        self._arrays = states, ring, model.packed, model.rows
        self.address = address_of(own)
        own["state"], own["ring"], own["model"], own["table"] = map(address_of, self._arrays)
        own["ring_length"] = len(ring)
        own["table_rows"], own["table_columns"] = model.rows.shape
        self.follow(plan)
        # Memoryviews are read faster than arrays.
        self._counts = own.view(np.int64)[PORT.fields["taken"][1] // 8 :].data  # type: ignore[index]
        self._times, self._pupils = (own[key][0].data.cast("B") for key in ("times", "pupils"))

    def follow(self, plan: Array) -> None:
        self._plan, self._record["plan"] = plan, address_of(plan)

    def collect(self) -> tuple[memoryview, memoryview]:
        """The bytes of the times and pupils since last asked. They hold until the next sample."""
        counts = self._counts
        taken, sized = counts[0], counts[1]
        counts[0] = counts[1] = 0
        return self._times[: 8 * taken], self._pupils[: 16 * sized]
