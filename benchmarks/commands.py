"""Each command and the Python interface, by the wall clock, on small and large inputs."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cpu_seconds, main
from benchmarks.load import fast_gaze
from gazestream import Engine, Samples, load_model, read_recordings
from support.gaze import write
from support.parts import COMMAND, free_port


def seconds(*arguments, repeats=3, until=None, env=None):
    """The least time until the command ends, or prints `until`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdout=subprocess.PIPE if until else subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            env=os.environ | (env or {}),
            encoding="utf-8",
        ) as process:
            assert any(until in line for line in process.stdout) if until else not process.wait()
            times.append(time.perf_counter() - start)
            process.terminate()
    return min(times)


def python_calls(gaze):
    engine = Engine(load_model())
    for size in (1, 10, len(gaze)):
        parts = [gaze[at : at + size] for at in range(0, len(gaze), size)]

        def push(parts=parts):
            stream = engine.stream()
            for part in parts:
                stream.push(part)

        work = f"Python: push 500 Hz gaze, {size:,} at a time"
        yield Figure(work, cpu_seconds(push) / len(gaze) * 1e6, "µs a sample")
    yield Figure("Python: load_model", cpu_seconds(load_model) * 1000, "ms")


def run(data):
    gaze, rows = fast_gaze(data), np.arange(3_600_000)
    hour = Samples(rows / 1000, gaze.x[rows // 2 % len(gaze)], gaze.y[rows // 2 % len(gaze)])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short = write(
            read_recordings(data / "desktop" / "P1_read.csv")[0].samples[:900], folder / "s.csv"
        )
        long, model = write(hour, folder / "long.csv"), folder / "new.model"
        serve = ("serve", "--listen", f"127.0.0.1:{free_port()}")
        timed = {
            "--help": seconds("--help"),
            "predict, 30 s, first run ever": seconds(
                "predict", short, repeats=1, env={"NUMBA_CACHE_DIR": name}
            ),
            **{
                f"{command}, {size}": seconds(command, file)
                for command in ("predict", "fixations", "convert")
                for size, file in (("30 s", short), ("an hour at 1,000 Hz", long))
            },
            "predict --explain, 30 s": seconds("predict", short, "--explain"),
            "predict, 12 h in 144 files": seconds("predict", data / "sedentary", repeats=1),
            "serve, until connected": seconds(*serve, until="connected to"),
            "demo, until the first prediction": seconds("demo", until="warming"),
            "train, 4 h (desktop)": seconds("train", data / "desktop", "-o", model, repeats=1),
            "train, 12 h (sedentary)": seconds("train", data / "sedentary", "-o", model, repeats=1),
            "evaluate, 4 h (desktop)": seconds("evaluate", data / "desktop", repeats=1),
            "similarity, 49 scanpaths": seconds("similarity", *(data / "weather").glob("*.csv")),
            "compare, 49 scanpaths": seconds("compare", *(data / "weather").glob("*.csv")),
        }
    return [*(Figure(work, value, "s") for work, value in timed.items()), *python_calls(gaze)]


if __name__ == "__main__":
    main(run)
