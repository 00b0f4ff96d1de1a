"""The figures of a similarity matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from sklearn.decomposition import KernelPCA

from gazestream.analysis.reports.labels import shorten
from gazestream.analysis.reports.plots import COLOURS, MOST_TICKS, name_points, panels, styled
from gazestream.core.samples import Array

MAX_ROW_LABELS = 50
MARKERS = "os^DvP<X>"


class Shown(NamedTuple):
    """The scanpaths that are drawn, ordered by class."""

    matrix: Array
    labels: Array
    """Each one's index into `classes`."""
    classes: list[str]
    names: list[str]
    numbers: Sequence[int]
    """Each one's row in the report's table of scanpaths."""


@styled
def similarity_matrix(shown: Shown) -> Figure:
    """Columns are labelled by class, and rows by scanpath."""
    figure, (axes,) = panels(height=6)
    count = len(shown.names)
    low, high = np.percentile(shown.matrix[np.triu_indices(count, 1)], (1, 99))
    low, high = (low, high) if low < high else (0, 1)
    image = axes.imshow(shown.matrix, "Blues", vmin=low, vmax=high, interpolation="none")
    present, starts, sizes = np.unique(shown.labels, return_index=True, return_counts=True)
    axes.set_xticks([])
    if len(present) <= MOST_TICKS:
        middles, classes = starts + sizes / 2 - 0.5, [shown.classes[i] for i in present]
        axes.set_xticks(
            middles, shorten(classes, 18), rotation=45, ha="right", rotation_mode="anchor"
        )
        for edge in starts[1:] - 0.5:
            axes.axhline(edge, color="#222222", linewidth=0.5)
            axes.axvline(edge, color="#222222", linewidth=0.5)
    rows = range(0, count, -(-count // MAX_ROW_LABELS))
    names = shorten([shown.names[i] for i in rows], 22)
    ticks = [f"{shown.numbers[i]}. {name}" for i, name in zip(rows, names, strict=True)]
    axes.set_yticks(rows, ticks, size=8.5 if len(rows) <= 24 else 6)
    axes.tick_params("x", length=0)
    axes.spines[:].set_visible(True)
    figure.colorbar(image, label="Similarity", shrink=0.7, extend="both")
    return figure


@styled
def similarity_map(shown: Shown) -> Figure:
    figure, (axes,) = panels(height=4.8)
    scaling = KernelPCA(2, kernel="precomputed", eigen_solver="dense")
    points = scaling.fit_transform(shown.matrix.astype(float) / 2)
    size = 22 if len(points) < 300 else 8
    keyed = np.unique(shown.labels)[:MOST_TICKS]
    names, marks = np.array(shown.names, object), []

    def scatter(members: Array, colour: str, marker: str) -> None:
        x, y = points[members].T
        marks.append(axes.scatter(x, y, size, color=colour, marker=marker, alpha=0.8, linewidths=0))
        name_points(marks[-1], names[members].tolist())

    if (rest := shown.labels > keyed[-1]).any():
        scatter(rest, "#cccccc", "o")
    for i in keyed:
        scatter(shown.labels == i, COLOURS[i % len(COLOURS)], MARKERS[i % len(MARKERS)])
    gaps = KDTree(points).query(points, 2)[0][:, 1]  # to the nearest other point
    for i in np.flatnonzero(gaps > 0.025 * np.ptp(points, axis=0).max()).tolist():
        axes.annotate(str(shown.numbers[i]), points[i], (3, 2), textcoords="offset points", size=6)
    axes.set(xlabel="Dimension 1", ylabel="Dimension 2")
    axes.set_aspect("equal", "datalim")
    classes = shorten([shown.classes[i] for i in keyed])
    columns = 1 + (len(keyed) > 20)
    figure.legend(marks[-len(keyed) :], classes, loc="outside right upper", ncols=columns)
    return figure
