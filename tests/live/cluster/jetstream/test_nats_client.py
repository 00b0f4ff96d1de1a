"""Each private name of nats-py that we lean on. A failure here means that the library changed."""

import inspect

from nats.aio.client import Client

from gazestream.live.cluster.jetstream.nats_client import NatsClient
from support.parts import until


def test_the_methods_that_we_override_are_as_they_were():
    for name in ("_process_msg", "_process_op_err"):
        theirs, ours = (inspect.signature(getattr(kind, name)) for kind in (Client, NatsClient))
        assert list(theirs.parameters) == list(ours.parameters)
    assert not hasattr(Client(), "_handlers")


async def test_messages_pass_the_library_by_and_a_failure_cuts_the_line(server):
    client, heard = NatsClient(), []
    await client.connect(server.url, allow_reconnect=False)
    assert (client.server_has("jetstream"), client.server_has("cluster")) == (True, False)
    client.divert(subscription := await client.subscribe("a"), lambda *parts: heard.append(parts))
    await client.flush()
    client.write(b"PUB a back 2\r\nhi\r\n")
    await until(lambda: heard, 10)
    assert (heard, subscription.delivered) == ([(b"a", b"back", b"hi", None)], 0)
    line, aborted = client._transport._io_writer.transport, []
    abort, line.abort = line.abort, lambda: aborted.append(abort())
    await client._process_op_err(OSError())
    assert aborted
