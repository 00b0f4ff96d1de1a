"""The embedded broker itself. It ends when its standard input closes, so also with its parent."""

import asyncio
import json
import logging
import os
import signal
import sys
import threading
import time

from gazestream.live.broker.limits import BoundedBroker
from gazestream.live.loop import run


async def listen(host: str, port: int, username: str | None, password: str | None) -> None:
    broker = BoundedBroker(username, password)
    await broker.start()
    try:
        server = await asyncio.start_server(broker.accept, host, port, backlog=1024)
    except OSError as error:
        print(os.strerror(error.errno) if error.errno and error.errno > 0 else error, flush=True)
        return
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


def _end_with_parent() -> None:
    sys.stdin.read()
    time.sleep(0.25)  # to pass on the goodbyes of the service, or its last wills
    os._exit(0)


if __name__ == "__main__":
    logging.disable()
    arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Ctrl-C reaches the whole group, and the service must still say goodbye through this broker.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    run(listen(*arguments), stop_on=())
