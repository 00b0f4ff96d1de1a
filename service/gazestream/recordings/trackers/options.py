"""What a user can say about a source that does not say it itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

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
    screens: Sequence[tuple[str, tuple[float, float] | None]] = ()
    """In place of `screen`, for recordings whose name matches a pattern. The first match wins."""

    def screen_of(self, name: str) -> tuple[float, float] | None:
        own = (screen for pattern, screen in self.screens if fnmatchcase(name, pattern))
        return next(own, None) or self.screen


DEFAULTS = ReadOptions()
