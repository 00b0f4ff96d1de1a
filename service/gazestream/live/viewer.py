"""All that the hub keeps about one live stream."""

import math
from collections import deque
from functools import cached_property

from gazestream.core.messages import Event
from gazestream.core.samples import Fov, Setup
from gazestream.core.station import Station
from gazestream.core.stream import Stream
from gazestream.core.trials.marks import Marker
from gazestream.live.limits import Allowance
from gazestream.live.timing.lateness import Lateness
from gazestream.live.timing.rivals import Rivals
from gazestream.live.timing.silence import Silence
from gazestream.live.timing.trust import Trust


class Viewer:
    """Moments are on the wall clock."""

    def __init__(self, name: str, station: Station, now: float) -> None:
        self.name, self.station = name, station
        self.stream: Stream | None = None
        """Made when the first samples come, so that a name alone costs little."""
        self.markers: tuple[Marker, ...] = ()
        """Those that have come before the first samples."""
        self.fov: Fov | None = None
        self.setup: Setup | None = None
        self.mismatch: str | None = None
        """Why the model does not fit it, as last logged."""
        self.since = self.seen = self.reported = now
        """Its first message, its last, and its last report of health."""
        self.refused = False
        """Some message of it could not be used."""
        self.direct = False
        """Its gaze does not pass the broker."""
        self.idle = 0.0
        """Seconds without a message, less those without a broker."""
        self.worked = 0.0
        """Its place in the backlog, which serves first the stream that has cost the least time."""
        self.waited = 0.0
        """Seconds that its present message spent in the backlog."""
        self.queued = 0.0
        """Seconds that the messages in its backlog may have spent in the broker before that."""
        self.dropped, self.dropped_at = 0, -math.inf
        self.clock = Lateness(came=now)
        self.late_since: float | None = None
        self.silence: Silence | None = None
        self.rivals, self.trust = Rivals(), Trust()

    @cached_property
    def errors(self) -> Allowance:
        return Allowance(20, 1)

    @cached_property
    def fired(self) -> deque[Event]:
        """The last commands. Gaze that comes again looks like a new clock, and repeats them."""
        return deque(maxlen=16)

    @property
    def ahead(self) -> bool:
        """Whether its gaze has come faster than real time, as a replay's does."""
        return self.stream is None or self.clock.ahead(self.seen)
