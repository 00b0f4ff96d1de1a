"""`gazestream cluster …`"""

import os
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gazestream.cli.shared import options as o
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.settings import Address, Settings

cluster = typer.Typer(help="Spread streams over many cores and machines.", no_args_is_help=True)

NatsOption = Annotated[
    str | None,
    typer.Option("--broker", metavar="URL", help="nats:// or tls://. By default, loopback."),
]
SERVER_TIMEOUT = 5.0
"""Seconds that commands other than `work` and `dashboard` wait for a server."""


def _settings(config: str | None, **options: Any) -> "Settings":
    from gazestream.live.logs import start_logs
    from gazestream.settings import load_settings

    settings = load_settings(config, **options)
    if settings.broker is None:
        settings = load_settings(config, **options | {"broker": "nats://127.0.0.1"})
    start_logs(settings.log)
    return settings


def _addresses(option: str, texts: list[str] | None, port: int) -> "list[Address]":
    from pydantic import TypeAdapter, ValidationError

    from gazestream.settings import HostPort

    whole = [text if re.search(r":\d+$", text) else f"{text}:{port}" for text in texts or []]
    try:
        return TypeAdapter(list[HostPort]).validate_python(whole)
    except ValidationError:
        raise GazestreamError(f"{option}: expected HOST or HOST:PORT") from None


@cluster.command()
def prepare(
    config: o.ConfigOption = None,
    broker: NatsOption = None,
    server: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST[:PORT]", help="Give each server, as workers reach it."),
    ] = None,
    mqtt: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:PORT", help="Their MQTT listeners. [1883, or 8883 with TLS]"),
    ] = None,
    partitions: Annotated[
        int, typer.Option(min=1, max=1024, help="The most workers that can have work.")
    ] = 32,
    keep: Annotated[
        float, typer.Option(min=10, max=86400, help="Seconds until gaze and checkpoints expire.")
    ] = 300,
    checkpoint_every: Annotated[
        float, typer.Option(min=0.5, max=600, help="Seconds. Less makes takeover quicker.")
    ] = 5,
    replicas: Annotated[
        int | None, typer.Option(min=1, max=5, help="Copies. [3, or 1 on a single server]")
    ] = None,
) -> None:
    """Make the streams that workers need, or change their settings."""
    from gazestream.live import loop
    from gazestream.live.cluster.jetstream import layout
    from gazestream.live.cluster.service import connected
    from gazestream.settings import PORTS

    settings = _settings(config, broker=broker)
    if keep < 3 * checkpoint_every:
        raise GazestreamError("--keep must be at least three times --checkpoint-every")
    url = settings.broker
    assert url
    port = PORTS["mqtts" if url.scheme == "tls" else "mqtt"]
    servers = _addresses("--server", server, url.address.port) or [url.address]
    listeners = _addresses("--mqtt", mqtt, port) or [at._replace(port=port) for at in servers]

    async def run() -> None:
        async with connected(settings, SERVER_TIMEOUT) as bus:
            if bus.in_server_cluster and not server:
                raise GazestreamError(
                    f"{url} is one of several servers; name each with --server, so that workers "
                    "can move to another"
                )
            wanted = layout.Layout(
                prefix=settings.prefix,
                partitions=partitions,
                checkpoint_every=checkpoint_every,
                keep=keep,
                replicas=replicas or (3 if bus.in_server_cluster else 1),
                servers=servers,
                mqtt=listeners,
            )
            made = await layout.prepare(bus, wanted)
            print(f"{made.prefix}: {made.partitions} partitions, {made.replicas} replica(s)")
            print(f"gaze and checkpoints are kept for {made.keep:g} s")

    loop.run(run())


@cluster.command()
def work(
    workers: Annotated[
        int | None, typer.Option("--workers", "-n", min=1, max=1024, help="By default, one a core.")
    ] = None,
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    fov: o.FovOption = None,
    broker: NatsOption = None,
    web: o.WebOption = None,
) -> None:
    """Run several workers on this machine. Each is `serve` with a NATS address."""
    from gazestream.live import loop
    from gazestream.live.cluster.pool import run_workers
    from gazestream.live.service import warm_engine

    settings = _settings(config, model=model, fov=fov, broker=broker, web=web)
    warm_engine(settings)  # so that they do not all compile it
    loop.run(run_workers(settings, workers or os.cpu_count() or 1))


@cluster.command()
def dashboard(
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    broker: NatsOption = None,
    web: o.WebOption = None,
) -> None:
    """Serve the whole cluster's dashboard and metrics, and take no streams."""
    from gazestream.live import loop
    from gazestream.live.cluster.service import show

    settings = _settings(config, model=model, broker=broker, web=web)
    if not settings.web:
        raise GazestreamError("--web is off, so there is nothing to serve")
    loop.run(show(settings.engine(), settings))


@cluster.command()
def status(config: o.ConfigOption = None, broker: NatsOption = None) -> None:
    """Print each worker as a JSON line. Fails if a partition has none."""
    import asyncio

    from gazestream.live import loop
    from gazestream.live.cluster.crew import GONE
    from gazestream.live.cluster.service import joined

    async def run() -> None:
        async with joined(_settings(config, broker=broker), SERVER_TIMEOUT) as (_, layout, crew):
            await asyncio.sleep(GONE)
            for report in crew.reports():
                print(report.model_dump_json())
            if unheld := len(crew.unheld()):
                raise GazestreamError(f"{unheld} of {layout.partitions} partitions have no worker")

    loop.run(run())


@cluster.command()
def remove(config: o.ConfigOption = None, broker: NatsOption = None) -> None:
    """Delete the log and the checkpoints, with all the gaze in them."""
    from gazestream.live import loop
    from gazestream.live.cluster.jetstream import layout
    from gazestream.live.cluster.service import connected

    async def run() -> None:
        async with connected(_settings(config, broker=broker), SERVER_TIMEOUT) as bus:
            await layout.remove(bus)

    loop.run(run())
