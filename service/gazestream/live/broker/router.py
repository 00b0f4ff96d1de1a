"""The Python broker's topics: who subscribes to what, and the retained messages."""

import re
from functools import lru_cache
from typing import Protocol

from gazestream.live.mqtt.packets import PUBLISH, field, matches, packet, topic_tree

MAX_FILTER = 1024
MAX_LEVELS = 200
MAX_RETAINED = 32 << 20
_CACHED = 512  # bytes of a topic; longer ones would make the cache large
_OVERHEAD = 200  # bytes, for each retained message
_FILTER = re.compile(r"((\+|[^+#/\0]*)/)*(\+|#|[^+#/\0]*)")


class Subscriber(Protocol):
    def send(self, packet: bytes) -> None: ...


def is_filter(topics: str) -> bool:
    fits = 0 < len(topics.encode()) <= MAX_FILTER and topics.count("/") < MAX_LEVELS
    return fits and bool(_FILTER.fullmatch(topics))


def checked_topic(raw: bytes) -> str:
    topic = raw.decode()
    if not topic or re.search("[+#\0]", topic) or topic.count("/") >= MAX_LEVELS:
        raise ValueError("that is no topic to publish to")
    return topic


class Router:
    def __init__(self) -> None:
        self._subscribers: dict[str, set[Subscriber]] = {}
        self._matcher = topic_tree()
        self._audience = lru_cache(1 << 14)(self._find_audience)
        self._retained: dict[str, bytes] = {}
        self._retained_size = 0

    def publish(self, topic: bytes, payload: bytes, retain: int) -> None:
        """A bad topic is a ValueError."""
        find = self._audience if len(topic) <= _CACHED else self._find_audience
        start, audience = find(topic)
        message = packet(PUBLISH, start + payload)
        for subscriber in audience:
            subscriber.send(message)
        if retain:
            self._retain(topic.decode(), payload and packet(PUBLISH | 1, start + payload))

    def subscribe(self, subscriber: Subscriber, topics: str) -> None:
        """The subscriber is sent the retained messages that match."""
        self._matcher[topics] = subscribers = self._subscribers.setdefault(topics, set())
        subscribers.add(subscriber)
        self._audience.cache_clear()
        for topic, message in self._retained.items():
            if matches(topics, topic):
                subscriber.send(message)

    def unsubscribe(self, subscriber: Subscriber, topics: str) -> None:
        self._subscribers[topics].remove(subscriber)
        if not self._subscribers[topics]:
            del self._subscribers[topics], self._matcher[topics]
        self._audience.cache_clear()

    def _find_audience(self, topic: bytes) -> tuple[bytes, tuple[Subscriber, ...]]:
        found = self._matcher.iter_match(checked_topic(topic))
        return field(topic), tuple(set().union(*found))

    def _retain(self, topic: str, message: bytes) -> None:
        if old := self._retained.pop(topic, None):
            self._retained_size -= len(old) + _OVERHEAD
        if message and self._retained_size + len(message) <= MAX_RETAINED:
            self._retained[topic] = message
            self._retained_size += len(message) + _OVERHEAD
