"""Gaze that waits for the engine. Streams get equal time, so a heavy one delays only itself."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from time import perf_counter, thread_time
from typing import Any

from gazestream.core.samples import Samples
from gazestream.live.hub import Hub
from gazestream.live.limits import BEHIND

log = logging.getLogger(__name__)

SLICE = 0.005
"""Seconds of work after which the socket is read again."""
TURN = 0.0002
"""Seconds for which one stream's messages are taken in a row. Changing turns costs a few frames."""
PATIENCE = 1.5
"""Seconds that live gaze may wait. Then the stream is thinned until it keeps up."""
BURST = 10.0
"""The same for gaze that comes faster than real time, such as a replay, which is never late."""
MAX_BYTES = 64 << 20
KEPT_MARKERS = 64
_OVERHEAD = 200  # bytes, for each message
_LEAST = 2e-5  # seconds, for each turn
_BEGINNING = 1e-3  # seconds, for a stream's first turn, which costs more than a TURN
_PART = "part"

Take = Callable[[str, str, Any, float], None]
"""Takes the stream's name, the end of the topic, the payload, and when it came."""
_Waiting = tuple[float, str, Any, int]
"""When a message came, its kind, its payload and its size."""


@dataclass(slots=True)
class _Queue:
    messages: deque[_Waiting] = field(default_factory=deque)
    size: int = 0


class Backlog:
    def __init__(self, hub: Hub, take: Take, patient: bool = False) -> None:
        """If `patient`, gaze is dropped only for want of memory."""
        self._hub, self._take, self._patient = hub, take, patient
        self.queues: dict[str, _Queue] = {}
        self.size = 0
        self._turns: list[tuple[float, str]] = []
        """A heap of the waiting streams, by the seconds of work that each has cost."""
        self._worked, self._due = 0.0, False

    def add(self, name: str, kind: str, payload: bytes, came: float) -> None:
        queue, size = self.queues.get(name), len(payload) + len(kind) + _OVERHEAD
        if queue is None:
            hub = self._hub
            if name not in hub.viewers and (kind == "gaze/end" or not hub.welcome(name, came)):
                hub.received += kind != "gaze/end"
                return
            queue = self._open(name)
        queue.messages.append((came, kind, payload, size))
        queue.size += size
        self.size += size
        if self.size > MAX_BYTES:
            other, heaviest = max(self.queues.items(), key=lambda item: item[1].size)
            half = heaviest.size // 2
            self._drop(other, heaviest, lambda: heaviest.size > half)
        if self.size > MAX_BYTES:
            self._drop(name, queue, lambda: True)

    def put_back(self, name: str, parts: list[Samples], came: float) -> None:
        """The rest of a frame that is too long for one turn. It is next, and is never dropped."""
        queue = self.queues.get(name) or self._open(name)
        for part in reversed(parts):
            self._put_first(queue, (came, _PART, part, 24 * len(part)))

    def work(self, seconds: float = SLICE) -> None:
        now, self._due = perf_counter(), False
        until, cpu = now + seconds, thread_time()
        while self._turns and now < until:
            self._worked, name = heappop(self._turns)
            try:
                self._turn(name, self.queues[name], now)
            except Exception:  # the other streams must go on
                log.exception("a message could not be handled")
            # Time in which the system ran others is not the stream's. Windows counts CPU coarsely.
            before, now, cpu_before, cpu = now, perf_counter(), cpu, thread_time()
            cost = max(min(now - before, cpu - cpu_before), _LEAST)
            if self.queues[name].messages:
                heappush(self._turns, (self._worked + cost, name))
            else:
                del self.queues[name]
                if viewer := self._hub.viewers.get(name):
                    viewer.waited = viewer.queued = 0.0
                    viewer.worked = self._worked + cost
        self._go_on()

    def _open(self, name: str) -> _Queue:
        # Streams that come and go must move the count on too, or those that stay would starve.
        viewer = self._hub.viewers[name]
        ahead = _LEAST if viewer.stream else _BEGINNING
        heappush(self._turns, (max(self._worked + ahead, viewer.worked), name))
        queue = self.queues[name] = _Queue()
        self._go_on()
        return queue

    def _go_on(self) -> None:
        if self._turns and not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self.work)

    def _turn(self, name: str, queue: _Queue, now: float) -> None:
        messages, viewer = queue.messages, self._hub.viewers.get(name)
        whole = messages and messages[0][1] != _PART
        if viewer and whole and now - messages[0][0] > BEHIND and not self._patient:
            thinned = now - viewer.dropped_at < 2 * PATIENCE
            if thinned or now - messages[0][0] > (BURST if viewer.ahead else PATIENCE):
                self._drop(name, queue, lambda: len(messages) > 1 and now - messages[0][0] > BEHIND)
        until = now + TURN
        while messages and now < until:
            came, kind, payload, _ = self._pop(queue)
            if viewer := self._hub.viewers.get(name):
                viewer.waited = now - came
            self._take(name, kind, payload, came)
            now = perf_counter()

    def _pop(self, queue: _Queue) -> _Waiting:
        message = queue.messages.popleft()
        queue.size -= message[3]
        self.size -= message[3]
        return message

    def _put_first(self, queue: _Queue, message: _Waiting) -> None:
        queue.messages.appendleft(message)
        queue.size += message[3]
        self.size += message[3]

    def _drop(self, name: str, queue: _Queue, more: Callable[[], bool]) -> None:
        """Drop the oldest gaze. Markers, the stream's end and its last word on itself are kept."""
        markers = deque[_Waiting](maxlen=KEPT_MARKERS)
        count, begun, kept = 0, [], dict[str, _Waiting]()
        while queue.messages and more():
            _, kind, payload, size = message = self._pop(queue)
            if kind == _PART:
                begun.append(message)
            elif kind == "gaze/marker" and size < 4096:
                markers.append((perf_counter(), kind, payload, size))
            elif kind in ("gaze/end", "gaze/info"):
                if kind == "gaze/end":
                    kept.clear()
                    markers.clear()
                kept[kind] = (perf_counter(), kind, payload, size)
            else:
                count += 1
        for message in reversed([*begun, *kept.values(), *markers]):
            self._put_first(queue, message)
        self._hub.drop(name, count)
