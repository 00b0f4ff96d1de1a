"""A run's predictions and trials as CSV, a piece at a time, since a long run has megabytes."""

import csv
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from pydantic_core import from_json

from gazestream.core.messages import Measures
from gazestream.live.web.history.run import PredictionTag, Run
from gazestream.recordings.formats.cells import guard


def predictions_csv(run: Run) -> Iterator[str]:
    blocks = [(PredictionTag(*block.tag), block) for block in run.predictions]
    classes = list(dict.fromkeys(name for tag, _ in blocks for name in tag.classes))
    marked = ["trial", "stimulus"] * any(tag.trial or tag.stimulus for tag, _ in blocks)
    shares = [f"p_{name}" for name in classes]
    yield _lines([["stream", "t", "label", "confidence", "reason", *shares, *marked]])
    for tag, block in blocks:
        trial = [tag.trial, tag.stimulus] if marked else []
        rows = []
        for _, t, confidence, *given in block.rows(3 + len(tag.classes)).tolist():
            probabilities = map(dict(zip(tag.classes, given, strict=True)).get, classes)
            rows.append([run.name, t, tag.label, confidence, tag.reason, *probabilities, *trial])
        yield _lines(rows)


def trials_csv(run: Run) -> Iterator[str]:
    """A row for each trial and each zone of its stimulus, or one with no zone if it has none."""
    keys = ["stream", "trial", "stimulus", "start", "end"]
    measures = [field.name for field in fields(Measures)]
    yield _lines([[*keys, "zone", *measures]])
    for block in run.trials:
        trial = from_json(zlib.decompress(block.tag[1]))
        zones = trial["zones"] or {"": {}}
        yield _lines(
            [*map(trial.get, keys), name, *map(zone.get, measures)] for name, zone in zones.items()
        )


def _lines(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()
