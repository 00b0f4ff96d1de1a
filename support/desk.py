"""The hub and its backlog, on a clock that the test moves."""

from types import SimpleNamespace

import numpy as np

from gazestream import Engine
from gazestream.live import backlog, dispatch
from gazestream.live import hub as hub_module
from gazestream.live.hub import TICK, Hub
from gazestream.live.mqtt import topics as mqtt
from gazestream.live.output import Listener
from gazestream.settings import load_settings
from support.outputs import Watcher
from support.parts import binary


class Desk:
    """A service in which each push takes `cost` seconds."""

    def __init__(self, monkeypatch, cost=0.0, config=None, **keys):
        self.now, self.lag, self.said = 1000.0, 0.0, []
        for module in (backlog, mqtt, hub_module, dispatch):
            monkeypatch.setattr(module, "perf_counter", lambda: self.now)
        monkeypatch.setattr(backlog, "thread_time", lambda: self.now)
        settings = load_settings(config, **keys)
        self.hub = hub = Hub(Engine(None, settings.rules), settings)
        hub.attach(Listener(lambda message: self.said.append((self.now, message))))
        if cost:
            hub.attach(Watcher(lambda *_: setattr(self, "now", self.now + cost)))
        subscribe = lambda topics, handler, read: setattr(self, "_handle", handler)  # noqa: E731
        self.line = SimpleNamespace(
            read_at=0, subscribe=subscribe, lag=lambda: self.lag, oldest=lambda: self.lag
        )
        self.backlog, self._tick = mqtt.receive_gaze(hub, self.line), self.now

    def read(self, messages):
        self.line.read_at = self.now
        for name, kind, payload in messages:
            self._handle((name, kind), payload)

    def wait(self, seconds):
        until = self.now + seconds
        while self.now < until:
            self.backlog.work()
            if not self.backlog.queues:
                self.now = max(self.now, min(until, self._tick))
            if self.now >= self._tick:
                self.hub.tick(self.now)
                self._tick = self.now + TICK

    def play(self, streams, seconds, speed=1):
        """For each name, its gaze and the samples in a message."""
        start, sent = self.now, dict.fromkeys(streams, 0)
        while self.now < start + seconds:
            due = []
            for name, (gaze, size) in streams.items():
                end = np.searchsorted(gaze.t, (self.now - start) * speed) // size * size
                parts = (gaze[at : at + size] for at in range(sent[name], end, size))
                due += [(name, "gaze/binary", binary(part)) for part in parts]
                sent[name] = end
            self.read(due)
            self.wait(0.02)
        return sent

    def health(self, name):
        return self.hub.health(self.hub.viewers[name])
