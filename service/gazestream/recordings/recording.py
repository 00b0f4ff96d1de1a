"""One viewer's recorded gaze."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from gazestream.core.samples import Fov, Samples, Setup
from gazestream.errors import GazestreamError


@dataclass(slots=True)
class Recording:
    name: str
    samples: Samples
    label: str | None = None
    subject: str | None = None
    fov: Fov | None = None
    """From the option, else the manifest, else the tracker's profile or file."""
    setup: Setup | None = None
    """The kind of source, where it is known."""
    timed: bool = True
    """False for a letter scanpath, whose times are made up: only its order is real."""
    screen: tuple[float, float] | None = None
    """The width and height of the screen or scene camera in pixels, where they are known."""
    dataset: str | None = None
    """The name of the data set that it was read from."""


InParts: TypeAlias = tuple[Recording, Iterator[Samples]]
"""A recording, and its samples part by part. Its own `samples` are just the first part."""


class UnusableError(GazestreamError):
    """A file is well formed, but is empty or too sparse. Among others, it is left out."""
