"""What each feature costs, through each interface, beside a plain stream or command.

python -m benchmarks.features [PART...], of python, commands and service. Figures are CPU time. The
small files are real; all other gaze is simulated.
"""

import asyncio
import re
import sys
import tempfile
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import aiohttp
import numpy as np
import psutil

import gazestream as gs
from benchmarks import users
from benchmarks.harness import Figure, command, cpu, cpu_seconds, data_folder, show
from gazestream.live.mqtt.payloads import write_frame
from gazestream.recordings.export import to_table
from support.lsl import outlet, pylsl
from support.packets import packet, send
from support.parts import Mosquitto, Process, free_port, until

RATE = 120
PLAIN = "a plain stream"
READER = users.reader(RATE)
CASES = {
    PLAIN: ("plain", READER),
    "markers, 2,000 zones": ("lab-markers", READER),
    "trial and pupil columns, 2,000 zones": ("lab-columns", users.in_trials(READER)),
    "angles, head pose and eyelids": ("car-camera", users.driver(RATE)),
    "named zones": ("car-zones", users.driver_zones(RATE)),
    "a home's controls": ("home", users.resident(RATE)),
}
"""The start of the streams' names, which picks their settings, and their gaze."""
DROPPED = 'messages_lost_total{cause="dropped"}'
STREAMS, SECONDS = 20, 2
SIZES = {1: SECONDS * RATE, 600: 150 * RATE}
"""By the samples in a message, those that each stream sends. The longer one is a replay."""


def beside_plain(work, costs, unit):
    plain = costs.pop(PLAIN)
    return [Figure(f"{work}: {case}", cost, unit, PLAIN, plain) for case, cost in costs.items()]


def parts_of(case, size, count, start=0):
    """Each message's samples, after the time of the marker that goes before them, if one does."""
    kind, gaze = CASES[case]
    gaze = users.looped(gaze, start, count, RATE)
    for at in range(0, count, size):
        marked = kind == "lab-markers" and (at == 0 or (start + at) % (users.TRIAL * RATE) == 0)
        yield float(gaze.t[at]) if marked else None, gaze[at : at + size]


def python(folder, _):
    engine = gs.load_settings(users.write_config(folder)).engine()

    def cost(case, size, count):
        parts = list(parts_of(case, size, count))

        def play():
            stream = engine.stream(f"{CASES[case][0]}-0")
            for t, part in parts:
                if t is not None:
                    stream.mark(t, t, users.TEXTS[0])
                stream.push(part)

        return cpu_seconds(play) / count * 1e6

    for size, count in (1, 30 * RATE), (users.TRIAL * RATE, 1200 * RATE):
        costs = {case: cost(case, size, count) for case in CASES}
        yield from beside_plain(f"Python, {size:,} at a time", costs, "µs a sample")
    hour = gs.Recording("hour", users.in_trials(users.looped(READER, 0, 3600 * RATE, RATE)))
    ours, plain = cpu_seconds(lambda: gs.quality([hour])), cpu_seconds(lambda: gs.fixations(hour))
    yield Figure("Python: quality, an hour in trials", ours, "s", "fixations", plain)


def commands(folder, data):
    def written(name, samples):
        to_table(samples).write_csv(path := folder / f"{name}.csv")
        return path

    def timed(size, path, plain, *runs):
        peer, _ = command(plain[0], path, *plain[1:])
        for name, *options in runs:
            work = f"{name}{' --report' * ('--report' in options)}, {size}"
            yield Figure(work, command(name, path, *options)[0], "s", plain[0], peer)

    hour = 3600 * RATE
    lab = users.in_trials(users.looped(READER, 0, hour, RATE))
    targets = np.random.default_rng(0).uniform(0.1, 0.9, (2, 1800)).repeat(2 * RATE, axis=1)
    x, y = 0.95 * targets + np.random.default_rng(1).normal(0.03, 0.002, targets.shape)
    lab = replace(lab, x=x, y=y, target_x=targets[0], target_y=targets[1])
    small = min((data / "targets" / "targets_etdq").glob("*_*.csv"))
    study = ["quality"], ["calibrate"]
    yield from timed("one real validation", small, ["fixations"], *study)
    yield from timed("an hour of targets", written("lab", lab), ["fixations"], *study)
    plain = "predict", "--config", "car"
    alerts = ["alerts"], ["alerts", "--report", folder / "alerts.html"]
    drive = written("drive", users.looped(users.driver(RATE), 0, hour, RATE))
    yield from timed("real glances of many drives", data / "driving/glances.csv", plain, *alerts)
    yield from timed("an hour with eyelids", drive, plain, *alerts)


class Service:
    """One `serve`, which takes all the cases in turn."""

    def __init__(self, process, port, http):
        self.process, self.port, self.http = process, port, http
        self._round = 0

    def names(self, case, count=STREAMS):
        self._round += 1
        return [f"{CASES[case][0]}-{self._round}-{i}" for i in range(count)]

    async def metric(self, name):
        async with self.http.get("/metrics") as answer:
            pattern = rf"^gazestream_{re.escape(name)} (\S+)"
            return float(re.search(pattern, await answer.text(), re.M)[1])

    async def cost(self, work, messages=0):
        """The service's CPU seconds until `work` is done, and it has taken so many messages.

        NaN if the machine was so busy that gaze was dropped.
        """
        wanted = await self.metric("messages_received_total") + messages
        dropped, before = await self.metric(DROPPED), cpu(self.process)
        await work
        async with asyncio.timeout(60):
            while await self.metric("messages_received_total") < wanted:
                await asyncio.sleep(0.1)
        seconds = cpu(self.process) - before
        return seconds if await self.metric(DROPPED) == dropped else np.nan

    async def end(self, names):
        """So that their silence does not count towards the next case."""
        ends = [packet(f"gazestream/{name}/gaze/end", b"") for name in names]
        await asyncio.to_thread(send, self.port, ends, 0.01)
        await asyncio.sleep(0.05)

    async def over_mqtt(self, case, size):
        names, load = self.names(case), []
        for t, part in parts_of(case, size, SIZES[size]):
            kind, payload = write_frame(part)
            for name in names:
                if t is not None:
                    load.append(packet(f"gazestream/{name}/gaze/marker", users.marker(t)))
                load.append(packet(f"gazestream/{name}/{kind}", payload))
        seconds = await self.cost(asyncio.to_thread(send, self.port, load, SECONDS), len(load))
        await self.end(names)
        return seconds / STREAMS / SIZES[size] * 1e6

    async def over_websockets(self, size, boards):
        names = self.names(case := "a home's controls")
        frames = [write_frame(part)[1] for _, part in parts_of(case, size, SIZES[size])]

        async def play(socket):
            for frame in frames:
                await asyncio.gather(socket.send_bytes(frame), asyncio.sleep(SECONDS / len(frames)))

        async with AsyncExitStack() as stack:
            paths = ["/ws/gaze", "/page/board"][: 1 + boards]
            sockets = [
                await stack.enter_async_context(self.http.ws_connect(f"{path}?stream={name}"))
                for path in paths
                for name in names
            ]

            async def play_all():
                await asyncio.gather(*map(play, sockets[:STREAMS]))

            seconds = await self.cost(play_all(), STREAMS * len(frames))
        await self.end(names)
        return seconds / STREAMS / SIZES[size] * 1e6

    async def over_lsl(self, case):
        names, (kind, gaze) = self.names(case), CASES[case]
        columns = {key: values for key, values in gaze.columns().items() if key != "t"}
        form = "string" if gaze.zone is not None else "float32"
        outlets = [outlet(name, list(columns), rate=RATE, form=form) for name in names]
        marked = kind == "lab-markers"
        markers = [outlet("experiment", 1, "Markers", form="string")] if marked else []
        await until(lambda: all(each.have_consumers() for each in outlets + markers))
        start, rows = pylsl.local_clock(), zip(gaze.t, *columns.values(), strict=True)

        async def play(count):
            for t, *row in islice(rows, count):
                await asyncio.sleep(start + t - pylsl.local_clock())
                for each in outlets:
                    each.push_sample(row, start + t)

        async def live():
            async with self.http.get("/api/streams") as answer:
                return {stream["stream"] for stream in await answer.json()}

        async with asyncio.timeout(30):
            while not set(names) <= await live():
                await play(RATE // 4)
        for each in markers:
            each.push_sample([users.TEXTS[0]])
        seconds = await self.cost(play(SIZES[1]))
        await self.end(names)
        return seconds / STREAMS / SIZES[1] * 1e6

    async def history(self):
        """Of a stream that has sent four hours of gaze, beside what it cost to score them."""
        (name,), hours = self.names(PLAIN, 1), 4
        parts = parts_of(PLAIN, 60 * RATE, hours * 3600 * RATE)
        load = [users.gaze_packet(name, part) for _, part in parts]

        async def score():
            await asyncio.to_thread(send, self.port, load, 1)
            while (await latest())["t"] < hours * 3600 - 2:
                await asyncio.sleep(0.1)

        async def latest():
            async with self.http.get(f"/api/streams/{name}") as answer:
                return (await answer.json())["prediction"]

        async def download():
            async with self.http.get(f"/api/streams/{name}/predictions.csv") as answer:
                await answer.read()

        async def open_page():
            async with self.http.ws_connect("/page/ws") as page:
                await page.send_str(f"recall {runs[-1]['run']} ")
                while '"type":"history"' not in await page.receive_str():
                    pass

        scoring = await self.cost(score())
        async with self.http.get("/api/runs") as answer:
            runs = await answer.json()
        for work, action in ("predictions.csv", download), ("a page's snapshot", open_page):
            seconds = await self.cost(action())
            yield Figure(f"History of {hours} hours: {work}", seconds, "s", "scoring it", scoring)


async def through_service(ours):
    unit = "µs a sample"
    for size in SIZES:
        costs = {case: await ours.over_mqtt(case, size) for case in CASES}
        by_mqtt = costs["a home's controls"]
        for figure in beside_plain(f"MQTT, {size} at a time", costs, unit):
            yield figure
        alone, shown = [await ours.over_websockets(size, boards) for boards in (False, True)]
        work = f"WebSocket, {size} at a time: a home's controls"
        yield Figure(work, alone, unit, "MQTT", by_mqtt)
        yield Figure(f"{work}, with the board", shown, unit, "no board", alone)
    async for figure in ours.history():
        yield figure
    cases = [
        case for case, (kind, _) in CASES.items() if kind in ("plain", "lab-markers", "car-camera")
    ]
    costs = {case: await ours.over_lsl(case) for case in cases}
    for figure in beside_plain("LSL, 1 at a time", costs, unit):
        yield figure


def service(folder, _):
    async def measure():
        await until(lambda: "connected to" in serving.log(), 180)
        async with aiohttp.ClientSession(f"http://{web}", raise_for_status=True) as http:
            ours = Service(psutil.Process(serving.process.pid), broker.port, http)
            return [figure async for figure in through_service(ours)]

    web = f"127.0.0.1:{free_port()}"
    options = "--config", users.write_config(folder), "--lsl", "--web", web
    with (
        Mosquitto(folder, "allow_anonymous true\nmax_queued_messages 100000") as broker,
        Process(folder, "serve", "--broker", broker.url, *options) as serving,
    ):
        return asyncio.run(measure())


PARTS = {"python": python, "commands": commands, "service": service}


def run(data, parts=tuple(PARTS)):
    with tempfile.TemporaryDirectory() as folder:
        return [figure for part in parts for figure in PARTS[part](Path(folder), data)]


if __name__ == "__main__":
    show(run(data_folder(), sys.argv[1:] or PARTS))
