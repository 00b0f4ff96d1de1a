"""The service over a real Mosquitto: CPU for each message, capacity and latency."""

import multiprocessing
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Figure, cpu, main
from benchmarks.load import (
    FOV,
    QUEUE,
    RATE,
    Dropped,
    Listener,
    all_arrived,
    fast_gaze,
    packet,
    packets,
    running,
)
from gazestream import Engine, load_model
from support.packets import publisher, send
from support.parts import Mosquitto, binary

SECONDS = 6
STREAMS = 100
FRAME = RATE // 50
TRIALS = 1000
ROUNDS = 3
CROWDS = 1000, 750, 500


def cost(role, load, streams, seconds, *options):
    """Microseconds of CPU for each message, once all are known to have arrived."""
    with running(role, *options) as (port, process, listener):
        before, start = cpu(process), time.perf_counter()
        send(port, load, seconds)
        if role == "ours":
            with closing(Listener(port, "gazestream/+/health")) as health:
                for i in range(streams):
                    listener.client.publish(f"gazestream/s{i}/gaze/end")
                all_arrived(health, streams, SECONDS * RATE)
        else:
            listener.client.publish("gazestream/all/gaze")
            assert int(listener.next("count")) == len(load), f"{role} lost messages"
        behind = time.perf_counter() - start - seconds
        return (cpu(process) - before) / len(load) * 1e6, behind


def floor(load, seconds):
    """The same for Mosquitto's own C subscriber, which only writes a byte for each message."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Mosquitto(Path(folder), QUEUE) as broker,
        (heard := Path(folder, "heard")).open("wb") as file,
    ):
        command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-N", "-F", "%r"]
        with subprocess.Popen([*command, "-t", "gazestream/+/gaze/#"], stdout=file) as process:
            try:
                while not heard.stat().st_size:
                    send(broker.port, load[:1], 0.01)
                time.sleep(0.1)
                probes, before = (
                    heard.stat().st_size,
                    cpu(subscriber := psutil.Process(process.pid)),
                )
                send(broker.port, load, seconds)
                deadline = time.monotonic() + 30
                while heard.stat().st_size < probes + len(load):
                    assert time.monotonic() < deadline, "mosquitto_sub lost messages"
                    time.sleep(0.01)
                return (cpu(subscriber) - before) / len(load) * 1e6
            finally:
                process.kill()


def latencies(role, data, load=()):
    """Milliseconds from sending the sample that ends a fixation to hearing its prediction."""
    gaze = fast_gaze(data)
    stream = Engine(load_model()).stream(fov=tuple(map(float, FOV.split("x"))))
    said = stream.push(gaze)
    ends = np.searchsorted(gaze.t, [m.t - 1e-6 for m in said if m.type == "fixation"])
    with running(role) as (port, _, _), publisher(port) as line:
        topic = b"gazestream/probe/prediction"
        line.sendall(bytes([0x82, len(topic) + 5, 0, 1, 0, len(topic)]) + topic + b"\x00")
        others = multiprocessing.Process(target=send, args=(port, load, SECONDS))
        others.start()
        times, start = [], 0
        for end in np.resize(ends, TRIALS):
            if load and not others.is_alive():
                break
            if end < start:
                line.sendall(packet("gazestream/probe/gaze/end", b""))
                start = 0
            line.sendall(packet("gazestream/probe/gaze/binary", binary(gaze[start:end])))
            time.sleep(0.004)
            last, heard = binary(gaze[end : end + 1]), b""
            wanted = last if role == "echo" else b'"t":%r,' % round(float(gaze.t[end]), 6)
            sent = time.perf_counter()
            line.sendall(packet("gazestream/probe/gaze/binary", last))
            while wanted not in heard:
                heard += line.recv(65536)
            times.append((time.perf_counter() - sent) * 1000)
            start = end + 1
        others.join()
    return np.array(times)


def capacity(data):
    """The figures of the largest crowd whose every sample arrives."""
    for crowd in CROWDS:
        load, work = packets(data, crowd, SECONDS, "binary", FRAME), f"{crowd:,} trackers at 500 Hz"
        try:
            ours, behind = cost("ours", load, crowd, SECONDS)
        except Dropped:
            print(f"{work}: the service dropped messages")
            continue
        ours, least = (each * len(load) / SECONDS / 1e4 for each in (ours, floor(load, SECONDS)))
        return [
            Figure(f"{work}: share of a core", ours, "%", "mosquitto_sub", least),
            Figure(f"{work}: last answer after the last sample", behind, "s"),
        ]
    raise Dropped("no crowd was carried; is the machine busy?")


def run(data):
    figures = []
    for form, name, streams, size in [
        ("binary", "binary frames", STREAMS, FRAME),
        ("frame", "JSON frames", STREAMS, FRAME),
        ("sample", "single JSON samples", STREAMS // FRAME, 1),
    ]:
        load, work = (
            packets(data, streams, SECONDS, form, size),
            f"Service, for each message: {name}",
        )
        # By turns, as the machine's speed wanders. The round with the middle ratio counts.
        rounds = [
            (cost("ours", load, streams, SECONDS)[0], floor(load, SECONDS)) for _ in range(ROUNDS)
        ]
        ours, least = sorted(rounds, key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
        figures.append(Figure(work, ours, "µs", "mosquitto_sub", least, True))
        if form == "frame":
            stock, _ = cost("stock", load, streams, SECONDS)
            figures.append(Figure(work, ours, "µs", "the stock stack", stock, True))
            for config in ("car", "home"):
                ruled, _ = cost(
                    "ours", load, streams, SECONDS, "--config", config, "--model", "screen"
                )
                figures.append(Figure(f"{work}, --config {config}", ruled, "µs", "no zones", ours))

    figures += capacity(data)

    ours, echo = (latencies(role, data) for role in ("ours", "echo"))
    busy = latencies("ours", data, packets(data, STREAMS, SECONDS, "binary", FRAME))
    for share in (50, 99):
        alone, peer, loaded = (float(np.percentile(times, share)) for times in (ours, echo, busy))
        figures.append(Figure(f"Latency, p{share}", alone, "ms", "an echo", peer))
        figures.append(Figure(f"Latency, p{share}, beside {STREAMS} streams", loaded, "ms"))
    return figures


if __name__ == "__main__":
    main(run)
