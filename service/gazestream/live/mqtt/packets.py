"""MQTT packets, cut from the socket many at a time.

A broker drops without a word for a reader that falls behind. paho makes three system calls for
each packet, so a flood would outrun it, and every stream would lose gaze that nobody counts.
"""

import socket
import ssl
from collections.abc import Callable
from time import perf_counter

READ = 1 << 20
LONGEST = 0.03
KEPT = 5 << 18
"""The bytes of a packet that are kept: enough for a payload to be seen to exceed 1 MiB."""
_PUBLISH = 0x30  # at QoS 0, less the bit for retained

Deliver = Callable[[bytes, bytes, int], None]
"""Takes the topic, the payload and whether it was retained."""


class Packets:
    def __init__(self, deliver: Deliver) -> None:
        self._deliver = deliver
        self._buffer = memoryview(bytearray(READ))
        self._rest, self._skip = b"", 0
        self.ended: OSError | None = None
        """Why no more will come."""

    def read(self, line: socket.socket) -> bytes:
        """Take what has come, as `feed` does. Reading goes before work, but not for ever."""
        until, others = perf_counter() + LONGEST, b""
        while True:
            others += self.feed(chunk := self._receive(line))
            if len(chunk) < READ // 32 or self.ended or perf_counter() > until:
                return others

    def _receive(self, line: socket.socket) -> memoryview:
        size, tls = 0, isinstance(line, ssl.SSLSocket)
        try:
            while size < READ:
                if not (count := line.recv_into(self._buffer[size:])):
                    raise ConnectionResetError
                size += count
                if not tls:  # which gives one record at a time
                    break
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            pass
        except OSError as error:
            self.ended = error
        return self._buffer[:size]

    def feed(self, chunk: bytes | memoryview) -> bytes:
        """Deliver the messages that this completes, and return the other packets."""
        data, others = self._rest + chunk[self._skip :], b""
        self._skip = max(self._skip - len(chunk), 0)
        at, have, deliver = 0, len(data), self._deliver
        while at + 1 < have:
            size, body = data[at + 1], at + 2
            if size > 127:
                size, shift = size & 127, 7
                while body < have and data[body] > 127 and shift < 21:
                    size, shift, body = size | (data[body] & 127) << shift, shift + 7, body + 1
                if body == have:
                    break
                size, body = size | data[body] << shift, body + 1
            end = body + (size if size < KEPT else KEPT)
            if end > have:
                break
            if data[at] & 0xFE == _PUBLISH and size >= 2:
                payload = body + 2 + (data[body] << 8 | data[body + 1])
                deliver(data[body + 2 : payload], data[payload:end], data[at] & 1)
            elif size <= KEPT:
                others += data[at:end]
            at = body + size
        if at > have:
            self._skip = at - have
        self._rest = data[at:]
        return others
