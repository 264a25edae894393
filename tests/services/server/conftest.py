import pytest

from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import Api


@pytest.fixture
def server(tmp_path):
    """Without tokens, on the warehouse of the `serac` fixture."""
    with start_serac_server(tmp_path / "warehouse") as started:
        yield started


@pytest.fixture
def api(server):
    """The server has the namespace db."""
    api = Api(server.uri)
    api.create_namespace("db")
    return api


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """The properties of a new catalog that several servers can share."""
    if request.param == "sqlite":
        return {"uri": f"sqlite:///{tmp_path}/catalog.db"}
    return {"uri": request.getfixturevalue("postgres").new_database().uri}
