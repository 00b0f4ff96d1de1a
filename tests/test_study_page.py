"""docs/study.md, run as a reader would."""

import asyncio
import csv
import re
import shlex
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

from typer.testing import CliRunner

from gazestream.cli import app
from gazestream.recordings.trackers.markers import parse_marker
from support.lsl import pylsl
from support.parts import Process, connected, free_port, until

PAGE = (Path(__file__).parents[1] / "docs" / "study.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def rows(name):
    return list(csv.DictReader(Path(name).read_text(encoding="utf-8").splitlines()))


async def test_from_markers_to_a_table_and_a_figure(tmp_path):
    serve, *commands = (shlex.split(line)[1:] for line in "".join(blocks("sh")).splitlines())
    (rehearse, _, figure), port = blocks("python"), free_port()
    with chdir(tmp_path):
        Path("study.toml").write_text(blocks("toml")[0])
        with Process(tmp_path, *serve, "--listen", f"127.0.0.1:{port}", "--web", "off"):
            async with connected(port) as client:
                await client.status()
                await asyncio.to_thread(exec, rehearse.replace("1883", str(port)), {})
                await until(lambda: len(client.messages("p6", "trial")) == 4)
        for command in commands:
            command, target = (command[:-2], command[-1]) if ">" in command else (command, "out")
            done = CliRunner().invoke(app, command, catch_exceptions=False)
            assert done.exit_code == 0, done.output
            Path(target).write_text(done.stdout, encoding="utf-8")
        exec(figure, {})

        assert len(rows("measures.csv")) == 6 * 4 * 2 and len(rows("quality.csv")) == 6 * 4
        printed = [float(row["dwell_s"]) for row in rows("measures.csv") if row["subject"] == "p6"]
        live = [m["dwell_s"] for t in client.messages("p6", "trial") for m in t["zones"].values()]
        assert printed == live and sum(live) > 5
        assert {row["zone"] for row in rows("fixations.csv")} == {"legend", "left half", ""}
        assert "chart.png" in Path("quality.html").read_text(encoding="utf-8")
        assert "Dwell on the legend" in Path("legend.svg").read_text(encoding="utf-8")


async def test_the_lines_for_psychopy_send_markers():
    flips = []
    names = {"win": SimpleNamespace(callOnFlip=lambda *call: flips.append(call))}
    script = asyncio.create_task(asyncio.to_thread(exec, blocks("python")[1], names))
    (found,) = await asyncio.to_thread(pylsl.resolve_byprop, "name", "psychopy", timeout=60)
    (inlet := pylsl.StreamInlet(found, recover=False)).open_stream(60)
    await script
    for send, sample in flips:
        send(sample)
    heard = [parse_marker(inlet.pull_sample(60)[0][0])[:2] for _ in flips]
    assert heard == [("3", "map.png"), ("", "")]
