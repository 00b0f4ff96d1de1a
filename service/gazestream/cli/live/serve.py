"""`gazestream serve` and `gazestream config`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.errors import GazestreamError


def serve(
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    fov: o.FovOption = None,
    broker: o.BrokerOption = None,
    listen: o.ListenOption = None,
    web: o.WebOption = None,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Take gaze from LSL, and answer there.")
    ] = False,
    save: Annotated[
        Path | None, o.option("--save", "FOLDER", "Save gaze, markers and results as a data set.")
    ] = None,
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
        model=model,
        fov=fov,
        broker=broker,
        listen=listen,
        web=web,
        lsl=lsl or None,
        explain=explain or None,
        setup=setup,
        log=log,
        screen=screen,
        save=save,
    )
    start_logs(settings.log)
    try:
        serving = service.serve
        if settings.clustered:
            if settings.save:
                raise GazestreamError(
                    "a cluster's worker has only some of the gaze, so cannot save it; "
                    "run gazestream record on the cluster's MQTT port"
                )
            from gazestream.live.cluster.service import work as serving
        loop.run(serving(service.warm_engine(settings), settings))
    except GazestreamError as error:
        if settings.log == "text":
            raise
        logging.getLogger(__name__).error("%s", error)
        raise typer.Exit(1) from None


def config(config: o.ConfigOption = None) -> None:
    """Check the config and the environment, and print the settings in effect, less secrets."""
    import tomli_w

    from gazestream.live.mqtt.tls import tls_context
    from gazestream.settings import load_settings, secret

    settings = load_settings(config)
    settings.engine()
    if settings.broker:
        tls_context(settings, settings.broker)
    username, password = settings.credentials()
    secrets = {"password": password, "token": secret(settings.token, settings.token_file)}
    shown = settings.model_dump(mode="json", exclude_none=True, exclude=set(secrets))
    shown |= {"web": str(settings.web or "off")} | ({"username": username} if username else {})
    for key in filter(secrets.get, secrets):
        print(f"# The {key} is set, and is not shown.")
    print(tomli_w.dumps(shown), end="")
