"""MQTT topics as NATS subjects, the way the server's MQTT listener maps them."""

from functools import lru_cache

from gazestream.errors import GazestreamError


@lru_cache(1 << 16)
def subject_of(topic: str) -> bytes:
    levels = topic.split("/")
    if " " in topic or not topic.isprintable() or "*" in levels or ">" in levels:
        raise GazestreamError(
            f"NATS cannot carry the topic {topic!r}: it has a space, or a level that is * or >"
        )
    return ".".join(level.replace(".", "//") or "/" for level in levels).encode()


@lru_cache(1 << 16)
def levels_of(subject: bytes) -> list[str]:
    tokens = subject.decode(errors="replace").split(".")
    return ["" if token == "/" else token.replace("//", ".") for token in tokens]
