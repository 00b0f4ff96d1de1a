"""How long work says how far it is."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Takes the share of the work that is done."""


def unreported(done: float) -> None:
    """For work that nobody watches."""


def between(start: float, end: float, progress: Progress) -> Progress:
    """For a step that takes the whole work from one share to another."""
    return lambda done: progress(start + done * (end - start))
