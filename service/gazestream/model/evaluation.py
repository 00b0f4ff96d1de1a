"""How a model does on gaze that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, cpu_count, delayed

from gazestream.core.classify.decision import REASONS
from gazestream.core.classify.model import Model
from gazestream.core.rules.plan import Rules
from gazestream.core.stream import Engine
from gazestream.errors import GazestreamError
from gazestream.model import metrics
from gazestream.model.corpus import MIN_WINDOW, Corpus, labelled
from gazestream.model.protocols import Trials, cold, switches
from gazestream.model.splits import By, Split, split
from gazestream.model.training import Progress, train
from gazestream.model.windows import duration
from gazestream.recordings import Recording

FOLDS = 6


@dataclass(frozen=True)
class Evaluation:
    classes: tuple[str, ...]
    window: float
    held_out: str
    """`people`, `recordings`, `time` or `test set`."""
    cold: Trials
    switching: Trials | None = None
    lengths: dict[float, Trials] = field(default_factory=dict)
    """Cold windows of other lengths, scored by the same models."""

    def summary(self) -> dict[str, Any]:
        """The figures, as `evaluate --json` prints them."""
        found = {"held_out": self.held_out, "window": self.window, "classes": list(self.classes)}
        found |= _figures(self.cold)
        if self.switching is not None:
            found["switching"] = _figures(self.switching) | {
                "changes_a_minute": metrics.changes_a_minute(self.switching, answered=False),
                "label_changes_a_minute": metrics.changes_a_minute(self.switching, answered=True),
                "median_delay": metrics.median_delay(self.switching),
            }
        if self.lengths:
            found["by_length"] = {f"{k:g}": metrics.accuracy(v) for k, v in self.lengths.items()}
        return found


def _figures(trials: Trials) -> dict[str, Any]:
    answered = trials[trials.reason == 0]
    return {
        "windows": len(trials),
        "accuracy": metrics.accuracy(trials),
        "interval": metrics.interval(trials),
        "macro_f1": metrics.macro_f1(trials),
        "confusion": metrics.confusion(trials).tolist(),
        "calibration_error": metrics.calibration_error(trials),
        "coverage": len(answered) / len(trials),
        "answered_accuracy": metrics.accuracy(answered),
        "abstained": Counter(REASONS[reason] for reason in trials.reason if reason),
        "by_subject": metrics.by_subject(trials),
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
    progress: Progress = lambda done: None,
) -> Evaluation:
    """Train as `train` does, once for each fold, or once if there is a `test` set."""
    corpus = Corpus.of(recordings, window, rules)
    if test is not None:
        check_unseen(recordings, test, corpus.classes)
        model = train(corpus.recordings, corpus.window, rules=rules, progress=progress)
        return evaluate_model(model, test, switching=switching, lengths=lengths, rules=rules)
    folds = outer_split(corpus.recordings, by)
    tasks = [delayed(_fold)(*fold, corpus.window, switching, lengths, rules) for fold in folds]
    parts: list[Evaluation] = []
    for part in Parallel(min(cpu_count(True), len(tasks)), return_as="generator")(tasks):
        parts.append(part)
        progress(len(parts) / len(tasks))
    live = [part.switching for part in parts if part.switching is not None]
    others = {k: [p.lengths[k] for p in parts if k in p.lengths] for k in lengths}
    return Evaluation(
        corpus.classes,
        corpus.window,
        folds.by,
        Trials.join(part.cold for part in parts),
        Trials.join(live) if live else None,
        {length: Trials.join(trials) for length, trials in others.items() if trials},
    )


def outer_split(recordings: Sequence[Recording], by: By | None = None) -> Split:
    """People are held out, or one person's recordings. Anything weaker must be asked for."""
    alone = len({recording.subject for recording in recordings}) == 1
    try:
        return split(recordings, FOLDS, by or ("recordings" if alone else "people"))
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
) -> Evaluation:
    """Try a model that is already trained. It is for the caller to know that the people are new."""
    recordings, engine = labelled(recordings), Engine(model, rules)
    _known(recordings, model.classes)
    window = model.card.window if window is None else window
    if not window > 0:
        raise GazestreamError(f"the window is {window:g} s; it must be above 0")
    longest = max(duration(recording.samples) for recording in recordings)
    return Evaluation(
        model.classes,
        window,
        "test set",
        cold(engine, recordings, window),
        switches(engine, recordings) if switching else None,
        {k: cold(engine, recordings, k, max(10, k / 2)) for k in lengths if k <= longest + 1},
    )


def check_unseen(
    recordings: Sequence[Recording], test: Sequence[Recording], classes: Sequence[str]
) -> None:
    """A test set has other people, no other classes, and the same kind of source."""
    if shared := sorted({str(r.subject) for r in recordings} & {r.subject for r in test}):
        raise GazestreamError(
            f"{', '.join(shared[:5])} would be in both training and test; "
            "if they are different people, give them different subject names"
        )
    _known(test, classes)
    Corpus.of([*recordings, *test], MIN_WINDOW)


def _known(recordings: Sequence[Recording], classes: Sequence[str]) -> None:
    for recording in recordings:
        if recording.label not in classes:
            raise GazestreamError(
                f"{recording.name} is labelled {recording.label!r}, which the model does not know; "
                f"its classes are {', '.join(classes)}"
            )


def _fold(
    training: Sequence[Recording],
    test: Sequence[Recording],
    window: float,
    switching: bool,
    lengths: Sequence[float],
    rules: Rules | None,
) -> Evaluation:
    model = train(training, window, rules=rules)
    return evaluate_model(model, test, switching=switching, lengths=lengths, rules=rules)
