"""How a model does on gaze that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, cpu_count, delayed

from gazestream.core.classify.decision import REASONS
from gazestream.core.classify.model import Model
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.errors import GazestreamError
from gazestream.model import metrics
from gazestream.model.corpus import MIN_WINDOW, Corpus, labelled
from gazestream.model.fit.progress import Progress, between, unreported
from gazestream.model.protocols import Outcomes, cold, switches
from gazestream.model.splits import By, Split, split
from gazestream.model.training import train
from gazestream.model.windows import duration
from gazestream.recordings import Recording

FOLDS = 6


@dataclass(frozen=True)
class Evaluation:
    classes: tuple[str, ...]
    window: float
    held_out: str
    """`datasets`, `people`, `recordings`, `time` or `test set`."""
    cold: Outcomes
    switching: Outcomes | None = None
    lengths: dict[float, Outcomes] = field(default_factory=dict)
    """Cold windows of several lengths, the usual one among them, scored by the same models."""

    def summary(self) -> dict[str, Any]:
        """The figures, as `evaluate --json` prints them."""
        found = {"held_out": self.held_out, "window": self.window, "classes": list(self.classes)}
        found |= _figures(self.cold)
        if len(set(self.cold.dataset)) > 1:
            found["by_dataset"] = metrics.by_dataset(self.cold, self.classes)
        if self.switching is not None:
            found["switching"] = _figures(self.switching) | {
                "changes_a_minute": metrics.changes_a_minute(self.switching, answered=False),
                "label_changes_a_minute": metrics.changes_a_minute(self.switching, answered=True),
                "median_delay": metrics.median_delay(self.switching),
            }
        if self.lengths:
            found["by_length"] = {f"{k:g}": metrics.accuracy(v) for k, v in self.lengths.items()}
        return found


def dataset_rows(summary: dict[str, Any]) -> list[list[str]]:
    """As text: data set, class, windows, and the shares right, wrong and without a label."""
    found = summary["by_dataset"]
    rows = [(name, label, own) for name in found for label, own in found[name].items()]
    return [
        [name, label, f"{own['windows']:,}"]
        + [f"{v:.3f}" for v in (own["right"], own["wrong"], abs(1 - own["right"] - own["wrong"]))]
        for name, label, own in [*rows, ("mean", "", summary)]
    ]


def _figures(outcomes: Outcomes) -> dict[str, Any]:
    answered = outcomes[outcomes.reason == 0]
    return {
        "windows": len(outcomes),
        "accuracy": metrics.accuracy(outcomes),
        "interval": metrics.interval(outcomes),
        "macro_f1": metrics.macro_f1(outcomes),
        "confusion": metrics.confusion(outcomes).tolist(),
        "calibration_error": metrics.calibration_error(outcomes),
        "coverage": len(answered) / len(outcomes),
        "answered_accuracy": metrics.accuracy(answered),
        **metrics.right_and_wrong(outcomes),
        "abstained": Counter(REASONS[reason] for reason in outcomes.reason if reason),
        "by_subject": metrics.by_subject(outcomes),
    }


def evaluate(
    recordings: Sequence[Recording],
    test: Sequence[Recording] | None = None,
    window: float | None = None,
    *,
    by: By | None = None,
    switching: bool = False,
    lengths: Sequence[float] = (),
    rules: Rules | None = None,
    general: bool = False,
    foreign: Sequence[Recording] = (),
    progress: Progress = unreported,
) -> Evaluation:
    """Train as `train` does, once for each fold, or once if there is a `test` set."""
    corpus = Corpus.of(recordings, window, rules, general)
    if test is None:
        folds = outer_split(corpus.recordings, by)
        pairs, held_out = list(folds), str(folds.by)
    else:
        check_unseen(recordings, test, corpus.classes, general)
        pairs, held_out = [(list(corpus.recordings), list(test))], "test set"
    done = [0.0] * len(pairs)

    def fold(index: int) -> Evaluation:
        def report(share: float) -> None:
            done[index] = share
            progress(sum(done) / len(done))

        training, unseen = pairs[index]
        model = train(
            training,
            corpus.window,
            rules=rules,
            general=general,
            foreign=foreign,
            progress=between(0, 0.9, report),
        )
        found = evaluate_model(model, unseen, switching=switching, lengths=lengths, rules=rules)
        report(1)
        return found

    # Threads are enough, as the engine and the SVM run without Python's lock.
    workers = Parallel(min(cpu_count(only_physical_cores=True), len(pairs)), prefer="threads")
    parts: list[Evaluation] = workers(delayed(fold)(index) for index in range(len(pairs)))
    live = [part.switching for part in parts if part.switching is not None]
    tried = sorted({length for part in parts for length in part.lengths})
    others = {k: [p.lengths[k] for p in parts if k in p.lengths] for k in tried}
    return Evaluation(
        corpus.classes,
        corpus.window,
        held_out,
        Outcomes.join(part.cold for part in parts),
        Outcomes.join(live) if live else None,
        {length: Outcomes.join(outcomes) for length, outcomes in others.items()},
    )


def outer_split(recordings: Sequence[Recording], by: By | None = None) -> Split:
    """People are held out, or one person's recordings. Anything weaker must be asked for."""
    alone = len({recording.subject for recording in recordings}) == 1
    try:
        count = len(recordings) if by == "datasets" else FOLDS  # each data set in turn
        return split(recordings, count, by or ("recordings" if alone else "people"))
    except GazestreamError as error:
        if by:
            raise
        raise GazestreamError(
            f"{'there is only one person, and ' * alone}{error}. Record more, or accept a figure "
            f"that says nothing of new people with --split {'time' if alone else 'recordings'}"
        ) from None


def evaluate_model(
    model: Model,
    recordings: Sequence[Recording],
    window: float | None = None,
    *,
    switching: bool = False,
    lengths: Sequence[float] = (),
    rules: Rules | None = None,
    progress: Progress = unreported,
) -> Evaluation:
    """Try a model that is already trained. It is for the caller to know that the people are new."""
    recordings, engine = labelled(recordings), Engine(model, rules)
    _known(recordings, model.classes)
    window = model.card.window if window is None else window
    if not window > 0:
        raise GazestreamError(f"the window is {window:g} s; it must be above 0")
    longest = max(duration(recording.samples) for recording in recordings)
    others = [length for length in lengths if length <= longest + 1 and length != window]
    outcomes = {}
    for length in [window, *others]:
        outcomes[length] = cold(engine, recordings, length)
        progress(len(outcomes) / (len(others) + 1 + switching))
    live = switches(engine, recordings) if switching else None
    by_length = dict(sorted(outcomes.items())) if lengths else {}
    return Evaluation(model.classes, window, "test set", outcomes[window], live, by_length)


def check_unseen(
    recordings: Sequence[Recording],
    test: Sequence[Recording],
    classes: Sequence[str],
    general: bool = False,
) -> None:
    """A test set has other people, no other classes, and the same kind of source."""
    if shared := sorted({str(r.subject) for r in recordings} & {r.subject for r in test}):
        raise GazestreamError(
            f"{', '.join(shared[:5])} would be in both training and test; "
            "if they are different people, give them different subject names, or use --local-ids"
        )
    _known(test, classes)
    Corpus.of([*recordings, *test], MIN_WINDOW, general=general)


def _known(recordings: Sequence[Recording], classes: Sequence[str]) -> None:
    for recording in recordings:
        if recording.label not in classes:
            raise GazestreamError(
                f"{recording.name} is labelled {recording.label!r}, which the model does not know; "
                f"its classes are {', '.join(classes)}"
            )
