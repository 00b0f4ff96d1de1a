"""The one way out of the hub."""

from collections.abc import Callable

from gazestream.core.messages import Message
from gazestream.core.samples import Samples
from gazestream.core.trials.marks import Marker
from gazestream.live.viewer import Viewer


class Output:
    """Override what is of interest, and attach it to the hub.

    The hub has already decided that a message is in time, so an output passes it on at once.
    """

    def say(self, message: Message) -> None:
        """A message to publish."""

    def repeat(self, message: Message) -> None:
        """In a cluster: a result that is old, or that another worker may have published."""

    def watches(self, stream: str) -> bool:
        """Whether `see` is wanted for this stream. For one more stream, attach it again."""
        return True

    def see(self, viewer: Viewer, samples: Samples) -> None:
        """Samples that have come, before the engine has them."""

    def mark(self, viewer: Viewer, marker: Marker) -> None:
        """A marker that has come. Its gaze may have come before it."""

    def leave(self, stream: str, moved: bool) -> None:
        """A stream has ended, was forgotten, or has `moved` to another worker."""


class Listener(Output):
    """A function as an output."""

    def __init__(self, hear: Callable[[Message], object]) -> None:
        self._hear = hear

    def say(self, message: Message) -> None:
        self._hear(message)
