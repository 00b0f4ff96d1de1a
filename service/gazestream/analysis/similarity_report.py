"""The page that `similarity --report` writes."""

from importlib.metadata import version

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import KernelPCA

from gazestream.analysis.reports.page import Page
from gazestream.analysis.reports.plots import (
    COLOURS,
    MOST_TICKS,
    confusion_matrix,
    panels,
    short,
    styled,
)
from gazestream.analysis.similarities import Similarities
from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.core.events import MAX_CLASSES
from gazestream.core.jit import Array
from gazestream.errors import GazestreamError
from gazestream.model.evaluation import FOLDS
from gazestream.model.splits import split

MOST_DRAWN = 1000
MARKERS = "os^DvP<X>"


def similarity_report(result: Similarities, classifier: Classifier | None = None) -> Page:
    classifier = classifier or Classifier()
    classes, labels = np.unique([r.label or "" for r in result.recordings], return_inverse=True)
    names, people = classes.tolist(), len({r.subject for r in result.recordings})
    page = Page("Similarity of scanpaths")
    page.paragraph(f"Scanpaths: {len(labels):,}. Classes: {len(names):,}. People: {people:,}.")
    usable = np.flatnonzero(~np.isnan(result.matrix.diagonal()))
    if len(usable) < len(labels):
        page.note(f"Scanpaths without gaze to compare, and not drawn: {len(labels) - len(usable)}.")
    order = usable[np.argsort(labels[usable], kind="stable")]
    drawn = order[:: max(-(-len(order) // MOST_DRAWN), 1)]
    sample = f" An even sample of {len(drawn):,} is drawn." * (len(drawn) < len(order))
    matrix = result.matrix[np.ix_(drawn, drawn)]

    if len(drawn) > 1:
        page.heading("Similarity matrix")
        caption = (
            "Each pair's similarity, ordered by class. A class of scanpaths that are alike is a "
            f"dark square. The shades span the middle 98% of the pairs.{sample}"
        )
        page.figure("matrix", _matrix(matrix, labels[drawn], names), caption)
        rows = [_class_row(matrix, labels[drawn] == i, name) for i, name in enumerate(names[:64])]
        caption = f"Mean similarity to the other scanpaths of the class, and to the rest.{sample}"
        page.table(["Class", "Scanpaths", "Within", "To the rest"], rows, caption)
    if len(drawn) > 2:
        page.heading("2-D map")
        caption = (
            "A map by classical multidimensional scaling, with 1 − similarity as the squared "
            f"distance. Scanpaths that are alike lie close together.{sample}"
        )
        page.figure("map", _map(matrix, labels[drawn], names), caption)
    page.heading("Confusion matrix")
    classified = _classification(page, result, classifier, labels, names)
    page.heading("Methods")
    page.paragraph(
        f"Scanpaths were compared with gazestream {version('gazestream')}. "
        f"{result.description} {classified}"
    )
    page.heading("Reference")
    page.paragraph(
        "Geisler, Castner, Kasneci and Kasneci (2020). A MinHash approach for fast scanpath "
        "classification. ETRA '20."
    )
    return page


def _class_row(matrix: Array, members: Array, name: str) -> list[str]:
    within = matrix[np.ix_(members, members)][~np.eye(members.sum(), dtype=bool)]
    means = [f"{v.mean():.3f}" if v.size else "" for v in (within, matrix[members][:, ~members])]
    return [name, str(members.sum()), *means]


def _classification(
    page: Page, result: Similarities, classifier: Classifier, labels: Array, names: list[str]
) -> str:
    """Add the confusion matrix, and return its sentence for the methods."""
    try:
        if not 2 <= len(names) <= MAX_CLASSES:
            raise GazestreamError(f"it needs 2 to {MAX_CLASSES} classes")
        folds = np.array(split(result.recordings, FOLDS, "people").folds)
    except GazestreamError as error:
        page.note(f"Nothing was classified, because {error}.")
        return ""
    pairs = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
    counts = np.zeros((len(names), len(names)), int)
    votes = classifier.held_out(result.matrix, labels, len(names), pairs)
    for (_, tested), shares in zip(pairs, votes, strict=True):
        np.add.at(counts, (labels[tested], shares.argmax(axis=1)), 1)
    caption = (
        f"Classes given by {classifier.description}, to people it had not seen. Accuracy is "
        f"{counts.trace() / counts.sum():.2f}; always naming the largest class would give "
        f"{counts.sum(axis=1).max() / counts.sum():.2f}."
    )
    page.figure("confusion", confusion_matrix(counts, names), caption)
    return (
        f"Scanpaths were classified by {classifier.description}, in {len(pairs)} folds with no "
        "person in both training and test."
    )


@styled
def _matrix(matrix: Array, labels: Array, names: list[str]) -> Figure:
    figure, (axes,) = panels(height=5.4, width=6.4)
    low, high = np.percentile(matrix[np.triu_indices(len(matrix), 1)], (1, 99))
    low, high = (low, high) if low < high else (0, 1)
    image = axes.imshow(matrix, "Blues", vmin=low, vmax=high, interpolation="none")
    present, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    if len(present) <= MOST_TICKS:
        middles, ticks = starts + sizes / 2 - 0.5, [short(names[i], 18) for i in present]
        axes.set_xticks(middles, ticks, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(middles, ticks)
        for edge in starts[1:] - 0.5:
            axes.axhline(edge, color="#222222", linewidth=0.5)
            axes.axvline(edge, color="#222222", linewidth=0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)
    figure.colorbar(image, label="Similarity", shrink=0.7, extend="both")
    return figure


@styled
def _map(matrix: Array, labels: Array, names: list[str]) -> Figure:
    figure, (axes,) = panels(height=4.4, width=6.4)
    scaling = KernelPCA(2, kernel="precomputed", eigen_solver="dense")
    points, size = scaling.fit_transform(matrix.astype(float) / 2), 22 if len(matrix) < 300 else 8
    marks = {}
    for i in np.unique(labels)[:MOST_TICKS]:
        x, y = points[labels == i].T
        colour, marker = COLOURS[i % len(COLOURS)], MARKERS[i % len(MARKERS)]
        marks[i] = axes.scatter(x, y, size, color=colour, marker=marker, alpha=0.8, linewidths=0)
    x, y = points[labels > max(marks)].T
    axes.scatter(x, y, size, color="#cccccc", linewidths=0, zorder=0)
    axes.set(xlabel="Dimension 1", ylabel="Dimension 2")
    axes.set_aspect("equal", "datalim")
    ticks = [short(names[i]) for i in marks]
    figure.legend(marks.values(), ticks, loc="outside right upper", ncols=1 + (len(marks) > 20))
    return figure
