"""Teach behind the page: what is stored, what is live, and what outlasts the service."""

import shutil
from itertools import pairwise

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.live.supervisor import Child
from gazestream.live.teach import process
from gazestream.live.teach.lessons import Lesson, Lessons
from gazestream.live.teach.notes import Work
from gazestream.live.teach.tracked import SILENCE, without_dropouts
from gazestream.model.windows import duration
from gazestream.recordings import read_dataset
from gazestream.settings import load_settings
from support.gaze import dataset, simulated, write_dataset
from support.parts import until
from support.teach import is_taught, taught
from support.web import NASTY


async def test_only_what_is_recorded_is_stored(serve, folder):
    gaze, label = simulated(30), f"../{NASTY}"
    async with serve() as web:
        await web.send("a", gaze[:600])
        await web.act("reload")
        assert not folder.exists()
        assert await web.act("record", stream="a", label=label, subject="P1", seconds=9) is None
        assert "already" in await web.act("record", stream="a", label="x", subject="P1")
        assert "under way" in await web.act("train")
        await web.send("b", gaze)
        await web.send("a", gaze[600:1200])
        await web.send("a", gaze[1200:])
        (entry,) = (await web.panel("teach", lambda teach: teach["recordings"]))["recordings"]
        assert entry["seconds"] == pytest.approx(10, abs=0.1)
        assert not any(isinstance(output, Lessons) for output in web.hub.outputs)
        (recording,) = read_dataset(folder)
        assert (recording.label, recording.subject) == (label, "P1")
        np.testing.assert_array_equal(recording.samples.x, gaze.x[600:1200])

        assert "no finished recording" in await web.act("delete", name="manifest.csv")
        assert await web.act("delete", name=entry["path"]) is None
        assert [path.name for path in folder.glob("*.csv")] == ["manifest.csv"]


async def test_a_recording_is_kept_when_its_stream_or_the_service_ends(serve, folder):
    gaze = simulated(4)
    async with serve() as web:
        for name, label in (("a", "Read"), ("b", "read")):
            await web.send(name, gaze[:10])
            await web.act("record", stream=name, label=label, subject="P1")
            await web.send(name, gaze[10:])
        await web.mqtt.end("a")
        teach = await web.panel("teach", lambda teach: teach["recordings"])
        assert [lesson["stream"] for lesson in teach["lessons"]] == ["b"]
        assert [entry["stream"] for entry in teach["recordings"]] == ["a"]
    assert [(r.label, len(r.samples)) for r in read_dataset(folder)] == [("Read", 231)] * 2


async def test_a_folder_that_cannot_be_made_is_named(serve, folder):
    folder.write_text("")
    async with serve() as web:
        await web.send("a", simulated(1))
        assert str(folder) in await web.act("record", stream="a", label="x", subject="P1")


async def test_a_recording_that_cannot_be_written_stops_and_the_next_one_works(serve, folder):
    gaze = simulated(3)
    async with serve() as web:
        await web.send("a", gaze[:10])
        await web.act("record", stream="a", label="x", subject="P1")
        await web.send("a", gaze[10:20])
        await until(lambda: (folder / "manifest.csv").exists())
        shutil.rmtree(folder, ignore_errors=True)
        await web.send("a", gaze[20:30])
        teach = await web.panel("teach", lambda teach: not teach["lessons"])
        assert "recording has stopped" in teach["problems"]["recording"]
        assert await web.act("record", stream="a", label="y", subject="P1") is None
        await web.send("a", gaze[30:])
        await web.act("stop", name="a")
        assert [(r.label, len(r.samples)) for r in read_dataset(folder)] == [("y", 151)]


async def test_changing_the_model_drops_no_sample(serve, folder, engine):
    taught(folder)
    gaze = simulated(30)
    async with serve(fov=engine.model.card.fov) as web:
        for start, name in ((0, "taught-1.model"), (600, None), (1200, None)):
            await web.send("a", gaze[start : start + 600])
            assert await web.act("live", name=name, seen=None if name else "taught-1.model") is None
            assert is_taught(web) == bool(name)
        await web.mqtt.end("a")
        assert web.mqtt.messages("a", "health")[-1]["samples"] == 1800
        undisturbed = engine.stream()
        expected = undisturbed.push(gaze[:1800]) + undisturbed.finish()
        ends = [fixation["end"] for fixation in web.mqtt.messages("a", "fixation")]
        assert ends == [message.end for message in expected if message.type == "fixation"]
        sizes = [len(p["probabilities"]) for p in web.mqtt.messages("a", "prediction")]
        assert np.count_nonzero(np.diff(sizes)) == 2


async def test_a_live_model_is_resumed_unless_another_is_named(serve, folder, caplog):
    taught(folder, "taught-2.model", "taught-1.model")
    async with serve("lab") as web:
        await web.act("live", name="taught-2.model", seen=None)
    async with serve("lab", model=load_settings("lab").model) as web:
        assert not is_taught(web)
    async with serve("lab") as web:
        assert is_taught(web)
        assert "meanwhile" in await web.act("live", name="taught-1.model", seen=None)
    (folder / "taught-2.model").write_bytes(b"damaged")
    async with serve("lab") as web:
        assert not is_taught(web)
        assert "taught-2.model: is damaged" in (await web.panel("teach"))["problems"]["model"]


async def test_training_can_be_cancelled_and_says_why_it_failed(serve, folder):
    def trainers():
        return [p for p in psutil.Process().children() if "training" in p.cmdline()]

    write_dataset(dataset(people=1, seconds=5), folder)
    async with serve() as web:
        await web.act("train")
        assert "already" in await web.act("train")
        assert "training" in await web.act("record", stream="a", label="x", subject="P1")
        (trainer,) = await until(trainers)
        await web.act("cancel")
        assert not trainer.is_running()
        await web.act("train")
        (await until(trainers))[0].kill()
        teach = await web.panel("teach", lambda teach: not teach["training"])
        assert "process was stopped" in teach["cut_short"][0]["cause"]
        await web.act("train")
        teach = await web.panel("teach", lambda teach: not teach["training"])
        assert "too short" in teach["problems"]["training"]
        assert "no taught model" in await web.act("live", name="../other.model", seen=None)


async def test_training_ends_with_its_parent(folder):
    write_dataset(dataset(people=1), folder)
    async with Child("training", process.main, folder, "taught-1.model", grace=60) as child:
        assert "stage" in await child.hear()
    assert not list(folder.glob("*.model"))


async def test_services_that_share_the_folder_keep_each_others_models(serve, folder):
    names = [f"taught-{number}.model" for number in range(4)]
    taught(folder, *names)
    async with serve("lab") as first, serve("home", prefix="other") as second:
        await first.act("live", name=names[0], seen=None)
        for seen, name in pairwise([None, *names[1:], None]):
            assert await second.act("live", name=name, seen=seen) is None
        assert "is live for the service" in await second.act("delete-model", name=names[0])
        assert "in use" in await first.act("delete-model", name=names[0])
        assert await first.act("delete-model", name=names[1]) is None
    assert sorted(path.name for path in folder.glob("*.model")) == [names[0], *names[2:]]
    async with serve("lab") as first, serve("home", prefix="other") as second:
        assert (is_taught(first), is_taught(second)) == (True, False)


@given(st.lists(st.integers(1, 599), max_size=10))
def test_tracked_time_leaves_out_silence_and_loss_however_gaze_is_framed(cuts):
    gaze = simulated(20, rate=30, blinks=False)
    gaze.x[60:150] = gaze.y[60:150] = np.nan
    gaze.x[300:330] = gaze.y[300:330] = 0
    gaze.t[450:] += 20
    lesson = Lesson(Work())
    for start, end in pairwise(sorted({0, *cuts, len(gaze)})):
        lesson.count(gaze[start:end])
    assert lesson.seconds == pytest.approx(16, abs=0.05)
    assert duration(without_dropouts(gaze)) == pytest.approx(17 + 2 * SILENCE, abs=0.1)
