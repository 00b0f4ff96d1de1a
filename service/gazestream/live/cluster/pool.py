"""Several workers on one machine, each in a process that ends with this one."""

import asyncio
import logging
import multiprocessing
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe

from gazestream.errors import GazestreamError
from gazestream.live import loop
from gazestream.live.cluster.service import work
from gazestream.live.logs import start_logs
from gazestream.live.service import warm_engine
from gazestream.settings import Settings

log = logging.getLogger(__name__)

REFUSED = 78
"""A worker's exit code when starting it again would not help."""


class _Child:
    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.settings = settings
        self.process = context.Process(target=_main, args=(settings, theirs))
        self.process.start()
        theirs.close()


async def run_workers(settings: Settings, count: int) -> None:
    """Start again any that dies. The first has the dashboard, which shows them all."""
    unseen = settings.model_copy(update={"web": None})
    children = [_Child(unseen if i else settings) for i in range(count)]
    try:
        while True:
            await asyncio.sleep(0.5)
            for i, child in enumerate(children):
                if (code := child.process.exitcode) == REFUSED:
                    raise GazestreamError(child.pipe.recv_bytes().decode())
                if code is not None:
                    log.error("a worker ended with code %s; starting another", code)
                    children[i] = _Child(child.settings)
    finally:
        for child in children:
            child.pipe.close()
        for child in children:
            child.process.join(10)
            child.process.kill()


def _main(settings: Settings, parent: Pipe) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    threading.Thread(target=end_with_parent, daemon=True).start()
    start_logs(settings.log)
    try:
        loop.run(work(warm_engine(settings), settings), stop_on=[signal.SIGTERM])
    except GazestreamError as error:
        parent.send_bytes(str(error).encode())
        sys.exit(REFUSED)
