"""The workers' reports. They tell each worker how many partitions to claim; leases say which."""

from collections import Counter
from time import perf_counter

from pydantic import BaseModel

from gazestream.live.cluster.jetstream.bus import Bus
from gazestream.live.cluster.jetstream.layout import Layout

REPORT_EVERY = 0.2
GONE = 0.8
"""Seconds without a report after which a worker counts as gone."""


class Report(BaseModel, ser_json_inf_nan="constants"):
    worker: str
    model: str
    partitions: list[int]
    leaving: bool
    streams: int
    lag: float
    received: int
    lost: dict[str, int]


class Crew:
    def __init__(self, bus: Bus, layout: Layout) -> None:
        self._bus, self._subject, self._count = bus, layout.subject("workers"), layout.partitions
        self._heard: dict[str, tuple[float, Report]] = {}
        self._counts: dict[str, dict[str, int]] = {}

    @property
    def totals(self) -> Counter[str]:
        """Messages `received` and lost. Workers that have gone still count, so none goes down."""
        return sum(map(Counter, self._counts.values()), Counter[str]())

    async def listen(self) -> None:
        await self._bus.listen(self._subject, self._hear)

    def tell(self, report: Report) -> None:
        self._bus.send(self._subject.encode(), report.model_dump_json().encode())

    def reports(self) -> list[Report]:
        recent = perf_counter() - GONE
        self._heard = {name: heard for name, heard in self._heard.items() if heard[0] > recent}
        return [self._heard[name][1] for name in sorted(self._heard)]

    def share(self, worker: str) -> int:
        """How many partitions a worker ought to have."""
        staying = sorted({r.worker for r in self.reports() if not r.leaving} | {worker})
        return len(range(staying.index(worker), self._count, len(staying)))

    def unheld(self) -> set[int]:
        return set(range(self._count)).difference(*(r.partitions for r in self.reports()))

    def _hear(self, subject: bytes, reply: bytes, payload: bytes, headers: bytes | None) -> None:
        report = Report.model_validate_json(payload)
        self._heard[report.worker] = perf_counter(), report
        self._counts[report.worker] = report.lost | {"received": report.received}
