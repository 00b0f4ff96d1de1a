"""The event loop, and how a signal ends its work."""

import asyncio
import signal
import sys
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from gazestream.errors import GazestreamError
from gazestream.live.limits import allow_many_files

if sys.platform == "win32":
    _new_loop = asyncio.ProactorEventLoop  # the selector loop has 512 sockets and no subprocesses
    STOP_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)  # Ctrl-Break stops a service
else:
    from uvloop import new_event_loop as _new_loop

    STOP_ON = (signal.SIGINT, signal.SIGTERM)


def run(work: Coroutine[Any, Any, None], stop_on: Sequence[int] = STOP_ON) -> None:
    """Run to the end. A signal cancels the work, which is a clean stop."""

    async def main() -> None:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def stop() -> None:
            if not task.cancelling():  # a second signal must not cut the tidying short
                task.cancel()

        for number in stop_on:
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop))
        with suppress(asyncio.CancelledError):
            await task

    allow_many_files()  # children inherit this, Mosquitto too
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            runner.run(main())
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, GazestreamError):
            raise error from None
        raise
