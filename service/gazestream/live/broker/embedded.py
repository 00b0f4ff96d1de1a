"""The embedded broker, as the service sees it: Mosquitto or the Python one, in its own process."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from gazestream.errors import GazestreamError
from gazestream.live.broker import mosquitto, python
from gazestream.live.broker.limits import OVERLOADED
from gazestream.live.supervisor import Child, News
from gazestream.settings import Address, Broker, Settings

log = logging.getLogger(__name__)

START_SECONDS = 30
RETRY_AFTER = 5


@asynccontextmanager
async def embedded_broker(
    settings: Settings, overloaded: asyncio.Event | None = None
) -> AsyncIterator[Broker]:
    """Run a broker at `settings.listen`, and start it again if it dies. Port 0 is any free one.

    `overloaded` is set while the Python broker cannot keep up.
    """
    login, address = _login(settings), _free(settings.listen)
    async with AsyncExitStack() as stack:
        child = None
        if settings.embedded != "python":
            child = await _start_mosquitto(stack, address, login, settings.embedded == "mosquitto")
        if not child:
            child = await _start(stack, python.main, *address, login)
            log.info("started the Python broker on %s", address)
        stack.callback(asyncio.create_task(_follow(child, overloaded or asyncio.Event())).cancel)
        yield Broker("mqtt", address.from_here)


def _login(settings: Settings) -> tuple[str, str] | None:
    username, password = settings.credentials()
    if username and password:
        return username, password
    if not settings.listen.loopback:
        raise GazestreamError(
            f"to listen on {settings.listen}, beyond this machine, the embedded broker needs "
            "GAZESTREAM_USERNAME and GAZESTREAM_PASSWORD"
        )
    if password:
        raise GazestreamError("a password needs a user name too; set GAZESTREAM_USERNAME")
    return None


def _free(address: Address) -> Address:
    """The address, if a broker can listen there, with a real port in place of 0."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        with socket.create_server(address, family=family) as trial:
            return Address(address.host, trial.getsockname()[1])
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise GazestreamError(
            f"the embedded broker cannot listen on {address}: {cause}. "
            "Use a broker that runs already with --broker, or another port with --listen"
        ) from None


async def _start_mosquitto(
    stack: AsyncExitStack, address: Address, login: tuple[str, str] | None, required: bool
) -> Child | None:
    if not (program := mosquitto.find_mosquitto()):
        if required:
            raise GazestreamError('embedded is "mosquitto", but Mosquitto is not installed')
        return None
    try:
        child = await _start(stack, mosquitto.main, program, *address, login)
    except GazestreamError as error:  # such as a sandboxed one, which may not read our config
        if required:
            raise
        log.warning("%s", error)
        return None
    log.info("started Mosquitto on %s", address)
    return child


async def _start(stack: AsyncExitStack, job: Callable[..., None], *arguments: object) -> Child:
    """The broker's process, once it listens. It ends with the stack."""
    async with AsyncExitStack() as starting:
        child = await starting.enter_async_context(Child("the embedded broker", job, *arguments))
        with suppress(TimeoutError):
            async with asyncio.timeout(START_SECONDS):
                if await child.hear():
                    stack.push_async_exit(starting.pop_all())
                    return child
    raise GazestreamError("the embedded broker did not start")


async def _follow(child: Child, overloaded: asyncio.Event) -> None:
    def hear(news: News) -> None:
        if "warning" in news:
            log.warning("the embedded broker %s", news["warning"])
        elif news.get("overloaded"):
            log.warning("%s", OVERLOADED)
            overloaded.set()
        else:  # it has caught up, or was started again
            overloaded.clear()

    while True:
        try:
            await child.keep_running(hear)
        except GazestreamError as error:
            log.error("%s", error)
            await asyncio.sleep(RETRY_AFTER)
