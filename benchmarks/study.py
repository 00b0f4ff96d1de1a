"""`measures` beside pymovements.

Each recording is an hour of real reading, repeated, in trials of 10 s on 20 texts of 100 words.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pymovements as pm
import tomli_w

import gazestream as gs
from benchmarks.harness import Figure, command, cpu_seconds, main
from benchmarks.users import SCREEN, TEXTS, WORDS, study_settings


def an_hour(source: gs.Recording, rate: int) -> pl.DataFrame:
    t, real = np.arange(3600 * rate) / rate, source.samples
    played = real.t[0] + t % (real.t[-1] - real.t[0])
    x, y = (np.interp(played, real.t, axis).round(5) for axis in (real.x, real.y))
    trial = (t // 10).astype(int)
    table = pl.DataFrame({"t": t.round(6), "x": x, "y": y, "trial": trial}).fill_nan(None)
    return table.with_columns(stimulus=pl.Series(TEXTS).gather(trial % len(TEXTS)))


def with_pymovements(path: Path, rate: int) -> pl.DataFrame:
    """Its quickest way: I-VT, one set of words for all texts, and no trials until the end."""

    table = pl.read_csv(path).with_columns(pl.col("x") * SCREEN[0], pl.col("y") * SCREEN[1])
    table = table.with_columns(t=(pl.col("t") * 1000).round().cast(int))
    screen = pm.Experiment(*SCREEN, 53.1, 29.9, 60, "upper left", rate)
    gaze = pm.Gaze(table, screen, time_column="t", time_unit="ms", pixel_columns=["x", "y"])
    gaze.pix2deg()
    gaze.pos2vel("preceding")
    gaze.detect("ivt", minimum_duration=40)
    gaze.compute_event_properties(("location", {"position_column": "pixel"}))
    words = pl.DataFrame(WORDS, ["left", "top"], orient="row").with_row_index("word")
    words = words.with_columns(right=pl.col("left") + 192, bottom=pl.col("top") + 108)
    corners = {"start_x": "left", "start_y": "top", "end_x": "right", "end_y": "bottom"}
    corners = {f"{key}_column": name for key, name in corners.items()}
    gaze.events.map_to_aois(
        pm.stimulus.TextStimulus(words, aoi_column="word", **corners), verbose=False
    )
    fixations = gaze.events.frame.with_columns(trial=pl.col("onset") // 10_000)
    return fixations.group_by("trial", "word").agg(pl.len(), pl.sum("duration"), pl.min("onset"))


def run(data: Path, hours: int = 100) -> list[Figure]:
    source = gs.read_dataset(data / "labs" / "gazebase")[0]
    figures = []
    with tempfile.TemporaryDirectory() as name:
        (config := Path(name) / "study.toml").write_text(tomli_w.dumps(study_settings()))
        settings = gs.load_settings(config)
        for rate, count in (60, hours), (1000, max(hours // 50, 1)):
            paths = [Path(name) / f"{rate}-{number}.csv" for number in range(count)]
            (table := an_hour(source, rate)).write_csv(paths[0])
            for path in paths[1:]:
                path.hardlink_to(paths[0])
            seconds, megabytes = command("measures", *paths, "--config", config)
            work = f"measures, {count} hours at {rate} Hz"
            figures += [Figure(work, seconds, "CPU s"), Figure(work, megabytes, "MB")]
            table.head(600 * rate).write_csv(short := Path(name) / "short.csv")
            ours = cpu_seconds(lambda: gs.measures(gs.read_recordings(short), settings))
            with warnings.catch_warnings(action="ignore"):
                theirs = cpu_seconds(partial(with_pymovements, short, rate), repeats=1)
            figures.append(Figure(f"10 minutes at {rate} Hz", ours, "CPU s", "pymovements", theirs))
    return figures


if __name__ == "__main__":
    main(run)
