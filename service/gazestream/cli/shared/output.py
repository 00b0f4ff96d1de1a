"""What commands put out: progress, on standard error, and the files that options name."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.analysis.reports.page import Page

PATIENCE = 2.0
"""Seconds of work before a log gets a line of progress, and between two such lines."""


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work that is done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines(title)
        return
    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda done: bar.update(task, completed=done)


def _progress_lines(title: str) -> Callable[[float], None]:
    """For a log or a pipe: at most a line for each twentieth of the work."""
    said_at, said = time.monotonic(), -1.0

    def say(done: float) -> None:
        nonlocal said_at, said
        if time.monotonic() - said_at >= PATIENCE and said + 0.05 <= done < 1:
            said_at, said = time.monotonic(), done
            print(f"{title}: {done:.0%}", file=sys.stderr, flush=True)

    return say


def save_page(page: "Page", report: Path | None, figures: Path | None) -> None:
    if report:
        page.save(report)
    if figures:
        page.save_figures(figures)


def check_outputs(datasets: list[Path], *outputs: Path | None) -> None:
    """Refuse now what would fail only after long work, or would overwrite one of the inputs."""
    for path in filter(None, outputs):
        if path.is_dir() or not path.parent.is_dir():
            cause = "is a folder" if path.is_dir() else "its folder does not exist"
            raise GazestreamError(f"{path}: {cause}")
        files = (file for dataset in datasets for file in _files_of(dataset))
        if path.exists() and any(file.exists() and file.samefile(path) for file in files):
            raise GazestreamError(f"{path}: is also read as the data set; name a new file")


def _files_of(dataset: Path) -> Iterator[Path]:
    """A table, or a manifest and the recordings that it lists."""
    from gazestream.recordings import manifest

    listing = dataset / manifest.NAME if dataset.is_dir() else dataset
    yield listing
    with suppress(GazestreamError, OSError):  # it is no manifest, or the reader will say why not
        for entry in manifest.Manifest.read(listing).entries().values():
            yield listing.parent / entry.path
