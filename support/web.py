"""The service with its dashboard in this process, behind a real broker, and a real browser."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote

import aiohttp
from playwright.async_api import async_playwright

from gazestream.live.hub import Hub
from gazestream.live.service import running
from gazestream.live.tools.replay import paced
from gazestream.settings import load_settings
from support.gaze import simulated
from support.parts import Client, binary, connected

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NASTY = '=<img src=x onerror="alert(1)">, 名'
"""A name that a page, a spreadsheet or a path might take for something else."""


@dataclass
class Web:
    url: str
    hub: Hub
    http: aiohttp.ClientSession
    mqtt: Client

    async def get(self, path, **options):
        async with self.http.get(path, **options) as answer:
            assert answer.status == 200, await answer.text()
            return await answer.json()

    async def status(self, path, method="GET", **options):
        async with self.http.request(method, path, **options) as answer:
            return answer.status

    async def act(self, action, table="", **form):
        """None if it was done, else why not."""
        path = f"/page/do/{action}?table={quote(table)}"
        async with self.http.post(path, json=form) as answer:
            return None if answer.ok else (await answer.json())["error"]

    async def add_zones(self, *zones, table=""):
        return await self.act("edit", table, zones=[{"after": zone} for zone in zones])

    async def send(self, name, samples):
        """Return once the service has scored them."""
        await self.mqtt.send(name, binary(samples), "gaze/binary")
        async with asyncio.timeout(60):
            while not (
                (v := self.hub.viewers.get(name)) and v.stream and v.stream.t >= samples.t[-1]
            ):
                await asyncio.sleep(0.005)

    async def panel(self, kind, condition=lambda panel: True, table=""):
        """What a page is told, once it meets the condition."""
        async with asyncio.timeout(200), self.http.ws_connect("/page/ws") as socket:
            await socket.send_str(f"table {table}")
            while True:
                for message in await socket.receive_json():
                    if (
                        message["type"] == kind
                        and message.get("table", "") == table
                        and condition(message)
                    ):
                        return message
                await socket.send_str("tick")

    @asynccontextmanager
    async def playing(self, name, style="read", speed=1, samples=None):
        """A simulated tracker, for as long as the block lasts."""

        async def play():
            async for frame in paced([samples or simulated(200 * speed, style, rate=30)], speed):
                await self.mqtt.send(name, binary(frame), "gaze/binary")

        task = asyncio.create_task(play())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


@asynccontextmanager
async def served(broker, folder, config=None, web="127.0.0.1:0", **options):
    settings = load_settings(config, broker=broker.url, web=web, teach_folder=folder, **options)
    async with running(settings.engine(), settings) as service, connected(broker.port) as mqtt:
        await service.connection.ready.wait()
        async with aiohttp.ClientSession(service.dashboard) as http:
            yield Web(service.dashboard, service.hub, http, mqtt)


@asynccontextmanager
async def browser_page(width=1280, height=800):
    """A page on which any script error, or breach of the content policy, fails the test."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        page, faults = await browser.new_page(viewport={"width": width, "height": height}), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        yield page
        await browser.close()
        assert not faults


def button(page, name):
    return page.get_by_role("button", name=name)


async def downloaded(page, control):
    async with page.expect_download() as download:
        await control.click()
    return (await (await download.value).path()).read_text(encoding="utf-8")
