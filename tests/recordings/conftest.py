import struct

import numpy as np
import pytest

from gazestream.recordings import ReadOptions, read_recordings


@pytest.fixture
def write(tmp_path):
    def write(content, name="gaze.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path

    return write


@pytest.fixture
def read(write):
    """The one recording in a file with this content."""

    def read(content, **options):
        (recording,) = read_recordings(write(content), ReadOptions(**options))
        return recording

    return read


@pytest.fixture
def same():
    """Check samples against rows of t, x, y."""

    def same(samples, rows):
        assert (samples.t.dtype, samples.x.dtype, samples.y.dtype) == ("f8", "f4", "f4")
        found = np.column_stack([samples.t, samples.x, samples.y])
        np.testing.assert_allclose(found, rows, rtol=0, atol=1e-6)

    return same


@pytest.fixture(scope="session")
def stream_xml():
    """An LSL description. A channel is `label:type:unit:eye`; a number gives bare channels."""

    def stream_xml(name, kind, channels, source="", desc="", format="double64"):
        count = channels if isinstance(channels, int) else len(channels)
        described = ""
        for channel in [] if isinstance(channels, int) else channels:
            tags = zip(["label", "type", "unit", "eye"], channel.split(":"), strict=False)
            described += f"<channel>{''.join(f'<{k}>{v}</{k}>' for k, v in tags)}</channel>"
        return (
            f"<?xml version='1.0'?><info><name>{name}</name><type>{kind}</type>"
            f"<channel_count>{count}</channel_count><channel_format>{format}</channel_format>"
            f"<nominal_srate>100</nominal_srate><source_id>{source}</source_id>"
            f"<desc><channels>{described}</channels>{desc}</desc></info>"
        )

    return stream_xml


@pytest.fixture(scope="session")
def xdf():
    """An XDF file of (description, rows) streams, where a row is a time and its values."""

    def chunk(tag, body):
        return struct.pack("<BIH", 4, len(body) + 2, tag) + body

    def xdf(*streams):
        content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
        for number, (xml, rows) in enumerate(streams, 1):
            key = struct.pack("<I", number)
            content += chunk(2, key + xml.encode("utf-8"))
            for row in rows:
                content += chunk(3, key + struct.pack(f"<BBB{len(row)}d", 1, 1, 8, *row))
        return content

    return xdf
