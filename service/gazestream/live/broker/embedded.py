"""The embedded broker, as its parent sees it. It runs in a process of its own."""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE, Popen, TimeoutExpired

from gazestream.errors import GazestreamError
from gazestream.settings import Address, Broker, Settings

log = logging.getLogger(__name__)


@asynccontextmanager
async def embedded_broker(settings: Settings) -> AsyncIterator[Broker]:
    """Run a broker at `settings.listen`, and start it again if it dies. Port 0 is any free one."""
    username, password = settings.credentials()
    if not settings.listen.loopback and not (username and password):
        raise GazestreamError(
            f"to listen on {settings.listen}, beyond this machine, the embedded broker needs "
            "GAZESTREAM_USERNAME and GAZESTREAM_PASSWORD"
        )
    if password and not username:
        raise GazestreamError("a password needs a user name too; set GAZESTREAM_USERNAME")
    child = _Child(settings.listen, username, password)
    keeper = None
    try:
        await child.start()
        keeper = asyncio.create_task(child.keep_alive())
        yield Broker("mqtt", child.address.from_here)
    finally:
        if keeper:
            keeper.cancel()
        child.stop()


class _Child:
    """Not an asyncio subprocess, as the selector loop on Windows has none."""

    def __init__(self, address: Address, username: str | None, password: str | None) -> None:
        self.address, self._login = address, (username, password)
        self._process: Popen[str] | None = None

    async def start(self) -> None:
        self.stop()
        command = [sys.executable, "-P", "-m", "gazestream.live.broker.process"]
        # Ctrl-C is for the service, which must still say goodbye through this broker.
        process = self._process = Popen(
            command, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
        )
        assert process.stdin and process.stdout
        print(json.dumps([*self.address, *self._login]), file=process.stdin, flush=True)
        answer = (await asyncio.to_thread(process.stdout.readline)).strip()
        if not answer.isdigit():
            raise GazestreamError(
                f"the embedded broker cannot listen on {self.address}: {answer or 'it crashed'}. "
                f"Use a broker that runs already with --broker, or another port with --listen"
            )
        self.address = Address(self.address.host, int(answer))

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            if self._process and (code := self._process.poll()) is not None:
                log.error("the embedded broker ended with code %s; starting it again", code)
                try:
                    await self.start()
                except GazestreamError as error:
                    log.error("%s", error)
                    await asyncio.sleep(5)

    def stop(self) -> None:
        if self._process:
            with self._process:
                assert self._process.stdin
                with suppress(OSError, TimeoutExpired):
                    self._process.stdin.close()
                    self._process.wait(2)
                self._process.kill()
