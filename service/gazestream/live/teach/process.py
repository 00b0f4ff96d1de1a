"""Teach's training process."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from gazestream.live.child import end_with_parent, tell


def main(folder: Path, name: str) -> None:
    """Tell the `stage` and the share that is `done` as it goes, and at last the `estimate`."""
    end_with_parent()
    os.environ["OMP_NUM_THREADS"] = "1"
    if sys.platform != "win32":
        os.nice(5)
    tell(estimate=teach(folder, name))


def teach(folder: Path, name: str) -> dict[str, Any]:
    """Do what `train` and `evaluate` do, with the strictest split that the data allows."""
    import numpy as np
    from joblib import parallel_config

    from gazestream.live.teach.tracked import without_dropouts
    from gazestream.model.corpus import labelled
    from gazestream.model.evaluation import FOLDS, evaluate
    from gazestream.model.file import save_model
    from gazestream.model.splits import GAP, best_split
    from gazestream.model.training import train
    from gazestream.model.windows import duration
    from gazestream.recordings import read_dataset

    recordings = labelled(read_dataset(folder))
    recordings = [replace(r, samples=without_dropouts(r.samples)) for r in recordings]
    split = best_split(recordings, FOLDS)
    share = 0.1 + 0.9 / (1 + len(set(split.folds)))
    model = train(recordings, progress=lambda done: tell(stage="Training", done=share * done))

    def testing(done: float) -> None:
        tell(stage=f"Testing on held-out {split.by}", done=share + (1 - share) * done)

    testing(0)
    with parallel_config("sequential"):  # the other cores are the live streams'
        summary = evaluate(recordings, by=split.by, progress=testing).summary()
    save_model(model, folder / name)
    tested = float(np.median([duration(part.samples) for part in split.recordings]))
    return summary | {
        "window": min(summary["window"], tested),
        "gap": GAP,
        "people": len({recording.subject for recording in recordings}),
    }
