"""Time every feature through each interface: python -m benchmarks [NAME...] [--plot F.svg]"""

import argparse
import platform
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import data_folder, show
from gazestream.analysis.reports.plots import COLOURS, panels, plain_log, styled, to_svg

SPEED = ["engine", "service", "commands", "lsl", "web", "reading", "fixations"]
SPEED += ["similarity", "compare", "study", "features", "cluster"]
OTHERS = ["accuracy", "newlab", "driving", "eyelids", "midas", "calibration"]


@styled
def plot(figures):
    """How many times as long the peer takes, for the figures that are headlines."""
    figure, (axes,) = panels(height=0.9 + 0.32 * len(figures))
    ratios = [float(f.peer_value / f.value) for f in figures]
    bars = axes.barh(
        [f"{f.work}\nbeside {f.peer}" for f in figures],
        [ratio - 1 for ratio in ratios],
        left=1,
        color=[COLOURS[ratio < 1] for ratio in ratios],
    )
    axes.bar_label(bars, [f"{ratio:.1f}×" for ratio in ratios], padding=3)
    axes.axvline(1, color="#222222", linewidth=1)
    axes.set(xscale="log", xlabel="Their CPU time ÷ ours", xlim=(0.1, 2 * max(ratios)))
    axes.tick_params(axis="y", labelsize=7)
    axes.invert_yaxis()
    plain_log(axes.xaxis)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(SPEED)}; or {', '.join(OTHERS)}")
    parser.add_argument("--plot", type=Path, help="draw the engine and service beside their peers")
    arguments, headlines = parser.parse_args(), []
    print(platform.platform(), platform.processor(), "Python", platform.python_version())
    for name in arguments.names or SPEED:
        # In a process of its own, so that none meets the heap that another left.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures = pool.submit(import_module(f"benchmarks.{name}").run, data_folder()).result()
        show(figures)
        headlines += [f for f in figures if f.headline]
    if arguments.plot:
        arguments.plot.write_text(to_svg(plot(headlines)), encoding="utf-8")
