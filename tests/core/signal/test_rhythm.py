import numpy as np
import pytest

from gazestream import Engine, Samples, load_model, read_dataset
from gazestream.core.scanpath import find_fixations
from gazestream.core.signal.rhythm import REGULAR, RHYTHM, follow_rhythm
from support.scripted import of


@pytest.mark.parametrize("jitter", [0, 0.002])
def test_the_manuals_sweep_gets_no_label(jitter):
    i = np.arange(1200)
    t = np.cumsum(1 / 60 + np.random.default_rng(0).uniform(0, jitter, len(i)))
    sweep = Samples(t, i // 15 % 8 / 10 + 0.1, 0.5 + i % 2 / 1000)
    said = of(Engine(load_model("general")).stream().push(sweep), "prediction")
    assert {m.label for m in said} == {None}
    assert said[-1].reason == "unfamiliar"


def test_no_reader_is_that_regular(data):
    for lab in "gazebase", "clemson_consent", "etran_children", "webqamgaze":
        for recording in read_dataset(data / "labs" / lab):
            rhythm = np.zeros(1, RHYTHM).view(np.recarray)[0]
            for start, _, x, y in find_fixations(recording.samples, recording.fov):
                follow_rhythm(rhythm, start, x * recording.fov.width, y * recording.fov.height)
                assert rhythm.repeats < REGULAR
