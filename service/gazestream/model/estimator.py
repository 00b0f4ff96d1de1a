"""The classifier as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gazestream.core.engine import Engine
from gazestream.core.events import PREDICTION, of_kind
from gazestream.core.samples import Array, Samples
from gazestream.errors import GazestreamError
from gazestream.model.training import train
from gazestream.recordings import Recording

Gaze = Sequence[Recording | Samples]


class ScanpathClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is a list of recordings or samples. Each is judged as a fresh stream, at its end.

    A parameter that is None is chosen inside the training data, as `train` does.
    """

    def __init__(
        self, window: float | None = None, C: float | None = None, position: bool | None = None
    ) -> None:
        self.window, self.C, self.position = window, C, position

    def fit(self, X: Gaze, y: Any) -> Self:
        self.classes_ = np.unique(y)
        pairs = zip(_recordings(X), y, strict=True)
        recordings = [replace(recording, label=str(label)) for recording, label in pairs]
        self.model_ = train(recordings, self.window, position=self.position, c=self.C)
        return self

    def predict_proba(self, X: Gaze) -> Array:
        check_is_fitted(self)
        engine, last = Engine(self.model_), []
        for recording in _recordings(X):
            rows = engine.stream(fov=recording.fov).rows(recording.samples, finish=True)
            if not len(rows := of_kind(rows, PREDICTION)):
                raise GazestreamError(f"the recording {recording.name} has no usable samples")
            last.append(rows["probabilities"][-1])
        return np.array(last)[:, [self.model_.classes.index(str(c)) for c in self.classes_]]

    def predict(self, X: Gaze) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _recordings(gaze: Gaze) -> list[Recording]:
    return [g if isinstance(g, Recording) else Recording(str(i), g) for i, g in enumerate(gaze)]
