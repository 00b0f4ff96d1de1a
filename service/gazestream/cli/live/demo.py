"""`gazestream demo`"""

from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o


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
    web: o.WebOption = None,
    listen: o.ListenOption = None,
    setup: o.SetupOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """See it work: a broker, the service and a few viewers, all on this machine."""
    from gazestream.live import loop, service
    from gazestream.live.logs import start_logs
    from gazestream.live.tools.demo import demo as run_demo
    from gazestream.live.tools.demo import on_loopback
    from gazestream.settings import load_settings

    o.check_duration(duration)
    settings = load_settings(config, model=model, fov=fov, web=web, listen=listen, setup=setup)
    found = list(o.read_all(recordings or [], o.read_options(settings, screen, columns)))
    start_logs(settings.log)
    engine = service.warm_engine(settings)
    loop.run(run_demo(engine, on_loopback(settings), found, duration))
