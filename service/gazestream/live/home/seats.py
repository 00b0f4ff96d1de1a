"""The streams that have a board open. While there are none, the hub does no work for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gazestream.core.messages import Message
from gazestream.core.samples import Samples
from gazestream.live.home.corrections import Corrections
from gazestream.live.home.devices import Devices
from gazestream.live.home.seat import Seat
from gazestream.live.hub import Hub
from gazestream.live.mqtt.connection import Connection
from gazestream.live.output import Output
from gazestream.live.viewer import Viewer

Hear = Callable[[Message], None]


class Seats(Output):
    def __init__(self, hub: Hub, connection: Connection) -> None:
        self.pretend = False
        """Whether commands switch make-believe devices, as in a demo."""
        self.hub, self.corrections = hub, Corrections(hub)
        tables = hub.settings.tables.values()
        self._devices = Devices(command for own in tables for command in own.rules.commands)
        for topic in self._devices.topics:
            connection.subscribe(topic, self._devices.hear)
            connection.recall(topic, self._devices.hear)
        self._taken: dict[str, tuple[Seat, list[Hear]]] = {}

    @contextmanager
    def taken(self, name: str, hear: Hear) -> Iterator[Seat]:
        """A stream's seat, which all of its boards share. `hear` gets the stream's messages."""
        if name not in self._taken:
            self.hub.attach(self)
            seat = Seat(name, self.hub, self.corrections, self._devices, self.pretend)
            self._taken[name] = seat, []
        seat, boards = self._taken[name]
        boards.append(hear)
        try:
            yield seat
        finally:
            boards.remove(hear)
            if not boards:
                del self._taken[name]
            if not self._taken:
                self.hub.detach(self)

    def watches(self, stream: str) -> bool:
        return stream in self._taken

    def see(self, viewer: Viewer, samples: Samples) -> None:
        if taken := self._taken.get(viewer.name):
            taken[0].see(viewer, samples)

    def say(self, message: Message) -> None:
        if taken := self._taken.get(message.stream):
            seat, boards = taken
            for hear in boards:
                hear(message)
            seat.hear(message)
