"""The zone editor in Chromium."""

import json
import tomllib

import numpy as np
import pytest
from playwright.async_api import expect

from gazestream import Samples
from gazestream.settings import load_settings
from support.accessibility import violations_in_every_guise
from support.parts import free_port, until
from support.teach import white_png
from support.web import NASTY, button, downloaded

STUDY = """
screen = [1000, 500]
fov = [40, 20]
zones = [{name = "general", rect = [0.1, 0.1, 0.2, 0.2]}]

[streams."booth-*"]
model = "head-mounted"
fov = [30, 30]
screen = [800, 800]
zones = [
    {name = "legend", stimulus = "map.png", circle = [400.5, 200, 80], unit = "px"},
    {name = "mirror", rect = [-12, -6, -6, -12], unit = "deg"},
    %s
]
"""
CONTRAST = """([canvas, x, y]) => {
    const layer = document.querySelectorAll(".stage canvas"), { width, height } = layer[0];
    const all = new OffscreenCanvas(width, height).getContext("2d");
    all.fillStyle = getComputedStyle(layer[0].parentElement).backgroundColor;
    all.fillRect(0, 0, width, height);
    for (let i = 0; i <= canvas; i++) all.drawImage(layer[i], 0, 0);
    const linear = (c) => (c <= 10 ? c / 3294 : (c / 269 + 0.0521) ** 2.4);
    const light = (x, y) => {
        const [r, g, b] = [...all.getImageData(x, y, 1, 1).data].map(linear);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const ground = light(width - 2, 2);
    const across = Array.from({ length: 13 }, (_, i) => light(x * width, y * height + i - 6));
    return Math.max(...across.map((one) => Math.max(one / ground, ground / one)));
}"""
"""WCAG's contrast ratio between a level line on the stage and the picture behind it."""


def zones(web, stream=""):
    return {zone.name: zone for zone in web.hub.engine.station(stream).rules.zones}


def looking(*looks):
    """A second at each place."""
    x, y = np.repeat(looks, 30, axis=0).T
    return Samples(np.arange(len(x)) / 30, x, y)


async def at(page, x, y):
    box = await page.locator(".stage").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


async def drag(page, start, end):
    await page.mouse.move(*await at(page, *start))
    await page.mouse.down()
    await page.mouse.move(*await at(page, *end), steps=2)
    await page.mouse.up()


async def name_it(page, name):
    await expect(page.get_by_label("Name", exact=True)).to_be_focused()
    await page.keyboard.type(f"{name}\n")


async def press(page, keys):
    for key in keys.split():
        await page.keyboard.press(key)


async def add_picture(page):
    file = {"name": "white.png", "mimeType": "image/png", "buffer": white_png()}
    await page.set_input_files("[type=file]", file)
    await expect(button(page, "Remove picture")).to_be_visible()


async def test_zones_are_drawn_by_pointer_and_by_keyboard(serve, page):
    async def becomes(name, key, value):
        near = pytest.approx(np.array(value), abs=0.004)
        await until(lambda: name in zones(web) and np.array(getattr(zones(web)[name], key)) == near)

    async with serve() as web:
        await page.goto(f"{web.url}/#/zones")
        await drag(page, (0.1, 0.1), (0.3, 0.3))
        await name_it(page, NASTY)
        await page.get_by_label("Dwell").fill("0.5")
        await drag(page, (0.2, 0.2), (0.5, 0.5))
        await becomes(NASTY, "rect", (0.4, 0.4, 0.6, 0.6))
        await drag(page, (0.6, 0.6), (0.7, 0.8))
        await page.keyboard.press("ArrowLeft")
        await becomes(NASTY, "rect", (0.39, 0.4, 0.69, 0.8))
        await button(page, "Undo").click()
        await becomes(NASTY, "rect", (0.4, 0.4, 0.7, 0.8))

        await button(page, "Polygon").click()
        for corner in ((0.1, 0.1), (0.3, 0.1), (0.2, 0.3), (0.1, 0.1)):
            await page.mouse.click(*await at(page, *corner))
        await name_it(page, NASTY)
        await expect(page.locator("#toast")).to_contain_text("duplicate zone")
        await expect(page.get_by_label("Name", exact=True)).to_have_value("zone 1")
        await button(page, "Delete zone").click()
        await until(lambda: len(zones(web)) == 1)

        await button(page, "Polygon").press("Enter")
        await press(page, "Enter Shift+ArrowRight Enter Shift+ArrowDown Enter Enter")
        await name_it(page, "keys")
        await becomes("keys", "polygon", [(0.5, 0.5), (0.6, 0.5), (0.6, 0.6)])
        await page.locator(".stage").focus()
        await press(page, "Space Space ArrowUp + ArrowRight Escape ArrowLeft Space Delete")
        await becomes("keys", "polygon", [(0.59, 0.49), (0.6, 0.545), (0.59, 0.6)])
        await press(page, "Escape Delete")
        await until(lambda: list(zones(web)) == [NASTY])

        await web.send("a", looking((0.5, 0.5)))
        await until(lambda: [e["name"] for e in web.mqtt.messages("a", "event")] == [NASTY])


async def test_undo_takes_back_only_the_change_of_its_own_page(serve, page):
    other = await page.context.browser.new_page()
    async with serve() as web:
        for each, name in ((page, "mine"), (other, "theirs")):
            await each.goto(f"{web.url}/#/zones")
            await button(each, "Rectangle").press("Enter")
            await name_it(each, name)
            await until(lambda name=name: name in zones(web))
        for left in (["zone 1", "theirs"], ["theirs"]):
            await button(page, "Undo").click()
            await until(lambda left=left: list(zones(web)) == left)
        await expect(button(page, "Undo")).to_be_disabled()

        await button(page, "theirs").click()
        await page.locator(".stage").press("ArrowLeft")
        await expect(other.get_by_label("Left")).to_have_value("0.39")
        await button(other, "Undo").click()
        await expect(other.locator("#toast")).to_contain_text("changed on another page")
        assert zones(web)["theirs"].rect[0] == 0.39


async def test_a_control_and_a_picture_outlast_a_restart(serve, page, tmp_path):
    address, configured = f"127.0.0.1:{free_port()}", load_settings("home").rules
    async with serve("home", address) as web:
        await page.goto(f"{web.url}/#/zones")
        await button(page, "+ Control").click()
        await name_it(page, "kettle")
        await page.get_by_label("Icon").select_option("heat")
        await until(lambda: "kettle" in zones(web) and zones(web)["kettle"].icon)
        left, top, right, bottom = zones(web)["kettle"].rect
        await drag(page, ((left + right) / 2, (top + bottom) / 2), (0.4, 0.4))
        await until(lambda: zones(web)["kettle"].rect[0] != left)
        await add_picture(page)
        assert await violations_in_every_guise(page) == []

    async with serve("home", address) as web:
        confirm = np.reshape(zones(web)["confirm"].rect, (2, 2)).mean(axis=0)
        await web.send("a", looking((0.4, 0.4), confirm))
        await until(lambda: [e["name"] for e in web.mqtt.messages("a", "event")] == ["kettle"])
        (device, *_) = await until(
            lambda: web.mqtt.payloads("homeassistant/device/gazestream_a/config")
        )
        assert json.loads(device)["components"]["command_kettle"]["subtype"] == "kettle"

        await page.reload()
        await expect(button(page, "Remove picture")).to_be_visible()
        edited, file = web.hub.engine.rules, tmp_path / "exported.toml"
        file.write_text(await downloaded(page, page.get_by_text("Export TOML")), encoding="utf-8")
        exported = load_settings(file)
        assert (exported.rules, exported.home_assistant) == (edited, True)

        await button(page, "Reset to the config").click()
        await expect(button(page, "Add picture")).to_be_visible()
        assert web.hub.engine.rules == configured
        await expect(page.locator(".notice")).to_contain_text("“kettle”")
        await button(page, "Bring them back").click()
        await expect(button(page, "Remove picture")).to_be_visible()
        assert web.hub.engine.rules == edited


async def test_zones_and_gaze_stand_out_on_a_white_picture(serve, page):
    async with serve() as web:
        await web.add_zones({"name": "a", "rect": [0.1, 0.1, 0.4, 0.4]})
        await web.send("a", looking((0.2, 0.7), (0.8, 0.7), (0.8, 0.4)))
        await page.goto(f"{web.url}/#/stream/a")
        await add_picture(page)
        await button(page, "Heat map").click()
        for scheme in ("dark", "light"):
            await page.emulate_media(color_scheme=scheme)
            for _ in range(2):
                await page.evaluate("new Promise(requestAnimationFrame)")
            assert await page.evaluate(CONTRAST, [0, 0.6, 0.2]) == 1, "nothing is drawn here"
            assert await page.evaluate(CONTRAST, [0, 0.3, 0.4]) >= 3, "the zone's edge"
            assert await page.evaluate(CONTRAST, [1, 0.5, 0.7]) >= 3, "the saccade"


async def test_a_study_is_edited_for_the_open_streams_table_in_its_own_units(serve, page, tmp_path):
    word = '{name = "w%d", stimulus = "text", rect = [%d, %d, %d, %d], unit = "px"},\n'
    boxes = [(i % 20 * 40, i // 20 * 30) for i in range(400)]
    words = "".join(word % (i, x, y, x + 38, y + 28) for i, (x, y) in enumerate(boxes))
    (config := tmp_path / "study.toml").write_text(STUDY % words)
    rows = page.locator(".zone-list li")
    async with serve(config) as web:
        before = zones(web, "booth-1")
        for name in ("a", "booth-1"):
            await web.send(name, looking((0.5, 0.5)))
        await page.goto(f"{web.url}/#/zones")
        await expect(rows).to_have_text(["general"])
        await page.get_by_label("Gaze of").select_option("booth-1")
        await expect(page.locator(".heading")).to_contain_text("for all streams named “booth-*”")
        await expect(page.locator(".stage")).to_have_css("--aspect", "1.000")
        await page.get_by_label("Stimulus").select_option("text")
        await expect(rows).to_have_count(401)

        await page.get_by_label("Stimulus").select_option("map.png")
        await expect(rows).to_have_text(["legend", "mirror"])
        await add_picture(page)
        for place, key in (((0.5, 0.25), "ArrowRight"), ((0.2, 0.8), "ArrowUp")):
            await page.mouse.click(*await at(page, *place))
            await page.keyboard.press(key)
        await until(lambda: zones(web, "booth-2")["mirror"] != before["mirror"])
        assert zones(web, "booth-2") == before | {
            "legend": before["legend"].model_copy(update={"circle": (408.5, 200, 80)}),
            "mirror": before["mirror"].model_copy(update={"rect": (-12, -5.7, -6, -11.7)}),
        }
        assert list(zones(web, "a")) == ["general"]
        await page.get_by_label("Stimulus").select_option("Any")
        await expect(button(page, "Add picture")).to_be_visible()

        text = await (await web.http.get("/api/zones.toml")).text()
        assert tomllib.loads(text)["streams"]["booth-*"]["model"] == "head-mounted"
        config.write_text(text, encoding="utf-8")
        assert load_settings(config).of("booth-1").rules == web.hub.engine.station("booth-1").rules

        await web.mqtt.send("booth-1", {"trial": "1", "stimulus": "map.png"}, "gaze/marker")
        await page.goto(f"{web.url}/#/stream/booth-1")
        gaze = looking((0.5, 0.5), (0.2, 0.2), (0.5, 0.5))
        gaze.t += 1
        await web.send("booth-1", gaze)
        await expect(page.get_by_title("The picture of “map.png”")).to_have_text("Remove picture")
