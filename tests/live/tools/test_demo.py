"""`gazestream demo`, as a newcomer runs it."""

import asyncio
import io
import re
import socket
import subprocess
from itertools import islice

import numpy as np
import pytest
from rich.console import Console

from gazestream import load_settings
from gazestream.live.hub import Hub
from gazestream.live.tools import demo
from gazestream.live.tools.demo_view import Display
from gazestream.recordings.simulate.viewers import FOV, activities, simulate_viewer
from support.gaze import simulated, write
from support.parts import COMMAND, Process, connected, free_port, gazestream, until
from support.scripted import joined

QUIET = "--web", "off", "--listen", "127.0.0.1:0"


async def test_simulated_viewers_publish_over_mqtt_and_get_labels(tmp_path):
    port = free_port()
    with Process(tmp_path, "demo", "--web", "off", "--listen", f"127.0.0.1:{port}") as shown:
        async with connected(port) as client:
            await until(lambda: re.search(r"simulated-\w+ +prediction +\w+ \d+%", shown.log()))
            await until(lambda: client.messages("simulated-read", "prediction"))
    assert "SIMULATED" in shown.log()
    assert "model general: look, read" in shown.log()
    assert f"mqtt://127.0.0.1:{port}" in shown.log()
    assert shown.process.returncode in (0, 1)  # Windows has no clean way to end another process


async def test_the_car_alerts_and_the_home_commands(tmp_path):
    with (
        Process(tmp_path, "demo", "--config", "car", *QUIET) as car,
        Process(tmp_path, "demo", "--config", "home", *QUIET) as home,
    ):
        await until(lambda: re.search("simulated-commands +event +gesture lamp", home.log()))
        await until(lambda: re.search("simulated-camera +attention +distracted", car.log()))
        await until(lambda: re.search("simulated-tracker +prediction +distracted", car.log()))


async def test_recordings_are_replayed_to_their_end_and_a_duration_ends_it(tmp_path):
    path = write(simulated(2), tmp_path / "mine.csv")
    replayed, timed = await asyncio.gather(
        asyncio.to_thread(gazestream, "demo", path, *QUIET),
        asyncio.to_thread(gazestream, "demo", "--duration", 1.5, *QUIET),
    )
    assert re.search("mine +prediction", replayed.stdout)
    assert "simulated" not in replayed.stdout.lower()
    assert "'mine' ended" in replayed.stderr
    assert re.search("simulated-watch +prediction", timed.stdout)


def test_it_ends_when_its_reader_does():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "demo", *QUIET], text=True, **pipes) as process:
        try:
            assert "SIMULATED" in process.stdout.readline()
            process.stdout.close()
            assert process.wait(60) == 0
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_it_keeps_to_a_broker_of_its_own_on_a_free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        settings = load_settings(broker=f"127.0.0.1:{port}", listen=f"0.0.0.0:{port}")
        own = demo.on_loopback(settings)
    assert (own.broker, own.listen) == (None, ("127.0.0.1", 0))
    assert demo.on_loopback(settings).listen == ("127.0.0.1", port)


@pytest.mark.parametrize(
    ("config", "wanted"), [("lab", "read"), ("car", "distracted: "), ("home", "gesture lamp")]
)
def test_the_table_fits_a_small_terminal(config, wanted):
    settings = load_settings(config)
    engine = settings.engine()
    board = Display(Hub(engine, settings), simulated=True)
    cast = demo.simulated(settings)
    for name, (source, parts) in [*cast.items(), ("[bold]x", next(iter(cast.values())))]:
        for message in engine.stream(name, source.fov).push(joined(islice(parts, 2))):
            board.take(message)
    console = Console(file=io.StringIO(), width=80)
    console.print(board.table(80, 24))
    text = console.file.getvalue()
    assert all(part in text for part in [*cast, "[bold]x", "SIMULATED", wanted, "%"])
    assert text.count("\n") <= 24


@pytest.mark.parametrize(("unit", "rect"), [("px", [100, 100, 500, 500]), ("deg", [8, 2, 20, 12])])
def test_a_simulated_viewer_finds_a_control_in_any_unit(tmp_path, unit, rect):
    zone = f'[[zones]]\nname = "lamp"\nunit = "{unit}"\nrect = {rect}\ndwell = 0.8\n'
    (config := tmp_path / "own.toml").write_text(f"screen = [1920, 1080]\n{zone}", "utf-8")
    settings = load_settings(config)
    source, parts = demo.simulated(settings)["simulated-commands"]
    said = settings.engine().stream(fov=source.fov).push(joined(islice(parts, 3)))
    assert {message.name for message in said if message.type == "event"} == {"lamp"}


@pytest.mark.parametrize("activity", list(activities()))
def test_simulated_viewers_are_lifelike_enough_for_labels(engine, activity):
    samples = joined(islice(simulate_viewer(activity), 6))
    assert np.allclose(np.diff(samples.t), 1 / 30)
    said = [m for m in engine.stream(fov=FOV).push(samples) if m.type == "prediction"]
    assert next(m.t for m in said if m.label) < 20
    fitting = {"read": ["read"], "watch": ["look"], "search": ["read", "look"]}[activity]
    assert np.mean([m.label in fitting for m in said]) > 0.6
    assert np.mean([m.reason == "unfamiliar" for m in said]) < 0.1
