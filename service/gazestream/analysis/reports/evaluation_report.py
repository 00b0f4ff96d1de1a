"""`evaluate --report`: the figures of an evaluation as one page."""

from os import PathLike
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gazestream.analysis.reports.labels import shorten
from gazestream.analysis.reports.page import Page
from gazestream.analysis.reports.plots import MOST_TICKS, confusion_matrix, panels, styled
from gazestream.model import metrics
from gazestream.model.evaluation import Evaluation, dataset_rows
from gazestream.model.protocols import Outcomes


def write_report(found: Evaluation, split: str, path: str | PathLike[str]) -> None:
    summary, page = found.summary(), Page("Evaluation")
    protocols = {f"Cold, {found.window:g} s": found.cold}
    rows = [summary]
    if found.switching is not None:
        protocols["Switching"] = found.switching
        rows.append(summary["switching"])
    (page.paragraph if found.held_out in ("datasets", "people", "test set") else page.note)(
        f"{len(found.classes)} classes, {len(summary['by_subject'])} people tested; {split}."
    )
    page.table(
        [
            "",
            "Scored",
            "Accuracy",
            "95% interval",
            "Macro F1",
            "Calibration error",
            "Answered",
            "Right",
        ],
        ([name, *_cells(row)] for name, row in zip(protocols, rows, strict=True)),
        "Accuracy scores the most probable class, whether or not the model gives it as a label. "
        "The interval takes people as the units. A cold window is a fresh stream; in switching, "
        "each person's activity changes every minute, and every second is scored.",
    )
    if live := summary.get("switching"):
        delay = "over a minute" if live["median_delay"] is None else f"{live['median_delay']:g} s"
        page.paragraph(
            f"In switching, the label changes {live['label_changes_a_minute']:.2f} times a minute, "
            f"and the median delay after a real switch is {delay}."
        )
    if "by_dataset" in summary:
        page.table(
            ["Data set", "Class", "Windows", "Right", "Wrong", "No label"],
            dataset_rows(summary),
            "The labels of cold windows. The mean is over data sets, then over classes.",
        )
    counts = np.array(summary["confusion"])
    page.figure("confusion", confusion_matrix(counts, found.classes), "Cold windows, by class.")
    page.figure(
        "calibration",
        _calibration(protocols),
        "Left: on the diagonal, confidence means what it says. Right: accuracy if only the most "
        "confident windows are answered; the dot is the model's own abstention.",
    )
    if found.lengths:
        caption = "The same models, on cold windows of each length, with 95% intervals."
        page.figure("length", _by_length(found.lengths), caption)
    caption = "Accuracy on each person's cold windows. The line is that of all."
    page.figure("people", _by_person(summary["by_subject"], summary["accuracy"]), caption)
    page.save(path)


def _cells(row: dict[str, Any]) -> list[str]:
    interval = "{:.3f} to {:.3f}".format(*row["interval"]) if row["interval"] else "–"
    right = f"{row['answered_accuracy']:.3f}" if row["coverage"] else "–"
    accuracy, f1, error = (f"{row[k]:.3f}" for k in ("accuracy", "macro_f1", "calibration_error"))
    return [f"{row['windows']:,}", accuracy, interval, f1, error, f"{row['coverage']:.0%}", right]


@styled
def _calibration(protocols: dict[str, Outcomes]) -> Figure:
    figure, (left, right) = panels(1, 2)
    left.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=1)
    for name, outcomes in protocols.items():
        confidence, accuracy, _ = metrics.reliability(outcomes).T
        left.plot(confidence, accuracy, "o-", markersize=4, label=name)
        order = np.argsort(-outcomes.probabilities.max(axis=1))
        answered = np.unique(np.linspace(1, len(order), 100).astype(int))
        hits = np.cumsum((outcomes.guess == outcomes.truth)[order])[answered - 1]
        (line,) = right.plot(answered / len(order), hits / answered)
        if len(own := outcomes[outcomes.reason == 0]):
            right.plot(
                len(own) / len(outcomes), metrics.accuracy(own) or 0, "o", c=line.get_color()
            )
    left.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1.02), ylim=(0, 1.02))
    right.set(xlabel="Share answered", ylabel="Accuracy of the answers", xlim=(0, 1.02))
    left.legend()
    return figure


@styled
def _by_length(lengths: dict[float, Outcomes]) -> Figure:
    figure, (axes,) = panels(height=2.6, width=5)
    seconds = list(lengths)
    accuracy = np.array([metrics.accuracy(outcomes) for outcomes in lengths.values()], float)
    low, high = np.array([metrics.interval(t) or (np.nan, np.nan) for t in lengths.values()]).T
    axes.fill_between(seconds, low, high, alpha=0.2)
    axes.plot(seconds, accuracy, "o-", markersize=4)
    axes.set(xscale="log", xlabel="Window (s)", ylabel="Accuracy", ylim=(0, 1.02))
    axes.set_xticks(seconds, [f"{length:g}" for length in seconds])
    axes.minorticks_off()
    return figure


@styled
def _by_person(accuracy: dict[str, float], overall: float) -> Figure:
    figure, (axes,) = panels(height=2.8)
    names = sorted(accuracy, key=accuracy.__getitem__)
    axes.bar(range(len(names)), [accuracy[name] for name in names])
    axes.axhline(overall, color="#222222", linewidth=1)
    named = names if len(names) <= MOST_TICKS else []
    axes.set_xticks(range(len(named)), shorten(named, 12), rotation=90)
    axes.set(ylabel="Accuracy", xlabel="Person", ylim=(0, 1.02))
    return figure
