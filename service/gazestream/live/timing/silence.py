"""What a stream that has fallen silent would say, if its silence were lost tracking."""

import math

import numpy as np

from gazestream.core.messages import Attention, Dwell, Message, Prediction
from gazestream.core.samples import Samples
from gazestream.core.stream import Stream

SILENT = 1.2
"""Seconds without usable gaze after which tracking counts as lost."""
INTERVAL = 0.05
"""Seconds between the lost samples that stand for the silence."""
EVERY = 0.25
"""Seconds between looks at it. `not_seen` goes out at most this late."""


class Silence:
    """The loss goes to a copy of the stream, since the real gaze may yet arrive."""

    def __init__(self, stream: Stream) -> None:
        self._copy: Stream | None = stream.copy()
        self._copy.resume_from_t(INTERVAL)
        self._start, self._covered = stream.t, -math.inf

    def messages(self, quiet: float) -> list[Message]:
        """What is new after so many seconds of it."""
        stream, first, covered = self._copy, self._covered < 0, max(self._covered, 0)
        if stream is None or quiet < self._covered + EVERY:
            return []
        self._covered = min(max(quiet, 1.5), covered + 30)
        t = self._start + np.arange(covered + INTERVAL, self._covered, INTERVAL)
        gone = np.full(len(t), "" if stream.named else np.nan, object if stream.named else float)
        said = stream.push(Samples(t, zone=gone) if stream.named else Samples(t, gone, gone))
        news: list[Message] = [m for m in said if isinstance(m, Attention | Dwell)]
        if first and (predictions := [m for m in said if isinstance(m, Prediction)]):
            predictions[-1].label, predictions[-1].reason = None, "tracking_lost"
            news.append(predictions[-1])
        if not stream.station.watches:  # it has no more to say
            self._copy = None
        return news
