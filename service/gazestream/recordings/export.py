"""Samples as the plain table that every command reads."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from gazestream.atomic import writing
from gazestream.core.samples import DEFAULT_FOV, TEXT_COLUMNS, Array, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.cells import FORMAT, FORMAT_COLUMN, guard
from gazestream.recordings.recording import InParts, Recording

_FIRST = ("t", "x", "y", "zone", "yaw", "pitch")
_NAMED = {"name": "recording", "subject": "subject", "label": "label"}
_MOST_HELD = 2_000_000
"""Samples."""


def to_table(samples: Samples) -> pl.DataFrame:
    """The columns that the samples have, gaze first. What is lost or unknown is null."""
    return pl.DataFrame([_series(key, getattr(samples, key)) for key in _in_order(samples)])


def as_stored(table: pl.LazyFrame, columns: list[str]) -> pl.LazyFrame:
    """The table with just these columns, empty where it lacks them, and the format's version."""
    cells = cells_of(table.collect_schema().names(), columns)
    return table.select(*cells, pl.lit(FORMAT).alias(FORMAT_COLUMN))


def widen(path: Path, columns: list[str]) -> None:
    """Rewrite a stored file for a column that came late, as `trial` does with the first marker."""
    with writing(path) as wider:
        as_stored(pl.scan_csv(path, infer_schema=False, glob=False), columns).sink_csv(wider)


def _in_order(samples: Samples) -> list[str]:
    return sorted(samples.columns(), key=lambda key: key not in _FIRST)


def _series(key: str, values: Array) -> pl.Series:
    if key == "t":
        return pl.Series(key, values, pl.Float64)
    if key in TEXT_COLUMNS:
        names = values.tolist()
        cells = {name: guard(name.encode("utf-8", "replace").decode()) for name in set(names)}
        return pl.Series(key, [cells[name] or None for name in names], pl.String)
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    values[np.isinf(values)] = np.nan
    return pl.Series(key, values, nan_to_null=True)


def write_csv(read: Callable[[], Iterator[InParts]], file: BinaryIO, every: bool = True) -> None:
    """Each recording as positions, from time 0. Several also get their name, subject and label.

    With `every`, the optional columns follow, such as the pupil and the trial.
    The header must cover all of them, so what is too long to hold is read twice.
    """
    held: list[tuple[Recording, list[Samples]]] = []
    columns: dict[str, None] = {}
    count = 0
    for recording, parts in read():
        held.append((replace(recording, samples=Samples(np.empty(0))), []))
        for part in parts:
            columns |= dict.fromkeys(_in_order(_as_positions(part[:0], recording)))
            if (count := count + len(part)) <= _MOST_HELD:
                held[-1][1].append(part)
    columns = {key: None for key in columns if every or key in (*_FIRST, "speed_kmh")}
    if "zone" in columns and "x" in columns:
        raise GazestreamError("one table cannot hold both zones and x and y")
    named = [key for key in _NAMED if len(held) > 1 and any(getattr(r, key) for r, _ in held)]
    file.write(",".join([*columns, *(_NAMED[key] for key in named)]).encode("utf-8") + b"\n")
    for recording, samples in held if count <= _MOST_HELD else read():
        names = [pl.lit(guard(getattr(recording, key) or "") or None).alias(key) for key in named]
        start = None
        for part in samples:
            start = part.t[0] if start is None else start
            # A float holds an epoch time to a few tenths of a microsecond; the rest is noise.
            part = replace(part, t=(part.t - start).round(6)) if start else part
            table = to_table(_as_positions(part, recording))
            table = table.select(*cells_of(table.columns, columns), *names)
            file.write(table.write_csv(include_header=False).encode("utf-8"))


def cells_of(present: Collection[str], wanted: Iterable[str]) -> list[pl.Expr]:
    """Selects the wanted columns, empty where a table lacks them."""
    return [pl.col(name) if name in present else pl.lit(None).alias(name) for name in wanted]


def _as_positions(samples: Samples, recording: Recording) -> Samples:
    return samples.with_positions(recording.fov or DEFAULT_FOV)
