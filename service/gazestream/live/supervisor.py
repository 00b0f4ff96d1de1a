"""Child processes: started, listened to, started again if they die, and ended with this one."""

import asyncio
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from gazestream.errors import GazestreamError

log = logging.getLogger(__name__)

RESTART_AFTER = 0.5
News = dict[str, Any]

# A group of its own keeps Ctrl-C from the child, so that the parent ends things in order.
if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"start_new_session": True}


class Child:
    """Runs `job(*arguments)` in a new Python, inside `async with`.

    The job calls `child.end_with_parent`, and may send news with `child.tell`. The arguments go
    through a pipe, so other users cannot see them. `grace` is the seconds that it has for ending.
    """

    def __init__(
        self, name: str, job: Callable[..., None], *arguments: Any, grace: float = 3
    ) -> None:
        self._name, self._order, self._grace = name, pickle.dumps((job, arguments)), grace

    async def __aenter__(self) -> Self:
        await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    async def hear(self) -> News | None:
        """The next news, or None once the child has ended. Its GazestreamError is raised here."""
        assert self._process.stdout
        line = await self._process.stdout.readline()
        news = json.loads(line) if line.endswith(b"\n") else None
        if news and "error" in news:
            raise GazestreamError(news["error"])
        return news

    async def keep_running(self, on_news: Callable[[News], None] = lambda news: None) -> None:
        """Start the child again whenever it dies, until it raises a GazestreamError."""
        while True:
            while news := await self.hear():
                on_news(news)
            await self._stop()
            code = self._process.returncode
            log.error("%s ended with code %s; starting it again", self._name, code)
            await asyncio.sleep(RESTART_AFTER)
            await self._start()

    async def _start(self) -> None:
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", "from gazestream.live.child import main; main()"),
            self._name,  # for whoever reads the list of processes
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            limit=16 << 20,
            **_OWN_GROUP,
        )
        assert self._process.stdin
        self._process.stdin.write(self._order)

    async def _stop(self) -> None:
        process = self._process
        assert process.stdin
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._grace):
                    await process.wait()
        finally:
            with suppress(OSError):  # nothing is left to kill
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)  # also what the child has started
        await process.wait()
