"""The engine's cost for each fixation, beside rebuilding the window with a MinHash library."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import psutil

from benchmarks import rebuilt
from benchmarks.harness import Figure, cpu_seconds, main
from gazestream import Engine, Samples, load_model, read_dataset, relabel
from gazestream.model.corpus import labelled
from support.labs import MIXED

ROUNDS = 7
PEER_WINDOWS = 50


def by_fixation(engine, samples):
    """The samples in parts, each of which ends a fixation."""
    ends = [m.t for m in engine.stream().push(samples) if m.type == "fixation"]
    cuts = np.searchsorted(samples.t, np.array(ends) + 1e-6)
    return [samples[a:b] for a, b in pairwise([0, *cuts])]


def windows_of(engine, recordings, every):
    """The window's tokens at one in so many fixations."""
    for parts in recordings:
        stream = engine.stream()
        for i, part in enumerate(parts):
            stream.push(part)
            if i % every == every - 1:
                yield rebuilt.window_tokens(stream)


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


def speed(name, gaze):
    model = load_model(name)
    engine, large = Engine(model), Engine(grown(model, 10, 100))
    parted = [by_fixation(engine, samples) for samples in gaze]
    fixations = sum(map(len, parted))
    windows = list(windows_of(engine, parted, fixations // PEER_WINDOWS))
    scored = len(windows) * rebuilt.REPEATS

    def push():
        for parts in parted:
            stream = engine.stream()
            for part in parts:
                stream.push(part)

    jobs = [
        (lambda: [engine.stream().rows(samples) for samples in gaze], fixations),
        (lambda: [large.stream().rows(samples) for samples in gaze], fixations),
        (push, fixations),
        *((rebuilt.scorer(windows, n, len(model.classes)), scored) for n in rebuilt.SIZES),
    ]
    # By turns, so that all meet the machine in the same moods.
    times = [[cpu_seconds(job, 1) / count * 1e6 for job, count in jobs] for _ in range(ROUNDS)]
    kernel, larger, called, few, many = np.min(times, axis=0)
    work, peer = f"Engine, {name}, for each fixation", "rensa + NumPy"
    return [
        Figure(f"{work}: the kernel", kernel, "µs", f"{peer}, 128 hashes", few, True),
        Figure(f"{work}: the kernel", kernel, "µs", f"{peer}, 4,096 hashes", many, True),
        Figure(f"{work}: a push, with messages", called, "µs", f"{peer}, 128 hashes", few, True),
        Figure(f"{work}: window 10×, bank 100×", larger, "µs", "as shipped", kernel),
        Figure(f"Tokens in a window of {name}", np.mean(list(map(len, windows))), ""),
    ]


def accuracy(name, recordings):
    ours, *theirs = rebuilt.accuracies(load_model(name), recordings)
    classes = len({recording.label for recording in recordings})
    work = f"Accuracy of one window in the words of {name}, {classes} classes"
    return [
        Figure(work, ours, "", f"rensa, {hashes:,} hashes", value)
        for hashes, value in zip(rebuilt.SIZES, theirs, strict=True)
    ]


def run(data):
    recordings = labelled(read_dataset(data / "sedentary"))
    gaze = [recording.samples for recording in recordings[::9]]
    clear = [recording for recording in recordings if recording.label not in MIXED]
    each, growth = memory(Engine(load_model()), gaze[0])
    return [
        *speed("general", gaze),
        *speed("screen", gaze),
        *accuracy("general", relabel(clear, {"look": ["watch", "play"]})),
        *accuracy("screen", recordings),
        Figure("Memory of a stream", each / 1000, "KB"),
        Figure("Growth over 24 h of stream time", growth / 1000, "KB"),
    ]


if __name__ == "__main__":
    main(run)
