"""An experiment's markers, as its software words them."""

import numpy as np
import pytest

from gazestream.recordings.trackers.markers import CurrentTrial, Timeline, parse_marker


def follow(*texts):
    trials, states = CurrentTrial(), []
    for marker in filter(None, map(parse_marker, texts)):
        if trials.take(marker):
            states.append((trials.trial, trials.stimulus))
    return states


@pytest.mark.parametrize(
    ("texts", "states"),
    [
        (['{"trial": 3, "stimulus": "map"}', '{"trial": null}'], [("3", "map"), ("", "")]),
        (['{"key": "a"}', "{oops", "!CAL done", "# a note"], []),
        (["TRIALID  3", "keypress", "stop_trial", "TRIAL_RESULT 0"], [("3", ""), ("", "")]),
        (
            ["TRIALID 3", r"!V IMGLOAD CENTER ..\a\My map.png 512 384"],
            [("3", ""), ("3", "My map.png")],
        ),
        (
            ["start_trial", "End_trial_display", "stop_trial", "start_trial"],
            [("1", ""), ("", ""), ("2", "")],
        ),
        (["Trial_Start: Ab", "map.png", "trial_end"], [("Ab", ""), ("Ab", "map.png"), ("", "")]),
        (["cross", "map.png", "end"], [("cross", "cross"), ("map.png", "map.png"), ("", "")]),
    ],
)
def test_markers_start_and_end_trials(texts, states):
    assert follow(*texts) == states


def test_a_marker_may_state_its_time():
    assert parse_marker('{"t": 12.5, "trial": "3"}').t == 12.5
    assert parse_marker('{"t": NaN, "trial": "3"}').t is None


def test_a_whole_recording_uses_its_clearest_markers_and_names_trials_by_their_first_picture():
    texts = ["hello", "TRIALID 1", "!V IMGLOAD FILL a.png", "!V IMGLOAD FILL b.png", "TRIAL_RESULT"]
    trial, stimulus = Timeline(enumerate(map(parse_marker, texts))).at(np.arange(5))
    assert trial.tolist() == ["", "1", "1", "1", ""]
    assert stimulus.tolist() == ["", "a.png", "a.png", "b.png", ""]
