"""Real LSL outlets and inlets for tests and benchmarks, kept to loopback and to this process.

Import pylsl from here: liblsl reads its config once, and child processes inherit it.
"""

import asyncio
import atexit
import json
import multiprocessing
import os
import secrets
import shutil
import tempfile
import uuid
from pathlib import Path

import numpy as np

from support.parts import until

CONFIG = """
[ports]
IPv6 = disable
MulticastPort = {port}
BasePort = {base}
PortRange = 128
AllowRandomPorts = 0
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {{127.0.0.1}}
Interfaces = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
[log]
level = -3
"""


def new_session():
    """For child processes from now on. Closed ports stay blocked for a while, so take others."""
    folder, port = (
        Path(tempfile.mkdtemp(prefix="gazestream-lsl-")),
        secrets.choice(range(17000, 32000)),
    )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    text = CONFIG.format(session=uuid.uuid4(), port=port, base=port + 1)
    (folder / "lsl_api.cfg").write_text(text)
    os.environ["LSLAPICFG"] = str(folder / "lsl_api.cfg")


if not multiprocessing.current_process().name.startswith("SpawnProcess"):  # else it is inherited
    new_session()
assert Path(os.environ["LSLAPICFG"]).is_file()

import pylsl  # noqa: E402


def outlet(name, channels=2, kind="Gaze", rate=0, form="double64", source_id=None, **options):
    """`channels` is their number, or for each `label:type:unit:eye`."""
    count = channels if isinstance(channels, int) else len(channels)
    info = pylsl.StreamInfo(name, kind, count, rate, form, name if source_id is None else source_id)
    if not isinstance(channels, int):
        parent = info.desc().append_child("channels")
        for channel in channels:
            node = parent.append_child("channel")
            for key, value in zip(
                ["label", "type", "unit", "eye"], channel.split(":"), strict=False
            ):
                node.append_child_value(key, value)
    return pylsl.StreamOutlet(info, **options)


async def send(outlet, t, *columns):
    """Push in uneven chunks, once somebody reads. A column may be one number."""
    await until(outlet.have_consumers)
    values = np.column_stack(np.broadcast_arrays(t, *columns)[1:])
    cuts = np.sort(np.random.default_rng(0).integers(0, len(t), 12))
    for rows in np.split(np.arange(len(t)), cuts):
        outlet.push_chunk(values[rows], np.asarray(t)[rows].tolist())
        await asyncio.sleep(0.002)


class Reader:
    """Reads one of the service's outlets, as LabRecorder would."""

    def __init__(self, name):
        (found,) = pylsl.resolve_byprop("name", name, timeout=120)
        self._inlet, self._heard = pylsl.StreamInlet(found, recover=False), []
        self._inlet.open_stream(60)

    def stamped(self, stream):
        rows, stamps = self._inlet.pull_chunk(max_samples=8192)
        self._heard += [(t, json.loads(row[0])) for t, row in zip(stamps, rows, strict=True)]
        return [(t, message) for t, message in self._heard if message["stream"] == stream]

    def messages(self, stream):
        return [message for _, message in self.stamped(stream)]
