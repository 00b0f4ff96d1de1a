"""Plain tables, as programs write them and as people save them."""

import subprocess
import sys
from math import nan

import numpy as np
import pytest

from gazestream.core.samples import Fov
from gazestream.errors import GazestreamError
from gazestream.recordings import Profile, ReadOptions, read_recordings
from gazestream.recordings.formats import text as texts

CLEAN = "t,x,y\n5,0.25,0.5\n5.01,,\n5.02,-0.1,1.2\n"
ROWS = [(5, 0.25, 0.5), (5.01, nan, nan), (5.02, -0.1, 1.2)]


def table(step=0.01, x=0.4, y=0.6, count=20, head="t,x,y"):
    return head + "\n" + "".join(f"{i * step},{x},{y}\n" for i in range(count))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",,", ",NA,null"),
        CLEAN.replace(",,", ",inf,0.5"),
        CLEAN.replace(",,", ",1e308,0.5"),
        CLEAN.replace("0.25", '"0,25"'),
        CLEAN.upper().strip(),
        "\ufeff" + CLEAN,
        'A "study, 2024\n\n' + CLEAN,
        "y,note,x,t\n0.5,a,0.25,5\n0.3,b,,5.01\n1.2,c,-0.1,5.02\n",
        "t [ms],x (%),y (%)\n5000,25,50\n5010,,\n5020,-10,120\n",
        "t,x,y,confidence\n5,0.25,0.5,0.6\n5.01,0.3,0.3,0.59\n5.02,-0.1,1.2,\n",
    ],
)
def test_every_spelling_gives_the_clean_result(read, same, text):
    same(read(text).samples, ROWS)


def test_a_decimal_comma_may_first_appear_late(read):
    text = "t;x;y\n" + "".join(f"{i}e-2;1;0\n" for i in range(500)) + "5;0,5;0,25\n"
    assert read(text).samples.y[-2:].tolist() == [0, 0.25]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("t,x,y\n", "holds no samples"),
        ("t,x,y", "holds no samples"),
        ("Title\nt,x,y\n0,0.1,0.1\n\n0.1,oops,0.1\n", "line 5: 'x' is 'oops', which is not a"),
        ("t,x,y\n0,0.1,0.1\n,0.1,0.1\n1,0.1,0.1\n", "line 3: 't' holds no time"),
        ("t,x,y\n0,0,0,5,0,5\n", "line 2 has more values"),
        ('t,x,y\n0,0.1,"0.25', "stray quote"),
        ('t,x,y\n0,0.1,"', "stray quote"),
        pytest.param("t,x,y\n0,0,0" + "," * 10**6, "line 2 is too long", id="endless-row"),
        ("t,x,x,y\n0,0,0,0\n", "two columns are named 'x'"),
        ('t,x,y\n999,0.5,0.5\n"1,004",0.5,0.5\n', "line 3: .* unclear which mark is decimal"),
        ("when,gx,gy\n0,1,2\n", "its columns are when, gx, gy; .*\n  --columns"),
        ("recording,t,zone\na,0,x\n,1,x\nb,0,x\n", "line 3: the recording is empty"),
        (table(x=960, y=540), "pixels, not fractions.*--screen"),
        (table(x=960, y=540, count=3) + "1,0,0\n" * 9, "pixels, not fractions"),
        (table(step=33.3), "milliseconds, not seconds; add --columns t=t:ms"),
        (table(step=0.5), "milliseconds"),
        (table(step=2000), "microseconds"),
        (table(step=5e6), "nanoseconds"),
        (table(step=1e-6), "faster than any eye tracker"),
        (table(step=0, count=99), "hardly ever change"),
        ("t,zone\n0,a\n1200,b\n1900,a\n4000,b\n", "glances last .* milliseconds"),
        ("recording,t,zone\n" + "".join(f"{r},0,a\n{r},900,b\n" for r in "pqr"), "milliseconds"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(GazestreamError, match=rf"gaze\.txt: .*{message}"):
        read(content)


def test_odd_but_legal_values_are_kept(read):
    samples = read(table() + "1e9,4000,-900\n0.1,1.4,-0.3\n0.1,0,1\n").samples
    assert samples.t[-3:].tolist() == [1e9, 0.1, 0.1]
    assert samples.x[-3:].tolist() == pytest.approx([4000, 1.4, 0])
    assert len(read("t,zone\n0,a\n40,b\n41,a\n300,b\n301,a\n").samples) == 5
    assert len(read(table(step=2), columns="t=t:s").samples) == 20


def test_screen_applies_to_pixels_only(read):
    assert read(table(x=480, y=540), screen=(1920, 1080)).samples.x[0] == 0.25
    assert read(table(x=0.25), screen=(1920, 1080)).samples.x[0] == 0.25
    with pytest.raises(GazestreamError, match="fractions, not pixels"):
        read(table(), columns="x=x:px", screen=(1920, 1080))
    with pytest.raises(GazestreamError, match="check --screen"):
        read(table(x=960, y=540), screen=(48, 28))


def test_columns_describe_any_table(read, same):
    text = "When,LX,LY,RX,RY,ok\n1000,100,100,300,100,1\n1010,-1,-1,400,50,true\n1020,5,5,5,5,0\n"
    columns = "t=when:ms, x=lx+rx:px, y=ly+ry, valid=ok, lost=0+-1, origin=bottom-left"
    recording = read(text, columns=columns, screen=(800, 400))
    same(recording.samples, [(1, 0.25, 0.75), (1.01, 0.5, 0.875), (1.02, nan, nan)])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("time=t", "a key is 'time'"),
        ("t=t:min", "use s, ms, us, ns"),
        ("x=x:px,y=y:percent", "both px and percent"),
        ("x=a+b", "as many columns"),
        ("lost=never", "not a number"),
        ("valid=okay", "has no column 'okay'"),
        ("x=gx", "its columns are t, x, y"),
    ],
)
def test_wrong_columns_are_refused(read, columns, message):
    with pytest.raises(GazestreamError, match=message):
        read(CLEAN, columns=columns)


def test_a_users_profile_is_recognised(read, same):
    cabin = Profile("cabin", t="us", time_unit="us", x="h", y="v", origin="center", fov=(90, 50))
    live = Profile("live", stream="cam*", origin="bottom-left")
    recording = read("us,h,v\n2000000,0.25,0.25\n", profiles=[cabin])
    same(recording.samples, [(2, 0.75, 0.25)])
    assert recording.fov == Fov(90, 50)
    same(read(CLEAN, profiles=[cabin, live]).samples, ROWS)


def test_one_file_holds_many_recordings(write):
    text = "recording,subject,t,zone,speed_kmh\n007,S,0,road,50\nb,T,0,NA,\n007,S,1, mirror,\n"
    first, second = read_recordings(write(text), ReadOptions(fov=Fov(9, 9), setup="screen"))
    assert (first.name, first.subject, first.setup, first.fov) == ("007", "S", "zones", (9, 9))
    assert first.samples.zone.tolist() == ["road", "mirror"]
    np.testing.assert_array_equal(first.samples.speed_kmh, [50, nan])
    assert (second.name, second.samples.zone.tolist()) == ("b", [""])


def test_labels_of_single_samples_do_not_split_a_recording(read):
    recording = read("t,x,y,label\n0,0.1,0.1,fixation\n0.01,0.2,0.2,saccade\n")
    assert (recording.name, recording.label, len(recording.samples)) == ("gaze", None, 2)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(texts, "MAX_FILE_BYTES", 10)
    with pytest.raises(GazestreamError, match="larger than the limit"):
        read(CLEAN)


def test_a_plain_table_waits_for_no_other_library(write):
    script = "import sys, gazestream.recordings as r; r.read_recordings(sys.argv[1]); "
    script += "print({'pyxdf', 'pydantic', 'pylsl', 'filelock'} & set(sys.modules))"
    command = [sys.executable, "-c", script, write(CLEAN, "a[1].csv")]
    assert subprocess.check_output(command, encoding="utf-8").strip() == "set()"


def test_degrees_are_not_taken_for_fractions(read, same):
    text = "t,x [deg],y [deg]\n0,1,1.5\n"
    with pytest.raises(GazestreamError, match=r"'x \[deg\]' is in degrees"):
        read(text)
    recording = read(text, columns="x=x:px,y=y:px,origin=center", screen=(40, 30))
    same(recording.samples, [(0, 0.525, 0.45)])


def test_reading_does_not_wait_for_the_engine(write):
    code = (
        "import sys; from gazestream.recordings import read_recordings as read; read(sys.argv[1]);"
        "print(*sorted({'numba', 'polars', 'pydantic', 'pyxdf', 'scipy'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, write("t,x,y\n0,0.5,0.5\n")]
    assert subprocess.check_output(command, encoding="utf-8").split() == ["polars"]
