"""One small file of each stored format, of simulated gaze. They never change, and always open."""

from pathlib import Path

import numpy as np
import pytest

from gazestream import Engine, load_model, read_dataset
from gazestream.core.checkpoint import restore
from gazestream.core.rules.plan import Rules
from support.gaze import simulated
from support.scripted import of

STORED = Path(__file__).parent / "stored"


def test_recordings_of_version_1():
    gaze, cabin = read_dataset(STORED / "version-1-recordings")
    assert (gaze.label, gaze.subject, gaze.fov, gaze.setup) == ("read", "p0", (50, 30), "screen")
    assert (len(gaze.samples), gaze.samples.t[0], np.isnan(gaze.samples.x).sum()) == (211, 100, 5)
    assert np.nansum(gaze.samples.x) == pytest.approx(102.6496, abs=1e-3)
    assert (cabin.label, cabin.samples.zone.tolist()) == ("=drive", ["forward", "", "left mirror"])
    assert cabin.samples.speed_kmh == pytest.approx([80, np.nan, 81], nan_ok=True)


def test_a_model_of_version_1_still_says_the_same():
    stream = Engine(load_model(STORED / "version-1.model")).stream(explain=True)
    samples = read_dataset(STORED / "version-1-recordings")[0].samples
    last = of(stream.push(samples) + stream.finish(), "prediction")[-1]
    assert (last.label, last.probabilities["scan"]) == ("read", pytest.approx(0.0065788, abs=1e-6))
    assert (last.nearest[0].recording, last.nearest[0].similarity) == ("p1_read", 0.691)


def test_a_checkpoint_of_version_1_goes_on():
    rules = Rules(zones=[{"name": "lamp", "rect": [0, 0, 1, 1], "dwell": 1, "role": "task"}])
    engine = Engine(load_model(STORED / "for-checkpoint.model"), rules)
    stream = restore((STORED / "version-1.checkpoint").read_bytes(), engine)
    assert (stream.name, stream.t, stream.health().samples) == ("stored", 12, 721)
    assert len(stream.signature())
    said = stream.push(simulated(2, start=12.01, blinks=False))
    assert {m.reason for m in of(said, "prediction")} <= {None, "unsure"}
    assert {m.type for m in said} == {"prediction", "fixation", "attention"}
