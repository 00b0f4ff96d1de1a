"""The job done with stock parts, as a competent user would: the peers of our engine and service.

python -m benchmarks.stock echo|stock PORT
"""

import json
import math
import socket
import sys
from collections import defaultdict, deque

import aiomqtt
import numpy as np
import uvloop
from pydantic import BaseModel

HASHES = 128
BANK = 2000
CLASSES = 8
WINDOW = 30.0
FOV = (47.7, 28.0)


class Sample(BaseModel):
    t: float
    x: float | None
    y: float | None


class Detector:
    """A dispersion rule of 1°."""

    def __init__(self):
        self.count, self.x, self.y, self.start, self.end = 0, 0.0, 0.0, 0.0, 0.0

    def take(self, sample):
        if sample.x is None or sample.y is None:
            return None
        done = None
        if self.count:
            x, y = self.x / self.count, self.y / self.count
            if math.hypot((sample.x - x) * FOV[0], (sample.y - y) * FOV[1]) > 1:
                if self.end - self.start >= 0.06:
                    done = {"start": self.start, "end": self.end, "x": x, "y": y}
                self.count, self.x, self.y = 0, 0.0, 0.0
        if not self.count:
            self.start = sample.t
        self.count, self.x, self.y = self.count + 1, self.x + sample.x, self.y + sample.y
        self.end = sample.t
        return done


class Window:
    """Words of one to three grid cells, over the last 30 s."""

    def __init__(self):
        self.cells, self.words = deque(maxlen=3), deque()

    def add(self, t, x, y):
        self.cells.append(f"{int(x * 7)}.{int(y * 7)}")
        cells = list(self.cells)
        self.words.extend((t, " ".join(cells[i:])) for i in range(len(cells)))
        while self.words[0][0] < t - WINDOW:
            self.words.popleft()
        return [word for _, word in self.words]


def rensa_signature(words):
    from rensa import RMinHash

    sketch = RMinHash(HASHES, 1)
    sketch.update(words)
    return np.array(sketch.digest(), np.uint32)


class Scorer:
    """A linear SVM on similarities to a bank. Only its cost matters, so its bank is random."""

    def __init__(self):
        from sklearn.svm import LinearSVC

        rng = np.random.default_rng(0)
        self.bank = rng.integers(2**32, size=(BANK, HASHES), dtype=np.uint32)
        self.svm = LinearSVC().fit(rng.random((80, BANK)) / 100, np.arange(80) % CLASSES)

    def scores(self, signature):
        alike = np.count_nonzero(self.bank == signature, axis=1) / HASHES
        return self.svm.decision_function(alike[None])[0]


async def stock(client, message, streams, scorer):
    name, frame = message.topic.value.split("/")[1], json.loads(message.payload)
    detector, window = streams[name]
    for t, x, y in zip(frame["t"], frame["x"], frame["y"], strict=True):
        if fixation := detector.take(Sample(t=t, x=x, y=y)):
            scores = scorer.scores(rensa_signature(window.add(t, fixation["x"], fixation["y"])))
            shares = np.exp(scores) / np.exp(scores).sum()
            prediction = {"t": t, "label": int(scores.argmax()), "probabilities": shares.tolist()}
            await client.publish(f"gazestream/{name}/fixation", json.dumps(fixation))
            await client.publish(f"gazestream/{name}/prediction", json.dumps(prediction))


async def serve(role, port):
    streams = defaultdict(lambda: (Detector(), Window()))
    scorer, count = Scorer() if role == "stock" else None, 0
    no_delay = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    async with aiomqtt.Client("127.0.0.1", port, socket_options=no_delay) as client:
        await client.subscribe("gazestream/+/gaze/#")
        await client.publish("gazestream/status", "online")
        async for message in client.messages:
            if not message.payload:
                await client.publish("gazestream/count", count)
                continue
            count += 1
            if role == "echo":
                name = message.topic.value.split("/")[1]
                await client.publish(f"gazestream/{name}/prediction", message.payload)
            elif role == "stock":
                await stock(client, message, streams, scorer)


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1], int(sys.argv[2])))
