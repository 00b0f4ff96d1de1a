"""Eyelids: acted closures against squints, and drowsy against alert with people held out."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Figure, main
from gazestream import Engine, load_settings
from gazestream.analysis.driving.timeline import follow
from support import eyelids


def acted(engine: Engine, data: Path) -> list[Figure]:
    due = raised = false = 0
    for name, samples in eyelids.acted(data).items():
        drive = follow(engine.stream(), [samples], draw=False)
        alerts = [span for span in drive.alerts if span.name == "microsleep"]
        for start, end in eyelids.closures(samples):
            due += 1
            raised += any(span.start <= end + 0.2 and span.end >= start + 1 for span in alerts)
        false += len(alerts) * name.endswith(("squints", "partial_blinks"))
    return [
        Figure("closures of a second or more", due, ""),
        Figure("of those, with microsleep", raised, ""),
        Figure("microsleep in squints and partial blinks", false, ""),
    ]


def shape(ear: np.ndarray) -> list[float]:
    """Dips, spread and slow wander, each against the recording's own level."""
    low, level, high = np.percentile(ear, [25, 50, 75])
    slow = np.convolve(ear, np.ones(10) / 10, "valid")
    return [np.mean(ear < 0.8 * high), (high - low) / level, slow.std() / level]


def against(ear: np.ndarray, awake: np.ndarray) -> list[float]:
    """The same, and the time with lowered lids, against a minute known to be alert."""
    return [*np.subtract(shape(ear), shape(awake)), np.mean(ear < 0.85 * np.percentile(awake, 75))]


def drowsy(engine: Engine, data: Path) -> list[Figure]:
    ears = eyelids.aspect_ratios(data)
    keys = [key for key in ears if key[1] in ("alert", "drowsy")]
    people, truth = [person for person, _ in keys], [label == "drowsy" for _, label in keys]

    def held_out(features: list[list[float]]) -> np.ndarray:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.3))
        folds = {"groups": people, "cv": LeaveOneGroupOut()}
        return cross_val_predict(model, features, truth, method="decision_function", **folds)

    def perclos(ear: np.ndarray) -> float:
        samples = eyelids.on_the_road(np.arange(len(ear), dtype=float), ear)
        said = follow(engine.stream(), [samples], draw=False).attention
        return float(np.mean([m.perclos or 0 for m in said]))

    later = [against(ears[key][60:], ears[key[0], "alert"][:60]) for key in keys]
    scores = {
        "the engine's perclos": [perclos(ears[key]) for key in keys],
        "mean aspect ratio": [-ears[key].mean() for key in keys],
        "regression on dips, spread and wander": held_out([shape(ears[key]) for key in keys]),
        "the same, given an alert minute of the person": held_out(later),
    }
    return [Figure(f"{name}: AUC", roc_auc_score(truth, s), "") for name, s in scores.items()]


def run(data: Path) -> list[Figure]:
    engine = Engine(rules=load_settings("car").rules)
    return acted(engine, data) + drowsy(engine, data)


if __name__ == "__main__":
    main(run)
