"""The JavaScript of the docs, as it stands, on another site's page. The libraries are stand-ins."""

import re
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from support.gaze import simulated
from support.parts import until

DOCS = Path(__file__).parents[3] / "docs"
WEBGAZER = """const webgazer = {
  setGazeListener(listener) { this.listener = listener; return this; },
  begin() { setInterval(() => this.listener({ x: 320 + Math.random(), y: 400 }), 30); },
};"""
JSPSYCH = """const timeline = [], jsPsychImageKeyboardResponse = null;
const jsPsych = {
  getProgress: () => ({ current_trial_global: 0 }),
  run([trial]) { trial.on_load(); window.finish = trial.on_finish; },
};"""


@pytest.fixture
async def site(page):
    """The origin of an empty page, which is open."""

    async def empty(_):
        return web.Response(content_type="text/html")

    (app := web.Application()).router.add_get("/", empty)
    async with TestServer(app) as server:
        await page.goto(origin := str(server.make_url("")))
        yield origin


async def run(page, service, document, before=""):
    (code,) = re.findall(r"```js\n(.*?)```", (DOCS / document).read_text("utf-8"), re.DOTALL)
    here = service.url.removeprefix("http://")
    await page.add_script_tag(content=before + code.replace("127.0.0.1:8750", here))
    await page.wait_for_function("socket.readyState === WebSocket.OPEN")


async def test_a_page_follows_a_stream(serve, page, site):
    async with serve(web_origins=[site]) as service:
        await run(page, service, "dashboard.md")
        async with page.expect_console_message() as logged:
            await service.send("viewer-1", simulated(3))
        assert (await (await logged.value).args[0].json_value())["type"] == "prediction"


async def test_a_page_sends_a_webcams_gaze(serve, page, site):
    async with serve(web_senders=[site]) as service:
        await run(page, service, "home.md", WEBGAZER)
        await until(lambda: service.mqtt.messages("sofa", "prediction"))
        await page.evaluate("socket.send(JSON.stringify({ type: 'end' }))")
        await until(lambda: service.mqtt.messages("sofa", "fixation"))
        first = service.mqtt.messages("sofa", "fixation")[0]
        assert (first["x"], first["y"]) == pytest.approx((0.25, 0.5), abs=0.01)


async def test_an_experiment_marks_its_first_trial(serve, page, site):
    async with serve(web_senders=[site]) as service:
        await run(page, service, "study.md", JSPSYCH)
        await until(lambda: "p1" in service.hub.viewers)
        await service.send("p1", simulated(3))
        await page.evaluate("finish(); socket.send(JSON.stringify({ type: 'end' }))")
        await until(lambda: service.mqtt.messages("p1", "trial"))
        (trial,) = service.mqtt.messages("p1", "trial")
        assert (trial["trial"], trial["stimulus"]) == ("0", "map.png")
