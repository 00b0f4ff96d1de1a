"""`gazestream demo`"""

from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.live.serve import ListenOption, WebOption
from gazestream.cli.shared import options as o
from gazestream.errors import GazestreamError


def demo(
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RECORDING...]", help="Replayed in place of simulated viewers."),
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End after this long.")
    ] = None,
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    fov: o.FovOption = None,
    web: WebOption = None,
    listen: ListenOption = None,
    setup: o.SetupOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """See it work: a broker, the service and a few viewers, all on this machine."""
    from gazestream.live import loop, service
    from gazestream.live.logs import start_logs
    from gazestream.live.tools import demo as show
    from gazestream.settings import load_settings

    if duration is not None and not 0 < duration <= 1e9:
        raise GazestreamError(f"--duration is {duration:g}; give a number of seconds above 0")
    settings = load_settings(config, model=model, fov=fov, web=web, listen=listen, setup=setup)
    found = list(o.read_all(recordings or [], o.options_of(settings, screen, columns)))
    start_logs(settings.log)
    engine = service.warm_engine(settings)
    loop.run(show.demo(engine, show.on_loopback(settings), found, duration))
