"""Samples as the plain table that every command reads."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import polars as pl

from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError
from gazestream.recordings.formats.cells import guard
from gazestream.recordings.recording import Recording


def to_table(parts: Sequence[Samples]) -> pl.DataFrame:
    """`t,x,y` or `t,zone`, and `speed_kmh`. What is lost or unknown is null."""

    def joined(name: str) -> Array:
        columns = [(getattr(samples, name), len(samples)) for samples in parts]
        return np.concatenate([np.full(n, np.nan) if a is None else a for a, n in columns])

    zones = parts[0].zone is not None
    columns = [pl.Series("t", joined("t"), pl.Float64)]
    if zones:
        names = joined("zone").tolist()
        cells = {
            zone: guard(zone.encode("utf-8", "replace").decode("utf-8")) for zone in set(names)
        }
        columns.append(pl.Series("zone", [cells[zone] or None for zone in names], pl.String))
    for name in ["speed_kmh"] if zones else ["x", "y", "speed_kmh"]:
        with np.errstate(over="ignore"):
            values = joined(name).astype(np.float32)
        values[np.isinf(values)] = np.nan
        columns.append(pl.Series(name, values, nan_to_null=True))
    return pl.DataFrame(columns)


def write_csv(recordings: Sequence[Recording], file: BinaryIO) -> None:
    """Each recording from time 0. Several also get their name, subject and label."""
    if len({recording.samples.zone is None for recording in recordings}) > 1:
        raise GazestreamError("one table cannot hold both zones and x and y")
    counts = [len(recording.samples) for recording in recordings]
    starts = np.repeat([recording.samples.t[0] for recording in recordings], counts)
    table = to_table([recording.samples for recording in recordings])
    # A float holds an epoch time to a few tenths of a microsecond, so further digits are noise.
    table = table.with_columns((pl.col("t") - starts).round(6) if starts.any() else pl.col("t"))
    if table["speed_kmh"].null_count() == len(table):
        table = table.drop("speed_kmh")
    if len(recordings) > 1:
        rows = np.repeat(np.arange(len(recordings)), counts)
        for column, key in [("recording", "name"), ("subject", "subject"), ("label", "label")]:
            cells = [guard(getattr(recording, key) or "") or None for recording in recordings]
            if any(cells):
                table = table.with_columns(pl.Series(column, cells, pl.String).gather(rows))
    for number, part in enumerate(table.iter_slices(100_000)):
        file.write(part.write_csv(include_header=not number).encode("utf-8"))
