"""Messages out to LSL, each stamped with the moment of the gaze that it is about."""

import socket
from functools import partial
from time import perf_counter
from typing import Any

import pylsl

from gazestream.core.messages import Fixation, Message, to_json
from gazestream.errors import GazestreamError
from gazestream.live.lsl.source import Source
from gazestream.live.lsl.threads import giving_way
from gazestream.live.output import Output
from gazestream.recordings.trackers.streams import OWN_SOURCE

OUTLETS = {
    "predictions": ["prediction"],
    "events": ["event", "attention", "trial"],
    "fixations": ["fixation"],
    "health": ["health", "error"],
}
"""All streams share these, so LabRecorder can be set up before any tracker is on."""


class Outlets(Output):
    def __init__(self, source: Source) -> None:
        self._source, prefix = source, source.hub.settings.prefix
        self._by_type: dict[str, Any] = {}
        for content, types in OUTLETS.items():
            name = f"{prefix}-{content}"
            source_id = f"{OWN_SOURCE}{content}:{prefix}@{socket.gethostname()}"
            info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", source_id)
            info.set_channel_labels(["json"])
            with giving_way():
                self._by_type |= dict.fromkeys(types, open_outlet(info))

    def say(self, message: Message) -> None:
        if (outlet := self._by_type.get(message.type)) and outlet.have_consumers():
            feed = self._source.feeds.get(message.stream)
            if feed and feed.after_sync is not None:
                feed.after_sync.append(partial(self.say, message))
            else:
                outlet.push_sample([to_json(message)], self._stamp(message))

    def close(self) -> None:
        self._by_type.clear()

    def _stamp(self, message: Message) -> float:
        """On this machine's LSL clock, which is the one that a recorder corrects our stamps by."""
        t = message.start if isinstance(message, Fixation) else message.t
        now, feed = pylsl.local_clock(), self._source.feeds.get(message.stream)
        if t is not None and feed and feed.correction is not None:
            return t + feed.shift + feed.correction
        if t is not None and (viewer := self._source.hub.viewers.get(message.stream)):
            return now - max(perf_counter() - viewer.clock.due(t), 0)  # by when its gaze came
        return now


def open_outlet(info: Any) -> Any:
    try:
        return pylsl.StreamOutlet(info)
    except RuntimeError:
        raise GazestreamError(
            f"the LSL outlet {info.name()!r} cannot be opened; "
            "LSL's ports may all be in use, or this process may not open more files"
        ) from None
