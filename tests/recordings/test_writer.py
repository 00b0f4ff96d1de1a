import csv
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.samples import Fov, Samples, join
from gazestream.errors import GazestreamError
from gazestream.recordings import read_dataset, read_recordings
from gazestream.recordings.writer import DatasetWriter


def gaze(count=50):
    random = np.random.default_rng(1)
    x, y = random.random((2, count), np.float32)
    x[3:5] = y[3:5] = np.nan
    return Samples(1.7e9 + np.cumsum(random.random(count) / 100), x, y)


def zones(*names):
    return Samples(np.arange(len(names)) / 10, zone=np.array(names, dtype=object))


def save(folder, samples, stream="desk", label="read", subject="P1", **more):
    with DatasetWriter(folder) as writer:
        take = writer.begin(stream, label, subject, **more)
        take.append(samples)
    return take.entry


def test_what_is_written_reads_back_exactly(tmp_path):
    samples = gaze(5000)
    with DatasetWriter(tmp_path) as writer:
        writer.begin("silent", "read", "P2")
        take = writer.begin("desk", "read", "P1", Fov(47.7, 28), "screen")
        take.append(samples[:10])
        writer.flush()
        assert len(read_dataset(tmp_path)[0].samples) == 10
        later = samples[10:]
        later.speed_kmh = np.full(len(later), 50.5, np.float32)
        take.append(later)
        with pytest.raises(GazestreamError, match="mixes zones"):
            take.append(zones("road"))
    (back,) = read_dataset(tmp_path)
    assert (back.label, back.subject, back.fov, back.setup) == ("read", "P1", (47.7, 28), "screen")
    for key in "txy":
        np.testing.assert_array_equal(getattr(back.samples, key), getattr(samples, key))
    np.testing.assert_array_equal(back.samples.speed_kmh[9:11], [np.nan, 50.5])


@pytest.mark.parametrize("samples", [gaze(5), zones("road", 'a,"b"\nc', "mirror")])
def test_a_file_cut_at_any_byte_gives_no_wrong_value(tmp_path, samples):
    path = tmp_path / save(tmp_path, samples).path
    whole = path.read_bytes()
    for size in range(whole.index(b",1\n") + 3, len(whole)):
        path.write_bytes(whole[:size])
        back = read_recordings(path)[0].samples
        assert len(back) == whole.count(b",1\n", 0, size)
        for key in ["t", "zone"] if samples.x is None else "txy":
            np.testing.assert_array_equal(getattr(back, key), getattr(samples[: len(back)], key))


def test_a_killed_writer_leaves_all_that_it_flushed(tmp_path):
    script = """if True:
        import sys, numpy as np
        from gazestream.core.samples import Samples
        from gazestream.recordings.writer import DatasetWriter
        writer, half = DatasetWriter(sys.argv[1]), np.full(500, 0.5, np.float32)
        for number in range(1000):
            writer.begin("desk", "read", "P1").append(Samples(np.arange(500) / 500, half, half))
            writer.flush()
            print(number, flush=True)
    """
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE
    ) as child:
        for _ in range(5):
            assert child.stdout.readline()
        child.kill()
    save(tmp_path, gaze(500))
    counts = [len(recording.samples) for recording in read_dataset(tmp_path)]
    assert len(counts) >= 6
    assert set(counts) == {500}


def test_a_full_disk_is_an_error_and_loses_nothing(tmp_path):
    resource = pytest.importorskip("resource", reason="file sizes can be capped on POSIX only")
    samples, writer = gaze(5000), DatasetWriter(tmp_path)
    take = writer.begin("desk", "read", "P1")
    take.append(samples[:10])
    writer.flush()
    take.append(samples[10:])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(GazestreamError, match=r"\.csv: file too large"):
            writer.flush()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert len(read_dataset(tmp_path)[0].samples) == 10
    writer.close()
    np.testing.assert_array_equal(read_dataset(tmp_path)[0].samples.t, samples.t)


NASTY = [
    "../../up",
    "/abs",
    "C:\\x",
    "CON",
    "nul.csv",
    "=1+1",
    "'=1",
    "-2",
    "@a",
    "NA",
    "007",
    'a;"b,',
]


def test_names_stay_text_inside_the_folder(tmp_path):
    folder = tmp_path / "set"
    for name in NASTY:
        save(folder, zones(name, f" {name}"), name, name, name)
    assert list(tmp_path.iterdir()) == [folder]
    for name, back in zip(NASTY, read_dataset(folder), strict=True):
        assert (back.label, back.subject, *back.samples.zone) == (name, name, name, f" {name}")
    for path in folder.glob("*.csv"):
        assert path.stem.lower() not in ("con", "nul")
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell.strip() for row in csv.reader(file) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


@given(st.lists(st.text() | st.text("'=\" \r\n\t,a"), min_size=1, max_size=6))
def test_any_zone_reads_back_as_given(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("set")
    save(folder, zones(*names))
    assert read_dataset(folder)[0].samples.zone.tolist() == names


def test_a_persons_manifest_keeps_its_form(tmp_path, write):
    write("t,x,y\n0,0.5,0.5\n", "P1_read_desk_001.csv")
    old = "\ufeffStudy 4\r\nSubject;Notes;Label;Path\r\nP0;tired;play;P1_read_desk_001.csv"
    path = write(old, "manifest.csv")
    save(tmp_path, gaze(), fov=Fov(47.7, 28))
    assert path.read_bytes().decode("utf-8").split("\r\n") == [
        "\ufeffStudy 4",
        "Subject;Notes;Label;Path;width_deg;height_deg;stream",
        "P0;tired;play;P1_read_desk_001.csv;;;",
        "P1;;read;P1_read_desk_002.csv;47,7;28,0;desk",
        "",
    ]
    assert [len(recording.samples) for recording in read_dataset(tmp_path)] == [1, 50]


def test_writers_can_share_a_folder(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: save(tmp_path, gaze()), range(12)))
    assert len(read_dataset(tmp_path)) == 12


def test_delete_removes_no_file_outside_the_folder(tmp_path, write):
    outside = write("t,x,y\n0,0.5,0.5\n", "outside.csv")
    write("path,label,subject\n../outside.csv,read,P0\n", "set/manifest.csv")
    first, second = save(tmp_path / "set", gaze()), save(tmp_path / "set", gaze())
    writer = DatasetWriter(tmp_path / "set")
    writer.delete("../outside.csv")
    writer.delete(first.path)
    assert writer.entries() == [second]
    assert outside.exists()
    assert not (tmp_path / "set" / first.path).exists()
    with pytest.raises(GazestreamError, match="lists no recording"):
        writer.delete("manifest.csv")


def test_problems_show_before_anyone_is_recorded(tmp_path, write):
    with pytest.raises(GazestreamError, match="the label must be"):
        DatasetWriter(tmp_path).begin("desk", " ", "P1")
    write("a,b\n1,2\n", "manifest.csv")
    with pytest.raises(GazestreamError, match="expected path,label,subject"):
        DatasetWriter(tmp_path)


def test_optional_columns_read_back_even_if_they_come_late(tmp_path):
    t, numbers = np.arange(4) / 10, np.float32([1.5, -20, np.nan, 3])
    first = Samples(t, yaw=numbers, pitch=-numbers, eyelid=numbers)
    names = np.array(["", "=3", "NA", 'a,"b"'], object)
    later = Samples(t + 1, yaw=numbers, pitch=numbers, pupil=numbers, trial=names, stimulus=names)
    with DatasetWriter(tmp_path) as writer:
        take = writer.begin("cabin", "drive", "P1")
        for part in (first, later, first):
            take.append(part)
            writer.flush()
    back, expected = read_dataset(tmp_path)[0].samples, join([first, later, first])
    assert back.trial.tolist() == [""] * 4 + names.tolist() + [""] * 4
    assert back.columns().keys() == expected.columns().keys()
    for key, values in expected.columns().items():
        np.testing.assert_array_equal(getattr(back, key), values)
