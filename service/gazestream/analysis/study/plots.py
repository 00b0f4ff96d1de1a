"""The figures of `quality --report`."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import PercentFormatter
from scipy.ndimage import gaussian_filter

from gazestream.analysis.reports.labels import shorten
from gazestream.analysis.reports.plots import COLOURS, name_points, panels, styled
from gazestream.analysis.scanpaths.areas import outline
from gazestream.analysis.study.quality import QualityRow, TrialQuality
from gazestream.core.samples import Array

FIGURES = {
    "rate_hz": "Rate (Hz)",
    "lost": "Lost",
    "precision_deg": "Precision (°)",
    "accuracy_deg": "Accuracy (°)",
}
BLUR_DEG = 1.0
MOST_SCANPATHS, MOST_FIXATIONS, MOST_NAMED_ZONES = 16, 100, 12
_CELLS = 108, 192


@styled
def quality_of_people(people: dict[str, list[QualityRow]], keys: Sequence[str]) -> Figure:
    """A panel for each figure, a row for each person and a point for each trial."""
    figure, all_axes = panels(1, len(keys), height=0.9 + 0.22 * len(people), sharey=True)
    for axes, key in zip(all_axes, keys, strict=True):
        points = [
            (value, place, row.trial or row.recording)
            for place, rows in enumerate(people.values())
            for row in rows
            if (value := getattr(row, key)) is not None
        ]
        x, y, names = zip(*points, strict=True) if points else ((), (), ())
        dots = axes.scatter(
            x, y, 16, alpha=0.6, linewidths=0, clip_on=False, rasterized=len(x) > 2000
        )
        if len(x) <= 2000:
            name_points(dots, names)
        axes.set(xlabel=FIGURES[key], xlim=(0, 1.08 * max(x, default=0) or 0.01))
        axes.grid(axis="y", color="#e6e6e6")
        axes.set_axisbelow(True)
        axes.locator_params("x", nbins=4)
        if key == "lost":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    all_axes[0].set_yticks(range(len(people)), shorten(list(people)))
    all_axes[0].set_ylim(len(people) - 0.5, -0.5)
    return figure


@styled
def stimulus_maps(trials: Sequence[TrialQuality], picture: Array | None) -> Figure:
    """A heat map of the time in fixations, and beside it the scanpaths."""
    width, height = trials[0].view.fov
    aspect = min(max(height / width, 0.3), 1.5)
    figure, (heat, paths) = panels(1, 2, height=0.4 + 3.5 * aspect)
    start, end, x, y = np.concatenate([trial.fixations for trial in trials]).T
    time = np.histogram2d(y, x, _CELLS, ((0, 1), (0, 1)), weights=end - start)[0]
    time = gaussian_filter(time, np.divide(_CELLS, (height, width)) * BLUR_DEG, mode="constant")
    shade = time / (time.max() or 1)
    for axes, title in (heat, "Time in fixations"), (paths, "Scanpaths"):
        if picture is not None:
            axes.imshow(picture, extent=(0, 1, 1, 0), interpolation="none")
        _draw_zones(axes, trials[0], named=axes is heat)
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#bbbbbb")
    colours = colormaps["YlOrRd"](shade, 0.8 * shade**0.5)
    heat.imshow(colours, extent=(0, 1, 1, 0), interpolation="bilinear")
    for number, trial in enumerate(trials[:: -(-len(trials) // MOST_SCANPATHS)]):
        start, end, x, y = trial.fixations[:MOST_FIXATIONS].T
        colour = COLOURS[number % len(COLOURS)]
        paths.plot(x, y, color=colour, linewidth=0.5, alpha=0.7)
        paths.scatter(x, y, 60 * (end - start).clip(0, 2), colour, alpha=0.6, linewidths=0)
    for axes in heat, paths:
        axes.set(xlim=(0, 1), ylim=(1, 0), aspect=aspect)
    return figure


def _draw_zones(axes: Axes, trial: TrialQuality, named: bool) -> None:
    zones = [z for z in trial.zones if z.drawn and z.exists_in(trial.row.stimulus)]
    outlines = [outline(trial.view.in_fractions(zone)) for zone in zones]
    for corners in outlines:
        axes.add_patch(Polygon(corners, fill=False, color=COLOURS[0], linewidth=0.6))
    if named and len(zones) <= MOST_NAMED_ZONES:
        for corners, name in zip(outlines, shorten([z.name for z in zones], 14), strict=True):
            x, y = corners.min(axis=0).clip(0.005)
            label = axes.text(x, y, name, va="top", size=6, clip_on=True)
            label.set_bbox({"color": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0})
