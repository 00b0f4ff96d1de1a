"""The page that `quality --report` writes."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from gazestream.analysis.reports.page import Page
from gazestream.analysis.study import plots
from gazestream.analysis.study.quality import QualityRow, TrialQuality
from gazestream.core.samples import Array

PEOPLE_A_FIGURE = 40
MOST_STIMULI = 200
PICTURE_PIXELS = 720
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")
_FORMATS = {
    "rate_hz": "{:.1f}",
    "lost": "{:.1%}",
    "precision_deg": "{:.3f}",
    "accuracy_deg": "{:.2f}",
}


def quality_report(trials: Sequence[TrialQuality], folders: Sequence[Path] = ()) -> Page:
    """`folders` may hold the stimuli's pictures, also in a folder `stimuli` or `pictures`."""
    rows, people = [trial.row for trial in trials], dict[str, list[QualityRow]]()
    for row in rows:
        people.setdefault(row.subject or row.recording, []).append(row)
    keys = [key for key in _FORMATS if any(getattr(row, key) is not None for row in rows)]
    page = Page("Data quality")
    page.paragraph(f"People: {len(people):,}. Trials: {len(rows):,}.")
    page.heading("Each person")
    names = list(people)
    for at in range(0, len(names), PEOPLE_A_FIGURE):
        some = {name: people[name] for name in names[at : at + PEOPLE_A_FIGURE]}
        caption = "A point for each trial. Point at one for its name."
        page.figure("quality", plots.quality_of_people(some, keys), caption)
    page.table(
        ["Person", "Trials", "Seconds", *(plots.FIGURES[key] for key in keys), "Most lost"],
        [_summary(name, own, keys) for name, own in [*people.items(), ("Everyone", rows)]],
        "The mean over trials, and the loss of the worst trial.",
    )
    _stimuli(page, trials, _pictures(folders))
    page.heading("Methods")
    page.paragraph(
        f"Data quality was measured with gazestream {version('gazestream')}. Loss is the share of "
        "time without gaze, missing samples included. Precision is the root mean square of the "
        "distance between successive samples within fixations. Accuracy is the mean, over targets "
        "that stood still, of the distance from the target to the median gaze in the last 70% of "
        "its time."
    )
    return page


def _summary(name: str, rows: Sequence[QualityRow], keys: Sequence[str]) -> list[object]:
    means = []
    for key in keys:
        values = [value for row in rows if (value := getattr(row, key)) is not None]
        means.append(_FORMATS[key].format(np.mean(values)) if values else "–")
    seconds, worst = sum(row.duration_s for row in rows), max(row.lost for row in rows)
    return [name, len(rows), f"{seconds:,.1f}", *means, f"{worst:.1%}"]


def _stimuli(page: Page, trials: Sequence[TrialQuality], pictures: dict[str, Path]) -> None:
    stimuli: dict[str, list[TrialQuality]] = {}
    for trial in trials:
        if len(trial.fixations):
            stimuli.setdefault(trial.row.stimulus or "", []).append(trial)
    if stimuli:
        page.heading("Each stimulus")
    if len(stimuli) > MOST_STIMULI:
        page.note(f"Only the first {MOST_STIMULI} of {len(stimuli):,} stimuli are drawn.")
    for name, own in list(stimuli.items())[:MOST_STIMULI]:
        page.heading(name or "No stimulus named", 3)
        picture = None
        if path := pictures.get(PureWindowsPath(name).name.casefold()):
            try:
                picture = _read_picture(path)
            except (OSError, ValueError, Image.DecompressionBombError):
                page.note(f"{path.name} cannot be read as a picture.")
        caption = (
            f"Trials: {len(own):,}. The heat map is blurred by {plots.BLUR_DEG:g}°. Up to "
            f"{plots.MOST_SCANPATHS} scanpaths are drawn, each with up to {plots.MOST_FIXATIONS} "
            "fixations, whose area shows their duration."
        )
        page.figure("stimulus", plots.stimulus_maps(own, picture), caption)


def _pictures(folders: Sequence[Path]) -> dict[str, Path]:
    """By name, with or without its suffix. A stimulus's name is never used as a path."""
    found: dict[str, Path] = {}
    for folder in dict.fromkeys(folders):
        for place in folder, folder / "stimuli", folder / "pictures":
            for path in sorted(place.iterdir()) if place.is_dir() else ():
                if path.suffix.lower() in _SUFFIXES:
                    found.setdefault(path.name.casefold(), path)
                    found.setdefault(path.stem.casefold(), path)
    return found


def _read_picture(path: Path) -> Array:
    with Image.open(path) as image:
        image.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
        return np.asarray(image.convert("RGBA"))
