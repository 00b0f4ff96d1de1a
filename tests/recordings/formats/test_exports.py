"""Trackers' own files: real ones, and small ones written to each maker's format."""

import csv
import io
import re
from math import nan

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from gazestream.cli import app
from gazestream.errors import GazestreamError
from gazestream.recordings import ReadOptions, read_recordings


def convert(*arguments):
    result = CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def expected_values(data):
    with (data / "exports/expected.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_convert_agrees_with_an_independent_reading(data):
    for row in expected_values(data):
        screen = ["--screen", row["screen"]] if row["screen"] else []
        table = pl.read_csv(io.StringIO(convert(data / "exports" / row["file"], *screen)))
        assert table.columns[:3] == ["t", "x", "y"]
        assert (len(table), table["x"].null_count()) == (int(row["samples"]), int(row["lost"]))
        found = [table["t"][0], table["t"][-1], table["x"].median(), table["y"].median()]
        wanted = [0, *(float(row[key]) for key in ("duration_s", "median_x", "median_y"))]
        assert found == pytest.approx(wanted, abs=0.001), row["file"]


def semicolons(text):
    separator = "\t" if "\t" in text else ","
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(separator, ";"))


@pytest.mark.parametrize(
    "resave",
    [
        semicolons,
        lambda text: text if "\t" in text else text.replace(",", "\t"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Study 4, visit 2\n\n" + text.replace("\n", "\n\n"),
        str.upper,
    ],
)
def test_resaved_exports_give_the_same_samples(data, read, resave):
    for row in expected_values(data):
        if not row["file"].endswith(".xdf"):
            text = (data / "exports" / row["file"]).read_text(encoding="utf-8")
            clean, saved = (read(t, screen=(1088, 1080)) for t in (text, resave(text)))
            assert saved.fov == clean.fov
            for key in "txy":
                np.testing.assert_array_equal(*(getattr(r.samples, key) for r in (clean, saved)))


def test_convert_keeps_recordings_apart_and_text_harmless(write):
    path = write("recording,t,zone\na,10,=road\na,11,\nb,20,mirror\n")
    assert convert(path) == "t,zone,recording\n0.0,'=road,a\n1.0,,a\n0.0,mirror,b\n"


@pytest.mark.parametrize("screen", ["1920", "0x0", "axb", "1920x1080x3"])
def test_a_wrong_screen_is_refused(write, screen):
    with pytest.raises(GazestreamError, match="such as 1920x1080"):
        convert(write("t,x,y\n0,0,0\n"), "--screen", screen)


def block(eyes, rate, *lines, coords="0.00 0.00 999.00 499.00"):
    return (
        f"MSG\t1000 GAZE_COORDS {coords}\nSTART\t1000 \t{eyes}\tSAMPLES\tEVENTS\n"
        f"SAMPLES\tGAZE\t{eyes}\tRATE\t{rate}.00\tTRACKING\tCR\tFILTER\t2\n"
        + "".join("\t  ".join(line.split()) + "\n" for line in lines)
        + "END\t1999 \tSAMPLES\tEVENTS\tRES\t  40.00\t  25.00\n   168  266.3  426.4\n"
    )


def test_eyelink_trials_may_differ_in_eyes_and_screen(read, same):
    remote = "1000 100.0 100.0 900.0 ... 4717.0 3908.0 611.2 ............."
    both = ["1500 100 50 9 300 150 9 .....", "1502 . . 0.0 400 250 9 .C...", "1504 . . 0 . . 0"]
    text = block("RIGHT\tHTARGET", 500, remote, 'MSG 1001 a "quote', "EFIX R 1 2 3 4 5")
    text += block("LEFT\tRIGHT", 500, *both)
    text += block("LEFT", 500, "1800 0.0 100.0 9 ...", coords="-200 -200 199 199")
    recording = read(text)
    rows = [(1, 0.1, 0.2), (1.5, 0.2, 0.2), (1.502, 0.4, 0.5), (1.504, nan, nan), (1.8, 0.5, 0.75)]
    same(recording.samples, rows)
    assert recording.setup == "screen"


@pytest.mark.parametrize("stamps", [(1000, 1000, 1001), ("1000.0", 1000.5, "1001.0")])
def test_eyelink_at_2000_hz_keeps_every_sample(read, stamps):
    recording = read(block("LEFT", 2000, *(f"{stamp} 10 10 9 ..." for stamp in stamps)))
    assert recording.samples.t.tolist() == [1, 1.0005, 1.001]
    assert recording.fov == (25, 20)


def test_eyelink_with_spaces_and_cut_short(read, same):
    text = block("LEFT", 500, "1000 500 250 9 ...", "1002 500 250 9 ...").replace("\t", " ")
    same(read(text[: text.rindex("250") + 2]).samples, [(1, 0.5, 0.5)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GAZE_COORDS", "NOTE", "--screen"),
        ("GAZE\t", "HREF\t", "not gaze"),
        ("1000\t  500", "MSG", "holds no samples"),
    ],
)
def test_eyelink_errors(read, old, new, message):
    with pytest.raises(GazestreamError, match=message):
        read(block("LEFT", 500, "1000 500 250 9 ...").replace(old, new))


def tobii(step, people=("P1",), size="Recording resolution"):
    head = "Recording timestamp\tSensor\tParticipant name\tRecording name\tEvent"
    lines = [
        f"{head}\tGaze point X (MCSnorm)\tGaze point X\tGaze point Y\t{size} width\t{size} height"
    ]
    for person in people:
        lines.append(f'0\t\t{person}\tRec\t"Start\t\t\t\t800\t600')
        lines.append(f"1\tMouse\t{person}\tRec\t\t\t\t\t800\t600")
        lines += [
            f"{i * step}\tEye Tracker\t{person}\tRec\t\t0,9\t200\t300\t800\t600" for i in (1, 2)
        ]
    return "\n".join(lines)


@pytest.mark.parametrize("step", [8, 8000])
def test_tobii_without_units_in_its_header(read, same, step):
    recording = read(tobii(step))
    same(recording.samples, [(0.008, 0.25, 0.5), (0.016, 0.25, 0.5)])
    assert (recording.name, recording.subject, recording.setup) == ("gaze", "P1", "screen")


def test_tobii_with_several_participants(write):
    recordings = read_recordings(write(tobii(8, ["P1", "P2"])))
    assert [(r.name, len(r.samples)) for r in recordings] == [("P1_Rec", 2), ("P2_Rec", 2)]


def test_tobii_glasses_and_an_unknown_screen(read):
    assert read(tobii(8, size="Recording media")).setup == "head-mounted"
    with pytest.raises(GazestreamError, match="--screen"):
        read(tobii(8, size="Viewport"))


def test_pupil_core_is_sorted_and_its_y_points_up(read, same):
    text = "gaze_timestamp,confidence,norm_pos_x,norm_pos_y\n2,0.2,0.5,0.5\n1.99,1,0.5,0.9\n"
    same(read(text).samples, [(1.99, 0.5, 0.1), (2, nan, nan)])


@pytest.mark.parametrize(
    ("key", "x", "fov"), [("module", 0.17, (103, 77)), ("glasses", 0.25, (82, 82))]
)
def test_neon_and_invisible_are_told_apart(read, write, key, x, fov):
    text = "timestamp [ns],gaze x [px],gaze y [px],worn\n"
    text += "1700000000000000000,272,540,1.0\n1700000000005000000,272,540,0.0\n"
    with pytest.raises(GazestreamError, match=r"1600x1200 for Neon or .* for Pupil Invisible"):
        read(text)
    write(f'{{"{key}_serial_number": "1"}}', "info.json")
    recording = read(text)
    np.testing.assert_allclose(recording.samples.x, [x, nan])
    assert np.diff(recording.samples.t) == pytest.approx(0.005, abs=1e-6)
    assert recording.fov == fov


def test_smi_states_its_screen_above_the_table(read, same):
    recording = read(
        "## Calibration Area:\t1000\t500\n## Calibration Point 0:\tPosition(84;52)\n"
        "## Stimulus Dimension [mm]:\t1400\t700\n## Head Distance [mm]:\t700\n"
        "Time\tType\tTrial\tL POR X [px]\tL POR Y [px]\tR POR X [px]\tR POR Y [px]\n"
        '1000000\tMSG\t1\t# Message: "go\n1000000\tSMP\t1\t0.00\t0.00\t250.00\t250.00\n'
        "1002000\tSMP\t1\t0.00\t0.00\t0.00\t0.00\n"
    )
    same(recording.samples, [(1, 0.25, 0.5), (1.002, nan, nan)])
    assert recording.fov == pytest.approx((90, 53.13), abs=0.01)


def test_xdf_gives_its_gaze_streams_with_their_gaps(write, xdf, stream_xml, same, caplog):
    rows = [(t, 0.25, 0.5) for t in (7, 7.01, 7.02, 7.5, 7.51)]
    content = xdf(
        (stream_xml("amp", "EEG", 2), [(7, 1, 2)]),
        (stream_xml("odd", "Gaze", 5), [(7, 1, 2, 3, 4, 5)]),
        (stream_xml("left seat", "Gaze", 2), rows),
        (stream_xml("right seat", "Gaze", 2), [(7, 400, 300), (7.01, 400, 300)]),
    )
    left, right = read_recordings(write(content[:-3]), ReadOptions(screen=(800, 600)))
    assert (left.name, right.name) == ("left seat", "right seat")
    same(left.samples, rows)
    same(right.samples, [(7, 0.5, 0.5)])
    assert "cut short" in caplog.text
    assert "'odd' cannot be read" in caplog.text


def test_xdf_errors(read, xdf, stream_xml):
    for kind, rows, message in [
        ("EEG", [(7, 1, 2)], "no gaze stream among: 'a'"),
        ("Gaze", [], "holds no samples"),
        ("Gaze", [(7, 400, 300)], "pixels"),
        ("Gaze", [(t, 0.5, 0.5) for t in range(0, 99, 8)], "milliseconds"),
    ]:
        with pytest.raises(GazestreamError, match=message):
            read(xdf((stream_xml("a", kind, 2), rows)))


@pytest.mark.parametrize("unit", ["", " [DACS px]"])
def test_tobii_with_only_single_eyes(read, same, unit):
    gaze = "\t".join(f"Gaze point {eye} {axis}{unit}" for eye in ("left", "right") for axis in "XY")
    text = f"Recording timestamp [ms]\t{gaze}\n0\t100\t100\t300\t200\n8\t\t\t400\t300\n"
    same(read(text, screen=(800, 600)).samples, [(0, 0.25, 0.25), (0.008, 0.5, 0.5)])
    with pytest.raises(GazestreamError, match="is in millimetres"):
        read(text.replace(f"X{unit}", "X (DACSmm)"), screen=(800, 600))


@pytest.mark.parametrize("eyes", [["Right"], ["Left", "Right"], ["Binocular"]])
def test_smi_begaze_raw_data(read, same, eyes):
    gaze = [f"Point of Regard {eye} {axis} [px]" for eye in eyes for axis in "XY"]
    rows = [
        ["RecordingTime [ms]", "Participant", "Category Group", *gaze],
        ["1000.0", "P7", "Information", *["-", "-"] * len(eyes)],
        ["1000.5", "P7", "Eye", *["200.0", "300.0"] * len(eyes)],
        ["1004.5", "P7", "Eye", *["0.0", "0.0"] * len(eyes)],
    ]
    recording = read("\n".join(map("\t".join, rows)), screen=(800, 600))
    same(recording.samples, [(1.0005, 0.25, 0.5), (1.0045, nan, nan)])
    assert recording.subject == "P7"


def test_text_in_a_sample_is_not_skipped_like_a_message(read):
    text = "Time\tType\tB POR X [px]\tB POR Y [px]\n0\tMSG\t# go\n0\tSMP\t4O0\t300\n"
    with pytest.raises(GazestreamError, match=r"line 3: .* '4O0', which is not a number"):
        read(text, screen=(800, 600))
