"""The service under more than it can carry, beside one light stream that must not suffer.

python -m benchmarks.overload. Load is set from the capacity that is measured first. The gaze is
simulated.
"""

import json
import re
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil
from rich.console import Console
from rich.table import Table

from benchmarks.harness import cpu
from benchmarks.load import Listener, payload
from support.gaze import simulated
from support.packets import packet, publisher, send
from support.parts import Mosquitto, Process, binary, free_port

SECONDS = 10
GAZE = simulated(140, rate=500)


class Service:
    def __init__(self, port, web, pid):
        self.port, self._web, self.process = port, web, psutil.Process(pid)

    def metric(self, name):
        with urlopen(f"http://127.0.0.1:{self._web}/metrics", timeout=60) as answer:
            text = answer.read().decode()
        return float(re.search(rf"^gazestream_{re.escape(name)} (\S+)", text, re.M)[1])

    def wait_for(self, count, seconds=30):
        """Until it has handled or dropped so many messages."""
        until = time.perf_counter() + seconds
        while self.metric("messages_received_total") < count and time.perf_counter() < until:
            time.sleep(0.1)


@contextmanager
def service(queued=100_000):
    """`queued` is Mosquitto's max_queued_messages, by default that of config/mosquitto.conf."""
    config = f"allow_anonymous true\nmax_queued_messages {queued}"
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder), config) as broker:
        web, status = free_port(), Listener(broker.port, "gazestream/status")
        options = "--broker", broker.url, "--web", f"127.0.0.1:{web}"
        with Process(Path(folder), "serve", *options) as serving:
            status.next("status")
            status.close()
            yield Service(broker.port, web, serving.process.pid)


def frames(streams, count, size=50):
    """JSON frames, at the sampling rate that makes so many live gaze for SECONDS."""
    gaze = simulated(SECONDS, rate=count // streams * size / SECONDS)
    bodies = (payload(gaze[at : at + size], "frame") for at in range(0, len(gaze) - size, size))
    return [packet(f"gazestream/s{i}/gaze", body) for body in bodies for i in range(streams)]


def tiny(count):
    form = b'{"t":%.6f,"x":0.5,"y":0.5}'
    return [packet("gazestream/s0/gaze", form % (i * SECONDS / count)) for i in range(count)]


def large_frames(count):
    part, load = GAZE[: 1 << 16], []
    for _ in range(count):
        load.append(packet("gazestream/s0/gaze/binary", binary(part)))
        part.t = part.t + len(part) / 500
    return load


def names(count):
    return [packet(f"gazestream/n{i}/gaze", b'{"t":0,"x":0.5,"y":0.5}') for i in range(count)]


def capacity(load):
    """Messages for each second of the service's CPU time, when they come as a burst."""
    with service() as ours:
        before = cpu(ours.process)
        send(ours.port, load, 0.5)
        ours.wait_for(len(load))
        handled = len(load) - ours.metric('messages_lost_total{cause="dropped"}')
        return handled / (cpu(ours.process) - before)


class LightStream(threading.Thread):
    """30 samples a second, stamped with our clock, so that a result's `t` tells its delay."""

    def __init__(self, ours):
        super().__init__()
        self._ours, self.going, self.sent, self.delays, self.peak = ours, True, 0, [], 0
        self.listener = Listener(ours.port, "gazestream/light/fixation", "gazestream/light/health")
        self.listener.client.message_callback_add("gazestream/light/fixation", self._hear)

    def _hear(self, _, __, message):
        self.delays.append(time.perf_counter() - json.loads(message.payload)["t"])

    def run(self):
        gaze = simulated(120, rate=30, blinks=False)
        with publisher(self._ours.port) as line:
            while self.going:
                sample = gaze[self.sent : self.sent + 1]
                sample.t = np.array([time.perf_counter()])
                line.sendall(packet("gazestream/light/gaze/binary", binary(sample)))
                self.sent += 1
                self.peak = max(self.peak, self._ours.process.memory_info().rss)
                time.sleep(1 / 30)
            line.sendall(packet("gazestream/light/gaze/end", b""))

    def lost(self):
        """Stop, and count the samples that never reached the engine."""
        self.going = False
        self.join()
        time.sleep(3)
        while not self.listener.heard.empty():
            health = json.loads(self.listener.next("health"))
        self.listener.close()
        return f"{self.sent - health['samples']} ({health['dropped']})"


def trial(load, **options):
    with service(**options) as ours:
        (light := LightStream(ours)).start()
        time.sleep(2)
        before, start = ours.process.memory_info().rss, time.perf_counter()
        send(ours.port, load, SECONDS)
        sent = time.perf_counter()
        while ours.metric("lag_seconds") > 0.1:
            time.sleep(0.1)
        caught_up, lost = time.perf_counter() - sent, light.lost()
        dropped = ours.metric('messages_lost_total{cause="dropped"}')
        counted = ours.metric("messages_received_total") - light.sent
        return (
            f"{len(load) / (sent - start):,.0f}",
            f"{dropped / len(load):.0%}",
            f"{len(load) - counted:.0f}",
            f"{(light.peak - before) / 2**20:.0f} MiB",
            f"{caught_up:.1f} s",
            f"{lost}",
            f"{np.median(light.delays) * 1e3:.0f} / {max(light.delays) * 1e3:.0f} ms",
        )


def main():
    usual, large = capacity(frames(5, 10_000)), capacity(large_frames(20))
    print(f"capacity, a CPU second: {usual:,.0f} frames of 50 samples, or {large:.0f} of 1 MiB")
    table = Table("Load", "Sent/s", "Dropped", "Uncounted", "Memory", "Caught up")
    table.add_column("Light: lost (dropped)")
    table.add_column("Light: median / most delay")
    many = frames(200, int(3 * usual * SECONDS))
    table.add_row("3×, 200 streams", *trial(many))
    table.add_row("the same, Mosquitto's own queue", *trial(many, queued=1000))
    table.add_row("one stream of single samples", *trial(tiny(1_000_000)))
    table.add_row("3×, one stream of 1 MiB frames", *trial(large_frames(int(3 * large * SECONDS))))
    table.add_row("100,000 names", *trial(names(100_000)))
    Console(width=160).print(table)


if __name__ == "__main__":
    main()
