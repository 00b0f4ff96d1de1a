"""Many LSL streams at 1,000 Hz into the service on one core: its load, and the delay that it adds.

The floor is a process with the same inlets that only hands on samples of one of them, as they come.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Figure, cpu, show
from support.gaze import simulated
from support.lsl import new_session, outlet, pylsl
from support.parts import Process, free_port

RATE, SECONDS = 1000, 6
CASES = [(1, 1), (50, 1), (50, 4)]
"""Streams, and samples in each chunk."""
MEASURES = {"median delay": "ms", "p99 delay": "ms", "load": "% of a core", "rate reached": "Hz"}
SPAWN = multiprocessing.get_context("spawn")  # liblsl's threads would not survive a fork


def pin(pid, core):
    """Keep all threads to one core, where the system allows that."""
    if sys.platform == "linux":
        for thread in psutil.Process(pid).threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, [sorted(os.sched_getaffinity(0))[core]])


def tobiis(streams):
    """Outlets in Tobii's layout, and simulated gaze of two eyes for each."""
    labels = [f"{eye}_{part}" for eye in ("left", "right") for part in ("x", "y", "pupil")]
    cheap = {"form": "float32", "transport_flags": pylsl.transp_sync_blocking}  # needs no threads
    outlets = [outlet(f"s{i}", labels, rate=RATE, **cheap) for i in range(streams)]
    gaze = [simulated(SECONDS, seed=i, rate=RATE) for i in range(streams)]
    return outlets, [np.column_stack([g.x, g.y, g.x] * 2) for g in gaze]


def trackers(streams, chunk, go, sent):
    """A chunk's last stamp is when it is pushed."""
    outlets, values = tobiis(streams)
    for one in outlets:
        one.wait_for_consumers(60)
    go.wait()
    start = time.perf_counter()
    for at in range(0, SECONDS * RATE, chunk):
        time.sleep(max(start + at / RATE - time.perf_counter(), 0))
        for one, rows in zip(outlets, values, strict=True):
            one.push_chunk(rows[at : at + chunk])
    sent.set()
    while True:  # a stream's health is reported while it sends; these have no time, so do not count
        time.sleep(0.1)
        for one, rows in zip(outlets, values, strict=True):
            one.push_sample(rows[0], float("nan"))


def floor(streams):
    out = outlet("gazestream-predictions", 1, "Markers", form="string")
    found = pylsl.resolve_byprop("type", "Gaze", streams, 60)
    inlets = [pylsl.StreamInlet(one, 30, recover=False) for one in found]
    for inlet in inlets:
        inlet.open_stream()
    with suppress(pylsl.util.LostError):
        for count in range(sys.maxsize):
            _, stamp = inlets[len(inlets) // 2].pull_sample()
            if count % 21 == 20:  # from each place in a chunk, as a fixation may end at any
                out.push_sample(["{}"], stamp)


def reader(name):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=120)[0], recover=False)
    inlet.open_stream()
    return inlet


@contextmanager
def running(target, *arguments):
    process = SPAWN.Process(target=target, args=arguments)
    process.start()
    try:
        yield process.pid
    finally:
        process.kill()
        process.join()


def measure(pid, streams, chunk, counted):
    """The figures of `MEASURES`. A delay lasts from a sample's stamp until its answer is read."""
    go, sent, process, delays = SPAWN.Event(), SPAWN.Event(), psutil.Process(pid), []
    with running(trackers, streams, chunk, go, sent) as sender:
        answers = reader("gazestream-predictions")
        time.sleep(4)  # for discovery, and the first measurements of the clocks
        pin(sender, 0)
        pin(pid, -1)
        before, start = cpu(process), time.perf_counter()
        go.set()
        while not sent.is_set():
            assert time.perf_counter() < start + 5 * SECONDS, "the sender cannot keep up"
            if stamp := answers.pull_sample(0.1)[1]:
                delays.append((pylsl.local_clock() - stamp) * 1000)
        seconds = time.perf_counter() - start
        load = (cpu(process) - before) / seconds * 100
        if counted:
            check_all_came(streams)
    return *np.percentile(delays, [50, 99]), load, RATE * SECONDS / seconds


def check_all_came(streams):
    reports, whole, deadline = reader("gazestream-health"), set(), time.perf_counter() + 30
    while len(whole) < streams:
        assert time.perf_counter() < deadline, "the service lost samples"
        report = json.loads((reports.pull_sample(1)[0] or ["{}"])[0])
        if sum(report.get(key, 0) for key in ("samples", "late", "duplicates")) == RATE * SECONDS:
            whole.add(report["stream"])


def apart(work, *arguments):
    """Measure from a fresh process, which joins the LSL session that is now set."""
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(work, *arguments).result()


def run(data, cases=CASES):
    figures = []
    for streams, chunk in cases:
        new_session()
        options = "--lsl", "--web", "off", "--listen", f"127.0.0.1:{free_port()}"
        with (
            tempfile.TemporaryDirectory() as folder,
            Process(Path(folder), "serve", *options) as it,
        ):
            ours = apart(measure, it.process.pid, streams, chunk, True)
        new_session()
        with running(floor, streams) as pid:
            least = apart(measure, pid, streams, chunk, False)
        work = f"LSL, {streams} × {RATE:,} Hz in chunks of {chunk}"
        for (name, unit), value, peer in zip(MEASURES.items(), ours, least, strict=True):
            figures.append(Figure(f"{work}: {name}", value, unit, "bare inlets", peer))
    return figures


if __name__ == "__main__":
    show(run(None))
