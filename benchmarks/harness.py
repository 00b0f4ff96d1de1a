"""What every benchmark shares: its figures, its timer and its command line."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from rich.console import Console
from rich.table import Table

from support.parts import COMMAND, DATA


@dataclass
class Figure:
    """One measurement, with the peer or floor that was measured beside it."""

    work: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    headline: bool = False


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time that `work` takes in a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def cpu(process: psutil.Process) -> float:
    """The CPU seconds that a process has used."""
    return sum(process.cpu_times()[:2])


def command(*arguments: object) -> tuple[float, float]:
    """Run a command. Returns its CPU seconds and its peak megabytes."""
    child = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    # The system's own figure for the peak would include this process, which the child forks from.
    process, seconds, peak = psutil.Process(child.pid), 0.0, 0
    with suppress(psutil.NoSuchProcess):
        while child.poll() is None:
            seconds, peak = cpu(process), max(peak, process.memory_info().rss)
            time.sleep(0.02)
    assert child.wait() == 0
    return seconds, peak / 1e6


def data_folder() -> Path:
    if not DATA.is_dir():
        sys.exit("Set GAZE_DATA to the folder of public recordings; see docs/data.md.")
    return DATA


def show(figures: list[Figure]) -> None:
    table = Table("Work", "Ours", "Beside", "Theirs", "Theirs ÷ ours")
    for f in figures:
        peer = ["", ""]
        if f.peer_value is not None:
            peer = [f"{f.peer_value:.4g} {f.unit}", f"{f.peer_value / (f.value or 1e-12):.2f}"]
        table.add_row(f.work, f"{f.value:.4g} {f.unit}", f.peer, *peer)
    Console(width=150).print(table)


def main(run: Callable[[Path], list[Figure]]) -> None:
    show(run(data_folder()))
