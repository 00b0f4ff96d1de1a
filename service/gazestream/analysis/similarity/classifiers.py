"""Step 4 of Geisler et al. (2020): classes from similarities to the training scanpaths."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import Field

from gazestream.analysis.checked import Checked
from gazestream.core.samples import Array


class Classifier(Checked):
    name: Literal["knn-rows", "knn", "svm", "tree"] = "knn-rows"
    """`knn` takes the most similar scanpaths. The others take a row of similarities as features."""
    k: int = Field(default=4, ge=1)

    @property
    def description(self) -> str:
        return {
            "knn-rows": f"kNN (k = {self.k}) on the rows of similarities",
            "knn": f"kNN (k = {self.k}) on the similarities",
            "svm": "a linear SVM on the rows of similarities",
            "tree": "a decision tree on the rows of similarities",
        }[self.name]

    def held_out(
        self, matrix: Array, labels: Array, classes: int, folds: Iterable[tuple[Array, Array]]
    ) -> Iterable[Array]:
        """For each fold's training and test indices: each class's share of the votes."""
        for train, test in folds:
            # Columns are training scanpaths alone, so that no test scanpath shapes a feature.
            known, new = (np.nan_to_num(matrix[np.ix_(r, train)], False) for r in (train, test))
            yield self._votes(known, labels[train], new, classes)

    def _votes(self, known: Array, labels: Array, new: Array, classes: int) -> Array:
        from sklearn.neighbors import NearestNeighbors
        from sklearn.svm import SVC
        from sklearn.tree import DecisionTreeClassifier

        k, votes = min(self.k, len(known)), np.eye(classes)
        if self.name == "tree":
            return votes[DecisionTreeClassifier(random_state=0).fit(known, labels).predict(new)]
        if self.name == "svm":
            mean, spread = known.mean(axis=0), known.std(axis=0) + 1e-6
            known, new = (known - mean) / spread, (new - mean) / spread
            svm = SVC(kernel="precomputed", C=100 / len(known)).fit(known @ known.T, labels)
            return votes[svm.predict(new @ known.T)]
        if self.name == "knn":
            nearest = np.argsort(-new, axis=1, kind="stable")[:, :k]
        else:
            nearest = NearestNeighbors(n_neighbors=k).fit(known).kneighbors(new, None, False)
        weights = 1 + 0.5 ** np.arange(k) / 1e4  # a tie goes to the nearest
        return weights @ votes[labels[nearest]] / weights.sum()
