"""The hub of a worker. It goes by when the log got the gaze, drops none, and knows a repeat."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

from gazestream.core.messages import Attention, Dwell, Event, Message, to_json
from gazestream.core.stream import Engine
from gazestream.live.cluster.lease import Lease
from gazestream.live.hub import IDLE, STALE, Hub
from gazestream.live.mqtt.topics import take_gaze
from gazestream.live.viewer import SILENT, Viewer
from gazestream.settings import Settings


@dataclass(eq=False)
class Turn:
    """A worker's time with one partition."""

    lease: Lease
    streams: dict[str, int] = field(default_factory=dict)
    """For each, the place of its last message in the log."""
    acted: float = 0.0
    """When the latest gaze came that may have fired something."""
    ticked: float = 0.0


class WorkerHub(Hub):
    alone = False

    def __init__(
        self, engine: Engine, settings: Settings, epoch: str, clock: Callable[[], float]
    ) -> None:
        super().__init__(engine, settings)
        self.repeaters: list[Callable[[Message], None]] = []
        """Each is told what is old or may be a repeat, which the listeners are spared."""
        self.said: Callable[[], None] = lambda: None
        """Called when the listeners have had a command or an alert, which must not wait."""
        self.origin = clock() - perf_counter()
        """The servers' clock less the one that viewers go by."""
        self._epoch, self._clock = epoch, clock
        self._turn: Turn | None = None
        self._at, self._came, self._ticking = 0, 0.0, False
        self._numbers: dict[str, int] = {}
        self._id = ""

    def take(self, turn: Turn, at: int, came: float, name: str, kind: str, payload: bytes) -> None:
        self._turn, self._at, self._came, self._ticking = turn, at, came, False
        turn.streams[name] = at
        self._numbers.clear()
        take_gaze(self, name, kind, payload)

    def admit(self, name: str) -> Viewer | None:
        now = self._came - self.origin
        self.received += 1
        if viewer := self.viewers.get(name) or self.welcome(name, now):
            viewer.seen = now
        return viewer

    def tick_turn(self, turn: Turn, read_to: float) -> None:
        """As `tick`, but a stream is silent only as far as its partition has been read."""
        self._turn, self._came, self._ticking, now = turn, read_to, True, read_to - self.origin
        # Unwatched for a while, a backlog of late gaze would pass for a clock that has paused.
        behind, turn.ticked = read_to - turn.ticked > SILENT, read_to
        self._numbers.clear()
        for name, self._at in list(turn.streams.items()):
            if (viewer := self.viewers.get(name)) is None:
                del turn.streams[name]
                continue
            self.watch(viewer, now, behind)
            if now - viewer.seen > IDLE:
                self.end(name, in_time=False)

    def hand_over(self, turn: Turn) -> None:
        """Forget a partition's streams, which have not ended."""
        for name in turn.streams:
            if self.viewers.pop(name, None):
                for mover in self.movers:
                    mover(name)

    def encode(self, message: Message) -> bytes:
        """The message that is being said, with its id. Any worker would give it the same."""
        return b'%b,"id":"%b"}' % (to_json(message)[:-1], self._id.encode())

    def say(self, message: Message) -> None:
        turn, came = self._turn, self._came
        assert turn
        stem = f"{self._at}-{message.type}"
        if self._ticking:
            stem += f"-clock-{message.t}"
        number = self._numbers[stem] = self._numbers.get(stem, 0) + 1
        self._id = f"{self._epoch}-{stem}-{number}"
        if isinstance(message, Event | Attention | Dwell):
            self._act(turn, message)
        elif self._ticking or came > max(turn.lease.since, self._clock() - STALE):
            super().say(message)
        else:
            for repeater in self.repeaters:
                repeater(message)

    def _act(self, turn: Turn, message: Event | Attention | Dwell) -> None:
        """Leases never overlap, so each moment of gaze is for one worker alone to act on."""
        came = due = self._came
        if (viewer := self.viewers.get(message.stream)) and viewer.stream:
            if self._ticking:
                came = self.origin + viewer.heard + message.t - viewer.stream.t
            due = min(came, self.origin + viewer.offset + message.t)
        if not turn.lease.since < came <= turn.lease.until:
            return
        turn.acted = max(turn.acted, came)
        if not self._too_late(viewer, message, self._clock() - due):
            super().say(message)
            if isinstance(message, Event) or (isinstance(message, Attention) and message.alerts):
                self.said()
