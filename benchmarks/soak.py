"""The service for a quarter of an hour: 200 streams, churn, bad messages and broker restarts.

python -m benchmarks.soak [MINUTES]. It fails if memory, tasks, threads or file handles grow.
The gaze is simulated.
"""

import itertools
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil

from support.gaze import simulated
from support.packets import packet, publisher
from support.parts import Mosquitto, Process, binary, free_port, listening

STREAMS, RATE, FRAME = 200, 30, 6
LIFE = 100
"""Seconds for which half the streams live. Half of those end, and the others just fall silent."""
RESTART_EVERY = 90
MOST_GROWTH = {"MiB": 5, "tasks": 0, "threads": 0, "handles": 0}
GAZE = simulated(600, rate=RATE)


def frames(step):
    """What all the trackers send in one step of FRAME samples."""
    seconds = FRAME / RATE
    for i in range(STREAMS):
        born, age = divmod(step + 5 * i, round(LIFE / seconds)) if i % 2 else (0, step)
        at = (step + 11 * i) * FRAME % (len(GAZE) - 1)
        part = GAZE[at : at + FRAME]
        part.t = (step * FRAME + np.arange(FRAME)) / RATE
        yield packet(f"gazestream/s{i}-{born}/gaze/binary", binary(part))
        if age == 0 and i % 4 == 1:
            yield packet(f"gazestream/s{i}-{born - 1}/gaze/end", b"")
    yield packet(f"gazestream/passing-{step}/gaze", b'{"t": 0, "x": 0.5, "y": 0.5}')
    yield packet("gazestream/bad/gaze", b'{"t": ')


def measure(process, port):
    with urlopen(f"http://127.0.0.1:{port}/metrics", timeout=30) as answer:
        metrics = dict(re.findall(r"^gazestream_(\S+) (\S+)$", answer.read().decode(), re.M))
    return {
        "MiB": round(process.memory_info().rss / 2**20, 1),
        "tasks": float(metrics["tasks"]),
        "threads": process.num_threads(),
        "handles": process.num_handles() if psutil.WINDOWS else process.num_fds(),
        "live": float(metrics['streams{state="live"}']),
        "received": float(metrics["messages_received_total"]),
        "dropped": float(metrics['messages_lost_total{cause="dropped"}']),
    }


def soak(broker, process, web, seconds):
    """A measurement every 15 s, midway between any restarts of the broker."""
    start, steps = time.monotonic(), itertools.count()
    while True:
        with suppress(ConnectionError), publisher(broker.port) as line:
            for step in steps:
                time.sleep(max(start + step * FRAME / RATE - time.monotonic(), 0))
                line.sendall(b"".join(frames(step)))
                second, within = divmod(step, RATE // FRAME)
                if second >= seconds:
                    return
                if not within and second % 15 == 10:
                    yield {"second": second} | measure(process, web)
                if not within and second % RESTART_EVERY == 45:
                    broker.stop()
                    broker.start()
                    break


def main(minutes=15.0):
    web, rows = free_port(), []
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker:
        options = "--broker", broker.url, "--web", f"127.0.0.1:{web}", "--config", "lab"
        with Process(Path(folder), "serve", *options) as service:
            while not listening(web):
                assert service.process.poll() is None, service.log()
                time.sleep(0.1)
            for row in soak(broker, psutil.Process(service.process.pid), web, minutes * 60):
                rows.append(row)
                print(*(f"{key} {value:.10g}" for key, value in row.items()), sep=", ", flush=True)
            print(service.log().count("connected to") - 1, "reconnections")
    # In the first third, silent streams pile up until the first of them are forgotten.
    _, middle, last = np.array_split(rows, 3)
    failed = min(row["live"] for row in rows) < STREAMS
    for key, most in MOST_GROWTH.items():
        before, after = (np.median([row[key] for row in part]) for part in (middle, last))
        print(f"{key}: {before:g} in the middle third, {after:g} in the last")
        failed |= after - before > most
    sys.exit("failed" if failed else 0)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
