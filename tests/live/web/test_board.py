"""The board in Chromium: from gaze to a device, and back."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

import numpy as np
import pytest
from playwright.async_api import expect

from gazestream import shipped
from gazestream.live.home import seat, targets
from gazestream.recordings.simulate.gaze import middle
from support.accessibility import violations
from support.parts import connected, free_port, until
from support.scripted import FOV, config

ZONES = {zone.name: zone for zone in config("home").zones}
SET, STATE = "zigbee2mqtt/lamp/set", "zigbee2mqtt/lamp"


@pytest.fixture
def example(tmp_path):
    """`home` with its example switched on, and with time for a busy machine to see each step."""
    text = shipped.find("home", "config", ".toml").read_text(encoding="utf-8")
    text = re.sub("# (topic|payload|state_topic) =", r"\1 =", text)
    (path := tmp_path / "mine.toml").write_text(re.sub("(gap|within) = .*", r"\1 = 30", text))
    return path


class Eyes:
    """A tracker that sends where `at` says, `off` by some degrees."""

    def __init__(self):
        self.at, self.off = (0.5, 0.5), np.zeros(2)

    @asynccontextmanager
    async def tracked(self, client):
        async def send():
            while await asyncio.sleep(0.025, True):
                x, y = np.add(self.at, self.off / FOV).tolist() if self.at else (None, None)
                await client.send("sofa", {"t": time.monotonic(), "x": x, "y": y})

        task = asyncio.create_task(send())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def command(self, page, name):
        self.at = tuple(middle(ZONES[name]))
        await expect(page.locator("#prompt")).to_have_text("Now look at confirm")
        await expect(control(page, "confirm")).to_have_class(re.compile("next"))
        self.at = tuple(middle(ZONES["confirm"]))


def control(page, name):
    return page.get_by_role("group", name=name)


async def test_from_a_look_to_a_lamp_and_back(serve, mosquitto, page, example, monkeypatch):
    for name, seconds in {"INTRODUCTION": 0.1, "SETTLE": 0, "COLLECT": 0}.items():
        monkeypatch.setattr(targets, name, seconds)
    monkeypatch.setattr(seat, "AFTER_TARGETS", 0.3)
    address, eyes = f"127.0.0.1:{free_port()}", Eyes()
    prompt, news, lamp = page.locator("#prompt"), page.locator("#news"), control(page, "lamp")
    async with connected(mosquitto.port) as device:
        await device.mqtt.publish(STATE, '{"state": "OFF"}', retain=True, qos=1)
        async with serve(example, address, token="sesame") as web:
            await page.goto(f"{web.url}/board?stream=sofa&token=sesame&sound")
            await expect(prompt).to_have_text("No gaze is coming")
            await expect(lamp).to_contain_text("off")
            box = await lamp.bounding_box()
            edges = np.array(
                [box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]]
            )
            assert edges == pytest.approx(np.multiply(ZONES["lamp"].rect, [1280, 800] * 2), abs=0.5)

            async with eyes.tracked(device):
                await eyes.command(page, "lamp")
                await until(lambda: device.payloads(SET))
                await device.mqtt.publish(STATE, '{"state": "ON"}', retain=True)
                await expect(news).to_have_text("lamp is on")
                await expect(lamp.locator(".state")).to_have_text("on")

                eyes.at, eyes.off = (0.5, 0.5), np.array([0, -5])
                await calibrate(page, web, eyes)
                await expect(news).to_have_text("Calibrated: 0.0° off, from 5.0°.")
                eyes.at = (0.5, 0.5)

        await expect(prompt).to_have_text("The service is lost")
        monkeypatch.setattr(seat, "ANSWER_WITHIN", 0.1)
        async with serve(example, address, token="sesame"), eyes.tracked(device):
            await expect(prompt).to_have_text("Look at a control")
            await eyes.command(page, "lamp")  # it has been unplugged
            await expect(news).to_have_text("lamp had no effect: it is still on")
            eyes.at = None
            for scheme in ("dark", "light"):
                await page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
                await expect(page.locator("html")).to_have_attribute("data-theme", scheme)
                assert await violations(page) == []
            await expect(prompt).to_have_text("Your eyes are not seen")
        assert device.payloads(SET) == [b'{"state": "TOGGLE"}'] * 2


async def calibrate(page, web, eyes):
    """Look at each dot where the page draws it. The eyes are shut in between."""
    eyes.at, target = None, page.locator("#target")
    await until(lambda: np.isnan(web.hub.viewers["sofa"].stream.state["clock"]["sample"]["x"]))
    await page.get_by_role("button", name="Calibrate with 5").click()
    await page.emulate_media(reduced_motion="reduce")
    await expect(target).to_be_visible()
    assert await violations(page) == []
    while await target.is_visible():
        box, before = await target.bounding_box(), await target.get_attribute("style")
        x, y = np.array([box["x"], box["y"]]) + box["width"] / 2
        frame = {"t": time.monotonic() + np.arange(3) / 1e4}
        frame |= dict(
            zip(
                "xy", np.add([x / 1280, y / 800], eyes.off / FOV)[:, None].repeat(3, 1), strict=True
            )
        )
        await web.mqtt.send("sofa", {key: values.tolist() for key, values in frame.items()})
        while await target.is_visible() and await target.get_attribute("style") == before:
            pass


async def test_the_pointer_stands_in_for_gaze(serve, page, example):
    await page.set_viewport_size({"width": 820, "height": 1180})
    async with serve(example) as web:
        await page.goto(f"{web.url}/board")
        await expect(page.locator("#source")).to_contain_text("the pointer stands in for gaze")
        await control(page, "rest").hover()
        await expect(page.locator("#prompt")).to_have_text("Now look at confirm")
        await control(page, "confirm").hover()
        await expect(page.locator("#prompt")).to_have_text("Resting")
        await page.reload()
        await page.mouse.move(400, 500)
        await expect(page.locator("#detail")).to_contain_text("rest, then confirm, then rest")
        assert await violations(page) == []
        assert [event["name"] for event in web.mqtt.messages("pointer", "event")] == ["rest"]
