"""`gazestream record`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gazestream.cli.shared import options as o


def record(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A data set, new or to add to.")],
    broker: o.BrokerOption = None,
    label: Annotated[
        str | None, typer.Option(metavar="L", help="What the viewer is doing. [unlabelled]")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="S", help="Who the viewer is. [the stream's name]")
    ] = None,
    lsl: Annotated[
        bool, typer.Option("--lsl", help="Record from LSL; from MQTT too if a broker is given.")
    ] = False,
    stream: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this stream. Can be repeated.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="S", help="Stop after so many seconds.")
    ] = None,
    config: o.ConfigOption = None,
    fov: o.FovOption = None,
    setup: o.SetupOption = None,
    screen: o.LslScreenOption = None,
) -> None:
    """Save live streams as a data set that train reads, until Ctrl-C."""
    from gazestream.live import loop
    from gazestream.live.logs import start_logs
    from gazestream.live.outputs.recorder import UNLABELLED, Recorder
    from gazestream.live.tools.record import record_streams
    from gazestream.recordings.writer import DatasetWriter, checked_name
    from gazestream.settings import load_settings

    o.check_duration(duration)
    label = UNLABELLED if label is None else checked_name("label", label)
    subject = None if subject is None else checked_name("subject", subject)
    settings = load_settings(
        config, broker=broker, fov=fov, setup=setup, screen=screen, lsl=lsl or None
    )
    start_logs(settings.log)
    recorder, mqtt = Recorder(DatasetWriter(folder)), bool(settings.broker or not lsl)
    loop.run(record_streams(recorder, settings, label, subject, stream or (), mqtt, duration))
    for entry in recorder.saved:
        print(folder / entry.path)
    if not recorder.saved:
        print("No gaze came, so nothing was saved.", file=sys.stderr)
