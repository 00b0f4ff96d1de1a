"""What real trackers do to their time stamps."""

import numpy as np
import pytest

from gazestream import Engine, Recording, Samples, find_fixations
from gazestream.core.samples import join
from gazestream.model.windows import steady
from support.gaze import simulated


@pytest.mark.parametrize("start", [0, -50, 1.7e9])
def test_a_good_eye_that_runs_behind_a_bad_one_is_followed(start):
    good = simulated(6, rate=120, start=start, blinks=False)
    nothing = np.full(len(good), np.nan)
    both = join([good, Samples(good.t + 0.004, nothing, nothing)])
    both = both[np.argsort(np.r_[good.t + 0.08, good.t], kind="stable")]
    assert np.count_nonzero(~steady(Recording("a", both)).samples.lost) == len(good)
    stream = Engine().stream()
    stream.push(both)
    assert (stream.health().late, stream.health().lost) == (0, pytest.approx(0, abs=0.02))
    np.testing.assert_allclose(find_fixations(both, None), find_fixations(good, None), atol=0.01)
    stream.push(Samples(both.t[-1] + np.arange(1, 721) / 120, nothing[1:], nothing[1:]))
    assert stream.health().lost > 0.7


def test_stamps_in_bursts_are_no_loss_but_holes_are():
    samples = simulated(10, rate=83, blinks=False)
    rows = np.arange(len(samples))
    samples.t = rows // 3 * 0.036 + rows % 3 * 0.0001
    for kept, lost in [(rows, 0), (rows[rows % 60 < 30], 0.5)]:
        stream = Engine().stream()
        stream.push(samples[kept])
        assert stream.health().lost == pytest.approx(lost, abs=0.1 if lost else 0.01)


def test_a_tracker_that_turns_sparse_is_lost_and_not_in_milliseconds():
    samples = simulated(30, blinks=False)
    stream = Engine().stream()
    messages = stream.push(samples[np.r_[:300, 300:1800:50]])
    assert not [message for message in messages if message.type == "error"]
    assert stream.health().lost > 0.9
