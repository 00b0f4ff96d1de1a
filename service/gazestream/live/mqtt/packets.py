"""MQTT 3.1.1 on the wire, for the client and for the Python broker.

Packets are cut from the socket many at a time. A broker drops messages silently for a reader that
falls behind, and a flood outruns paho, which makes three system calls for each packet.
"""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from paho.mqtt.matcher import MQTTMatcher

# The first byte of each kind of packet. That of PUBLISH also holds the QoS and the retain flag.
CONNECT, CONNACK, PUBLISH = 0x10, 0x20, 0x30
PUBACK, PUBREC, PUBREL, PUBCOMP = 0x40, 0x50, 0x62, 0x70
SUBSCRIBE, SUBACK, UNSUBSCRIBE, UNSUBACK = 0x82, 0x90, 0xA2, 0xB0
PINGREQ, PINGRESP, DISCONNECT = 0xC0, 0xD0, 0xE0

# The flags of CONNECT, and the codes of CONNACK and SUBACK.
CLEAN, WILL, WILL_QOS_1, WILL_RETAIN, PASSWORD, USERNAME = 0x02, 0x04, 0x08, 0x20, 0x40, 0x80
ACCEPTED, WRONG_VERSION, WRONG_LOGIN, NOT_AUTHORIZED, SUBSCRIPTION_REFUSED = 0, 1, 4, 5, 0x80

Deliver = Callable[[bytes, bytes, int], None]
"""Takes a message at QoS 0: the topic, the payload and whether it is retained."""
Control = Callable[[int, bytes], None]
"""Takes any other packet: the first byte and the body."""


class Will(NamedTuple):
    """What the broker publishes for a client whose connection breaks."""

    topic: str
    payload: bytes
    retain: bool = False


def topic_tree() -> Any:
    """A mapping from topic filters, whose `iter_match(topic)` gives the values that match."""
    return MQTTMatcher()  # type: ignore[no-untyped-call]


def matches(topics: str, topic: str) -> bool:
    (tree := topic_tree())[topics] = True
    return any(tree.iter_match(topic))


def packet(first: int, body: bytes = b"") -> bytes:
    size, length = len(body), b""
    while size > 127:
        length, size = b"%b%c" % (length, size & 127 | 128), size >> 7
    return b"%c%b%c%b" % (first, length, size, body)


def field(value: str | bytes) -> bytes:
    """A string, with its length in front."""
    data = value.encode() if isinstance(value, str) else value
    return len(data).to_bytes(2) + data


def connect_packet(
    name: str, keep_alive: int, will: Will | None, username: str | None, password: str | None
) -> bytes:
    flags, fields = CLEAN, field(name)
    if will:
        flags |= WILL | (WILL_QOS_1 | WILL_RETAIN) * will.retain
        fields += field(will.topic) + field(will.payload)
    if username is not None:
        flags, fields = flags | USERNAME, fields + field(username)
        if password is not None:
            flags, fields = flags | PASSWORD, fields + field(password)
    return packet(CONNECT, field("MQTT") + bytes([4, flags]) + keep_alive.to_bytes(2) + fields)


class Body:
    """A packet's body, read from the front. Reading past its end is a ValueError."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("the packet is cut short")
        return self._data[self._at - size : self._at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def field(self) -> bytes:
        return self.take(self.number(2))

    def rest(self) -> bytes:
        return self.take(len(self._data) - self._at)


class Packets:
    """Cuts a connection's bytes into packets. Of each body, only `limit` bytes are kept."""

    def __init__(self, deliver: Deliver, control: Control, limit: int) -> None:
        self._deliver, self._control, self._limit = deliver, control, limit
        self._begun = bytearray()
        self._missing = 0
        """The bytes that must come before the packet that has begun is worth another look."""
        self._skip = 0

    def feed(self, data: bytes) -> None:
        if self._skip:
            data, self._skip = data[self._skip :], max(self._skip - len(data), 0)
        if self._begun:
            self._begun += data
            self._missing -= len(data)
            if self._missing > 0:
                return
            data, self._begun = bytes(self._begun), bytearray()
        at, have, deliver, limit = 0, len(data), self._deliver, self._limit
        while at + 1 < have:
            first, size, body = data[at], data[at + 1], at + 2
            if size > 127:
                if body < have and data[body] < 128:  # as for most frames of gaze
                    size, body = size - 128 + 128 * data[body], body + 1
                else:
                    size, body = _long_size(data, at + 1)
            end = body + size if size < limit else body + limit
            if end > have:
                self._missing = end - have
                break
            if (first == PUBLISH or first == PUBLISH | 1) and size >= 2:
                payload = body + 2 + 256 * data[body] + data[body + 1]
                if payload > end:
                    raise ValueError("the packet is cut short")
                deliver(data[body + 2 : payload], data[payload:end], first - PUBLISH)
            else:
                self._control(first, data[body:end])
            at = body + size
        if at < have:
            self._begun += data[at:]
        elif at > have:
            self._skip = at - have


def _long_size(data: bytes, at: int) -> tuple[int, int]:
    """A body's size, of up to four bytes, and where it starts: past the end, if it is not whole."""
    size = 0
    for place, byte in enumerate(data[at : at + 4]):
        size |= (byte & 127) << 7 * place
        if byte < 128 or place == 3:
            return size, at + place + 1
    return 0, len(data) + 1


class Outbox:
    """Packets that go to a socket in one write, at the end of this turn of the event loop."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._soon = transport, asyncio.get_running_loop().call_soon
        self._packets: list[bytes] = []
        self.flush_due = False
        """Whoever is about to flush anyway can set this, and spare the loop a turn."""

    def add(self, packet: bytes) -> None:
        if not self.flush_due:
            self.flush_due = True
            self._soon(self.flush)
        self._packets.append(packet)

    def flush(self) -> None:
        self.flush_due = False
        if packets := self._packets:
            if not self._transport.is_closing():
                self._transport.write(b"".join(packets))
            packets.clear()
