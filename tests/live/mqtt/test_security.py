"""TLS, passwords and the sample ACL, against Mosquitto and the embedded broker."""

import asyncio
import json
import shutil
import ssl
import subprocess
from contextlib import AsyncExitStack
from types import SimpleNamespace
from urllib.request import Request, urlopen

import pytest
import trustme

from gazestream import GazestreamError, shipped
from gazestream.live.mqtt.connection import Connection
from gazestream.live.mqtt.refusals import Refused
from gazestream.live.service import running
from gazestream.settings import load_settings
from support.gaze import simulated, write
from support.parts import (
    MOSQUITTO,
    Mosquitto,
    Process,
    binary,
    connected,
    free_port,
    gazestream,
    until,
)

SECRET = "hunter2-secret"
CONFIG = shipped.ROOT / "config"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The sample config on one port, client certificates on another, and no TLS on a third."""
    if not (MOSQUITTO and shutil.which("mosquitto_passwd")):
        pytest.skip("Mosquitto is not installed")
    folder, ca, other = tmp_path_factory.mktemp("tls"), trustme.CA(), trustme.CA()
    (folder / "certs").mkdir()
    ca.cert_pem.write_to_path(folder / "certs/ca.pem")
    other.cert_pem.write_to_path(folder / "certs/other.pem")
    for name, issuer in (("broker", ca), ("client", ca), ("stranger", other)):
        issued = issuer.issue_cert("127.0.0.1", common_name="gazestream")
        issued.cert_chain_pems[0].write_to_path(folder / f"certs/{name}.pem")
        issued.private_key_pem.write_to_path(folder / f"certs/{name}.key")
    (folder / "passwords").touch(0o600)
    for user in ("gazestream", "dashboard", "left", "right"):
        subprocess.run(["mosquitto_passwd", "-b", folder / "passwords", user, SECRET], check=True)
    shutil.copy(CONFIG / "mosquitto.acl", folder)
    sample = (CONFIG / "mosquitto-tls.conf").read_text().replace("/etc/mosquitto", str(folder))
    tls, mutual = free_port(), free_port()
    lines = [line.removeprefix("# ") for line in sample.splitlines()]
    keys = ("certfile", "keyfile", "cafile", "require_certificate", "use_identity")
    config = sample.replace("listener 8883", f"listener {tls} 127.0.0.1")
    config += f"listener {mutual} 127.0.0.1\n" + "\n".join(x for x in lines if x.startswith(keys))
    with Mosquitto(folder, config) as broker:
        yield SimpleNamespace(certs=folder / "certs", plain=broker.port, tls=tls, mutual=mutual)


def settings_for(lab, scheme="mqtts", port="tls", host="127.0.0.1", **changes):
    keys = {"username": "gazestream", "password": SECRET}
    keys |= {"ca_file": "ca.pem"} if scheme == "mqtts" else {}
    keys |= changes
    files = {key: lab.certs / name for key, name in keys.items() if name and "_file" in key}
    url = f"{scheme}://{host}:{getattr(lab, port)}"
    return load_settings(broker=url, web="off", **keys | files)


def login(lab, user):
    context = ssl.create_default_context(cafile=lab.certs / "ca.pem")
    return connected(lab.tls, username=user, password=SECRET, tls_context=context)


CERTIFICATE = {"port": "mutual", "cert_file": "client.pem", "key_file": "client.key"}


@pytest.mark.parametrize("keys", [{}, CERTIFICATE | {"username": None, "password": None}])
async def test_each_tracker_has_only_its_own_topics(lab, engine, keys):
    async with AsyncExitStack() as stack:
        service = await stack.enter_async_context(running(engine, settings_for(lab, **keys)))
        await service.connection.ready.wait()
        left, right, dashboard = [
            await stack.enter_async_context(login(lab, user))
            for user in ("left", "right", "dashboard")
        ]
        await left.status()
        await right.send("left", binary(simulated(5, start=-9)), "gaze/binary", qos=1)
        await right.send("right", {"type": "event"}, "event", qos=1)
        await left.send("left", binary(samples := simulated(60, rate=500)), "gaze/binary")
        await until(lambda: [m for m in left.messages("left", "prediction") if m["t"] > 58])
        await left.end("left")
        await until(lambda: dashboard.messages("left", "health"))
    assert left.messages("left", "health")[-1]["samples"] == len(samples)
    assert dashboard.messages("left", "prediction")
    assert not dashboard.messages("right", "event")
    assert {topic for topic, _ in right.heard} == {"gazestream/status"}


@pytest.mark.parametrize(
    ("changes", "cause", "final"),
    [
        ({"password": "hunter2-wrong"}, "refused the user name and password", True),
        ({"username": None, "password": None}, "refused the user name and password", True),
        ({"ca_file": "other.pem"}, "certificate of .* is not trusted", True),
        ({"ca_file": None}, "certificate of .* is not trusted", True),
        ({"host": "localhost"}, "is not trusted: Hostname mismatch", True),
        ({"port": "mutual"}, "client certificate", False),
        (
            CERTIFICATE | {"cert_file": "stranger.pem", "key_file": "stranger.key"},
            "client certificate",
            False,
        ),
        (CERTIFICATE | {"key_file": "stranger.key"}, "a certificate and its own key", False),
        ({"ca_file": "missing.pem"}, "missing.pem: cannot be used for TLS: No such file", False),
        ({"ca_file": "client.key"}, "expected certificates in PEM form", False),
        ({"port": "plain"}, "if that port has no TLS, use mqtt://", False),
        ({"scheme": "mqtt"}, "if that port is for TLS, use mqtts://", False),
        ({"scheme": "mqtt", "port": "plain", "ca_file": "ca.pem"}, "has none; use mqtts://", False),
    ],
)
async def test_a_mistake_gets_one_clear_message(lab, changes, cause, final):
    with pytest.raises(Refused if final else GazestreamError, match=cause) as caught:
        async with Connection(settings_for(lab, **changes)).connected():
            pass
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"listen": "0.0.0.0:0"}, "needs GAZESTREAM_USERNAME and GAZESTREAM_PASSWORD"),
        ({"listen": "127.0.0.1:0", "password": SECRET}, "needs a user name too"),
        ({"listen": "127.0.0.1:0", "web": "0.0.0.0:0"}, "set GAZESTREAM_TOKEN"),
    ],
)
async def test_nothing_listens_beyond_loopback_without_a_secret(engine, keys, cause):
    with pytest.raises(GazestreamError, match=cause):
        async with running(engine, load_settings(**keys)):
            pass


async def test_the_embedded_broker_asks_for_its_password_and_no_secret_is_shown(tmp_path):
    port, web = free_port(), free_port()
    (tmp_path / "password").write_text(f"{SECRET}\n")
    secrets = {"USERNAME": "u", "PASSWORD_FILE": str(tmp_path / "password"), "TOKEN": SECRET}
    options = "--listen", f"127.0.0.1:{port}", "--web", f"127.0.0.1:{web}", "--log", "json"
    environment = {f"GAZESTREAM_{key}": value for key, value in secrets.items()}
    recording, shown = write(simulated(3), tmp_path / "r.csv"), ""
    with Process(tmp_path, "serve", *options, env=environment) as service:
        async with connected(port, username="u", password=SECRET) as client:
            await client.status()
            for command in (["replay", recording], ["record", tmp_path / "set"]):
                wrong = "--broker", f"mqtt://u:hunter2-wrong@127.0.0.1:{port}"
                done = await asyncio.to_thread(gazestream, *command, *wrong, check=False)
                assert "refused the user name and password" in done.stderr.splitlines()[-1]
                shown += done.stderr
            await client.send("s", b"{")
            await until(lambda: client.messages("s", "error"))
        for path in ("", "metrics", "api/streams", "api/model", "api/zones.toml", "healthz"):
            key = {"Authorization": f"Bearer {SECRET}"}
            with urlopen(Request(f"http://127.0.0.1:{web}/{path}", headers=key)) as answer:
                shown += answer.read().decode()
    assert "hunter2" not in shown + service.log()
    lines = [json.loads(line) for line in service.log().splitlines()]
    assert ("warning", "s") in [(line["level"], line["stream"]) for line in lines]
