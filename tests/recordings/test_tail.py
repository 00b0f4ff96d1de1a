"""Markers become the columns of a saved recording, however early or late they come."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gazestream.core.trials.marks import Marker
from gazestream.recordings import read_dataset
from gazestream.recordings.writer import DatasetWriter
from support.gaze import simulated
from support.study import session, with_columns


@settings(max_examples=4)
@given(seed=st.integers(0, 10_000))
def test_late_markers_are_written_back_and_no_gaze_waits(tmp_path_factory, seed):
    (gaze, markers), rng = session(seed, 12), np.random.default_rng(seed)
    due = sorted((m.t + rng.choice([-1, 1, rng.uniform(-1, 1)]), i) for i, m in enumerate(markers))
    with DatasetWriter(folder := tmp_path_factory.mktemp("set")) as writer:
        take = writer.begin("s", "label", "p")
        for at in range(0, len(gaze), 20):
            take.append(part := gaze[at : at + 20])
            while due and due[0][0] <= part.t[-1]:
                take.mark(markers[due.pop(0)[1]])
            writer.flush()
            assert (folder / take.entry.path).read_bytes().count(b"\n") == 1 + at + len(part)
        for _, i in due:
            take.mark(markers[i])
    (saved,), expected = read_dataset(folder), with_columns(gaze, markers)
    for key in ("t", "x", "trial", "stimulus"):
        np.testing.assert_array_equal(getattr(saved.samples, key), getattr(expected, key))


def test_a_marker_without_a_time_holds_from_the_next_sample_on_any_clock(tmp_path):
    with DatasetWriter(tmp_path) as writer:
        take = writer.begin("s", "label", "p")
        for trial in ("1", "=2", None):
            take.mark(Marker(None, trial))
            take.append(simulated(5))
    assert (
        read_dataset(tmp_path)[0].samples.trial.tolist() == np.repeat(["1", "=2", ""], 301).tolist()
    )
