"""Teach's training process. It reports in lines of JSON, and ends when its parent does."""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from gazestream.errors import GazestreamError


def say(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def teach(folder: Path, name: str) -> dict[str, Any]:
    """Do what `train` and `evaluate` do, with the strictest split that the data allows."""
    import numpy as np
    from joblib import parallel_config

    from gazestream.model.corpus import labelled
    from gazestream.model.evaluation import FOLDS, evaluate
    from gazestream.model.file import save_model
    from gazestream.model.splits import GAP, best_split
    from gazestream.model.training import train
    from gazestream.model.windows import duration
    from gazestream.recordings import read_dataset

    recordings = labelled(read_dataset(folder))
    split = best_split(recordings, FOLDS)
    share = 0.1 + 0.9 / (1 + len(set(split.folds)))
    model = train(recordings, progress=lambda done: say(stage="Training", done=share * done))

    def testing(done: float) -> None:
        say(stage=f"Testing on held-out {split.by}", done=share + (1 - share) * done)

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


def _end_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group
    os.environ["OMP_NUM_THREADS"] = "1"
    if sys.platform != "win32":
        os.nice(5)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        say(estimate=teach(Path(sys.argv[1]), sys.argv[2]))
    except GazestreamError as error:
        say(error=str(error))
