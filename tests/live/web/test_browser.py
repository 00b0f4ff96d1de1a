"""The page in Chromium."""

import csv
from itertools import islice

from playwright.async_api import expect

from gazestream.recordings.formats.cells import guard
from gazestream.recordings.simulate.viewers import simulate_viewer
from support.parts import free_port
from support.scripted import joined
from support.web import NASTY, button, downloaded

INKED = """canvas => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.filter(Boolean).length"""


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
