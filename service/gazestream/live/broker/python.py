"""The Python broker's process, for machines without Mosquitto.

It is not amqtt, which takes 150 µs for a message, ignores keep-alive, queues without bound and
keeps old commands for absent subscribers.
"""

import asyncio
import os
import signal
import time

from gazestream.errors import GazestreamError
from gazestream.live import loop
from gazestream.live.broker.limits import LAST_WORDS
from gazestream.live.broker.session import Session, Shared
from gazestream.live.child import end_with_parent, tell
from gazestream.live.limits import Allowance
from gazestream.live.mqtt.packets import field

CHECK_EVERY = 0.5
BUSY = 0.9
"""The share of its time that the broker may spend on packets before it counts as overloaded."""
STALL = 1.0
"""The same for the seconds that it may keep all its clients waiting."""
CALM = 15.0
"""Seconds without either, after which it has caught up. Prometheus asks about that often."""


def main(host: str, port: int, login: tuple[str, str] | None) -> None:
    """Tell `ready`, and then each `warning` and each change of `overloaded`."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the service still says goodbye through us
    end_with_parent(_end)
    loop.run(_listen(host, port, login), stop_on=())


def _end() -> None:
    time.sleep(LAST_WORDS)
    os._exit(0)


async def _listen(host: str, port: int, login: tuple[str, str] | None) -> None:
    warnings = Allowance(3, 1 / 60)

    def warn(text: str) -> None:
        if warnings.take(time.perf_counter()):
            tell(warning=text)

    shared = Shared(b"".join(map(field, login)) if login else None, warn)
    try:
        listen = asyncio.get_running_loop().create_server
        server = await listen(lambda: Session(shared), host, port, backlog=1024)
    except OSError as error:
        raise GazestreamError(f"the Python broker cannot listen: {error.strerror}") from None
    tell(ready=True)
    async with server:
        await _watch(shared)


async def _watch(shared: Shared) -> None:
    """End the clients that have fallen silent, and notice when messages queue up."""
    told, calm_at = False, 0.0
    while True:
        before, shared.worked = time.perf_counter(), 0.0
        await asyncio.sleep(CHECK_EVERY)
        now = time.perf_counter()
        if now - before > CHECK_EVERY + STALL or shared.worked > BUSY * (now - before):
            calm_at = now + CALM
        if (overloaded := now < calm_at) != told:
            tell(overloaded=(told := overloaded))
        # What a client sent during a stall may be unread still, so judge by the time before it.
        for session in [each for each in shared.sessions if each.overdue(before)]:
            session.end()
