"""`gazestream predict`"""

import sys
from itertools import chain
from typing import Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.cli.shared.tables import read_in_parts, tell_left_out

CHUNK = 1 << 16
"""Samples pushed at once, so that their messages take little memory."""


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
    failures: list[str] = []
    found = False

    for recording, parts in read_in_parts(recordings, settings, screen, columns, failures):
        stream = engine.stream(
            recording.name, recording.fov, recording.setup, screen=recording.screen
        )
        faults: list[str] = []
        predicted = False
        chunks = (part[at : at + CHUNK] for part in parts for at in range(0, len(part), CHUNK))
        for chunk in chain(chunks, [None]):  # None ends the stream
            messages = stream.push(chunk) if chunk else [*stream.finish(), stream.health()]
            predictions = [m for m in messages if m.type == "prediction"]
            faults = [*faults, *(m.message for m in messages if m.type == "error")][:3]
            predicted |= bool(predictions)
            lines = (to_json(message) + b"\n" for message in (messages if every else predictions))
            sys.stdout.buffer.write(b"".join(lines))
        found |= predicted
        if not predicted:
            failures.append(f"{recording.name}: {faults[0] if faults else 'has no usable samples'}")
        for note in filter(None, [stream.mismatch, *faults] if predicted else []):
            print(f"{recording.name}: {note}", file=sys.stderr)
    tell_left_out(failures, found)
