"""aiomqtt's client, with cheaper ways in and out. Only this file touches its private parts."""

import asyncio
from collections.abc import Callable
from io import BytesIO
from typing import Any

import aiomqtt

from gazestream.live.mqtt.packets import Deliver, Packets
from gazestream.live.mqtt.refusals import HUNG_UP


class Client(aiomqtt.Client):
    """Messages go to `deliver`, not to a queue, and `send` waits for no receipt.

    The queue and the receipts would cost more than the engine does.
    """

    def __init__(
        self, deliver: Deliver, on_read: Callable[[], None], *address: Any, **options: Any
    ) -> None:
        super().__init__(*address, **options)
        self.packets, self._on_read = Packets(deliver), on_read
        self.opened = False
        paho: Any = self._client
        self.send, self._read_one = paho.publish, paho.loop_read
        paho.on_message = lambda _, __, m: deliver(m.topic.encode(), bytes(m.payload), m.retain)
        paho.loop_read, paho.on_publish = self._read, None
        paho.disable_logger()

    async def __aenter__(self) -> "Client":
        await super().__aenter__()
        self.opened = True
        return self

    def close(self) -> None:
        """aiomqtt leaves the socket open after a timeout, or when it is cancelled."""
        if self.opened:
            self._client._sock_close()
        else:  # its thread may be connecting still, and must find the socket as it left it
            self._client.on_socket_open = self._client.on_socket_register_write = None
            asyncio.get_running_loop().call_later(0.05, self._client._sock_close)

    def _read(self) -> None:
        """Take the messages off the socket in bulk, and leave paho the other packets."""
        paho: Any = self._client
        if (line := paho.socket()) is None:
            return
        self._on_read()
        others = self.packets.read(line)
        if others or self.packets.ended:
            paho._sock_recv = (source := BytesIO(others)).read
            while source.tell() < len(others) and not self._read_one():
                pass
            if self.packets.ended:
                self._read_one()  # it reads nothing, which is how paho learns of the end

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """A socket is nearly always ready, so write first and watch it only if it is not."""
        watch = super()._on_socket_register_write

        def write() -> None:
            client.loop_write()
            if client.want_write() and client.socket():
                watch(client, userdata, sock)

        if self.opened:
            self._loop.call_soon(write)
        else:
            watch(client, userdata, sock)

    def _on_disconnect(self, *details: Any, **named: Any) -> None:
        if not self._connected.done():  # aiomqtt would wait for its timeout
            self._connected.set_exception(aiomqtt.MqttError(HUNG_UP))
        super()._on_disconnect(*details, **named)
