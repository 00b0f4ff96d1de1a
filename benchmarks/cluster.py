"""A worker beside the single service: CPU for each message, checkpoints, takeover and scaling."""

import asyncio
import json
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Figure, cpu, cpu_seconds, main
from benchmarks.load import FOV, RATE, Listener, all_arrived, fast_gaze, running
from gazestream import Samples, load_settings
from gazestream.core import checkpoint
from support.cluster import Cluster, Fleet, Servers, held, shared
from support.packets import packet, send
from support.parts import Process, binary, gazestream

SECONDS = 20
PARTITIONS = 32
CAR = "--config", "car", "--model", "screen"


def at_rate(data, rate):
    gaze = fast_gaze(data)
    kept = gaze[np.arange(0, len(gaze) - 1, RATE / rate).round().astype(int)]
    return Samples(np.arange(len(kept)) / rate, kept.x, kept.y)


def frames(data, streams, seconds, rate=60, size=6):
    """Each stream's binary frames in the order in which they are due."""
    gaze, count = at_rate(data, rate), seconds * rate
    starts = np.linspace(0, len(gaze) - count, streams).astype(int)
    own = [Samples(gaze.t[:count], gaze.x[s : s + count], gaze.y[s : s + count]) for s in starts]
    return [
        packet(f"gazestream/s{i}/gaze/binary", binary(samples[at : at + size]))
        for at in range(0, count, size)
        for i, samples in enumerate(own)
    ]


@contextmanager
def cluster(count, options):
    """One server and so many workers, which hold all the partitions."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(Servers(folder))
        where = "--broker", server.url
        mqtt = f"--mqtt=127.0.0.1:{server.mqtt[0]}"
        gazestream("cluster", "prepare", *where, mqtt)
        command = "serve", *where, "--web", "off", "--fov", FOV, *options
        workers = [stack.enter_context(Process(folder, *command)) for _ in range(count)]
        while any(held(worker) != PARTITIONS // count for worker in workers):
            time.sleep(0.1)
        pids = [server.processes[0].pid, *(worker.process.pid for worker in workers)]
        yield server.mqtt[0], workers, *map(psutil.Process, pids)


def ends(streams):
    return [packet(f"gazestream/s{i}/gaze/end", b"") for i in range(streams)]


def spent(port, processes, load, streams, samples):
    """Each process's microseconds of CPU for a message, once every sample has been scored."""
    with closing(Listener(port, "gazestream/+/health")) as health:
        before = np.array([cpu(process) for process in processes])
        send(port, load + ends(streams), SECONDS)
        all_arrived(health, streams, samples)
        return ([cpu(process) for process in processes] - before) / len(load) * 1e6


def cost(data, work, streams, rate, size, options):
    """Both at once, so that they meet the same machine."""
    load = frames(data, streams, SECONDS, rate, size)
    with (
        running("ours", "--web", "off", *options) as (single_port, single, _),
        cluster(1, options) as (port, _, server, worker),
        ThreadPoolExecutor() as threads,
    ):
        runs = [(single_port, [single]), (port, [worker, server])]
        (theirs,), (ours, servers) = threads.map(
            lambda run: spent(*run, load, streams, SECONDS * rate), runs
        )
        memory = worker.memory_info().rss / 1e6
    return [
        Figure(f"Worker, for each message: {work}", ours, "µs", "serve", theirs),
        Figure(f"One NATS server, for each message: {work}", servers, "µs"),
        Figure(f"Worker's memory: {work}", memory, "MB"),
    ]


async def replicated(data, qos, streams=250):
    """Each of three servers' microseconds for a message, with TLS and a subscriber to all."""
    gaze = at_rate(data, 60)[: 60 * 60]
    with (
        tempfile.TemporaryDirectory() as folder,
        Servers(Path(folder), 3) as servers,
        Cluster(servers, Path(folder)) as three,
    ):
        await shared(three.worker(), partitions=PARTITIONS)
        processes = [psutil.Process(process.pid) for process in servers.processes.values()]
        async with Fleet(three, qos) as fleet:
            before = sum(map(cpu, processes))
            async with fleet.driving({f"s{i}": gaze for i in range(streams)}):
                await asyncio.sleep(SECONDS)
            await fleet.all_scored()
            return (sum(map(cpu, processes)) - before) / 3 / fleet.count * 1e6


def checkpoints(data):
    engine = load_settings("car", model="screen", fov=FOV).engine()
    stream = engine.stream()
    stream.push(at_rate(data, 60)[: 60 * 120])
    saved = checkpoint.save(stream)
    save = cpu_seconds(lambda: [checkpoint.save(stream) for _ in range(200)])
    restore = cpu_seconds(lambda: [checkpoint.restore(saved, engine) for _ in range(200)])
    return [
        Figure("Checkpoint of a stream: size", len(saved) / 1e3, "KB"),
        Figure("Checkpoint of a stream: save", save / 200 * 1e6, "µs"),
        Figure("Checkpoint of a stream: restore", restore / 200 * 1e6, "µs"),
    ]


def takeover(load, streams):
    """Seconds from `kill -9` until every stream has a prediction of gaze from after it."""
    with (
        cluster(2, CAR) as (port, workers, *_),
        closing(Listener(port, "gazestream/+/prediction")) as listener,
        ThreadPoolExecutor() as threads,
    ):
        start = time.perf_counter()
        threads.submit(send, port, load, 12)
        time.sleep(7)
        workers[0].process.kill()
        killed, waiting = time.perf_counter(), {f"s{i}" for i in range(streams)}
        while waiting:
            said = json.loads(listener.next("prediction"))
            if said["t"] > killed - start and "clock" not in said["id"]:
                waiting.discard(said["stream"])
        return time.perf_counter() - killed


def backlog(load, streams, count):
    """Messages a second, and a second of the workers' CPU, while they work off a backlog."""
    with (
        cluster(count, CAR) as (port, _, _, *workers),
        closing(Listener(port, "gazestream/+/health")) as health,
    ):
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        send(port, load + ends(streams), len(load) / 50_000)
        before, start = sum(map(cpu, workers)), time.perf_counter()
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
        all_arrived(health, streams, len(load) // streams * 6)
        seconds, used = time.perf_counter() - start, sum(map(cpu, workers)) - before
        return len(load) / seconds, len(load) / used


def run(data):
    figures = cost(data, "500 cars at 60 Hz", 500, 60, 6, CAR)
    figures += cost(data, "100 trackers at 500 Hz", 100, RATE, 10, ())
    for qos in 0, 1:
        work = f"Each of three NATS servers, for each message: QoS {qos}"
        figures.append(Figure(work, asyncio.run(replicated(data, qos)), "µs"))
    figures += checkpoints(data)
    for cars in 50, 500:
        load, work = frames(data, cars, 12), f"Takeover of half of {cars} cars"
        times = [takeover(load, cars) for _ in range(5)]
        figures.append(Figure(f"{work}: median of 5", np.median(times), "s"))
        figures.append(Figure(f"{work}: longest", max(times), "s"))
    load = frames(data, 500, 60)
    one, two = (backlog(load, 500, count) for count in (1, 2))
    for i, unit in enumerate(["/s", "/CPU-s"]):
        figures.append(Figure("Messages of a backlog: one worker", one[i], unit, "two", two[i]))
    return figures


if __name__ == "__main__":
    main(run)
