"""Trials and stimuli from each kind of file."""

import struct
from itertools import groupby

import pytest

from gazestream.recordings import read_recordings


def trials(samples):
    """Each run of samples as its trial, its stimulus and its length."""
    none = [""] * len(samples)
    names = (none if column is None else column for column in (samples.trial, samples.stimulus))
    return [(*key, len(list(run))) for key, run in groupby(zip(*names, strict=True))]


def test_columns_name_the_trials(read):
    text = "t,x,y,Trial,Stimulus\n0,.5,.5,1.0,a\n.01,.5,.5,1,a\n.02,.5,.5,NA,\n.03,.5,.5,,b\n"
    assert trials(read(text).samples) == [("1", "a", 2), ("", "", 1), ("", "b", 1)]


@pytest.mark.parametrize("row", ["{t},,,{text}", "{t},{text}", "MSG,{t},{text}"])
def test_message_rows_are_markers_and_no_samples(read, row):
    def say(t, text):
        return row.format(t=t, text=text) + "\n"

    text = "t,x,y,event\n0,.5,.5,\n" + say(0.005, "TRIALID 7") + ".01,.5,.5,\n.02,,,\n"
    text += say(0.025, "key") + say(0.025, "TRIAL_RESULT 0") + ".03,.5,.5,\n"
    assert trials(read(text).samples) == [("", "", 1), ("7", "", 2), ("", "", 1)]


def test_labels_of_samples_are_no_messages(read):
    labels = ["fix,.5,.5"] * 3 + ["blink,,"] * 2 + ["sac,.5,.5", "fix,.5,.5"]
    text = "t,event,x,y\n" + "".join(f".0{i},{row}\n" for i, row in enumerate(labels))
    assert trials(read(text).samples) == [("", "", 7)]


def test_a_bare_word_beside_gaze_is_a_marker_only_on_request(read):
    text = "t,x,y,event\n0,.5,.5,\n.01,.5,.5,go\n.02,.5,.5,\n"
    assert trials(read(text).samples) == [("", "", 3)]
    assert trials(read(text, columns="message=event").samples) == [("", "", 1), ("go", "go", 2)]
    assert trials(read(text.replace("go", "TRIALID 1")).samples) == [("", "", 1), ("1", "", 2)]


def test_a_trial_does_not_run_on_into_the_next_recording(write):
    text = "recording,t,x,y,marker\na,0,,,go\na,0,.5,.5,\nb,0,.5,.5,\n"
    assert [trials(r.samples) for r in read_recordings(write(text))] == [
        [("go", "go", 1)],
        [("", "", 1)],
    ]


def test_eyelink_trials_pictures_and_pupils(read):
    text = (
        "MSG\t1000 DISPLAY_COORDS 0 0 799 599\nMSG\t1000 TRIALID 1\nSTART\t1001 \tLEFT\tSAMPLES\n"
    )
    notes = {1002: "!V IMGLOAD FILL pics/map.png", 1003: "hello", 1005: "2 TRIAL_RESULT 0"}
    for ms in range(1001, 1007):
        text += f"{ms}\t 200.0\t 300.0\t {900 * (ms > 1001)}.0\t...\n"
        text += f"MSG\t{ms} {notes[ms]}\n" if ms in notes else ""
    recording = read(text)
    assert trials(recording.samples) == [("1", "map.png", 2), ("", "", 4)]
    assert (recording.samples.pupil[1], recording.screen) == (900, (800, 600))


def test_xdf_markers_from_another_clock(read, xdf, stream_xml):
    def chunk(tag, body):
        return struct.pack("<BIHI", 4, len(body) + 6, tag, 2) + body

    content = xdf(
        (stream_xml("eyes", "Gaze", 2), [(7 + i / 100, 0.5, 0.5) for i in range(6)]),
        (stream_xml("task", "Markers", 1, format="string"), []),
    )
    content += chunk(4, struct.pack("<2d", 107, -100))
    for t, text in [(107.015, b'{"trial": "3", "stimulus": "a"}'), (107.045, b'{"trial": null}')]:
        content += chunk(3, struct.pack("<BBBdBB", 1, 1, 8, t, 1, len(text)) + text)
    assert trials(read(content).samples) == [("", "", 2), ("3", "a", 3), ("", "", 1)]


def test_pro_labs_stimuli(data):
    recordings = read_recordings(data.parent / "cases/pro_lab_stimuli.tsv")
    shown = [("", name, 120) for name in ("cross", "Question1", "", "cross", "Question2")]
    assert [trials(recording.samples) for recording in recordings] == [shown, shown]
