"""Teach in Chromium."""

import asyncio
import re
from contextlib import asynccontextmanager

import numpy as np
import pytest
from playwright.async_api import expect

from gazestream import load_model
from gazestream.live.teach import lessons
from gazestream.recordings import read_dataset
from support.accessibility import violations_in_every_guise
from support.gaze import dataset, simulated, write_dataset
from support.parts import free_port, until
from support.teach import is_taught, taught
from support.web import NASTY, button


@pytest.fixture
def address():
    """The same one for each start, so that the page finds the service again."""
    return f"127.0.0.1:{free_port()}"


def record(page):
    return page.get_by_role("button", name="Record", exact=True)


def step(page, number):
    return page.locator(".step").nth(number - 1)


async def rename(page, what, name):
    await button(page, f"Rename the {what}").click()
    await page.keyboard.type(f"{name}\n")


@asynccontextmanager
async def recording(page, web, stream, task):
    """Press Record on a live stream. It falls silent as the block begins."""
    async with web.playing(stream):
        await page.get_by_label("Task", exact=True).fill(task)
        await page.get_by_role("combobox", name="Stream").select_option(stream)
        await page.get_by_label("Length").select_option("30 seconds")
        await record(page).dblclick()
        await expect(page).to_have_title(re.compile("Recording"))
    yield web.hub.viewers[stream].stream.t + 0.2


async def test_from_the_invitation_to_a_live_model(serve, page, folder, address, monkeypatch):
    monkeypatch.setattr(lessons, "DROPOUT", 0.3)
    async with serve(None, address) as web:
        await web.send("a", simulated(0.1, start=-1))
        await page.goto(web.url)
        await page.get_by_role("link", name="Teach it your own tasks").first.click()
        await expect(step(page, 1)).to_contain_text(str(folder))

        async with recording(page, web, "a", "reading") as now:
            await web.send("a", simulated(10, rate=30, start=now, blinks=False))
            await expect(page.locator(".lesson")).to_contain_text("Only tracked time counts")
            gaze = simulated(32, seed=1, rate=30, start=now + 40, blinks=False)
            gaze.x[:300] = gaze.y[:300] = np.nan  # 30 s of silence, then 10 s without eyes
            await web.send("a", gaze[:600])
            lesson = (await web.panel("teach"))["lessons"][0]
            assert 20 <= lesson["seconds"] < 25
            await web.send("a", gaze[600:])
        await expect(page.locator(".task")).to_contain_text("0:40 more was not tracked")

        await web.send("b", simulated(1, "scan"))
        await web.act("record", stream="b", label=NASTY, subject="P1", seconds=30)
        await web.send("b", simulated(35, "scan", 2, 30, start=1.1))
        await button(page, "Train").click()
        await expect(page.locator(".step [role=status] .meter")).to_be_visible()
        await expect(page.get_by_text("Held-out time.")).to_be_visible(timeout=240_000)
        counts = await page.locator(".confusion td").all_inner_texts()
        right = int(counts[0]) + int(counts[3])
        await expect(page.locator(".score")).to_contain_text(f"{right} of 6 tests")
        await button(page, "Make your model live").dblclick()
        await expect(step(page, 3)).to_contain_text("✓ Your model is live")
        assert await violations_in_every_guise(page) == []
        await web.send("c", simulated(20, rate=30))
        await until(lambda: "reading" in [p["label"] for p in web.mqtt.messages("c", "prediction")])

    (file,) = folder.glob("*.model")
    classes = load_model(file).classes
    assert set(classes) == {r.label for r in read_dataset(folder)} == {"reading", NASTY}
    await expect(page.locator("#link")).to_have_text("Not live")
    async with serve(None, address) as web:
        assert web.hub.engine.model.classes == classes
        await expect(page.locator("#link")).to_have_text("Live")
        await expect(page.locator(".task")).to_have_count(2)
        await expect(step(page, 3)).to_contain_text("✓ Your model is live")
        page.once("dialog", lambda dialog: asyncio.ensure_future(dialog.accept()))
        await button(page, "Delete").first.click()
        await expect(step(page, 3)).to_contain_text("The live model is out of date")
        await expect(step(page, 3)).not_to_contain_text("✓")
        assert [recording.label for recording in read_dataset(folder)] == [NASTY]


async def test_the_page_says_what_was_cut_short(serve, page, folder, address):
    write_dataset(dataset(people=1), folder)
    async with serve(None, address) as web:
        await page.goto(f"{web.url}/#/teach")
        await web.send("a", simulated(1))
        await expect(page.get_by_role("combobox", name="Stream")).to_have_value("a")
        await web.act("record", stream="a", label="early", subject="P1")
        await web.send("a", simulated(16, start=1.1, blinks=False))
        async with web.playing("b"):
            await web.mqtt.end("a")
            await expect(step(page, 1)).to_contain_text("stream ended. 0:16 of 1:00 was kept")
            await expect(page.get_by_role("option", name="b", exact=True)).to_be_attached()
            await expect(step(page, 1)).to_contain_text("“a” has ended. Record waits")
            await expect(page.get_by_role("combobox", name="Stream")).to_have_value("a")
            await expect(record(page)).to_be_disabled()
        await web.send("c", simulated(1))
        await web.act("record", stream="c", label="late", subject="P1")
        await web.send("c", simulated(20, start=1.1, blinks=False))
        await expect(page.locator(".lesson")).to_contain_text("0:40 left")
    await expect(step(page, 1)).to_contain_text("went away while recording “late”")
    await expect(page.locator("#recording")).to_be_hidden()

    async with serve(None, address) as web:
        await expect(step(page, 1)).to_contain_text("service stopped. 0:20 of 1:00 was kept")
        await button(page, "Train").click()
        await expect(button(page, "Cancel")).to_be_visible()
    await expect(step(page, 2)).to_contain_text("went away during training")

    async with serve(None, address) as web:
        await expect(step(page, 2)).to_contain_text("Training was cut short")
        for left in (1, 0):
            await button(page, "Dismiss").first.click()
            await expect(button(page, "Dismiss")).to_have_count(left)


async def test_mistakes_are_mended_and_no_model_is_lost(serve, page, folder, tmp_path):
    write_dataset(dataset(people=2, seconds=5, styles=("read", "scan", "stare")), folder)
    taught(folder, "taught-1.model", "taught-2.model")
    (config := tmp_path / "lab.toml").write_text('[streams."booth-*"]\nmodel = "screen"')
    async with serve(config) as web:
        await web.send("booth-1", simulated(1))
        await page.goto(f"{web.url}/#/teach")
        await rename(page, "task read", NASTY)
        await rename(page, "task stare", "SCAN")
        await expect(page.locator(".task")).to_have_count(2)
        await rename(page, "person p1", "p0")
        await expect(page.locator(".person")).to_have_count(1)
        await button(page, "Change p1_read.csv").click()
        await page.get_by_role("dialog").get_by_label("Person").fill("Q")
        assert await violations_in_every_guise(page) == []
        await button(page, "Save").click()
        await expect(page.locator(".person")).to_have_count(2)
        labels = [(r.label, r.subject) for r in read_dataset(folder)]
        assert sorted(labels) == [(NASTY, "Q"), (NASTY, "p0"), *[("scan", "p0")] * 4]

        await expect(step(page, 3)).to_contain_text("is live for all streams named “booth-*”")
        await button(page, "Use: taught-1").click()
        await button(page, "Go forward").click()
        await button(page, "Go back to your earlier model").dblclick(delay=150)
        await expect(step(page, 3)).to_contain_text("An earlier model of yours is live")
        assert (await web.panel("teach", table="booth-*"))["live"] == "taught-1.model"
        assert (is_taught(web, "booth-2"), is_taught(web, "other")) == (True, False)
        await button(page, "Go forward").click()
        await web.panel("teach", lambda teach: teach["live"] == "taught-2.model", "booth-*")
        assert len(list(folder.glob("*.model"))) == 2
