"""`record` as a process, and the recorder that it shares with the dashboard."""

import asyncio
import csv
import sys

import numpy as np
import pytest

from gazestream import Samples
from gazestream.core.samples import Fov
from gazestream.errors import GazestreamError
from gazestream.live.outputs.recorder import Recorder
from gazestream.recordings import read_dataset
from gazestream.recordings.writer import DatasetWriter
from support.gaze import simulated
from support.lsl import outlet, send
from support.parts import Process, binary, connected, gazestream, until


def saved(folder):
    """The recordings by their stream, or none while the folder cannot be read yet."""
    try:
        entries = DatasetWriter(folder).entries()
        return {e.stream: r for e, r in zip(entries, read_dataset(folder), strict=True)}
    except (GazestreamError, ValueError):
        return {}


def holds(folder, **counts):
    found = saved(folder)
    return all(name in found and len(found[name].samples) == n for name, n in counts.items())


def assert_same(recording, samples):
    for key in "txy":
        np.testing.assert_array_equal(getattr(recording.samples, key), getattr(samples, key))


async def ready(recorder):
    await until(lambda: "connected to" in recorder.log(), 120)


async def test_takes_add_up_to_a_data_set_that_train_reads(mosquitto, tmp_path):
    folder, gaze = tmp_path / "set", {}
    async with connected(mosquitto.port) as client:
        for label in ("read", "scan"):
            options = "--broker", mosquitto.url, "--label", label, "--fov", "40x25"
            with Process(tmp_path, "record", folder, *options) as recorder:
                await ready(recorder)
                for person in ("p1", "p2", "p3"):
                    samples = gaze[person, label] = simulated(40, label, len(gaze), 30)
                    await client.send(person, b"{broken")
                    await client.send(person, binary(samples), "gaze/binary")
                await until(lambda: "'p3' began" in recorder.log())
            assert recorder.process.returncode == 0 or sys.platform == "win32"
            assert "fill in the subject in" in recorder.log()
            assert "'p1' ended: 30 Hz" in recorder.log()
    recordings = read_dataset(folder)
    assert sorted((r.subject, r.label) for r in recordings) == sorted(gaze)
    for recording in recordings:
        assert_same(recording, gaze[recording.subject, recording.label])
        assert recording.fov == (40, 25)
    await asyncio.to_thread(gazestream, "train", folder, "-o", tmp_path / "own.model")


async def test_lsl_and_mqtt_are_there_after_a_kill_under_safe_names(mosquitto, tmp_path):
    folder, samples = tmp_path / "deep" / "set", simulated(5, start=100)
    with Process(tmp_path, "record", folder, "--broker", mosquitto.url, "--lsl") as recorder:
        neon, pixels = outlet("../../Neon Gaze", ["x", "y"]), outlet("pixels")
        await ready(recorder)
        await send(pixels, samples.t, samples.x * 1920, samples.y * 1080)
        await send(neon, samples.t, samples.x.astype(float) * 1600, samples.y.astype(float) * 1200)
        async with connected(mosquitto.port) as client:
            for name in ("=cmd()", ".."):
                await client.send(name, binary(samples), "gaze/binary")
            await client.send("..", {"t": 200, "zone": "lamp"})
            counts = dict.fromkeys([".._.._Neon Gaze", "=cmd()", ".."], len(samples))
            await until(lambda: holds(folder, **counts) and "--screen" in recorder.log())
        recorder.process.kill()
    assert "fill in the label and subject in" in recorder.log()
    found = saved(folder)
    assert found.keys() == counts.keys()
    for name, recording in found.items():
        assert_same(recording, samples)
        assert (recording.label, recording.subject) == ("unlabelled", name)
    assert (found[".._.._Neon Gaze"].fov, found["=cmd()"].fov) == ((103, 77), None)
    assert {path.parent for path in tmp_path.rglob("*.csv")} == {folder}
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]


async def test_lsl_alone_needs_no_broker_and_takes_only_the_stream_named(tmp_path):
    options = "--lsl", "--stream", "mine", "--label", "read", "--subject", "P1"
    samples, trackers = simulated(2, start=5), [outlet("other"), outlet("mine")]
    with Process(tmp_path, "record", tmp_path / "set", *options) as recorder:
        for tracker in trackers:
            await send(tracker, samples.t, samples.x, samples.y)
        await until(lambda: holds(tmp_path / "set", mine=len(samples)))
    assert list(saved(tmp_path / "set")) == ["mine"]
    assert "mqtt" not in recorder.log() and "fill in" not in recorder.log()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_disk_that_takes_no_more_stops_it_and_keeps_what_fitted(mosquitto, tmp_path):
    import resource

    folder, samples = tmp_path / "set", simulated(60)
    with Process(tmp_path, "record", folder, "--broker", mosquitto.url) as recorder:
        await ready(recorder)
        resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
        async with connected(mosquitto.port) as client:
            await client.send("a", binary(samples[:100]), "gaze/binary")
            await until(lambda: holds(folder, a=100))
            await client.send("a", binary(samples[100:]), "gaze/binary")
            assert await asyncio.to_thread(recorder.process.wait, 60) == 1
    assert recorder.log().splitlines()[-1].endswith("_a_001.csv: file too large")
    assert_same(saved(folder)["a"], samples[:100])


def test_duration_ends_it_and_bad_options_are_named(mosquitto, tmp_path):
    command = "record", tmp_path / "set", "--broker", mosquitto.url
    assert "nothing was saved" in gazestream(*command, "--duration", 0.1).stderr
    assert "the label must be" in gazestream(*command, "--label", " ", check=False).stderr


async def test_the_recorder_keeps_only_what_has_begun_and_takes_a_late_description(tmp_path):
    recorder, samples = Recorder(DatasetWriter(tmp_path)), simulated(2)
    recorder.add("a", samples[:10])
    recorder.begin("a", "read", "P1")
    recorder.begin("silent", "read", "P2")
    recorder.add("a", samples[10:50])
    await recorder.flush()
    with pytest.raises(GazestreamError, match="both zones and x and y"):
        recorder.add("a", Samples(np.ones(1), zone=np.array(["lamp"], object)))
    recorder.add("a", samples[50:], Fov(82, 82), "head-mounted")
    await recorder.close()
    assert [entry.stream for entry in recorder.saved] == ["a"]
    (recording,) = read_dataset(tmp_path)
    assert (recording.fov, recording.setup) == ((82, 82), "head-mounted")
    assert_same(recording, samples[10:])
