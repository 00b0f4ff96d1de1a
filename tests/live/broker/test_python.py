"""The Python broker, against paho's client and against bare sockets."""

import asyncio
import random
from contextlib import suppress

import aiomqtt
import pytest

from gazestream.live.broker import python, router, session
from gazestream.live.broker.session import Session, Shared
from gazestream.live.mqtt import packets as p
from support.parts import connected, until


@pytest.fixture
async def port(monkeypatch, caplog):
    """The broker in this process. An error in it would be logged by the event loop."""
    monkeypatch.setattr(python, "CHECK_EVERY", 0.05)
    monkeypatch.setattr(python, "tell", lambda **news: None)
    shared = Shared(None, lambda warning: None)
    loop = asyncio.get_running_loop()
    async with await loop.create_server(lambda: Session(shared), "127.0.0.1", 0) as server:
        watching = asyncio.create_task(python._watch(shared))
        yield server.sockets[0].getsockname()[1]
        watching.cancel()
        for each in list(shared.sessions):
            each.end()
    assert not [record for record in caplog.get_records("call") if record.name == "asyncio"]


async def bare(port, name="", keep_alive=0, will=None):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(p.connect_packet(name, keep_alive, will, None, None))
    assert await reader.readexactly(4) == b"\x20\x02\x00\x00"
    return reader, writer


async def heard(client, subscriptions, topics):
    """Which of these topics reach a client with these subscriptions."""
    await client.subscribe([(each, 1) for each in [*subscriptions, "end"]])
    for i, topic in enumerate([*topics, "end"]):
        await client.publish(topic, b"x", qos=i % 3)
    found = []
    while (topic := (await anext(client.messages)).topic.value) != "end":
        found.append(topic)
    await client.unsubscribe(subscriptions)
    return found


@pytest.mark.parametrize("version", [aiomqtt.ProtocolVersion.V31, aiomqtt.ProtocolVersion.V311])
async def test_a_message_reaches_each_subscriber_once_at_any_qos(port, version):
    topics = ["a", "a/b", "a/b/c", "a//c", "é/b", "$SYS/b"]
    async with aiomqtt.Client("127.0.0.1", port, identifier="c", protocol=version) as client:
        assert await heard(client, ["a/#", "a/+"], topics) == topics[:4]
        assert await heard(client, ["+/b"], topics) == ["a/b", "é/b"]
        assert await heard(client, ["a/+/c", "$SYS/#"], topics) == ["a/b/c", "a//c", "$SYS/b"]
        assert await heard(client, ["#"], [*topics, "x" * 9999]) == [*topics[:5], "x" * 9999]


async def test_retained_messages_are_replaced_cleared_and_limited(port, monkeypatch):
    monkeypatch.setattr(router, "MAX_RETAINED", 2000)
    async with aiomqtt.Client("127.0.0.1", port) as client:
        for topic, payload in [("a", "1"), ("a", "2"), ("b", "1"), ("b", ""), ("c", "x" * 2000)]:
            await client.publish(topic, payload, retain=True)
        await client.subscribe("+")
        await client.publish("d", "live", retain=True)
        messages = [await anext(client.messages) for _ in range(2)]
    assert [(m.payload, m.retain) for m in messages] == [(b"2", True), (b"live", False)]


async def test_a_message_at_qos_2_that_is_sent_again_is_passed_on_once(port):
    async with connected(port) as client:
        _, writer = await bare(port)
        body = p.field("t") + b"\0\7"
        writer.write(p.packet(0x34, body + b"1") + p.packet(0x3C, body + b"1"))
        writer.write(p.packet(p.PUBREL, b"\0\7") + p.packet(0x34, body + b"2"))
        await until(lambda: b"2" in client.payloads("t"))
        assert client.payloads("t") == [b"1", b"2"]


async def test_a_last_will_goes_out_unless_the_client_said_goodbye(port):
    async with connected(port) as client:
        lines = {
            name: await bare(port, name, name == "silent", p.Will("will", name.encode()))
            for name in ("polite", "broken", "replaced", "silent", "idle")
        }
        lines["polite"][1].write(p.packet(p.DISCONNECT))
        lines["broken"][1].close()
        lines["again"] = await bare(port, "replaced")
        await until(lambda: b"silent" in client.payloads("will"))
        assert sorted(client.payloads("will")) == [b"broken", b"replaced", b"silent"]


async def test_mqtt_5_is_refused_and_a_client_that_never_logs_in_is_dropped(port, monkeypatch):
    monkeypatch.setattr(session, "LOGIN_SECONDS", 0.2)
    with pytest.raises(aiomqtt.MqttError, match="protocol version"):
        async with connected(port, protocol=aiomqtt.ProtocolVersion.V5):
            pass
    for early in (b"", p.packet(p.PUBLISH, p.field("t")), b"GET / HTTP/1.1\r\n\r\n"):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(early)
        with suppress(ConnectionError):
            assert await reader.read() == b""


async def test_damaged_packets_end_only_their_sender(port):
    rng, deep = random.Random(0), "/" * 1000
    good = [
        p.packet(p.SUBSCRIBE, b"\0\1" + p.field("a/+") + b"\1" + p.field(deep) + b"\0"),
        p.packet(0x33, p.field("a/b") + b"\0\2payload"),
        p.packet(p.PUBLISH, p.field("a/c") + b"payload"),
        p.packet(p.UNSUBSCRIBE, b"\0\3" + p.field("a/+")),
        p.packet(p.PUBLISH | 1, p.field(deep) + b"payload"),
    ]
    hello = p.connect_packet("name", 5, p.Will("a/will", b"gone", True), "u", "p")
    async with connected(port) as client:
        for _ in range(200):
            data = bytearray(hello + b"".join(good))
            for _ in range(rng.randrange(4)):
                data[rng.randrange(70 + len(hello))] = rng.choice([0, 35, 43, rng.randrange(256)])
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(data)
            writer.write_eof()
            with suppress(ConnectionError):
                await reader.read()
            writer.close()
        await client.mqtt.publish("last", b"word")
        await until(lambda: client.payloads("last"))
