"""Files as Windows, spreadsheets and crashes leave them, and layouts that users report."""

import csv
import gzip
import io
import json
import shlex
import zipfile
from math import nan

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from gazestream.cli import app
from gazestream.errors import GazestreamError
from gazestream.recordings import ReadOptions, read_recordings

ROWS = [(i / 100, 0.25 + i / 1000, 0.5) for i in range(8)]
BODY = "".join(f"{t},{x},{y}\n" for t, x, y in ROWS)


def convert(*arguments):
    result = CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False)
    return pl.read_csv(io.StringIO(result.stdout), infer_schema_length=None)


def test_every_shared_case_gives_its_result(data):
    cases = data.parent / "cases"
    with (cases / "expected.csv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    for row in expected:
        try:
            table = convert(cases / row["file"], *shlex.split(row["options"]))
        except GazestreamError as error:
            assert row["or_refusal_naming"] and row["or_refusal_naming"] in str(error)
            continue
        count = table["recording"].n_unique() if "recording" in table.columns else 1
        found = count, len(table), table["x"].null_count(), table["x"].mean(), table["y"].mean()
        wanted = [float(row[key]) for key in ("recordings", "samples", "lost", "mean_x", "mean_y")]
        assert found == pytest.approx(wanted, abs=0.005), row["file"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_usual_encoding(read, encoding, pack):
    text = "t [µs],zone\n" + "".join(f"{i}000,road\n" for i in range(0, 9000, 9)) + "9e6,Tür\n"
    samples = read(pack(text.encode(encoding))).samples
    assert (samples.t[-1], samples.zone[-1], len(samples)) == (9, "Tür", 1001)


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y\n" + BODY + "0.08,0.2",
        "t,x,y\n" + BODY + "0.08,0.258,",
        "t,x,y\n" + BODY + "0.08,0.258,0",
        "t,x,y\n" + BODY + "0.0\0\0\0\0",
        "t,x,y\n" + BODY + "Total,2.03,4\n,,\n",
        "t,x,y\n" + BODY + ",2.03,4\n",
        "n,t,x,y\n" + BODY.replace("0.0", "a,0.0") + "Sum,0.28,2.03,4\n",
        "t,x,y\ns,-,-\n" + BODY.replace("0.04,", "# a note, with, three, commas\nt,x,y\n0.04,"),
        "# t x y\n" + BODY.replace(",", "   "),
        json.dumps([dict(zip("txy", row, strict=True)) for row in ROWS], indent=1),
    ],
)
def test_what_is_no_sample_is_left_out(read, same, text):
    same(read(text).samples, ROWS)


def xlsx(**sheets):
    """A workbook with a sheet for each text of comma-separated values."""

    def cell(value):
        if value[0] == "@":  # days, shown as a date and time
            return f'<c s="1"><v>{value[1:]}</v></c>'
        if value[0].isdigit():
            return f"<c><v>{value}</v></c>"
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    content, listed, links = io.BytesIO(), "", ""
    with zipfile.ZipFile(content, "w") as book:
        for name, text in sheets.items():
            rows = (f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in text.split())
            sheet = f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>"
            book.writestr(f"xl/{name}.xml", sheet)
            listed += f'<sheet xmlns:r="{kinds}" name="{name}" r:id="{name}"/>'
            links += f'<Relationship Id="{name}" Type="{kinds}/worksheet" Target="{name}.xml"/>'
        styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
        book.writestr("xl/styles.xml", f"<styleSheet>{styles}</styleSheet>")
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{listed}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        root = f'<Relationship Id="a" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
    return content.getvalue()


def test_each_sheet_of_gaze_is_a_recording(write, same):
    table = "Study\nt,x,y\n" + BODY + "Total,2,4"
    first, second = read_recordings(write(xlsx(notes="by,me", P1=table, P2=table), "a.xlsx"))
    assert (first.name, second.name) == ("a_P1", "a_P2")
    same(second.samples, ROWS)


def test_a_sheet_keeps_whole_numbers_as_names_and_times_across_midnight(write):
    rows = "".join(f"@{45000 + i / 864_000},0.5,0.5,3\n" for i in (-1, 0, 1))
    (recording,) = read_recordings(write(xlsx(gaze="t,x,y,subject\n" + rows), "a.xlsx"))
    assert recording.subject == "3"
    assert np.diff(recording.samples.t) == pytest.approx([0.1, 0.1], abs=1e-6)


@pytest.mark.parametrize(
    "times",
    [
        ["2020-01-01T23:59:59.99+01:00", "2020-01-01T23:00:00Z"],
        ["2020-01-01 23:59:59.99", "2020-01-02 00:00:00"],
        ["1/13/2020 11:59:59.99 AM", "1/13/2020 12:00:00 PM"],
        ["59:59.99", "1:00:00"],
    ],
)
def test_times_as_text(read, times):
    samples = read("t,x,y\n" + "".join(f"{time},0.5,0.5\n" for time in times)).samples
    assert np.diff(samples.t) == pytest.approx([0.01], abs=1e-6)


def test_a_point_beside_decimal_commas_is_not_guessed(read):
    with pytest.raises(GazestreamError, match=r"line 3: 'x' is '1\.151', and it is unclear"):
        read("t;x;y\n0,01;386;324\n0,02;1.151;324\n", screen=(1920, 1080))


def test_loss_markers_apply_only_from_a_corner(read, same):
    text = "t,x,y\n0,0,0\n0.01,-1,-1\n0.02,200,150\n"
    lost = [(0, nan, nan), (0.01, nan, nan), (0.02, 0.25, 0.25)]
    same(read(text, screen=(800, 600)).samples, lost)
    assert read(text, screen=(800, 600), columns="origin=center").samples.x[0] == 0.5
    assert read(text.replace("x,y", "yaw,pitch")).samples.yaw.tolist() == [0, -1, 200]


def test_centred_pixels_and_degrees_are_named(read):
    text = "t,x,y\n" + "".join(f"0.0{i},{i * 10 - 40},{i * 4 - 16}\n" for i in range(9))
    with pytest.raises(GazestreamError, match="origin=center"):
        read(text, screen=(800, 600))
    with pytest.raises(GazestreamError, match=r"degrees.*--columns yaw=x,pitch=y"):
        read(text)
    assert read(text, columns="yaw=x,pitch=-y").samples.pitch[0] == 16


def test_validity_codes_in_which_zero_is_good(read):
    rows = "".join(f"0.0{i},0.{i + 1},0.5,0\n" for i in range(9))
    with pytest.raises(GazestreamError, match="write validity="):
        read("t,x,y,v\n" + rows, columns="valid=v")
    samples = read("t,x,y,v\n" + rows + "0.1,0.3,0.3,4\n", columns="valid=v").samples
    assert samples.lost.tolist() == [False] * 9 + [True]


def lines(header, row, separator=","):
    """A table of 60 rows at 100 Hz, of gaze that starts at a quarter of 1920×1080 each way."""
    rows = [row(i * 10, 480 + i, 270 + i) for i in range(60)]
    return "\n".join(separator.join(map(str, cells)) for cells in filter(None, [header, *rows]))


UNKNOWN = {
    "both eyes": lines(
        ["frame", "TimeStamp", "mouseX", "mouseY", "LX", "LY", "RX", "RY"],
        lambda ms, x, y: [ms // 10, ms * 1000, y, x, x - 9, y, x + 9, y],
    ),
    "no header": lines([], lambda ms, x, y: [5000 + ms, x + ms % 20, y - ms % 30, 900], " "),
    "from the centre": lines(
        ["time", "left_gaze_x", "left_gaze_y", "right_gaze_x", "right_gaze_y"],
        lambda ms, x, y: [ms / 1000, *[x - 960, 540 - y] * 2],
        "\t",
    ),
    "odd names": lines(
        ["Zeit $(ms)", "Blick, X", "Blick, Y"], lambda ms, x, y: [ms, x / 1920, y / 1080], ";"
    ),
    "a browser's": json.dumps([{"x": 480 + i, "y": 270 + i, "ts": 30 * i} for i in range(9)]),
}


@pytest.mark.parametrize("layout", UNKNOWN)
def test_an_unknown_table_is_read_with_the_line_that_refuses_it(write, layout):
    path = write(UNKNOWN[layout])
    with pytest.raises(GazestreamError, match="columns") as refusal:
        convert(path)
    options = str(refusal.value).splitlines()[-1]
    assert "$" not in options
    table = convert(path, *shlex.split(options))
    assert table.row(0)[:3] == (0, 0.25, 0.25)
    assert table["t"][1] in (0.01, 0.03)


KNOWN = {
    "Tobii Studio 3": "RecordingTimestamp\tEyeTrackerTimestamp\tRecordingResolution\tMediaName\t"
    "GazePointX (ADCSpx)\tGazePointY (ADCSpx)\n0\t\t800 x 600\t\t\t\n"
    "0\t7\t800 x 600\ta.png\t200\t300\n10\t8\t800 x 600\ta.png\t\t\n",
    "Tobii Studio 2": "Timestamp\tGazePointXLeft\tGazePointYLeft\tValidityLeft\n"
    "0\t480\t540\t0\n10\t-1920\t-1080\t4\n",
    "Tobii's SDK": "system_time_stamp,left_gaze_point_on_display_area\n"
    '0,"(0.25, 0.5)"\n10000,"(nan, nan)"\n',
    "Glasses 3": '{"timestamp": 0, "data": {"gaze2d": [0.25, 0.5]}}\n'
    '{"timestamp": 0.01, "data": {}}\n{"timest',
    "Pro Lab with media": "Recording timestamp [ms]\tGaze point X [DACS px]\tGaze point Y [DACS px]"
    "\tRecording media width\tRecording media height\n0\t480\t540\t64\t48\n10\t\t\t64\t48\n",
    "Pro Lab in fractions": "Recording timestamp [ms]\tGaze point X (MCSnorm)\t"
    "Gaze point Y (MCSnorm)\n0\t0,25\t0,5\n10\t\t\n",
    "Data Viewer": "TRIAL_INDEX\tTIMESTAMP\tLEFT_GAZE_X\tLEFT_GAZE_Y\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\n"
    "1\t0\t.\t.\t480\t540\n1\t10\t.\t.\t.\t.\n",
    "iMotions": "#INFO,,\n#DATA,,\nTimestamp,ET_GazeLeftx,ET_GazeLefty\n0,480,540\n4,,\n10,-1,-1\n",
    "a surface": "gaze_timestamp,x_norm,y_norm,confidence\n0,0.25,0.5,1\n0.01,0.5,0.5,0.1\n",
    "Gazepoint's fixations": "TIME,FPOGX,FPOGY,FPOGV\n0,0.25,0.5,0\n0.01,0.25,0.5,0\n",
}


@pytest.mark.parametrize("layout", KNOWN)
def test_known_layouts(read, same, layout):
    same(read(KNOWN[layout], screen=(1920, 1080)).samples, [(0, 0.25, 0.5), (0.01, nan, nan)])


def test_bids_states_its_columns_and_screen_beside_the_table(write, same):
    columns = ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]
    write(json.dumps({"Columns": columns, "timestamp": {"Units": "ms"}}), "task-a_physio.json")
    screen = {"ScreenResolution": [800, 600], "ScreenSize": [1.2, 1.2], "ScreenDistance": 0.6}
    write(json.dumps({"StimulusPresentation": screen}), "sub-1/beh/sub-1_task-a_events.json")
    content = gzip.compress(b"0\t200\t300\t900\n4\tn/a\tn/a\t0\n")
    (found,) = read_recordings(write(content, "sub-1/beh/sub-1_task-a_physio.tsv.gz"))
    same(found.samples, [(0, 0.25, 0.5), (0.004, nan, nan)])
    np.testing.assert_array_equal(found.samples.pupil, [900, nan])
    assert (found.name, found.screen, found.fov) == ("sub-1_task-a_physio", (800, 600), (90, 90))


def test_openface_gives_the_persons_own_right_and_up(read):
    samples = read(
        "frame, face_id, timestamp, confidence, success, gaze_angle_x, gaze_angle_y, pose_Rx, "
        "pose_Ry, AU45_r\n1, 0, 0.000, 0.98, 1, 0.5236, 0.1745, 0.1745, -0.5236, 1.5\n"
        "2, 0, 0.033, 0.00, 0, 0, 0, 0, 0, 0\n"
    ).samples
    wanted = {"yaw": -30, "pitch": -10, "head_yaw": -30, "head_pitch": -10, "eyelid": 3.5}
    for key, value in wanted.items():
        np.testing.assert_allclose(getattr(samples, key), [value, nan], atol=0.01)


def test_a_direction_becomes_angles(read):
    samples = read("t,a,b,c\n0,1,0,-1\n0.1,0,2,-2\n0.2,0,0,0\n", columns="direction=a+b+-c").samples
    np.testing.assert_allclose([samples.yaw, samples.pitch], [[45, 0, nan], [0, 45, nan]])


def test_convert_takes_the_configs_screen_and_places_angles(write):
    config = write("screen = [800, 600]\nfov = [40, 20]\n", "lab.toml")
    assert convert(write("t,x,y\n0,200,300\n"), "--config", config).row(0) == (0, 0.25, 0.5)
    table = convert(write("t,yaw,pitch,eyelid\n0,10,5,7\n"), "--all", "--config", config)
    assert table.to_dicts() == [{"t": 0, "x": 0.75, "y": 0.25, "eyelid": 7}]


def test_options_amend_a_known_layout(write):
    text = "Timestamp,GazePointXLeft,GazePointYLeft,block\n0,-200,150,a\n"
    options = ReadOptions(screen=(800, 600), columns="origin=center,trial=block")
    samples = read_recordings(write(text), options)[0].samples
    assert (samples.x[0], samples.y[0], samples.trial[0]) == (0.25, 0.25, "a")


def test_convert_takes_the_screen_from_the_environment(write, monkeypatch):
    monkeypatch.setenv("GAZESTREAM_SCREEN", "800x600")
    assert convert(write("t,x,y\n0,200,300\n0.01,200,300\n"))["x"].to_list() == [0.25, 0.25]
