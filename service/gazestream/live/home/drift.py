"""Drift, as confirmed commands show it: people look at the middle of a control."""

from collections import deque

import numpy as np

from gazestream.core.messages import Dwell, Event, Message
from gazestream.core.rules.gestures import Gesture
from gazestream.core.samples import Array, Samples
from gazestream.core.signal.calibration import tracked
from gazestream.core.signal.shapes import View
from gazestream.core.station import Station

RECENT = 0.25
"""Seconds at the end of a look that tell where it was: by then gaze has found its aim."""
AGREE_DEG = 2.5
"""Drift moves all looks alike. If those of a command differ by more, the person looked aside."""
GAIN = 0.3
"""The share of one command's error that is corrected, so that a careless aim does little harm."""


class Drift:
    def __init__(self) -> None:
        self._parts: deque[Samples] = deque(maxlen=512)
        self._errors: dict[str, Array] = {}
        """For each zone, from its last completed look to its middle."""

    def see(self, corrected: Samples) -> None:
        while self._parts and not 0 <= corrected.t[0] - self._parts[0].t[-1] <= 1:
            self._parts.popleft()
        self._parts.append(corrected)

    def hear(self, message: Message, station: Station, view: View) -> Array | None:
        """The shift to add to the correction, if this message confirms a command."""
        if isinstance(message, Dwell) and message.progress == 1:
            zone = station.followed[station.rules.zone_index(message.zone)]
            gaze = self._gaze_until(message.t)
            self._errors.pop(zone.name.casefold(), None)
            if zone.drawn and len(gaze):
                corners = view.corners(zone)
                middle = (corners.min(axis=0) + corners.max(axis=0)) / 2  # where its icon is
                self._errors[zone.name.casefold()] = middle - np.median(gaze, axis=0)
        elif isinstance(message, Event):
            command = next(c for c in station.commands if c.name == message.name)
            names = {n.casefold() for n in command.zones} if isinstance(command, Gesture) else set()
            found, self._errors = self._errors, {}
            errors = np.array([found[name] for name in names if name in found])
            if len(errors) > 1 and np.hypot(*np.ptp(errors, axis=0) * view.fov) <= AGREE_DEG:
                return np.asarray(GAIN * errors.mean(axis=0))
        return None

    def _gaze_until(self, t: float) -> Array:
        rows = [np.zeros((0, 2))]
        for part in self._parts:
            assert part.x is not None and part.y is not None
            within = (part.t > t - RECENT) & (part.t <= t)
            rows.append(tracked(part.x[within], part.y[within]))
        return np.concatenate(rows)
