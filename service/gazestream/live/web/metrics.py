"""`/metrics`. Everything is read when Prometheus asks, so no message pays for it."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from time import monotonic

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Total
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from gazestream.live.broker.limits import OVERLOADED
from gazestream.live.web.history.log import SILENT_AFTER
from gazestream.live.web.history.roster import Roster
from gazestream.live.web.outbox import Clients
from gazestream.live.web.source import Load, Source


def _by(
    kind: type[Total | Gauge], name: str, text: str, label: str, values: Mapping[str, float]
) -> Metric:
    family = kind(f"gazestream_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _cluster(load: Load, unheld: int) -> Iterator[Metric]:
    lags, streams = ({w["worker"]: w[key] for w in load.workers} for key in ("lag", "streams"))
    held = {w["worker"]: len(w["partitions"]) for w in load.workers}
    models = Counter(w["model"] for w in load.workers)
    yield Gauge("gazestream_partitions_unheld", "Partitions with no worker", unheld)
    yield _by(Gauge, "workers", "Workers, by their model's fingerprint", "model", models)
    yield _by(Gauge, "worker_lag_seconds", "Age of the oldest unread gaze", "worker", lags)
    yield _by(Gauge, "worker_streams", "Streams of each worker", "worker", streams)
    yield _by(Gauge, "worker_partitions", "Partitions of each worker", "worker", held)


class Metrics(Collector):
    def __init__(self, source: Source, roster: Roster, clients: Clients) -> None:
        self._source, self._roster, self._clients = source, roster, clients
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    async def answer(self, _: web.Request) -> web.Response:
        kind = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=generate_latest(self._registry), headers=kind)

    def collect(self) -> Iterator[Metric]:
        load, clients, published = self._source.load(), self._clients, self._roster.published
        lost = {cause: load.lost.get(cause, 0) for cause in ("dropped", "refused", "stale")}
        yield Gauge("gazestream_ready", "1 while connected and ready to score", load.ready)
        yield Gauge("gazestream_lag_seconds", "How long messages wait", load.lag)
        overloaded = f"1 while this holds: {OVERLOADED}"
        yield Gauge("gazestream_broker_overloaded", overloaded, load.broker_overloaded)
        yield Total("gazestream_messages_received", "Messages of gaze", load.received)
        yield _by(Total, "messages_published", "Messages of results", "type", published)
        yield _by(Total, "messages_lost", "Messages that were not acted on", "cause", lost)
        yield Gauge("gazestream_tasks", "Tasks of the event loop", len(asyncio.all_tasks()))
        yield Gauge("gazestream_web_clients", "Open WebSockets", len(clients.open))
        yield Total("gazestream_web_clients_dropped", "For stalling", clients.counts["dropped"])
        yield Gauge("gazestream_history_bytes", "Results held in memory", self._roster.size)
        yield from self._streams()
        if load.unheld is not None:
            yield from _cluster(load, load.unheld)

    def _streams(self) -> Iterator[Metric]:
        runs, since = self._roster.live.values(), monotonic() - SILENT_AFTER
        live = [run.latest for run in runs if run.predicted_at >= since]
        states = {"live": len(live), "stale": len(runs) - len(live)}
        predictions, attention, health = (
            [messages[kind] for messages in live if kind in messages]
            for kind in ("prediction", "attention", "health")
        )
        labels = Counter(p.label for p in predictions if p.label)
        reasons = Counter(p.reason for p in predictions if p.reason)
        attentive = Counter(a.state for a in attention)
        rates, losses = {h.stream: h.rate_hz for h in health}, {h.stream: h.lost for h in health}
        yield _by(Gauge, "streams", "Streams", "state", states)
        yield _by(Gauge, "streams_labelled", "Live streams with a label", "label", labels)
        yield _by(Gauge, "streams_unlabelled", "Live streams with none", "reason", reasons)
        yield _by(Gauge, "streams_attention", "Live streams by attention", "state", attentive)
        yield _by(Gauge, "stream_rate_hertz", "Measured sample rate", "stream", rates)
        yield _by(Gauge, "stream_lost_ratio", "Share of time without gaze", "stream", losses)
