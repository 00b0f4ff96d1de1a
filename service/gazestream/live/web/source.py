"""All that the web server knows of the service. A cluster can stand behind it as a hub does."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gazestream.core.classify.explain import weighty_words
from gazestream.core.engine import Engine
from gazestream.core.messages import Prediction
from gazestream.core.samples import Samples
from gazestream.live.hub import Hub
from gazestream.live.output import Output
from gazestream.live.viewer import Viewer

Show = Callable[[str, Samples], None]


@dataclass
class Load:
    received: int
    """Messages of gaze since the start."""
    lost: Mapping[str, int]
    """Messages that were `dropped`, `refused` or `stale`."""
    lag: float
    """Seconds that messages wait. Infinite while the service is not connected and ready."""
    workers: Sequence[Mapping[str, Any]] = ()
    """In a cluster, each one's report."""
    unheld: int | None = None
    """In a cluster, the partitions that have no worker."""
    broker_overloaded: bool = False

    @property
    def ready(self) -> bool:
        return math.isfinite(self.lag)


class Source(Protocol):
    @property
    def engine(self) -> Engine:
        """The model and the zones in effect. No stream is made from it."""

    def attach(self, output: Output) -> None:
        """Pass on every published message, and the name of each stream that is gone."""

    def watch(self, streams: Collection[str], show: Show) -> None:
        """Show the samples of these streams from now on, and of no others."""

    def inspect(self, latest: Prediction) -> dict[str, Any]:
        """Of a watched stream, any of: `fov`, `mismatch`, `health`, `words` `about` a class."""

    def load(self) -> Load: ...


class HubSource(Output):
    """The streams of this process. It is attached to the hub while any is watched."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._shows: dict[str, Show] = {}

    @property
    def engine(self) -> Engine:
        return self._hub.engine

    def attach(self, output: Output) -> None:
        self._hub.attach(output)

    def watch(self, streams: Collection[str], show: Show) -> None:
        self._hub.detach(self)
        self._shows = dict.fromkeys(streams, show)
        if self._shows:
            self._hub.attach(self)

    def watches(self, stream: str) -> bool:
        return stream in self._shows

    def see(self, viewer: Viewer, samples: Samples) -> None:
        if show := self._shows.get(viewer.name):
            show(viewer.name, viewer.station.corrected(samples, viewer.fov))

    def inspect(self, latest: Prediction) -> dict[str, Any]:
        viewer = self._hub.viewers.get(latest.stream)
        if viewer is None or (stream := viewer.stream) is None:
            return {}
        model, words = stream.station.model, []
        best = latest.label or max(latest.probabilities, key=latest.probabilities.__getitem__)
        if best in model.classes:
            words = weighty_words(model, stream.dictionary, model.classes.index(best))
        found = {"fov": stream.fov, "mismatch": stream.mismatch, "health": self._hub.health(viewer)}
        return found | {"words": words, "about": best}

    def load(self) -> Load:
        hub = self._hub
        lag = hub.lag() + hub.waited
        return Load(hub.received, hub.counts, lag, broker_overloaded=hub.broker_overloaded())
