"""Real parts for tests and benchmarks: Mosquitto, the service, and a client, all on loopback."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

import aiomqtt
import numpy as np

from gazestream.live.broker.mosquitto import find_mosquitto

DATA = Path(os.environ.get("GAZE_DATA", Path(__file__).parents[2] / "shared" / "data"))
"""The public recordings, which the repository does not hold."""
COMMAND = [sys.executable, "-m", "gazestream"]
MOSQUITTO = find_mosquitto()
# On Windows, terminate() kills. Ctrl-Break is the clean stop, and needs a group of its own.
STOP = getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM)
OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


def gazestream(*arguments, check=True, **options):
    """Run a command to its end."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == check, done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def until(condition, seconds=60):
    """The condition's value, once that is true."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


class Mosquitto:
    def __init__(self, folder, config="allow_anonymous true"):
        self.port, self.process = free_port(), None
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.config = folder / f"mosquitto-{self.port}.conf"
        root = "user root\n" * (hasattr(os, "geteuid") and os.geteuid() == 0)
        listener = f"listener {self.port} 127.0.0.1\nset_tcp_nodelay true\n"
        self.config.write_text(f"{root}log_dest none\n{listener}{config}\n")

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.config], stderr=subprocess.DEVNULL)
        while not listening(self.port):
            assert self.process.poll() is None, "Mosquitto did not start"
            time.sleep(0.01)
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class Process:
    """A command that runs until the block ends. `log()` is all that it has printed."""

    def __init__(self, folder, *arguments, env=None):
        self._log = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            command, env = [*COMMAND, *map(str, arguments)], os.environ | (env or {})
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=env, creationflags=OWN_GROUP
            )

    def log(self):
        return self._log.read_text(encoding="utf-8")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(STOP)
        try:
            self.process.wait(15)
        finally:
            self.process.kill()
        assert "Traceback" not in self.log(), self.log()


def binary(samples):
    rows = np.rec.fromarrays([samples.t, samples.x, samples.y], formats="<f8,<f4,<f4")
    return rows.tobytes()


class Client:
    """A tracker and a subscriber in one. `heard` has each topic and payload but gaze."""

    def __init__(self, mqtt):
        self.mqtt, self.heard = mqtt, []

    async def send(self, stream, payload, kind="gaze", **options):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload)
        await self.mqtt.publish(f"gazestream/{stream}/{kind}", payload, **options)
        if asyncio.current_task().cancelling():  # on Python 3.11, aiomqtt's wait may swallow that
            raise asyncio.CancelledError

    def payloads(self, topic):
        return [payload for name, payload in self.heard if name == topic]

    def messages(self, stream, kind):
        return [json.loads(payload) for payload in self.payloads(f"gazestream/{stream}/{kind}")]

    async def status(self, wanted="online"):
        await until(lambda: self.payloads("gazestream/status")[-1:] == [wanted.encode()], 120)

    async def end(self, stream):
        """End a stream, and wait for its last message."""
        before = len(self.messages(stream, "health"))
        await self.send(stream, b"", "gaze/end")
        await until(lambda: self.messages(stream, "health")[before:])

    async def listen(self):
        async for message in self.mqtt.messages:
            if "gaze" not in message.topic.value.split("/")[2:]:
                self.heard.append((message.topic.value, bytes(message.payload)))


@asynccontextmanager
async def connected(port, **options):
    await until(lambda: listening(port), 120)
    async with aiomqtt.Client("127.0.0.1", port, **options) as mqtt:
        client = Client(mqtt)
        await mqtt.subscribe("#")
        task = asyncio.create_task(client.listen())
        try:
            yield client
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
