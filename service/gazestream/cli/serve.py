"""`gazestream serve` and `gazestream config`"""

from typing import Annotated

import typer

from gazestream.cli import options as o

WebOption = Annotated[
    str | None,
    typer.Option("--web", metavar="HOST:PORT|off", help="The dashboard. [127.0.0.1:8750]"),
]
ListenOption = Annotated[
    str | None,
    typer.Option("--listen", metavar="HOST:PORT", help="The embedded broker. [127.0.0.1:1883]"),
]


def serve(
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    fov: o.FovOption = None,
    broker: o.BrokerOption = None,
    listen: ListenOption = None,
    web: WebOption = None,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Take gaze from LSL, and answer there.")
    ] = False,
    screen: o.LslScreenOption = None,
    explain: o.ExplainOption = False,
    setup: o.SetupOption = None,
    log: Annotated[str | None, typer.Option(metavar="text|json", help="How to log.")] = None,
) -> None:
    """Run the service. Without --broker, it starts its own; with nats://, it is a worker."""
    from gazestream.live import loop, service
    from gazestream.live.logs import start_logs
    from gazestream.settings import load_settings

    settings = load_settings(
        config,
        **{"model": model, "fov": fov, "broker": broker, "listen": listen, "web": web},
        **{"lsl": lsl or None, "explain": explain or None, "setup": setup, "log": log},
        screen=screen,
    )
    start_logs(settings.log)
    loop.run(service.serve(service.warm_engine(settings), settings))


def config(config: o.ConfigOption = None) -> None:
    """Check the config and the environment, and print the settings in effect, less secrets."""
    import tomli_w

    from gazestream.settings import load_settings

    settings = load_settings(config)
    shown = settings.model_dump(mode="json", exclude_none=True)
    print(tomli_w.dumps(shown | ({} if settings.web else {"web": "off"})), end="")
