"""What a user can say about a source that does not say it itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gazestream.core.samples import Fov, Setup
from gazestream.recordings.trackers.profiles import Profile


@dataclass(frozen=True)
class ReadOptions:
    fov: Fov | None = None
    """Overrides the manifest, the file and the profile."""
    screen: tuple[float, float] | None = None
    """Width and height in pixels, for sources in pixels that do not state them."""
    setup: Setup | None = None
    """Overrides the manifest and the profile, except for zones."""
    columns: str | None = None
    """The layout of any other table, such as `t=time:ms,x=gx:px,y=gy:px,lost=0`."""
    profiles: Sequence[Profile] = ()
    """Tried before the built-in profiles."""
    own_screen: Callable[[str], tuple[float, float] | None] | None = None
    """For a recording's name, the screen that it has in place of `screen`, if any."""

    def screen_of(self, name: str) -> tuple[float, float] | None:
        return (self.own_screen and self.own_screen(name)) or self.screen


DEFAULTS = ReadOptions()
