"""`kind` runs a test on each kind of catalog. A test keeps to its namespace, `db`."""

import pytest

from tests.services.catalogs.kinds import KINDS
from tests.services.harness.processes import fresh_name
from tests.services.harness.serac_server import start_serac_server


@pytest.fixture(scope="session")
def serac_rest(tmp_path_factory):
    """Tables may lie in any test's folder."""
    with start_serac_server(tmp_path_factory.getbasetemp(), token="for-all-tests") as server:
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


@pytest.fixture
def db(program):
    name = fresh_name("db")
    program.sql(f"CREATE NAMESPACE {name}")
    return name
