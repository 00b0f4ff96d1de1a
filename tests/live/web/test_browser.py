"""The page in Chromium."""

import asyncio
import csv
import re
import tomllib
from itertools import islice

import numpy as np
import pytest
from playwright.async_api import expect

from gazestream import Samples, load_model
from gazestream.recordings import read_dataset
from gazestream.recordings.formats.cells import guard
from gazestream.recordings.simulate.viewers import simulate_viewer
from support.gaze import simulated
from support.parts import free_port, until
from support.scripted import joined
from support.web import NASTY

INKED = """canvas => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.filter(Boolean).length"""


def button(page, name):
    return page.get_by_role("button", name=name)


async def downloaded(page, control):
    async with page.expect_download() as download:
        await control.click()
    return (await (await download.value).path()).read_text(encoding="utf-8")


async def test_a_stream_from_arrival_to_leaving(serve, page, tmp_path):
    asked, address = [], f"127.0.0.1:{free_port()}"
    page.on("request", lambda request: asked.append(request.url))
    async with serve("home", address, token="open sesame") as web:
        await page.goto(web.url)
        await page.get_by_label("Token").fill("open sesame")
        await page.keyboard.press("Enter")
        await expect(page.locator(".connect")).to_contain_text(web.hub.settings.broker.address.host)
        assert "sesame" not in page.url

        await web.mqtt.send("broken", {"t": 1})
        await expect(page.locator(".notice")).to_contain_text("broken: a sample needs x and y")
        card = page.locator(".card")
        lifelike = joined(islice(simulate_viewer("watch"), 50))
        async with web.playing(NASTY, speed=5, samples=lifelike):
            await expect(card.locator("h2")).to_have_text(NASTY)
            await expect(card).to_contain_text("Attentive")
            await card.get_by_role("link").press("Enter")
            await expect(page.locator(".signal")).to_contain_text("30 Hz")
            await expect(page.locator(".words li").first).to_be_visible()
            for canvas in await page.locator("canvas").all():
                assert await canvas.evaluate(INKED) > 1000
            await expect(page.locator(".cursor .ring")).to_be_visible()
            await page.screenshot(path=tmp_path / "stimulus.png")
            await page.set_input_files("[type=file]", tmp_path / "stimulus.png")
            await expect(button(page, "Remove picture")).to_be_visible()
        await expect(page.locator(".verdict")).to_contain_text("No signal")
        await web.mqtt.end(NASTY)
        await expect(page.locator(".verdict")).to_contain_text("Ended")
        text = await downloaded(page, page.get_by_text("Download CSV"))
        rows = [
            (row["stream"], float(row["t"]), row["label"])
            for row in csv.DictReader(text.splitlines())
        ]
        said = web.mqtt.messages(NASTY, "prediction")
        assert rows == [(guard(NASTY), p["t"], p["label"] or "") for p in said]
        assert await page.locator("main img").count() == 0

        await page.set_viewport_size({"width": 340, "height": 700})
        async with web.playing("simulated-" + "long" * 20):
            for view in ("Zones", "Teach", "Connect", "Streams"):
                await page.get_by_role("navigation").get_by_text(view).click()
                await expect(page.locator("[aria-current]")).to_have_text(view)
                assert await page.evaluate("document.documentElement.scrollWidth") == 340
            await expect(card.first).to_contain_text("Simulated")
    await expect(page.locator("#link")).to_have_text("Not live")
    async with serve("home", address, token="open sesame") as web:
        await expect(page.locator("#link")).to_have_text("Live")
        await expect(page.get_by_text("Waiting for gaze")).to_be_visible()
    assert all(url.startswith(web.url) for url in asked)


async def test_zones_are_drawn_named_moved_and_exported(serve, page):
    async def at(x, y):
        box = await page.locator(".stage").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    async def drag(start, end):
        await page.mouse.move(*await at(*start))
        await page.mouse.down()
        await page.mouse.move(*await at(*end), steps=3)
        await page.mouse.up()

    async def becomes(*rect):
        await until(lambda: zones() and zones()[0].rect == pytest.approx(rect, abs=0.004))

    def zones():
        return web.hub.engine.rules.zones

    async with serve() as web:
        await page.goto(f"{web.url}/#/zones")
        await drag((0.1, 0.1), (0.3, 0.3))
        await expect(page.get_by_label("Name")).to_be_focused()
        await page.keyboard.type(f"{NASTY}\n")
        await page.get_by_label("Dwell").fill("0.5")
        await drag((0.2, 0.2), (0.5, 0.5))
        await becomes(0.4, 0.4, 0.6, 0.6)
        await drag((0.6, 0.6), (0.7, 0.8))
        await page.keyboard.press("ArrowLeft")
        await becomes(0.39, 0.4, 0.69, 0.8)
        await button(page, "Undo").click()
        await becomes(0.4, 0.4, 0.7, 0.8)

        await button(page, "Polygon").click()
        for corner in ((0.1, 0.1), (0.3, 0.1), (0.2, 0.3), (0.1, 0.1)):
            await page.mouse.click(*await at(*corner))
        await expect(page.get_by_label("Name")).to_be_focused()
        await page.keyboard.type(f"{NASTY}\n")
        await expect(page.locator("#toast")).to_contain_text("duplicate zone")
        await expect(page.get_by_label("Name")).to_have_value("zone 1")
        exported = await downloaded(page, page.get_by_text("Export TOML"))
        first, second = tomllib.loads(exported)["zones"]
        assert (first["name"], first["dwell"], len(second["polygon"])) == (NASTY, 0.5, 3)
        await button(page, "Delete zone").click()
        await until(lambda: len(zones()) == 1)
        await button(page, "Rectangle").press("Enter")
        await page.keyboard.type("by keyboard\n")
        await until(lambda: zones()[-1].name == "by keyboard")
        await page.locator(".stage").press("Delete")
        await until(lambda: len(zones()) == 1)

        await page.goto(f"{web.url}/#/stream/a")
        t = np.arange(0, 100, 1 / 30)
        async with web.playing("a", samples=Samples(t, *np.full((2, len(t)), 0.5))):
            await expect(page.locator(".dwell")).to_contain_text(f"Last command {NASTY}")


async def test_teach_from_recording_to_a_live_model(serve, page, folder):
    tasks = {"a": "reading", "b": NASTY}
    label = page.locator(".card .verdict strong").first
    async with serve() as web:
        await page.goto(f"{web.url}/#/teach")
        await expect(page.locator(".step").first).to_contain_text(str(folder))
        for seed, (name, style) in enumerate((("a", "read"), ("b", "scan"))):
            await expect(button(page, "Train")).to_be_disabled()
            async with web.playing(name, style):
                await page.get_by_label("Task").fill(tasks[name])
                await page.get_by_label("Stream").select_option(name)
                await page.get_by_label("Length").select_option("30 seconds")
                await button(page, "Record").click()
                await expect(page.locator("#recording")).to_be_visible()
                await expect(page).to_have_title(re.compile("Recording"))
            now = web.hub.viewers[name].stream.t
            await web.send(name, simulated(30, style, seed, 30, start=now + 0.2))
            await expect(page.locator("#recording")).to_be_hidden()
            await web.mqtt.end(name)

        await button(page, "Train").click()
        await expect(page.locator(".step [role=status] .meter")).to_be_visible()
        await expect(page.get_by_text("Held-out time.")).to_be_visible(timeout=240_000)
        counts = await page.locator(".confusion td").all_inner_texts()
        right = int(counts[0]) + int(counts[3])
        await expect(page.locator(".score")).to_contain_text(f"{right} of 6 tests")
        await button(page, "Make your model live").click()
        await page.get_by_text("See it work").click()
        async with web.playing("c", "read", speed=10):
            await expect(label).to_have_text("reading")

    (file,) = folder.glob("*.model")
    classes = load_model(file).classes
    assert set(classes) == {r.label for r in read_dataset(folder)} == set(tasks.values())
    async with serve() as web:
        assert web.hub.engine.model.classes == classes
        await page.goto(f"{web.url}/#/teach")
        await expect(page.get_by_text("Held-out time.")).to_be_visible()
        await button(page, "Go back").click()
        await until(lambda: web.hub.engine.model.classes == load_model().classes)
        page.once("dialog", lambda dialog: asyncio.ensure_future(dialog.accept()))
        await button(page, "Delete").first.click()
        await expect(page.locator(".task")).to_have_count(1)
        assert [recording.label for recording in read_dataset(folder)] == [NASTY]
