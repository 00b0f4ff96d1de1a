"""One client of the Python broker.

It speaks MQTT 3.1.1. Every session is clean and every subscription is granted QoS 0, so nothing is
kept for a client that is away, and no command reaches it late or twice.
"""

import asyncio
import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from gazestream.live.broker.limits import MAX_PACKET, MAX_UNREAD
from gazestream.live.broker.router import Router, checked_topic, is_filter
from gazestream.live.mqtt import packets as p

LOGIN_SECONDS = 10
MAX_SUBSCRIPTIONS = 10_000


@dataclass
class Shared:
    """What the sessions of one broker have in common."""

    login: bytes | None
    """The user name and password as two fields, if every client must give them."""
    warn: Callable[[str], None]
    router: Router = field(default_factory=Router)
    sessions: set["Session"] = field(default_factory=set)
    named: dict[bytes, "Session"] = field(default_factory=dict)
    worked: float = 0.0
    """Seconds that have gone into handling packets."""


class Session(asyncio.Protocol):
    def __init__(self, shared: Shared) -> None:
        self._shared, self._router = shared, shared.router
        self._packets = p.Packets(self._publish, self._control, MAX_PACKET + 1)
        self._name, self._logged_in = b"", False
        self._will: tuple[bytes, bytes, int] | None = None
        self._subscriptions: set[str] = set()
        self._unreleased: set[bytes] = set()
        """The ids of messages at QoS 2 that the client may yet send again."""
        self._keep_alive, self._heard, self._unread = 0.0, perf_counter(), 0

    def connection_made(self, transport: Any) -> None:
        self._transport, self._outbox = transport, p.Outbox(transport)
        self._shared.sessions.add(self)

    def data_received(self, data: bytes) -> None:
        began = perf_counter()
        try:
            self._packets.feed(data)
        except (ValueError, EOFError):  # a packet that breaks the protocol, or a goodbye
            self._outbox.flush()
            self.end()
        if self._logged_in:
            self._heard = began
        self._shared.worked += perf_counter() - began

    def connection_lost(self, error: Exception | None) -> None:
        self.end()

    def send(self, packet: bytes) -> None:
        self._outbox.add(packet)
        self._unread += len(packet)
        if self._unread > MAX_UNREAD and not self._transport.is_closing():
            self._outbox.flush()
            self._unread = self._transport.get_write_buffer_size()
            if self._unread > MAX_UNREAD:
                self._shared.warn("cut off a subscriber that does not read its messages")
                self._transport.abort()

    def overdue(self, now: float) -> bool:
        """Whether the client has been silent for longer than it promised."""
        patience = 1.5 * self._keep_alive if self._logged_in else LOGIN_SECONDS
        return 0 < patience < now - self._heard

    def end(self) -> None:
        """Hang up, and publish the last will unless the client said goodbye."""
        if self in self._shared.sessions:
            self._shared.sessions.remove(self)
            self._shared.named.pop(self._name, None)
            self._transport.abort()
            for topics in self._subscriptions:
                self._router.unsubscribe(self, topics)
            if self._will:
                self._router.publish(*self._will)

    def _publish(self, topic: bytes, payload: bytes, retain: int) -> None:
        if not self._logged_in or len(topic) + len(payload) + 2 > MAX_PACKET:
            raise ValueError("the message comes before the login, or is too large")
        self._router.publish(topic, payload, retain)

    def _control(self, kind: int, data: bytes) -> None:
        if (kind == p.CONNECT) == self._logged_in or len(data) > MAX_PACKET:
            raise ValueError("the packet is out of turn, or too large")
        body = p.Body(data)
        match kind:
            case p.CONNECT:
                self._connect(body)
            case p.SUBSCRIBE:
                self._subscribe(body)
            case p.UNSUBSCRIBE:
                self._unsubscribe(body)
            case p.PINGREQ:
                self.send(p.packet(p.PINGRESP))
            case p.PUBREL:
                self._unreleased.discard(number := body.take(2))
                self.send(p.packet(p.PUBCOMP, number))
            case p.DISCONNECT:
                self._will = None
                raise EOFError
            case _ if kind & 0xF0 == p.PUBLISH and (qos := kind >> 1 & 3) in (1, 2):
                self._publish_with_receipt(body, qos, kind & 1)
            case _:
                raise ValueError("a client does not send such a packet")

    def _connect(self, body: p.Body) -> None:
        version = body.field(), body.number(1) & 0x7F  # a bridge sets the top bit
        if version not in ((b"MQTT", 4), (b"MQIsdp", 3)):
            if version == (b"MQTT", 5):
                self._shared.warn("refused a client that speaks MQTT 5, which needs Mosquitto")
            self._refuse(p.WRONG_VERSION)
        flags, keep_alive, name = body.number(1), body.number(2), body.field()
        will = (body.field(), body.field(), flags & p.WILL_RETAIN) if flags & p.WILL else None
        if will:
            checked_topic(will[0])
        if self._shared.login and not hmac.compare_digest(body.rest(), self._shared.login):
            self._refuse(p.NOT_AUTHORIZED)
        if name:
            # An older connection of this name ends first, so that its last will is not the latest.
            if older := self._shared.named.get(name):
                older.end()
            self._shared.named[name] = self
        self._name, self._will, self._keep_alive, self._logged_in = name, will, keep_alive, True
        self.send(p.packet(p.CONNACK, bytes([0, p.ACCEPTED])))

    def _refuse(self, code: int) -> None:
        self.send(p.packet(p.CONNACK, bytes([0, code])))
        raise EOFError

    def _publish_with_receipt(self, body: p.Body, qos: int, retain: int) -> None:
        topic, number = body.field(), body.take(2)
        if number not in self._unreleased:
            self._publish(topic, body.rest(), retain)
        if qos == 2:
            self._unreleased.add(number)
        self.send(p.packet(p.PUBACK if qos == 1 else p.PUBREC, number))

    def _subscribe(self, body: p.Body) -> None:
        number, codes, granted = body.take(2), bytearray(), list[str]()
        while body:
            topics, _qos = body.field().decode(), body.number(1)
            room = len(self._subscriptions) + len(granted) < MAX_SUBSCRIPTIONS
            if allowed := room and is_filter(topics):
                granted.append(topics)
            codes.append(0 if allowed else p.SUBSCRIPTION_REFUSED)
        self.send(p.packet(p.SUBACK, number + codes))
        for topics in granted:
            self._subscriptions.add(topics)
            self._router.subscribe(self, topics)

    def _unsubscribe(self, body: p.Body) -> None:
        number = body.take(2)
        while body:
            if (topics := body.field().decode()) in self._subscriptions:
                self._subscriptions.remove(topics)
                self._router.unsubscribe(self, topics)
        self.send(p.packet(p.UNSUBACK, number))
