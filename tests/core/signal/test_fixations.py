"""The detector, on simulated gaze with known answers and on coded recordings."""

from itertools import pairwise

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.events import SECOND
from gazestream.core.samples import Fov, Samples
from gazestream.core.scanpath import find_fixations
from gazestream.core.signal.fixations import DETECTOR, close, detect, precision
from support.lund import degrade, kappas, ours, read_lund

RATES = [30, 60, 120, 500, 1000, 2000]
LOST = np.nan
FOUND = np.dtype([(name, "f8") for name in ("start", "end", "x", "y", "cut_short", "reported")])


@numba.njit
def _drive(states, t, x, y, origin, last, rows):
    state, count = states[0], 0
    for i in range(len(t) + last):
        at = min(i, len(t) - 1)
        now = round(t[at] * SECOND)
        if detect(state, now, origin + t[i], x[i], y[i]) if i < len(t) else close(state):
            row = rows[count]
            row.start, row.end, row.x, row.y = state.start, state.end, state.x, state.y
            row.cut_short, row.reported = state.cut_short, t[at]
            count += 1
    return count


def drive(t, x, y, state=None, origin=0.0, last=True):
    """The fixations and the precision. `last` closes the stream."""
    state = np.zeros(1, DETECTOR) if state is None else state
    rows = np.zeros(len(t) + 1, FOUND)
    count = _drive(state, t, x, y, origin, int(last), rows)
    return rows[:count], precision(state[0])


def gaze(hz, *parts, noise=0.0, lost=0.0):
    """Each part is (seconds, x) or, for a steady movement, (seconds, from x, to x)."""
    xs = [np.linspace(p[1], p[-1], round(p[0] * hz) + 2)[1:-1] for p in parts]
    x, rng = np.concatenate(xs), np.random.default_rng(0)
    x = x + rng.normal(0, noise, len(x)) + np.where(rng.random(len(x)) < lost, LOST, 0)
    return np.arange(len(x)) / hz, x, 5 + rng.normal(0, noise, len(x)) + 0 * x


def fixations(*samples):
    return drive(*samples)[0]


@pytest.mark.parametrize("hz", RATES)
def test_each_plateau_is_one_fixation_from_its_first_sample_to_its_last(hz):
    places = [3, 13, 12, -4, 0, 20]
    t, x, y = gaze(hz, *zip([0.1, 0.3, 0.1, 0.1, 5, 0.1], places, strict=True))
    found = fixations(t, x, y)
    assert found["x"] == pytest.approx(places)
    assert found["y"] == pytest.approx(5)
    assert list(found["start"]) == [t[x == place][0] for place in places]
    assert list(found["end"]) == [t[x == place][-1] for place in places]
    assert list(found["cut_short"]) == [0, 0, 0, 0, 0, 1]
    assert max(found["reported"] - found["end"]) <= max(2.01 / hz, 0.011)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_saccade_belongs_to_neither_fixation(hz, noise):
    found = fixations(*gaze(hz, (0.3, 0), (1 / 30, 0, 8), (0.3, 8), noise=noise))
    assert found["start"] == pytest.approx([0, 1 / 3], abs=max(1 / hz, 0.01))
    assert found["end"] == pytest.approx([0.3, 19 / 30], abs=max(1.01 / hz, 0.01))


@pytest.mark.parametrize("hz", [10, 15])
def test_a_webcam_is_not_all_holes(hz):
    assert fixations(*gaze(hz, (1, 0), (1, 9)))["x"] == pytest.approx([0, 9])


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("seconds", [0.1, 2])
@pytest.mark.parametrize("absent", [False, True], ids=["lost", "absent"])
def test_a_blink_or_a_hole_splits_a_fixation(hz, seconds, absent):
    t, x, y = gaze(hz, (0.5, 1), (seconds, LOST), (0.5, 1))
    rows = np.isfinite(x) | (not absent)
    found = fixations(t[rows], x[rows], y[rows])
    assert found["start"] == pytest.approx([0, 0.5 + seconds])
    assert found["end"] == pytest.approx([0.5 - 1 / hz, 1 + seconds - 1 / hz])
    assert found["cut_short"].all()


@pytest.mark.parametrize("hz", RATES)
def test_brief_loss_and_a_spike_change_nothing(hz):
    parts = (0.3, 1), (1 / 30, LOST), (0.3, 1), (1 / hz, 30), (0.3, 1)
    assert fixations(*gaze(hz, *parts))["x"] == pytest.approx([1])


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("dive", [(1, 9), (9, 9)], ids=["sliding", "held"])
def test_the_margins_of_a_blink_are_no_fixations(hz, dive):
    parts = (0.4, 1), (0.06, *dive), (0.15, LOST), (0.06, *dive[::-1]), (0.4, 1)
    assert fixations(*gaze(hz, *parts))["x"] == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize("hz", RATES)
def test_pursuit_is_no_fixation_and_a_slow_slide_is_cut(hz):
    assert len(fixations(*gaze(hz, (2, 0, 20)))) <= 1  # the end may cut off a brief stay
    slide = fixations(*gaze(hz, (10, 0, 10)))
    assert 2 <= max(slide["end"] - slide["start"]) < 2.5


def test_all_lost_and_then_identical_points():
    found, rms = drive(*gaze(60, (1, LOST)))
    assert (len(found), rms) == (0, 0)
    found, rms = drive(*gaze(60, (1, LOST), (1, 0)))
    assert (list(found["start"]), list(found["x"]), rms) == ([1], [0], 0)


def test_closing_reports_once_and_the_stream_goes_on():
    state = np.zeros(1, DETECTOR)
    t, x, y = gaze(100, (0.5, 1), (0.03, LOST))
    assert drive(t, x, y, state)[0][["end", "cut_short"]].tolist() == [(0.49, 1)]
    assert len(drive(t[-1:] + 0.01, x[-1:], y[-1:], state)[0]) == 0
    assert drive(t + 0.54, x, y, state)[0]["start"] == pytest.approx([0.54])


def test_durations_come_from_timestamps():
    t = np.cumsum(np.random.default_rng(0).uniform(0.002, 0.022, 200))
    found = fixations(t - t[0], 5.0 * (np.arange(200) // 100), np.zeros(200))
    assert found["end"] - found["start"] == pytest.approx([t[99] - t[0], t[199] - t[100]])


@pytest.mark.parametrize(
    ("hz", "noise", "lost"),
    [(30, 0.2, 0), (60, 0.5, 0.1), (120, 0.3, 0.2), (300, 0.5, 0.3), (1000, 0.1, 0)],
)
def test_it_adapts_to_noise_and_measures_it(hz, noise, lost):
    places = [0, 8, 3, 12] * 10
    found, rms = drive(*gaze(hz, *[(0.4, place) for place in places], noise=noise, lost=lost))
    assert found["x"] == pytest.approx(places, abs=2 * noise)
    assert np.median(found["end"] - found["start"]) > 0.35
    assert rms == pytest.approx(2 * noise, rel=0.15)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("noise", [0.02, 0.1, 0.5])
def test_noise_seldom_splits_a_long_stare(hz, noise):
    found = fixations(*gaze(hz, (20, 0), noise=noise))
    assert len(found) <= 3
    assert sum(found["end"] - found["start"]) > 19.5


def test_repeated_positions_do_not_hide_the_noise():
    _, x, y = gaze(60, *[(0.5, place) for place in [0, 8] * 10], noise=0.3)
    found = fixations(np.arange(4 * len(x)) / 240, x.repeat(4), y.repeat(4))
    assert np.median(found["end"] - found["start"]) > 0.4
    assert sum(found["end"] - found["start"]) > 8.5


@given(seed=st.integers(0, 2**32), origin=st.sampled_from([0.0, 1.7e9]))
def test_any_gaze_gives_ordered_fixations_whatever_the_origin_or_the_split(seed, origin):
    rng = np.random.default_rng(seed)
    t = np.cumsum(rng.choice([1e-5, 0.002, 0.03, 0.5], 600, p=[0.1, 0.6, 0.29, 0.01]))
    x = rng.choice([0, 1, 5, 10_000, -10_000, LOST], 20).repeat(30)
    x += rng.normal(0, rng.choice([0, 0.05, 2]), 600)
    whole, rms = drive(t, x, -x)
    assert np.isfinite([*np.ravel(whole.tolist()), rms]).all()
    assert all(whole["start"] < whole["end"])
    assert all(a["end"] < b["start"] for a, b in pairwise(whole))

    state, cut = np.zeros(1, DETECTOR), rng.integers(1, 599)
    before, _ = drive(t[:cut], x[:cut], -x[:cut], state, origin, last=False)
    restored = np.frombuffer(bytearray(state.tobytes()), DETECTOR)
    after, _ = drive(t[cut:], x[cut:], -x[cut:], restored, origin)
    whole["start"] += origin
    whole["end"] += origin
    assert np.concatenate([before, after]).tolist() == whole.tolist()


def test_a_recording_gives_seconds_and_fractions():
    t, x, y = gaze(100, (0.5, 10), (0.5, 30))
    samples = Samples(t + 7, np.float32(x / 40), np.float32(y / 20))
    expected = np.array([[7, 7.49, 0.25, 0.25], [7.5, 7.99, 0.75, 0.25]])
    assert find_fixations(samples, Fov(40, 20)) == pytest.approx(expected)
    assert find_fixations(samples[:0], Fov(40, 20)).shape == (0, 4)


def test_it_agrees_with_both_coders(data):
    images = read_lund(data)
    assert all(kappas(ours, images) >= [0.84, 0.78])
    assert all(kappas(ours, degrade(images, 120, 0.15, 0.1)) >= [0.7, 0.62])
