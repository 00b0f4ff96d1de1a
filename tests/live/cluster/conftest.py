import pytest

from support.cluster import NATS, Servers


@pytest.fixture(scope="session")
def nats_server():
    if not NATS:
        pytest.skip("nats-server is not installed; .ci/nats-server fetches it")


@pytest.fixture(scope="module")
def server(nats_server, tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("nats")) as server:
        yield server
