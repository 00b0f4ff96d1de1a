"""The dashboard: what it costs the service, its frame rate and delay, and the time to teach.

All gaze here is simulated. It needs Mosquitto and Chromium, and takes about five minutes.
"""

import asyncio
import re
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from benchmarks.harness import Figure, cpu, cpu_seconds, show
from gazestream import Engine, Samples, load_model
from gazestream.live.mqtt.connection import Connection
from gazestream.live.web.history.roster import Roster
from gazestream.settings import load_settings
from support.gaze import STYLES, simulated
from support.parts import Mosquitto, Process, binary, until
from support.web import browser_page

STREAMS, RATE, FRAME = 100, 60, 6
SECONDS = 15

# After each frame's drawing: its time, and the age of each sample that is new in it.
WATCH_FRAMES = """async seconds => {
  const { state } = await import("./static/shared/store.js");
  const [frames, ages, drawn] = [[], [], new MessageChannel()];
  const times = () => (state.streams.get(state.watched)?.gaze ?? []).map(sample => sample.t);
  const end = performance.now() + 1e3 * seconds;
  let last = times().at(-1);
  drawn.port1.onmessage = ({ data }) => ages.push(...data.map(t => Date.now() - 1e3 * t));
  while (performance.now() < end) {
    frames.push(await new Promise(requestAnimationFrame));
    const fresh = times().filter(t => t > last);
    last = fresh.at(-1) ?? last;
    drawn.port2.postMessage(fresh);
  }
  return { frames, ages };
}"""


def started(folder: Path, *arguments: str, prefix: str = "gazestream") -> Process:
    env = {"GAZESTREAM_TEACH_FOLDER": str(folder / "teach"), "GAZESTREAM_PREFIX": prefix}
    return Process(folder, *arguments, env=env)


async def address(service: Process) -> str | None:
    await until(lambda: "connected to" in service.log(), 180)
    found = re.search(r"dashboard is at (\S+)", service.log())
    return found and found[1]


@asynccontextmanager
async def trackers(broker: Mosquitto, prefixes: tuple[str, ...] = ("gazestream",)):
    """Stream 0 sends each sample when it is taken, stamped by the wall clock. The rest, frames."""
    gaze = [simulated(150, STYLES[i % 3], i, RATE) for i in range(STREAMS)]
    connection = Connection(load_settings(broker=broker.url))

    def publish(stream: int, samples: Samples) -> None:
        frame = binary(samples)
        for prefix in prefixes:
            connection.publish(f"{prefix}/simulated-{stream}/gaze/binary", frame)

    async def send() -> None:
        start = time.perf_counter()
        for k in count(FRAME):
            await asyncio.sleep(start + (k - FRAME) / RATE - time.perf_counter())
            now = Samples(np.array([time.time()]), gaze[0].x[k : k + 1], gaze[0].y[k : k + 1])
            publish(0, now)
            for i in range(1 + k % FRAME, STREAMS, FRAME):
                publish(i, gaze[i][k - FRAME : k])

    async with connection.connected():
        task = asyncio.create_task(send())
        yield
        task.cancel()


def idle_cost() -> Figure:
    """All that is added to a message while no client is there."""
    roster = Roster()
    messages = Engine(load_model()).stream().push(simulated(600))
    seconds = cpu_seconds(lambda: [roster.keep(message, 0.0) for message in messages * 20], 5)
    return Figure("No client: added to each result", 1e6 * seconds / len(messages) / 20, "µs")


async def service_cost(folder: Path, broker: Mosquitto) -> list[Figure]:
    """Four services take the same gaze at the same time, so they share the machine's noise."""
    heard = Counter[str]()

    async def read(socket: aiohttp.ClientWebSocketResponse, kind: str) -> None:
        async for frame in socket:
            heard[kind] += 1
            if '"type":"tick"' in frame.data:
                await socket.send_str("tick")

    async with AsyncExitStack() as stack:
        # Of services with the same prefix, all but one would stand by.
        serve, prefixes = ("serve", "--broker", broker.url, "--web"), tuple("abcd")
        services = [
            stack.enter_context(started(folder, *serve, web, prefix=prefix))
            for web, prefix in zip(["off", *["127.0.0.1:0"] * 3], prefixes, strict=True)
        ]
        urls = [await address(service) for service in services]
        http = await stack.enter_async_context(aiohttp.ClientSession())
        program = await http.ws_connect(f"{urls[2]}/ws")
        page = await http.ws_connect(f"{urls[3]}/page/ws")
        await page.send_str("watch simulated-0")
        for socket, kind in ((program, "program"), (page, "page")):
            stack.callback(asyncio.create_task(read(socket, kind)).cancel)
        await stack.enter_async_context(trackers(broker, prefixes))
        await asyncio.sleep(3)
        processes = [psutil.Process(service.process.pid) for service in services]
        before = [cpu(process) for process in processes]
        heard.clear()
        await asyncio.sleep(2 * SECONDS)
        used = np.subtract([cpu(process) for process in processes], before)
        each = 1e6 * (used[2] - used[1]) / heard["program"]
    off, *others = 100 * used / (2 * SECONDS)
    names = "no client", "a WebSocket of all messages", "a page that watches one"
    return [
        *(
            Figure(f"{STREAMS} streams, {name}", share, "% of a core", "--web off", off)
            for name, share in zip(names, others, strict=True)
        ),
        Figure("A message down the WebSocket", each, "µs"),
    ]


async def page_speed(folder: Path, broker: Mosquitto) -> list[Figure]:
    figures = []
    with started(folder, "serve", "--broker", broker.url, "--web", "127.0.0.1:0") as service:
        url = await address(service)
        async with browser_page(1920, 1080) as page, trackers(broker):
            tools = await page.context.browser.new_browser_cdp_session()

            async def busy() -> float:
                found = (await tools.send("SystemInfo.getProcessInfo"))["processInfo"]
                return sum(process["cpuTime"] for process in found)

            views = {"Still page": "connect", "Overview": "", "One stream": "stream/simulated-0"}
            for name, view in views.items():
                await page.goto(f"{url}/#/{view}")
                await asyncio.sleep(5)
                before = await busy()
                found = await page.evaluate(WATCH_FRAMES, SECONDS)
                work = 1e3 * (await busy() - before) / len(found["frames"])
                rate = 1e3 / np.mean(np.diff(found["frames"]))
                figures += [
                    Figure(f"{name}, {STREAMS} streams", rate, "frames/s"),
                    Figure(f"{name}, CPU of the whole browser", work, "ms a frame"),
                ]
            for name, share in (("median", 50), ("95th percentile", 95)):
                age = float(np.percentile(found["ages"], share))
                figures.append(Figure(f"From tracker to drawn frame, {name}", age, "ms"))
    return figures


async def teaching(folder: Path) -> list[Figure]:
    """From starting `demo` to a card with a taught label, with the page's defaults."""
    start = time.perf_counter()
    with started(folder, "demo", "--web", "127.0.0.1:0", "--listen", "127.0.0.1:0") as demo:
        async with browser_page() as page:
            page.set_default_timeout(240_000)
            await page.goto(await address(demo))
            await page.get_by_text("Teach it your own tasks").first.click()
            for i, task in enumerate(("first", "second")):
                await page.get_by_label("Stream").select_option(index=i)
                await page.get_by_label("Task", exact=True).fill(task)
                await page.get_by_role("button", name="Record", exact=True).click()
                await page.locator(".task").nth(i).wait_for()
            await page.get_by_role("button", name="Train").click()
            recorded = time.perf_counter()
            await page.get_by_role("button", name="Make your model live").click()
            training = time.perf_counter() - recorded
            await page.get_by_text("See it work").click()
            await page.locator(".labelled", has_text=re.compile("first|second")).first.wait_for()
            return [
                Figure("From demo to a live two-task model", time.perf_counter() - start, "s"),
                Figure("Of that, training and testing", training, "s"),
            ]


def run(data: Path | None = None) -> list[Figure]:
    with tempfile.TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker:
        return [
            idle_cost(),
            *asyncio.run(service_cost(folder, broker)),
            *asyncio.run(page_speed(folder, broker)),
            *asyncio.run(teaching(folder)),
        ]


if __name__ == "__main__":
    show(run())
