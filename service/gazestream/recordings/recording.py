"""One viewer's recorded gaze."""

from dataclasses import dataclass

from gazestream.core.samples import Fov, Samples, Setup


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
