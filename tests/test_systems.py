"""What Linux can try on behalf of Windows and macOS."""

import json
import os
import re
import subprocess
import sys

import pytest

from gazestream import GazestreamError, load_settings
from support.gaze import simulated, write
from support.parts import COMMAND

NAME = "Łódź 眼 #1"


@pytest.fixture
def run(tmp_path):
    """Runs in a folder with an awkward name, with Windows' western code page."""
    (folder := tmp_path / NAME).mkdir()
    write(simulated(4), folder / f"{NAME}.csv")
    environment = {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
        "TMPDIR": str(folder),
        "GAZESTREAM_USERNAME": "u",
        "GAZESTREAM_PASSWORD": NAME,
    }

    def run(*command):
        done = subprocess.run(
            command, capture_output=True, cwd=folder, env=os.environ | environment
        )
        log = done.stderr.decode("cp1252")
        assert done.returncode == 0, log
        assert not re.search(r"Traceback|did not start|gazestream\S*py:\d+: EncodingWarning", log)
        return done.stdout.decode("utf-8")

    return run


def test_results_are_utf_8_under_a_legacy_code_page(run):
    lines = run(*COMMAND, "predict", f"{NAME}.csv", "--config", "home").splitlines()
    assert {json.loads(line)["stream"] for line in lines} == {NAME}


def test_the_whole_system_runs_without_uvloop(run):
    program = (
        "import asyncio, gazestream.cli, gazestream.live.loop as loop\n"
        "loop._new_loop = asyncio.new_event_loop\n"
        "gazestream.cli.main()"
    )
    places = "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"
    shown = run(sys.executable, "-c", program, "demo", f"{NAME}.csv", "--duration", "2", *places)
    assert re.search("Łódź 眼 _1 +prediction", shown)


def test_a_windows_path_in_double_quotes_gets_a_hint(tmp_path):
    (config := tmp_path / "lab.toml").write_text(r'teach_folder = "C:\Users\lab"')
    with pytest.raises(GazestreamError, match="write a Windows path in single quotes"):
        load_settings(config)
