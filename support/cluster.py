"""Real NATS servers from the shipped configs, workers, and a fleet of trackers, all on loopback."""

import asyncio
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from collections import defaultdict, deque
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import nats
import trustme
from paho.mqtt import client as paho

from gazestream import shipped
from gazestream.live.cluster.jetstream.layout import log_name
from support.parts import Process, binary, free_port, gazestream, listening, until

NATS = shutil.which(
    "nats-server", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
)
PASSWORDS = {user: f"secret-of-{user}" for user in ("worker", "tracker", "subscriber")}
FRAME = 0.1


class Servers:
    """One server of nats.conf, or three of nats-cluster.conf, with its TLS and its users."""

    def __init__(self, folder, count=1):
        self.folder, self.secure, self.processes = folder, count > 1, {}
        self.nats, self.mqtt, self._routes = ([free_port() for _ in range(count)] for _ in "abc")
        self.url = f"{'tls' if self.secure else 'nats'}://127.0.0.1:{self.nats[0]}"
        self.ca_file, self.env = folder / "tls" / "ca.pem", {}
        if self.secure:
            self.ca_file.parent.mkdir()
            own = (authority := trustme.CA()).issue_cert("127.0.0.1")
            authority.cert_pem.write_to_path(self.ca_file)
            own.cert_chain_pems[0].write_to_path(folder / "tls" / "server.pem")
            own.private_key_pem.write_to_path(folder / "tls" / "server.key")
            self.env = {
                "GAZESTREAM_USERNAME": "worker",
                "GAZESTREAM_PASSWORD": PASSWORDS["worker"],
                "GAZESTREAM_CA_FILE": str(self.ca_file),
            }

    def start(self, i):
        name = "nats-cluster" if self.secure else "nats"
        text = shipped.find(name, "config", ".conf").read_text(encoding="utf-8")
        own = {"4222": self.nats, "1883": self.mqtt, "8883": self.mqtt, "6222": self._routes}
        text = re.sub(r'"[\d.]+:(\d+)"', lambda m: f'"127.0.0.1:{own[m[1]][i]}"', text)
        text = re.sub(r"nats-(\d):6222", lambda m: f"127.0.0.1:{self._routes[int(m[1]) - 1]}", text)
        (self.folder / f"{i}.conf").write_text(text.replace("nats-data", f"data-{i}"))
        env = {f"{user.upper()}_PASSWORD": password for user, password in PASSWORDS.items()}
        self.processes[i] = subprocess.Popen(
            [NATS, "-c", f"{i}.conf", "-l", f"{i}.log"],
            cwd=self.folder,
            env=os.environ | env | {"SERVER_NAME": f"s{i}"},
        )
        while not (listening(self.nats[i]) and listening(self.mqtt[i])):
            assert self.processes[i].poll() is None, "nats-server did not start"
            time.sleep(0.01)

    def kill(self, i):
        (process := self.processes.pop(i)).kill()
        process.wait()

    def __enter__(self):
        for i in range(len(self.nats)):
            self.start(i)
        return self

    def __exit__(self, *_):
        for i in list(self.processes):
            self.kill(i)

    @asynccontextmanager
    async def client(self, i=0):
        tls = ssl.create_default_context(cafile=self.ca_file) if self.secure else None
        login = {"user": "worker", "password": PASSWORDS["worker"]} if self.secure else {}
        async with await nats.connect(f"127.0.0.1:{self.nats[i]}", tls=tls, **login) as client:
            yield client

    async def api(self, call, i=0, **body):
        async with self.client(i) as client:
            request = json.dumps(body).encode() if body else b""
            return json.loads((await client.request(f"$JS.API.{call}", request, 10)).data)


class Cluster(ExitStack):
    """A prepared prefix of its own, and its workers."""

    def __init__(self, servers, folder, *options, config=""):
        super().__init__()
        self.servers, self.folder, self.prefix = servers, folder, f"fleet/{time.monotonic_ns()}.x"
        self.prefix = "gazestream" if servers.secure else self.prefix
        self.config, self.log = folder / "fleet.toml", log_name(self.prefix)
        self.config.write_text(f'broker = "{servers.url}"\nprefix = "{self.prefix}"\n{config}')
        self.addresses = [f"--mqtt=127.0.0.1:{port}" for port in servers.mqtt]
        self.addresses += [f"--server=127.0.0.1:{port}" for port in servers.nats]
        self.run("prepare", *self.addresses, *options)

    def run(self, command, *options, check=True, env=None):
        env = os.environ | self.servers.env | (env or {})
        return gazestream(
            "cluster", command, "--config", self.config, *options, check=check, env=env
        )

    def start(self, *command):
        process = Process(self.folder, *command, "--config", self.config, env=self.servers.env)
        return self.enter_context(process)

    def worker(self, *options):
        return self.start("serve", "--web", "off", *options)


def held(worker):
    """How many partitions a worker last said that it holds."""
    assert worker.process.poll() is None, worker.log()
    return int([0, *re.findall(r"holds (\d+) of", worker.log())][-1])


async def shared(*workers, partitions=8):
    even = sorted(len(range(i, partitions, len(workers))) for i in range(len(workers)))
    await until(lambda: sorted(map(held, workers)) == even, 120)


class Fleet:
    """Trackers on one MQTT connection, and a subscriber on another. Both connect again."""

    def __init__(self, cluster, qos=0, server=0):
        self.prefix, self.qos, self.sent, self.count = cluster.prefix, qos, {}, 0
        self.heard = defaultdict(list)
        """For each topic, when each message came, and its payload."""
        self._tracker = self._connect(cluster.servers, server, "tracker")
        self._subscriber = self._connect(cluster.servers, server, "subscriber")
        self._start, self._listening, self.ending = 0.0, False, False
        self._unsent, self._resending, self._last, self._acknowledged = deque(), False, None, 0
        self._tracker.on_disconnect = lambda *_: setattr(self, "_resending", True)
        self._tracker.on_publish = lambda _, __, mid, *___: setattr(self, "_acknowledged", mid)

    def _connect(self, servers, server, user):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, f"{user}-{time.monotonic_ns()}")
        client.reconnect_delay_set(1, 1)
        if servers.secure:
            client.tls_set(str(servers.ca_file))
            client.username_pw_set(user, PASSWORDS[user])
        if user == "subscriber":
            client.on_connect = lambda *_: client.subscribe(
                f"{self.prefix}/#" if servers.secure else "#"
            )
            client.on_subscribe = lambda *_: setattr(self, "_listening", True)
            client.on_message = self._hear
        client.connect_async("127.0.0.1", servers.mqtt[server])
        return client

    def _hear(self, client, userdata, message):
        if "gaze" not in message.topic.split("/"):
            self.heard[message.topic].append((time.monotonic(), message.payload))

    async def __aenter__(self):
        self._tracker.loop_start()
        self._subscriber.loop_start()
        await until(lambda: self._listening and self._tracker.is_connected())
        return self

    async def __aexit__(self, *_):
        for client in self._tracker, self._subscriber:
            client.disconnect()
            await asyncio.to_thread(client.loop_stop)

    def send(self, name, kind, payload):
        self._unsent.append((f"{self.prefix}/{name}/{kind}", payload))
        self.count += 1
        self._send_in_order()

    def _send_in_order(self):
        """While paho connects again, it would send a new message ahead of those that it owes."""
        if self._resending and self._tracker.is_connected():
            self._resending = bool(self.qos and self._last and self._last.mid != self._acknowledged)
        while self._unsent and not self._resending:
            self._last = self._tracker.publish(*self._unsent.popleft(), self.qos)

    @property
    def t(self):
        return time.monotonic() - self._start

    @asynccontextmanager
    async def driving(self, streams):
        """Send each stream's samples in real time, from t = 0, until the block ends."""
        self._start, self.ending = time.monotonic(), False
        task = asyncio.create_task(self._drive(streams))
        try:
            yield
        finally:
            self.ending = True
            await task

    async def _drive(self, streams):
        start = 0
        while not self.ending:
            await asyncio.sleep(FRAME)
            end = int(next(iter(streams.values())).t.searchsorted(self.t))
            for name, samples in streams.items():
                self.send(name, "gaze/binary", binary(samples[start:end]))
                self.sent[name] = samples[:end]
            start = end
        for name in streams:
            self.send(name, "gaze/end", b"")

    def timed(self, name, kind):
        """Messages, each with when it came on the streams' clock."""
        heard = list(self.heard[f"{self.prefix}/{name}/{kind}"])
        return [(at - self._start, json.loads(payload)) for at, payload in heard]

    def messages(self, name, kind):
        return [message for _, message in self.timed(name, kind)]

    async def caught_up(self, t=None):
        """Wait until every stream has a prediction from after this time, or after now."""
        t = self.t if t is None else t

        def has(name):
            last = self.heard[f"{self.prefix}/{name}/prediction"][-1:]
            return any(b"-clock-" not in p and json.loads(p)["t"] > t for _, p in last)

        await until(lambda: self.sent and all(map(has, self.sent)), 90)

    async def all_scored(self):
        """Wait until each stream's health counts every sample that was sent."""
        for name, samples in self.sent.items():

            def counted(name=name):
                return [health["samples"] for health in self.messages(name, "health")]

            await until(lambda samples=samples: len(samples) in counted())
