"""The page that `similarity --report` writes."""

from importlib.metadata import version

import numpy as np

from gazestream.analysis.reports import similarity_plots as plots
from gazestream.analysis.reports.page import Page
from gazestream.analysis.reports.plots import confusion_matrix
from gazestream.analysis.similarities import Similarities
from gazestream.analysis.similarity.classifiers import Classifier
from gazestream.core.events import MAX_CLASSES
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.evaluation import FOLDS
from gazestream.model.splits import split

MAX_DRAWN = 1000
NEAREST = ("Nearest", "Second", "Third")


def similarity_report(result: Similarities, classifier: Classifier | None = None) -> Page:
    classifier = classifier or Classifier()
    distinct, labels = np.unique([r.label or "" for r in result.recordings], return_inverse=True)
    classes, people = distinct.tolist(), len({r.subject for r in result.recordings})
    page = Page("Similarity of scanpaths")
    page.paragraph(f"Scanpaths: {len(labels):,}. Classes: {len(classes):,}. People: {people:,}.")
    page.paragraph("The last table lists every scanpath, with those most like it.")
    blank = np.isnan(result.matrix.diagonal())
    if blank.any():
        page.note(f"Scanpaths without gaze to compare, which are listed last: {blank.sum()}.")
    order = np.lexsort((labels, blank))
    usable = order[~blank[order]]
    step = max(-(-len(usable) // MAX_DRAWN), 1)
    drawn, names = usable[::step], result.names
    shown = plots.Shown(
        result.matrix[np.ix_(drawn, drawn)],
        labels[drawn],
        classes,
        [names[i] for i in drawn],
        range(1, len(usable) + 1, step),
    )
    _figures(page, shown, f" An even sample of {len(drawn):,} is drawn." * (step > 1))
    page.heading("Confusion matrix")
    classified = _classification(page, result, classifier, labels, classes)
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
    page.heading("Each scanpath and its nearest")
    _nearest_table(page, result, order)
    return page


def _figures(page: Page, shown: plots.Shown, sampling: str) -> None:
    if len(shown.names) > 1:
        page.heading("Similarity matrix")
        caption = (
            "Each pair's similarity, ordered by class and numbered as in the last table. "
            "A class of scanpaths that are alike is a dark square. The shades span the middle 98% "
            f"of the pairs.{sampling}"
        )
        page.figure("matrix", plots.similarity_matrix(shown), caption)
        rows = [
            _class_row(shown.matrix, shown.labels == i, shown.classes[i])
            for i in np.unique(shown.labels)
        ]
        caption = f"Mean similarity to the other scanpaths of the class, and to the rest.{sampling}"
        page.table(["Class", "Scanpaths", "Within", "To the rest"], rows, caption)
    if len(shown.names) > 2:
        page.heading("2-D map")
        caption = (
            "Scanpaths that are alike lie close together. Point at one for its name; a number, "
            "where it fits, is its row in the last table. This is classical multidimensional "
            "scaling, with 1 − similarity as the squared distance."
        )
        page.figure("map", plots.similarity_map(shown), caption + sampling)


def _nearest_table(page: Page, result: Similarities, order: Array) -> None:
    names, rows = result.names, []
    count = min(len(NEAREST), len(order) - 1)
    for number, i in enumerate(order, 1):
        alike, recording = np.nan_to_num(result.matrix[i], nan=-1), result.recordings[i]
        alike[i] = -1
        cells = []
        for _ in range(count):  # much quicker than sorting a long row
            j = alike.argmax()
            cells.append(f"{names[j]} ({alike[j]:.3f})" if alike[j] >= 0 else "")
            alike[j] = -1
        rows.append([number, names[i], recording.label or "", recording.subject or "", *cells])
    header = ["No.", "Scanpath", "Class", "Person", *NEAREST[:count]]
    page.table(header, rows, "Every scanpath, with those most like it and their similarity.")


def _class_row(matrix: Array, members: Array, name: str) -> list[str]:
    within = matrix[np.ix_(members, members)][~np.eye(members.sum(), dtype=bool)]
    means = [f"{v.mean():.3f}" if v.size else "" for v in (within, matrix[members][:, ~members])]
    return [name, str(members.sum()), *means]


def _classification(
    page: Page, result: Similarities, classifier: Classifier, labels: Array, classes: list[str]
) -> str:
    """Add the confusion matrix, and return its sentence for the methods."""
    try:
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise GazestreamError(f"it needs 2 to {MAX_CLASSES} classes")
        folds = split(result.recordings, FOLDS, "people").tested
    except GazestreamError as error:
        page.note(f"Nothing was classified, because {error}.")
        return ""
    pairs = [(np.flatnonzero(~tested), np.flatnonzero(tested)) for tested in folds]
    counts = np.zeros((len(classes), len(classes)), int)
    votes = classifier.held_out(result.matrix, labels, len(classes), pairs)
    for (_, tested), shares in zip(pairs, votes, strict=True):
        np.add.at(counts, (labels[tested], shares.argmax(axis=1)), 1)
    caption = (
        f"Classes given by {classifier.description}, to people it had not seen. Accuracy is "
        f"{counts.trace() / counts.sum():.2f}; always naming the largest class would give "
        f"{counts.sum(axis=1).max() / counts.sum():.2f}."
    )
    page.figure("confusion", confusion_matrix(counts, classes), caption)
    return (
        f"Scanpaths were classified by {classifier.description}, in {len(pairs)} folds with no "
        "person in both training and test."
    )
