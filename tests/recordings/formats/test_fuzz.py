"""Damaged files give samples that the engine can take, or one of our errors."""

import os
import random

import numpy as np
import pytest

from gazestream.errors import GazestreamError
from gazestream.recordings import ReadOptions, read_dataset, read_recordings

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
PIECES = [
    *(bytes([byte]) for byte in b'\n\r\t,;" .-0\x00\x08\xff'),
    *(b"1e308", b"-1e308", b"inf", b"nan", b"9" * 400, b"\xff" * 8, b"t,x,y\n", b"\xef\xbb\xbf"),
]
SEEDS = {
    "gaze": "t,x,y,confidence,speed_kmh\n" + "".join(f"0.{i},0.4,0.6,1,50\n" for i in range(9)),
    "zones": 'recording;subject;label;t;zone\nr;S;a;0;road\nr;S;a;0,5;"a;b"\nq;T;b;0;\n',
    "ours": 't,zone,speed_kmh,gazestream_format\n0.0,road,,1\n0.1,"a\nb",,1\n0.2,,3.5,1\n',
    "messages": "t x y event\n2020-01-01T10:00:00.1 0.4 0.6\n2020-01-01T10:00:00.2 NA NA go\n"
    "2020-01-01T10:00:00.3 0.4 0.5\nTotal 1 1\n",
    "pairs": "device_time_stamp;left_gaze_point_on_display_area\n0;(0.2, 0.3)\n9000;(nan, nan)\n",
    "json": '{"t": 0, "yaw": 3, "pitch": 4, "a": [1, 2]}\n{"t": 0.1, "yaw": 3, "pitch": null}\n',
    "letters": "subject,label,scanpath\nS,a,ABCA\nT,b,BBC\n",
    "manifest": "Title\npath,label,subject,width_deg,height_deg,setup\nok.csv,a,S,40,30,screen\n",
    "eyelink": "** CONVERTED FROM a\nMSG\t1000 GAZE_COORDS 0 0 799 599\nSTART\t1000 \tLEFT\tRIGHT\n"
    "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t2000.00\n1000\t 10.5\t 20.5\t 9.0\t .\t .\t 0.0\t...\n"
    "1000\t 10.5\t 20.5\t 9.0\t 11.0\t 21.0\t 9.0\t...\nEND\t1002 \tSAMPLES\tRES\t 35.1\t 35.2\n",
    "tobii": "Recording timestamp\tSensor\tRecording name\tGaze point X\tGaze point Y\t"
    "Recording resolution width\tRecording resolution height\n0\t\tR\t\t\t800\t600\n"
    "8\tEye Tracker\tR\t200\t300\t800\t600\n16\tEye Tracker\tQ\t200,5\t300\t800\t600\n",
    "smi": "## Calibration Area:\t800\t600\n## Stimulus Dimension [mm]:\t400\t300\n"
    "## Head Distance [mm]:\t700\nTime\tType\tB POR X [px]\tB POR Y [px]\n2000\tSMP\t20.5\t30.5\n",
}


def damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1)
        piece = chance.choice([*PIECES, b"", content[at : at + 40], chance.randbytes(1)])
        content = content[:at] + piece + content[at + chance.choice([0, 1, len(piece), 9]) :]
    return content[: chance.randrange(len(content) + 1)] if chance.random() < 0.1 else content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [*SEEDS, "xdf"])
def test_damaged_files(kind, write, xdf, stream_xml):
    write(SEEDS["gaze"], "ok.csv")
    rows = [(i / 100, 0.4, 0.6) for i in range(12)]
    seed = SEEDS[kind].encode("utf-8") if kind in SEEDS else xdf((stream_xml("a", "Gaze", 2), rows))
    read = read_dataset if kind in ("zones", "letters", "manifest") else read_recordings
    options = ReadOptions(screen=(800, 600))
    assert read(write(seed), options=options)
    chance = random.Random(kind)
    for _ in range(ROUNDS):
        path = write(damaged(seed, chance))
        try:
            recordings = read(path, options=options)
        except GazestreamError as error:
            assert str(error).startswith(str(path))
            continue
        for recording in recordings:
            samples = recording.samples
            assert len(samples)
            assert np.isfinite(samples.t).all()
            assert all(0 < side <= 360 for side in recording.fov or ())
            if samples.yaw is not None:
                assert not np.isinf([samples.yaw, samples.pitch]).any()
            elif samples.zone is None:
                assert len(samples.x) == len(samples.y) == len(samples)
                assert not np.isinf([samples.x, samples.y]).any()
            else:
                assert all(isinstance(zone, str) for zone in samples.zone)
