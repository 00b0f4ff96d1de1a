"""A stream's name for each LSL outlet: one level of a topic, its own, and kept when it returns."""

import itertools
from collections.abc import Container, Iterator
from typing import NamedTuple

from gazestream.live.mqtt.topics import topic_level

REMEMBERED = 4096


class Origin(NamedTuple):
    """What an outlet keeps when its program starts again."""

    name: str
    host: str
    source_id: str


class Names:
    def __init__(self) -> None:
        self.held: dict[str, Origin] = {}
        self._free: dict[str, Origin] = {}

    def take(self, origin: Origin, others: Container[str] = (), twin: bool = False) -> str:
        """`others` has the names of other streams. A `twin` is seen beside one of its LSL name."""
        alike = [name for name, was in self._free.items() if was[:2] == origin[:2]]
        if same := [name for name in alike if self._free[name] == origin]:
            name = same[-1]
        elif alike and not twin:  # many scripts make up a new source id at each start
            name = alike[-1]
        else:
            taken = self.held, self._free, others
            name = next(n for n in _choices(origin, twin) if not any(n in at for at in taken))
        self._free.pop(name, None)
        self.held[name] = origin
        return name

    def release(self, name: str) -> None:
        self._free[name] = self.held.pop(name)
        if len(self._free) > REMEMBERED:
            del self._free[next(iter(self._free))]


def _choices(origin: Origin, twin: bool) -> Iterator[str]:
    plain = topic_level(origin.name)
    if not twin:
        yield plain
    yield (long := f"{plain[:80]}-{topic_level((origin.source_id or origin.host)[-40:])}")
    yield from (f"{long}-{number}" for number in itertools.count(2))
