"""When each alert of a drive stood."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gazestream.core.messages import Attention
from gazestream.core.signal.clock import LATE


class Span(NamedTuple):
    name: str
    start: float
    end: float


def spans(moments: Iterable[tuple[float, Sequence[str]]], end: float) -> list[Span]:
    """From the names that hold at each moment, to one span for each unbroken run of a name."""
    found: list[Span] = []
    running: dict[str, int] = {}
    before = -math.inf
    for t, names in moments:
        restarted = t < before - LATE
        for name in [name for name in running if restarted or name not in names]:
            i = running.pop(name)
            found[i] = found[i]._replace(end=before if restarted else t)
        for name in names:
            if name not in running:
                running[name] = len(found)
                found.append(Span(name, t, max(end, t)))
        before = t
    return found


def alert_spans(messages: Iterable[Attention], end: float) -> list[Span]:
    """In the order in which they began. One that is never cleared lasts until `end`."""
    return spans(((message.t, message.all_alerts) for message in messages), end)
