import pytest

from gazestream.core.samples import Fov
from gazestream.errors import GazestreamError
from gazestream.recordings import ReadOptions, read_dataset

MANIFEST = "path,label,subject,width_deg,height_deg,setup\na.csv,read,01,47.7,28,screen\n"


@pytest.fixture
def folder(write, tmp_path):
    for name in ("a.csv", "b/a.csv"):
        write("t,x,y\n0,0.5,0.5\n", name)
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        MANIFEST.replace(",", ";").replace("47.7", "47,7"),
        MANIFEST.replace(",", "\t").replace("width_deg", "Width Deg"),
        "\ufeffStudy 4\r\n\r\n" + MANIFEST.replace("path,label", "PATH, LABEL ") + ",,,\r\n",
    ],
)
def test_a_manifest_in_any_spelling(folder, write, text):
    for path in (write(text, "manifest.csv"), folder):
        (r,) = read_dataset(path)
        assert (r.name, r.label, r.subject) == ("a", "read", "01")
        assert (r.fov, r.setup, r.timed) == ((47.7, 28), "screen", True)
    assert read_dataset(folder, options=ReadOptions(fov=Fov(9, 9)))[0].fov == (9, 9)


def test_files_of_one_name_are_named_by_their_folder(folder, write):
    write(MANIFEST + "b\\a.csv,play,02\n", "manifest.csv")
    assert [recording.name for recording in read_dataset(folder)] == ["a", "b/a"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b/../a.csv,play,02", "a.csv is already named by line 2"),
        ("gone.csv,play,02", "gone.csv: no such file"),
        ("b/a.csv,,02", "the label is empty"),
        ("b/a.csv,play", "the subject is empty"),
        ("b/a.csv,play,02,40", "height_deg is ''"),
        ("b/a.csv,play,02,1920,1080", "width_deg is '1920'"),
        ("b/a.csv,play,02,,,desk", "setup is 'desk'"),
        ("b/a.csv,play,02,47,7,28,0,screen", "more values"),
    ],
)
def test_a_bad_row_is_named(folder, write, row, message):
    write(MANIFEST + row, "manifest.csv")
    with pytest.raises(GazestreamError, match=rf"manifest\.csv: line 3: .*{message}"):
        read_dataset(folder)


def test_what_is_no_data_set(folder, write):
    twice = write("subject,label,scanpath\nS,a,AB\n", "twice.csv")
    for paths, message in [
        ([folder], "has no manifest.csv"),
        ([folder / "a.csv"], "'a' needs one label"),
        ([write("recording,subject,label,t,zone\nr,,a,0,x\nr,,a,1,x\n")], "needs one subject"),
        ([write("subject,label,scanpath\nS,a,A-B\n", "dash.csv")], "line 2: .* holds '-'"),
        ([twice, twice], "already named"),
    ]:
        with pytest.raises(GazestreamError, match=message):
            read_dataset(*paths)


def test_letters_become_zones_without_real_times(write):
    first, second = read_dataset(write("Subject;Label;Scanpath\nS;good;ABB\n\nS;bad;NA\n"))
    assert first.samples.zone.tolist() == ["A", "B", "B", ""]
    assert first.samples.t.tolist() == [0, 0.25, 0.5, 0.75]
    assert (first.name, first.label, first.setup, first.timed) == ("S", "good", "zones", False)
    assert (second.name, second.subject, len(second.samples)) == ("S-2", "S", 3)


@pytest.mark.parametrize(
    ("name", "count"),
    [("desktop", 48), ("driving/glances.csv", 2566), ("weather/scanpaths.csv", 49)],
)
def test_real_data_passes_the_checks_of_units(data, name, count):
    assert len(read_dataset(data / name)) == count


def test_a_name_in_another_case_or_with_a_hard_space_is_the_same(write):
    text = "subject,label,scanpath\np1,Read On,AB\nP1,read on,BA\nP1,read\xa0on,AA\n"
    assert {(r.subject, r.label) for r in read_dataset(write(text))} == {("P1", "read on")}


def test_a_manifest_of_endless_lines_is_refused(write):
    with pytest.raises(GazestreamError, match="limit of 250,000 lines"):
        read_dataset(write("path,label,subject" + "\n" * 300_000))
