"""Real 500 Hz gaze as MQTT load, and the processes that take it."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from queue import Queue

import numpy as np
import psutil
from paho.mqtt import client as paho

from gazestream import Samples, read_recordings
from support.packets import packet
from support.parts import COMMAND, Mosquitto, binary

RATE = 500
FOV = "31.7x25.2"
QUEUE = "allow_anonymous true\nmax_queued_messages 100000"
"""As in the shipped config, so that the broker drops nothing when a subscriber is held up."""


@cache
def fast_gaze(data):
    """The 500 Hz viewings of `lund`, end to end."""
    every = [read_recordings(path)[0].samples for path in sorted((data / "lund").glob("*_*.csv"))]
    fast = [samples for samples in every if np.median(np.diff(samples.t)) < 0.003]
    x, y = (np.concatenate([getattr(samples, axis) for samples in fast]) for axis in "xy")
    return Samples(np.arange(len(x)) / RATE, x, y)


def payload(samples, form):
    if form == "binary":
        return binary(samples)
    x, y = ([None if v != v else round(v, 5) for v in a.tolist()] for a in (samples.x, samples.y))
    frame = {"t": samples.t.round(4).tolist(), "x": x, "y": y}
    return json.dumps({k: v[0] for k, v in frame.items()} if form == "sample" else frame).encode()


def packets(data, streams, seconds, form, size):
    """Each stream's frames of `size` samples, in the order in which they are due."""
    gaze, kind = fast_gaze(data), "gaze/binary" if form == "binary" else "gaze"
    count = int(seconds * RATE)
    starts = np.linspace(0, len(gaze) - count, streams).astype(int)
    return [
        packet(f"gazestream/s{i}/{kind}", payload(gaze[start + at : start + at + size], form))
        for at in range(0, count, size)
        for i, start in enumerate(starts)
    ]


class Listener:
    def __init__(self, port, *topics):
        self.heard = Queue()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _, __, m: self.heard.put((m.topic, m.payload))
        self.client.on_subscribe = lambda *_: self.heard.put(("subscribed", b""))
        self.client.connect("127.0.0.1", port)
        self.client.subscribe([(topic, 0) for topic in topics])
        self.client.loop_start()
        self.next("subscribed")

    def next(self, end):
        """The payload of the next message whose topic ends so."""
        while not (message := self.heard.get(timeout=120))[0].endswith(end):
            pass
        return message[1]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Dropped(Exception):
    """The service had no time for some of the load."""


def all_arrived(health, streams, samples):
    counts = {}
    while sum(counts.values()) < streams * samples:
        report = json.loads(health.next("health"))
        if report["dropped"]:
            raise Dropped("the service dropped messages; is the machine busy?")
        counts[report["stream"]] = report["samples"]


@contextmanager
def running(role, *options):
    """A Mosquitto, and behind it `ours` or one of the stock roles, ready for gaze."""
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder), QUEUE) as broker:
        listener = Listener(broker.port, "gazestream/status", "gazestream/count")
        command = [sys.executable, "-m", "benchmarks.stock", role, str(broker.port)]
        if role == "ours":
            command = [*COMMAND, "serve", "--broker", broker.url, "--fov", FOV, *options]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                listener.next("status")
                yield broker.port, psutil.Process(process.pid), listener
            finally:
                process.kill()
                listener.close()
