"""The `driving` epochs, scored with vehicles held out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from gazestream import Engine, Recording, read_dataset, train
from gazestream.model.splits import split

FALSE_ALARMS = 0.05
FOLDS = 6


def epochs(data: Path) -> list[Recording]:
    return read_dataset(data / "driving" / "glances.csv")


def messages(engine: Engine, epoch: Recording, kind: str) -> list:
    stream = engine.stream()
    return [m for m in stream.push(epoch.samples) + stream.finish() if m.type == kind]


def held_out(recordings: Sequence[Recording]) -> dict[str, dict[str, float]]:
    """Each epoch's last probabilities, from a model that `train` made without its vehicle."""
    found = {}
    for training, test in split(recordings, FOLDS, "people"):
        engine = Engine(train(training))
        found |= {r.name: messages(engine, r, "prediction")[-1].probabilities for r in test}
    return found


def detection(truth: Sequence[bool], scores: Sequence[float]) -> tuple[float, float]:
    """The AUC, and the share found at 5% false alarms, read off the ROC curve."""
    false, found, _ = roc_curve(truth, scores, drop_intermediate=False)
    return float(roc_auc_score(truth, scores)), float(np.interp(FALSE_ALARMS, false, found))
