"""`gazestream replay`"""

from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared.output import progress_bar
from gazestream.errors import GazestreamError


def replay(
    recordings: o.Recordings,
    broker: o.BrokerOption = None,
    speed: Annotated[float, typer.Option(metavar="X", help="Times real time.")] = 1.0,
    lsl: Annotated[bool, typer.Option("--lsl", help="Play as LSL outlets, not over MQTT.")] = False,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Publish recordings as live streams, all at once, each under its own name."""
    from gazestream.live import loop
    from gazestream.live.mqtt.connection import Connection
    from gazestream.live.tools import replay as player
    from gazestream.settings import load_settings

    if not speed > 0:
        raise GazestreamError(f"--speed is {speed:g}; it must be above 0")
    if lsl and broker:
        raise GazestreamError("--lsl plays without a broker; give --lsl or --broker")
    settings = load_settings(config, broker=broker, fov=fov, setup=setup)
    found = list(o.read_all(recordings, o.read_options(settings, screen, columns)))
    with progress_bar("Replaying") as progress:
        if lsl:
            from gazestream.live.tools.lsl_replay import replay as replay_on_lsl

            loop.run(replay_on_lsl(found, speed, progress))
        else:
            loop.run(player.replay(found, Connection(settings), settings.prefix, speed, progress))
