"""Reading recordings, beside polars.read_csv and pymovements.

The files hold an hour at 1,000 Hz, made by repeating the rows of real ones with new times.
"""

import tempfile
import warnings
from functools import partial
from itertools import cycle
from pathlib import Path

import polars as pl

from benchmarks.harness import Figure, cpu_seconds, main
from gazestream.recordings import ReadOptions, read_dataset, read_recordings

HOUR = 3_600_000
OPTIONS = ReadOptions(screen=(1088, 1080))

# The file, its separator, the place of its time and a millisecond in that, and the samples to make.
# The widest tables get ten minutes, which is still up to 300 MB.
TABLES = {
    "t,x,y": ("lund/UH21_img_Rome.csv", ",", 0, 1e-3, HOUR),
    "Pupil Invisible": ("exports/pupil_invisible_gaze.csv", ",", 2, 10**6, HOUR),
    "SMI": ("exports/smi_begaze.txt", "\t", 0, 1000, HOUR),
    "Gazepoint": ("exports/gazepoint_all_gaze.csv", ",", 3, 1e-3, HOUR // 6),
    "Pupil Core": ("exports/pupil_core_gaze_positions.csv", ",", 0, 1e-3, HOUR // 6),
    "Tobii Pro Lab": ("exports/tobii_pro_lab.tsv", "\t", 0, 1, HOUR // 6),
}


def lengthen(source: Path, target: Path, separator: str, clock: int, ms: float, count: int) -> None:
    lines = source.read_text(encoding="utf-8").splitlines()
    header, *rows = [line.split(separator) for line in lines if not line.startswith("##")]
    if header[0] == "t":
        header, rows = header[:3], [row[:3] for row in rows]
    parts = [
        (separator.join([*row[:clock], ""]), separator.join(["", *row[clock + 1 :]]))
        for row in rows
        if len(row) > clock + 2
    ]
    with target.open("w", encoding="utf-8") as file:
        file.write(separator.join(header) + "\n")
        for i, (before, after) in zip(range(count), cycle(parts)):
            file.write(f"{before}{round(i * ms, 3)}{after}\n")


def lengthen_asc(source: Path, target: Path) -> None:
    lines = source.read_text(encoding="utf-8").splitlines()
    samples = [i for i, line in enumerate(lines) if line[:1].isdigit()]
    start = int(lines[samples[0]].split()[0])
    rests = [lines[i].partition("\t")[2] for i in samples]
    with target.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines[: samples[0]])
        file.writelines(f"{start + i}\t{rest}\n" for i, rest in zip(range(HOUR), cycle(rests)))
        file.write(f"END\t{start + HOUR} \tSAMPLES\tEVENTS\tRES\t  47.75\t  45.92\n")


def run(data: Path) -> list[Figure]:
    import pymovements

    figures = []

    def compare(work: str, ours, peer: str, theirs, repeats: int = 3) -> None:
        figures.append(Figure(work, cpu_seconds(ours), "CPU s", peer, cpu_seconds(theirs, repeats)))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.txt"
        ours = partial(read_recordings, path, OPTIONS)
        for name, (source, separator, clock, ms, count) in TABLES.items():
            lengthen(data / source, path, separator, clock, ms, count)
            theirs = partial(pl.read_csv, path, separator=separator, ignore_errors=True)
            compare(f"{name}, {count:,} rows", ours, "polars.read_csv", theirs)
        lengthen_asc(data / "exports/eyelink_bino1000_blink.asc", path)
        with warnings.catch_warnings(action="ignore"):
            theirs = partial(pymovements.gaze.from_asc, path)
            compare(f"EyeLink, two eyes, {HOUR:,} rows", ours, "pymovements", theirs, repeats=1)

    files = sorted((data / "sedentary").glob("P*.csv"))
    compare(
        f"sedentary, {len(files)} files",
        partial(read_dataset, data / "sedentary"),
        "polars.read_csv",
        lambda: [pl.read_csv(file) for file in files],
    )
    return figures


if __name__ == "__main__":
    main(run)
