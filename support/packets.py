"""MQTT packets on a bare socket, for loads that a client library is too slow to send."""

import socket
import time


def packet(topic, body):
    """An MQTT PUBLISH, made ahead of time so that the sender takes little of the machine."""
    body = len(topic).to_bytes(2) + topic.encode() + body
    size, length = len(body), b""
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return b"\x30" + length + bytes([size]) + body


def publisher(port):
    """A socket that is ready for packets."""
    line = socket.create_connection(("127.0.0.1", port))
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    line.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")  # CONNECT
    line.recv(4)
    return line


def send(port, load, seconds):
    """Send packets evenly over the time, a millisecond's worth at a go."""
    with publisher(port) as line:
        start, sent = time.perf_counter(), 0
        while sent < len(load):
            due = int((time.perf_counter() - start) / seconds * len(load))
            line.sendall(b"".join(load[sent:due]))
            sent = due
            time.sleep(0.001)
        line.sendall(b"\xc0\x00")  # PINGREQ, whose answer means that all has been read
        line.recv(2)
