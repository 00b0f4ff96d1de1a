"""The inside of a process that `supervisor.Child` starts. It imports little, to stay small."""

import json
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gazestream.errors import GazestreamError, needing_packages

_from_parent: int
_to_parent: int


def tell(**news: Any) -> None:
    """Send news to the parent, if it is still there."""
    with suppress(OSError), open(_to_parent, "wb", closefd=False) as pipe:
        pipe.write(json.dumps(news).encode() + b"\n")


def end_with_parent(end: Callable[[], object] | None = None) -> None:
    """Call `end`, or else raise SIGTERM, once the parent stops this process or is killed."""

    def watch() -> None:
        with suppress(OSError):
            os.read(_from_parent, 1)  # nothing more is sent, so this returns when the pipe closes
        if end:
            end()
        else:
            signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    global _from_parent, _to_parent
    # The pipes move off the standard streams. A library that prints would garble the news, and on
    # Windows, loading NumPy hangs while another thread is reading standard input.
    _from_parent, _to_parent = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with open(_from_parent, "rb", closefd=False) as pipe:
        job, arguments = pickle.load(pipe)
    try:
        with needing_packages():
            job(*arguments)
    except GazestreamError as error:
        tell(error=str(error))
        sys.exit(1)
