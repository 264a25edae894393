"""`kind` runs a test on each kind of catalog. A test keeps to its namespace, `db`."""

import pytest

from tests.services.catalogs.kinds import KINDS
from tests.services.harness.processes import fresh_name
from tests.services.harness.serac_server import start_serac_server


@pytest.fixture(scope="session")
def serac_rest(tmp_path_factory):
    """Tables may lie in any test's folder."""
    allowed = ["--allow-location", tmp_path_factory.getbasetemp()]
    with start_serac_server(arguments=allowed, token="for-all-tests") as server:
        yield server


@pytest.fixture(scope="session")
def known_kinds():
    return {}


@pytest.fixture
def kind_named(request, tmp_path_factory, known_kinds):
    def find(name):
        if name not in known_kinds:
            known_kinds[name] = KINDS[name](request.getfixturevalue, tmp_path_factory.mktemp(name))
        return known_kinds[name]

    return find


@pytest.fixture(params=KINDS)
def kind(request, kind_named):
    return kind_named(request.param)


@pytest.fixture
def program(client, kind):
    return client(kind.serac)


@pytest.fixture(scope="session")
def spare_namespaces():
    return {}


@pytest.fixture
def db(program, spare_namespaces):
    """They are made in batches, since starting the program is most of a test's time."""
    spare = spare_namespaces.setdefault((program.warehouse / ".pyiceberg.yaml").read_text(), [])
    if not spare:
        names = [fresh_name("db") for _ in range(10)]
        program.sql(";".join(f"CREATE NAMESPACE {name}" for name in names))
        spare += names
    return spare.pop()
