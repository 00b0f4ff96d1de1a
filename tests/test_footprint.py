"""What a car's or a home's computer is spared."""

import os
import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from support.gaze import simulated, write
from support.parts import Process, binary, connected, free_port, gazestream, until

OWNERS = packages_distributions()
ANY_PORTS = "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"


def listed(name):
    lines = (Path(__file__).parents[1] / "docker" / name).read_text().splitlines()
    return {line for line in lines if not line.startswith("#")}


TRAINING, RECORDINGS = listed("training-and-plots.txt"), listed("recordings.txt")


def owners_of(module):
    return {owner.lower().replace("_", "-") for owner in OWNERS.get(module.split(".")[0], ())}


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
    used = set().union(*map(owners_of, modules))
    assert "numba" in used
    assert not used & (TRAINING | RECORDINGS)
    assert "numba.np.arraymath" not in modules


@pytest.fixture
def without(tmp_path):
    """Runs a command as if some packages were uninstalled, in its child processes too."""

    def run(packages, *arguments, **options):
        hidden = [name for name in OWNERS if owners_of(name) & packages]
        program = f"import sys; sys.modules.update(dict.fromkeys({hidden}))"
        (tmp_path / "sitecustomize.py").write_text(program)
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return gazestream(*arguments, env=environment, cwd=tmp_path, **options)

    write(simulated(5), tmp_path / "gaze.csv")
    return run


@pytest.mark.parametrize(
    ("config", "said"), [("car", "attention"), ("home", "prediction"), ("lab", "prediction")]
)
def test_the_smallest_install_serves(without, config, said):
    done = without(TRAINING | RECORDINGS, "demo", "--config", config, "--duration", 2, *ANY_PORTS)
    assert re.search(rf"simulated-\S+ +{said}", done.stdout)


@pytest.mark.parametrize(
    ("packages", "command", "missing"),
    [
        (TRAINING, ["train", ".", "-o", "my.model"], "scipy"),
        (TRAINING, ["alerts", "gaze.csv", "--report", "alerts.html"], "matplotlib"),
        (RECORDINGS, ["predict", "gaze.csv"], "polars"),
        (RECORDINGS, ["serve", "--save", "saved", *ANY_PORTS], "polars"),
    ],
)
def test_a_command_names_the_package_that_was_left_out(without, packages, command, missing):
    done = without(packages, *command, check=False)
    assert f"this needs {missing}, which is left out of this install" in done.stderr


def test_a_kernel_runs_from_the_cache_without_the_compiler(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import numpy as np\nfrom gazestream.core.jit import kernel\n"
        "@kernel\ndef f(n):\n    return np.full(2, len({n, 2}) + n + int(np.random.random()))\n"
    )
    program = "import sys, kernels; print(kernels.f(3), 'numba.np.arraymath' in sys.modules)"
    command = [sys.executable, "-c", program]
    runs = [subprocess.check_output(command, cwd=tmp_path, text=True) for _ in range(2)]
    assert runs == ["[5 5] True\n", "[5 5] False\n"]
