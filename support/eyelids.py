"""The public recordings of eyelids, as a driver who looks at the road would send them."""

from pathlib import Path

import numpy as np
import polars as pl

from gazestream import Samples


def on_the_road(t, eyelid) -> Samples:
    return Samples(t, zone=np.full(len(t), "forward", object), eyelid=eyelid)


def acted(data: Path) -> dict[str, Samples]:
    """Acted closures, blinks and squints. The eyelid is the mean of the measured eyes, in mm."""
    found = {}
    for path in sorted((data / "eyelids" / "eyelid_fusion").glob("P*.csv")):
        table = pl.read_csv(path, infer_schema_length=None).fill_nan(None)
        eyelid = table.select("left_mm", "right_mm").mean_horizontal()
        found[path.stem] = on_the_road(table["t"].to_numpy(), eyelid.to_numpy())
    return found


def closures(samples: Samples) -> list[tuple[float, float]]:
    """With hindsight: where every sample of a second or more is under 30% of the open level."""
    shut = samples.eyelid < 0.3 * np.nanpercentile(samples.eyelid, 90)
    runs = np.flatnonzero(np.diff(np.r_[0, shut, 0])).reshape(-1, 2)
    spans = [(samples.t[first], samples.t[after - 1]) for first, after in runs]
    return [(start, end) for start, end in spans if end - start >= 1]


def aspect_ratios(data: Path) -> dict[tuple[str, str], np.ndarray]:
    """Four minutes at 1 Hz, for each person and label."""
    folder = data / "eyelids" / "rldd_ear_1hz"
    return {
        (row["subject"], row["label"]): pl.read_csv(folder / row["path"])["ear"].to_numpy()
        for row in pl.read_csv(folder / "manifest.csv").iter_rows(named=True)
    }
