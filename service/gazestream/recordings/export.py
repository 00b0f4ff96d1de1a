"""Samples as the plain table that every command reads."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import polars as pl

from gazestream.core.samples import TEXT_COLUMNS, Array, Samples, join
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.cells import guard
from gazestream.recordings.recording import Recording


def to_table(samples: Samples) -> pl.DataFrame:
    """The columns that the samples have, gaze first. What is lost or unknown is null."""
    columns = samples.columns()
    order = sorted(columns, key=lambda key: key not in ("t", "x", "y", "zone", "yaw", "pitch"))
    return pl.DataFrame([_series(key, columns[key]) for key in order])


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


def write_csv(recordings: Sequence[Recording], file: BinaryIO) -> None:
    """Each recording from time 0. Several also get their name, subject and label."""
    if len({recording.samples.zone is None for recording in recordings}) > 1:
        raise GazestreamError("one table cannot hold both zones and x and y")
    counts = [len(recording.samples) for recording in recordings]
    starts = np.repeat([recording.samples.t[0] for recording in recordings], counts)
    table = to_table(join([recording.samples for recording in recordings]))
    # A float holds an epoch time to a few tenths of a microsecond, so further digits are noise.
    table = table.with_columns((pl.col("t") - starts).round(6) if starts.any() else pl.col("t"))
    if len(recordings) > 1:
        rows = np.repeat(np.arange(len(recordings)), counts)
        for column, key in [("recording", "name"), ("subject", "subject"), ("label", "label")]:
            cells = [guard(getattr(recording, key) or "") or None for recording in recordings]
            if any(cells):
                table = table.with_columns(pl.Series(column, cells, pl.String).gather(rows))
    for number, part in enumerate(table.iter_slices(100_000)):
        file.write(part.write_csv(include_header=not number).encode("utf-8"))
