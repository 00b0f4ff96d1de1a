"""Progress goes to standard error, so that standard output holds results alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gazestream.errors import GazestreamError


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work that is done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    unseen = not console.is_terminal  # a log would get an empty line
    with Progress(console=console, transient=True, redirect_stdout=False, disable=unseen) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda done: bar.update(task, completed=done)


def writable(path: Path) -> None:
    """Refuse now what would fail only after long work."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "is a folder" if path.is_dir() else "its folder does not exist"
        raise GazestreamError(f"{path}: {cause}")
