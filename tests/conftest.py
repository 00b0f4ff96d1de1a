import asyncio
import os
import sys

import pytest
from hypothesis import settings

from gazestream import Engine, load_model
from support.parts import DATA, MOSQUITTO, Mosquitto

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which the repository does not hold."""
    if not DATA.is_dir():
        pytest.skip("the public recordings are not here; set GAZE_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def engine():
    return Engine(load_model())


@pytest.fixture(scope="session", autouse=True)
def _no_taught_model(tmp_path_factory):
    """A model that the developer has taught must not go live in a test."""
    os.environ["GAZESTREAM_TEACH_FOLDER"] = str(tmp_path_factory.mktemp("teach"))


if sys.platform == "win32":

    @pytest.fixture(autouse=True)
    async def _watch_sockets():
        """The tests' aiomqtt needs the loop to watch sockets, which that of Windows cannot."""
        from tornado.platform.asyncio import SelectorThread

        selector = SelectorThread(loop := asyncio.get_running_loop())
        for name in ("add_reader", "add_writer", "remove_reader", "remove_writer"):
            setattr(loop, name, getattr(selector, name))
        yield
        selector.close()


@pytest.fixture
def mosquitto(tmp_path):
    if not MOSQUITTO:
        pytest.skip("Mosquitto is not installed")
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GAZE_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the engine once, before the workers and their processes each would."""
    if not hasattr(session.config, "workerinput"):
        Engine(load_model()).warm_up()
