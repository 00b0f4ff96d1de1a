"""The service for a quarter of an hour, with its features on, under churn and broker restarts.

python -m benchmarks.soak [MINUTES]. 200 streams of labs, cars and homes come over MQTT and the
WebSocket, beside bad messages, boards, a page and downloads. Replays fill the history in the first
four minutes and keep it turning over, so that from then on nothing may grow: not memory, tasks,
threads or file handles. The gaze is simulated.
"""

import asyncio
import itertools
import re
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from benchmarks import users
from gazestream.live.web.history.roster import MAX_ALL
from support.packets import packet, publisher
from support.parts import Mosquitto, Process, binary, free_port, listening

STREAMS, RATE, FRAME = 200, 30, 6
STEP = FRAME / RATE
HOMES = 4
"""Of the streams, these come over the WebSocket and have a board open."""
REPLAYS, SPEED = 10, 60
"""The odd ones are plain. The others have a trial each second, which fills the history fastest."""
LIFE = 100
"""Seconds for which half the streams live. Half of those end, and the others just fall silent."""
RESTART_EVERY = 90
REOPEN_EVERY = 20
"""Seconds for which a WebSocket stays open."""
MOST_GROWTH = {"MiB": 5, "tasks": 0, "threads": 0, "handles": 0}
READER, RESIDENT = users.reader(RATE), users.resident(RATE)
KINDS = [
    ("plain", READER),
    ("lab-markers", READER),
    ("lab-columns", READER),
    ("car-camera", users.driver(RATE)),
    ("car-zones", users.driver_zones(RATE)),
]


def frames(step):
    """What all the trackers send over MQTT in one step of FRAME samples."""
    for i in range(STREAMS - HOMES):
        born, age = divmod(step + 5 * i, round(LIFE / STEP)) if i % 2 else (0, step)
        kind, gaze = KINDS[i % len(KINDS)]
        name, first = f"{kind}-{i}", (step + 11 * i) * FRAME
        part = users.looped(gaze, first, FRAME, RATE)
        if kind == "lab-markers" and first % (users.TRIAL * RATE) == 0:
            yield packet(f"gazestream/{name}-{born}/gaze/marker", users.marker(first / RATE))
        part = users.in_trials(part) if kind == "lab-columns" else part
        yield users.gaze_packet(f"{name}-{born}", part)
        if age == 0 and i % 4 == 1:
            yield packet(f"gazestream/{name}-{born - 1}/gaze/end", b"")
    replayed = users.looped(READER, step * FRAME * SPEED, FRAME * SPEED, RATE)
    marked = replace(replayed, trial=replayed.t.astype(int))
    for i in range(REPLAYS):
        yield users.gaze_packet(f"replay-{i}", replayed if i % 2 else marked)
    yield packet(f"gazestream/passing-{step}/gaze", b'{"t": 0, "x": 0.5, "y": 0.5}')
    yield packet("gazestream/bad/gaze", b'{"t": ')


async def steps():
    start = time.monotonic()
    for step in itertools.count():
        await asyncio.sleep(start + step * STEP - time.monotonic())
        yield step


async def send_home(http, name):
    socket = await http.ws_connect(path := f"/ws/gaze?stream={name}")
    async for step in steps():
        await socket.send_bytes(binary(users.looped(RESIDENT, step * FRAME, FRAME, RATE)))
        if step % round(REOPEN_EVERY / STEP) == 0:
            await socket.close()
            socket = await http.ws_connect(path)


async def look(http, path, request=""):
    """Read a socket as a page does, and reload now and then."""
    while True:
        async with http.ws_connect(path) as socket:
            await socket.send_str(request)
            with suppress(TimeoutError):
                async with asyncio.timeout(REOPEN_EVERY):
                    async for frame in socket:
                        if '"type":"tick"' in frame.data:
                            await socket.send_str("tick")


async def download(http, path):
    while True:
        await asyncio.sleep(60)
        async with http.get(path) as answer:
            await answer.read()


async def measure(process, http):
    async with http.get("/metrics") as answer:
        found = re.findall(r"^gazestream_(\S+) (\S+)$", await answer.text(), re.M)
    metrics = {key: float(value) for key, value in found}
    return {
        "MiB": round(process.memory_info().rss / 2**20, 1),
        "history MiB": round(metrics["history_bytes"] / 2**20, 1),
        "tasks": metrics["tasks"],
        "threads": process.num_threads(),
        "handles": process.num_handles() if psutil.WINDOWS else process.num_fds(),
        "live": metrics['streams{state="live"}'],
        "received": metrics["messages_received_total"],
        "dropped": metrics['messages_lost_total{cause="dropped"}'],
        "trials": metrics['messages_published_total{type="trial"}'],
        "commands": metrics['messages_published_total{type="event"}'],
    }


async def send_and_measure(broker, process, http, seconds):
    """A measurement every 15 s, midway between any restarts of the broker."""
    rows, clock = [], steps()
    while True:
        with suppress(ConnectionError), publisher(broker.port) as line:
            async for step in clock:
                line.sendall(b"".join(frames(step)))
                second, within = divmod(step, RATE // FRAME)
                if second >= seconds:
                    return rows
                if not within and second % 15 == 10:
                    rows.append(row := {"second": second} | await measure(process, http))
                    print(*(f"{key} {row[key]:.10g}" for key in row), sep=", ", flush=True)
                if not within and second % RESTART_EVERY == 45:
                    broker.stop()
                    broker.start()
                    break


async def soak(broker, process, web, seconds):
    async with (
        aiohttp.ClientSession(f"http://127.0.0.1:{web}", raise_for_status=True) as http,
        asyncio.TaskGroup() as group,
    ):
        clients = [
            *(send_home(http, f"home-{i}") for i in range(HOMES)),
            *(look(http, f"/page/board?stream=home-{i}") for i in range(HOMES)),
            look(http, "/page/ws", "watch lab-markers-6-0"),
            download(http, "/api/streams/replay-1/predictions.csv"),
            download(http, "/api/streams/lab-markers-6-0/trials.csv"),
        ]
        tasks = [group.create_task(client) for client in clients]
        rows = await send_and_measure(broker, process, http, seconds)
        for task in tasks:
            task.cancel()
    return rows


def faults(rows):
    # In the first third, the history fills, and silent streams pile up until some are forgotten.
    _, middle, last = np.array_split(rows, 3)
    if min(row["live"] for row in rows) < STREAMS:
        yield "not all streams were live"
    if not all(0.95 * MAX_ALL < row["history MiB"] * 2**20 <= MAX_ALL for row in last):
        yield "the history was not at its limit"
    for key in "trials", "commands":
        if last[-1][key] == last[0][key]:
            yield f"{key} had stopped"
    for key, most in MOST_GROWTH.items():
        before, after = (np.median([row[key] for row in part]) for part in (middle, last))
        print(f"{key}: {before:g} in the middle third, {after:g} in the last")
        if after - before > most:
            yield f"{key} grew"


def main(minutes=15.0):
    web = free_port()
    with tempfile.TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker:
        options = "--broker", broker.url, "--web", f"127.0.0.1:{web}"
        with Process(folder, "serve", "--config", users.write_config(folder), *options) as service:
            while not listening(web):
                assert service.process.poll() is None, service.log()
                time.sleep(0.1)
            rows = asyncio.run(soak(broker, psutil.Process(service.process.pid), web, minutes * 60))
            print(service.log().count("connected to") - 1, "reconnections")
    sys.exit("; ".join(faults(rows)) or 0)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
