"""`gazestream predict`"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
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
    from gazestream.recordings import read_parts
    from gazestream.recordings.files import stem_of
    from gazestream.recordings.recording import InParts, UnusableError
    from gazestream.settings import load_settings

    settings = load_settings(config, model=model, fov=fov, setup=setup, explain=explain or None)
    engine = settings.engine()
    failures: list[str] = []
    found = False

    def read() -> Iterator[InParts]:
        for path in recordings:
            # A file is named as its stream would be, so that stream's table may give its screen.
            pixels = o.parse_screen(screen) or settings.of(stem_of(path)).screen
            try:
                options = replace(settings.read_options(), screen=pixels, columns=columns)
                yield from read_parts(path, options)
            except UnusableError as error:
                failures.append(str(error))

    for recording, parts in read():
        stream = engine.stream(recording.name, recording.fov, recording.setup)
        faults: list[str] = []
        predicted = False
        chunks = (part[at : at + CHUNK] for part in parts for at in range(0, len(part), CHUNK))
        for chunk in chain(chunks, [None]):
            messages = stream.push(chunk) if chunk else [*stream.finish(), stream.health()]
            predictions = [m for m in messages if m.type == "prediction"]
            faults = [*faults, *(m.message for m in messages if m.type == "error")][:3]
            predicted |= bool(predictions)
            lines = (to_json(message) + b"\n" for message in (messages if every else predictions))
            sys.stdout.buffer.write(b"".join(lines))
        found |= predicted
        if not predicted:
            failures.append(f"{recording.name}: {[*faults, 'has no usable samples'][0]}")
        for note in filter(None, [stream.mismatch, *faults] if predicted else []):
            print(f"{recording.name}: {note}", file=sys.stderr)
    if failures and not found:
        raise GazestreamError(failures[0])
    for failure in failures:
        print(f"left out: {failure}", file=sys.stderr)
