"""The engine's cost for each fixation, beside rebuilding the window with a MinHash library."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import psutil

from benchmarks import stock
from benchmarks.harness import Figure, cpu_seconds, main
from gazestream import Engine, Samples, find_fixations, load_model, read_dataset


def pushed_by_fixation(engine, recording):
    """A function that pushes the recording from Python, with one call for each fixation."""
    ends = [m.t for m in engine.stream().push(recording.samples) if m.type == "fixation"]
    cuts = np.searchsorted(recording.samples.t, np.array(ends) + 1e-6)
    parts = [recording.samples[a:b] for a, b in pairwise([0, *cuts, None])]

    def push():
        stream = engine.stream()
        for part in parts:
            stream.push(part)

    return push


def grown(model, window=1, bank=1):
    encoding = model.card.encoding
    encoding = encoding.model_copy(update={"span": encoding.span * window})
    card = model.card.model_copy(update={"encoding": encoding})
    return replace(model, card=card, bank=np.tile(model.bank, (bank, 1)))


def memory(engine, samples):
    """Bytes that a stream takes from the system, and the growth over 24 h of stream time."""
    process = psutil.Process()
    before = process.memory_full_info().uss
    streams = [engine.stream() for _ in range(1000)]
    for stream in streams:
        stream.push(samples[:1000])
    each, sizes = (process.memory_full_info().uss - before) / len(streams), []
    for start in np.arange(300, 24 * 3600, samples.t[-1] + 0.03):
        stream.push(Samples(samples.t + start, samples.x, samples.y))
        sizes.append(process.memory_full_info().uss)
    return each, sizes[-1] - sizes[10]


def run(data):
    recordings = read_dataset(data / "sedentary")[::9]
    model = load_model()
    engine = Engine(model)
    fixations = [find_fixations(r.samples, r.fov) for r in recordings]
    count = sum(map(len, fixations))

    def whole(engine):
        return cpu_seconds(lambda: [engine.stream().rows(r.samples) for r in recordings], 5)

    pushes = [pushed_by_fixation(engine, recording) for recording in recordings]
    called = cpu_seconds(lambda: [push() for push in pushes], 5) / count * 1e6
    kernel = whole(engine) / count * 1e6
    large = whole(Engine(grown(model, 10, 100))) / count * 1e6

    window, scorer = stock.Window(), stock.Scorer()
    windows = [window.add(end, x, y) for _, end, x, y in fixations[0].tolist()]

    def peer(signature):
        seconds = cpu_seconds(lambda: [scorer.scores(signature(words)) for words in windows])
        return seconds / len(windows) * 1e6

    rensa, datasketch = peer(stock.rensa_signature), peer(stock.datasketch_signature)
    each, growth = memory(engine, recordings[0].samples)
    work = "Engine, for each fixation"
    return [
        Figure(f"{work}: samples to scores", kernel, "µs", "rensa + scikit-learn", rensa, True),
        Figure(
            f"{work}: samples to scores",
            kernel,
            "µs",
            "datasketch + scikit-learn",
            datasketch,
            True,
        ),
        Figure(
            f"{work}: a call from Python, to messages",
            called,
            "µs",
            "rensa + scikit-learn",
            rensa,
            True,
        ),
        Figure(f"{work}: window 10×, bank 100×", large, "µs", "as shipped", kernel),
        Figure("Memory of a stream", each / 1000, "KB"),
        Figure("Growth over 24 h of stream time", growth / 1000, "KB"),
    ]


if __name__ == "__main__":
    main(run)
