"""`serve --save`: every stream's gaze, markers and results, as a data set."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

from gazestream.errors import GazestreamError
from gazestream.live.backlog import Backlog
from gazestream.live.hub import Hub
from gazestream.live.outputs.recorder import FLUSH_EVERY, EveryStream, Recorder
from gazestream.recordings.writer import DatasetWriter

log = logging.getLogger(__name__)

RETRY_FOR = 600.0
"""Seconds for which what cannot be written waits in memory. Then the service stops."""
DRAIN_FOR = 2.0
"""Seconds that a service which is stopping spends on the gaze that has already come."""


@asynccontextmanager
async def saving(hub: Hub, backlog: Backlog, folder: Path) -> AsyncIterator[Recorder]:
    """Keep `keep_writing` going inside this block. At its end, each stream ends and is saved."""
    recorder = Recorder(DatasetWriter(folder), results=True)
    hub.attach(EveryStream(recorder))
    hub.attach(recorder)
    log.info("saving gaze, markers and results in %s", folder)
    try:
        yield recorder
    finally:
        backlog.work(DRAIN_FOR)
        for name in list(hub.viewers):
            hub.end(name, in_time=False)
        await recorder.close()


async def keep_writing(recorder: Recorder) -> None:
    """A full disk must not take predictions and alerts away at once."""
    failing_since, failed = 0.0, -RETRY_FOR
    while True:
        try:
            await recorder.run()
        except GazestreamError as error:
            if monotonic() - failed > 20 * FLUSH_EVERY:
                failing_since = monotonic()
                log.error("%s; keeping it in memory for up to %g minutes", error, RETRY_FOR / 60)
            if (failed := monotonic()) - failing_since > RETRY_FOR:
                raise
            await asyncio.sleep(4 * FLUSH_EVERY)
