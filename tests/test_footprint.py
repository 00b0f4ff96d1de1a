"""What a car's or a home's computer is spared."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from support.gaze import simulated, write
from support.parts import Process, binary, connected, free_port, until

LIST = Path(__file__).parents[1] / "docker" / "training-and-plots.txt"
LEFT_OUT = {line for line in LIST.read_text().splitlines() if not line.startswith("#")}


def python(program, *arguments, **options):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


async def test_serve_imports_nothing_for_training_plots_or_files(tmp_path):
    port, environment = free_port(), {"PYTHONPROFILEIMPORTTIME": "1"}
    options = "--config", "home", "--listen", f"127.0.0.1:{port}", "--web", "127.0.0.1:0"
    with Process(tmp_path, "serve", *options, env=environment) as service:
        async with connected(port) as client:
            await client.status()
            await client.send("s", binary(simulated(5)), "gaze/binary")
            await until(lambda: client.messages("s", "prediction"))
    modules = set(re.findall(r"^import time:.*\| +(\S+)$", service.log(), re.MULTILINE))
    # Numba looks at SciPy's version, if it is installed, which loads none of its methods.
    modules = {name for name in modules if not re.match(r"scipy($|\._|\.version)", name)}
    owners = packages_distributions()
    used = {owner.lower() for name in modules for owner in owners.get(name.split(".")[0], ())}
    assert "numba" in used
    assert not used & {*LEFT_OUT, "polars"}
    assert "numba.np.arraymath" not in modules


def test_a_command_names_the_package_that_was_left_out(tmp_path):
    program = "import sys; sys.modules['matplotlib'] = None; import gazestream.cli as c; c.main()"
    gaze = write(simulated(5), tmp_path / "gaze.csv")
    done = python(program, "quality", gaze, "--report", tmp_path / "quality.html")
    assert done.returncode == 1
    assert "error: this needs matplotlib, which is left out of this install" in done.stderr


def test_a_kernel_runs_from_the_cache_without_the_compiler(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import numpy as np\nfrom gazestream.core.jit import kernel\n"
        "@kernel\ndef f(n):\n    return np.full(2, len({n, 2}) + n + int(np.random.random()))\n"
    )
    program = "import sys, kernels; print(kernels.f(3), 'numba.np.arraymath' in sys.modules)"
    runs = [python(program, cwd=tmp_path).stdout for _ in range(2)]
    assert runs == ["[5 5] True\n", "[5 5] False\n"]
