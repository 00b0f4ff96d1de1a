"""Several workers on one machine, each in a process that ends with this one."""

import asyncio

from gazestream.live import child, loop
from gazestream.live.cluster.service import work
from gazestream.live.logs import start_logs
from gazestream.live.service import warm_engine
from gazestream.live.supervisor import Child
from gazestream.settings import Settings


async def run_workers(settings: Settings, count: int) -> None:
    """Start again any that dies. The first has the dashboard, which shows them all."""

    async def keep(settings: Settings) -> None:
        async with Child("a worker", _work, settings, grace=10) as worker:
            await worker.keep_running()

    async with asyncio.TaskGroup() as group:
        for i in range(count):
            group.create_task(keep(settings.model_copy(update={"web": None}) if i else settings))


def _work(settings: Settings) -> None:
    child.end_with_parent()
    start_logs(settings.log)
    loop.run(work(warm_engine(settings), settings))
