"""Reading part by part, and going on past a recording that is of no use."""

import io
import random

import numpy as np
import pytest

from gazestream.core.samples import join
from gazestream.errors import GazestreamError
from gazestream.recordings import (
    ReadOptions,
    export,
    read_dataset,
    read_parts,
    read_recordings,
    read_usable,
)
from gazestream.recordings.formats import text


def table(header, row, count=300):
    chance = random.Random(header)
    return header + "\n" + "".join(row(i, chance) + "\n" for i in range(count))


FILES = {
    "plain": table("Title\nt,x,y", lambda i, r: f"{i / 100},{r.random()},{r.random()}") + "3,0.",
    "pixels after loss": table("t,x,y", lambda i, r: f"{i / 100}" + ",400,300" * (i > 150)),
    "interleaved": table(
        "recording,subject,t,zone",
        lambda i, r: f'{r.choice("ab")},P{i // 200},{i / 10},"{r.choice(["x", "y" + chr(10)])}"',
    ),
    "messages": table(
        "t\tx\ty\tevent", lambda i, r: f"{i / 100}\t" + ("0.5\t0.4" if i % 40 else f"\t\tgo {i}")
    ),
    "unordered": table(
        "gaze_timestamp,norm_pos_x,norm_pos_y", lambda i, r: f"{i / 20 + r.random()},0.5,0.4"
    ),
    "eyelink": table(
        "MSG\t1000 GAZE_COORDS 0 0 799 599\nSTART\t1000 \tLEFT\nSAMPLES\tGAZE\tLEFT\tRATE\t2000",
        lambda i, r: f"{1000 + i // 2}\t 9.5\t 20\t 9" + f"\nMSG\t{1000 + i} TRIALID {i}" * (i < 9),
    ),
}


@pytest.mark.parametrize("kind", [*FILES, "xdf"])
def test_parts_give_what_the_whole_gives(kind, write, monkeypatch, xdf, stream_xml):
    rows = [(i / 100, 0.4, 0.6) for i in range(300)]
    path = write(FILES.get(kind) or xdf((stream_xml("a", "Gaze", 2), rows)))
    options, printed = ReadOptions(screen=(800, 600)), [io.BytesIO(), io.BytesIO()]
    whole = read_recordings(path, options)
    export.write_csv(lambda: read_parts(path, options), printed[0])
    monkeypatch.setattr(text, "BLOCK_BYTES", 1024)
    monkeypatch.setattr(export, "_MOST_HELD", 10)
    found = [(recording, list(parts)) for recording, parts in read_parts(path, options)]
    assert [r.name for r, _ in found] == [r.name for r in whole]
    assert len(found[0][1]) > 1
    for (_, parts), recording in zip(found, whole, strict=True):
        np.testing.assert_equal(join(parts).columns(), recording.samples.columns())
    export.write_csv(lambda: read_parts(path, options), printed[1])
    assert printed[0].getvalue() == printed[1].getvalue()


def test_an_error_in_a_later_part_names_its_line(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1024)
    path = write(FILES["plain"].replace("\n2.5,", "\n2.5,a"))
    with pytest.raises(GazestreamError, match=r"gaze\.txt: line 253: 'x' is 'a0"):
        [list(parts) for _, parts in read_parts(path)]


BAD = {
    "good": [f"{i / 100},0.5,0.4" for i in range(9)],
    "empty": [",,"],
    "lost": [f"{i / 100},0,0" for i in range(9)],
    "sparse": [f"{i * 1.1},0.5,0.4" for i in range(30)],
    "reversed": [f"{1 - i / 100},0.5,0.4" for i in range(9)],
}


@pytest.mark.parametrize("one_table", [True, False])
def test_bad_recordings_are_named_and_left_out(write, caplog, one_table):
    if one_table:
        rows = (f"{name},P,a,{row}\n" for name in BAD for row in BAD[name])
        path = write("recording,subject,label,t,x,y\n" + "".join(rows))
    else:
        for name, rows in BAD.items():
            write("t,x,y\n" + "\n".join(rows), f"{name}.csv")
        path = write("path,label,subject\n" + "".join(f"{name}.csv,a,P\n" for name in BAD))
    assert [recording.name for recording in read_usable(path)] == ["good"]
    assert all(name in caplog.text for name in list(BAD)[1:])
    assert "left out 4 of 5 recordings" in caplog.text
    kept = {recording.name for recording in read_dataset(path)}
    assert kept == {recording.name for recording, _ in read_parts(path)} >= {"lost", "reversed"}


def test_two_people_may_give_their_recordings_one_name(write):
    path = write("subject,recording,t,zone\nP1,1,0,a\nP1,2,0,a\n,2,1,b\nP2,1,0,a\n")
    found = [(r.name, r.subject, len(r.samples)) for r in read_recordings(path)]
    assert found == [("P1_1", "P1", 1), ("2", "P1", 2), ("P2_1", "P2", 1)]
