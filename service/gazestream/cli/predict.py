"""`gazestream predict`"""

import sys
from typing import Annotated

import typer

from gazestream.cli import options as o
from gazestream.errors import GazestreamError

CHUNK = 1 << 16


def predict(
    recordings: o.Recordings,
    config: o.ConfigOption = None,
    model: o.ModelOption = None,
    fov: o.FovOption = None,
    every: Annotated[bool, typer.Option("--all", help="Print every type of message.")] = False,
    explain: o.ExplainOption = False,
    setup: o.SetupOption = None,
    screen: o.ScreenOption = None,
    columns: o.ColumnsOption = None,
) -> None:
    """Print the predictions that serve would publish, as JSON lines."""
    from gazestream.core.messages import to_json
    from gazestream.settings import load_settings

    settings = load_settings(config, model=model, fov=fov, setup=setup, explain=explain or None)
    engine = settings.engine()
    for recording in o.read_all(recordings, o.options_of(settings, screen, columns)):
        stream = engine.stream(recording.name, recording.fov, recording.setup)
        faults, predicted = [], False
        for start in range(0, len(recording.samples) + CHUNK, CHUNK):
            part = recording.samples[start : start + CHUNK]
            messages = stream.push(part) if len(part) else [*stream.finish(), stream.health()]
            predictions = [m for m in messages if m.type == "prediction"]
            faults += [m.message for m in messages if m.type == "error"]
            predicted |= bool(predictions)
            lines = (to_json(message) + b"\n" for message in (messages if every else predictions))
            sys.stdout.buffer.write(b"".join(lines))
        if not predicted:
            raise GazestreamError(f"{recording.name}: {[*faults, 'has no usable samples'][0]}")
        for note in filter(None, [stream.mismatch, *faults[:3]]):
            print(f"{recording.name}: {note}", file=sys.stderr)
