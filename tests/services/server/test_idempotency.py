"""A request that comes again with its Idempotency-Key gets its first outcome, and has no effect."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import SCHEMA, Api, appending, identifier, setting, view_body

TABLE = "namespaces/db/tables/t"


def new_key():
    return {"idempotency_key": str(uuid4())}


@pytest.fixture
def twins(database, tmp_path):
    """Two servers of one catalog, which has the table db.t."""
    with (
        start_serac_server(tmp_path / "warehouse", database) as one,
        start_serac_server(tmp_path / "warehouse", database) as other,
    ):
        Api(one.uri).create_namespace("db")
        Api(one.uri).create_table("db", "t")
        yield Api(one.uri), Api(other.uri)


def test_each_change_is_made_once_whichever_server_hears_it_again(twins):
    one, other = twins
    registered = {"name": "u", "metadata-location": one.ok("GET", TABLE)["metadata-location"]}
    together = {"table-changes": [{"identifier": identifier("db", "t"), **setting(a="1")}]}
    for request in [
        ("POST", "namespaces", {"namespace": ["new"], "properties": {"a": "1"}}),
        ("POST", "namespaces/new/properties", {"removals": ["a"]}),
        ("POST", "namespaces/new/tables", {"name": "t", "schema": SCHEMA}),
        ("POST", "namespaces/new/views", view_body("v")),
        ("POST", "namespaces/new/views/v", setting(a="1")),
        ("POST", "namespaces/new/register", registered),
        ("POST", "namespaces/new/tables/u/unregister"),
        ("POST", TABLE, appending(one.metadata("db", "t"))),
        ("POST", "transactions/commit", together),
        (
            "POST",
            "tables/rename",
            {"source": identifier("new", "t"), "destination": identifier("new", "u")},
        ),
        ("DELETE", "namespaces/new/tables/u?purgeRequested=true"),
        ("DELETE", "namespaces/new/views/v"),
        ("DELETE", "namespaces/new"),
    ]:
        key = new_key()
        assert one.ok(*request, **key) == other.ok(*request, **key), request
    assert len(one.metadata("db", "t")["metadata-log"]) == 2


def test_a_late_repeat_undoes_nothing(twins):
    one, other = twins
    set_key, drop_key = new_key(), new_key()
    one.ok("POST", TABLE, setting(a="1"), **set_key)
    one.ok("POST", TABLE, setting(a="2"))
    assert other.ok("POST", TABLE, setting(a="1"), **set_key)["metadata"]["properties"]["a"] == "2"
    one.ok("DELETE", f"{TABLE}?purgeRequested=true", **drop_key)
    # A 404 would tell the client that its commit had failed.
    assert other.send("POST", TABLE, setting(a="1"), **set_key).error == (
        500,
        "CommitStateUnknownException",
    )
    again = one.create_table("db", "t")
    other.ok("DELETE", f"{TABLE}?purgeRequested=true", **drop_key)
    assert other.metadata("db", "t") == again


def test_repeats_at_the_same_time(twins):
    with ThreadPoolExecutor(6) as pool:
        for _ in range(5):
            commit, key = appending(twins[0].metadata("db", "t")), new_key()
            sent = [pool.submit(api.send, "POST", TABLE, commit, **key) for api in twins * 3]
            assert [one.result().status for one in sent] == [200] * 6
    assert len(twins[0].metadata("db", "t")["metadata-log"]) == 5


def test_a_refusal_stands(api):
    key = new_key()
    create = ("POST", "namespaces/late/tables", {"name": "t", "schema": SCHEMA})
    assert api.send(*create, **key).error == (404, "NoSuchNamespaceException")
    api.create_namespace("late")
    assert api.send(*create, **key).error == (404, "NoSuchNamespaceException")
    assert api.ok("GET", "namespaces/late/tables")["identifiers"] == []


def test_a_failure_of_the_server_does_not(api, tmp_path):
    key = new_key()
    create = ("POST", "namespaces/db/tables", {"name": "t", "schema": SCHEMA})
    (tmp_path / "warehouse/db/t").mkdir(parents=True)
    (tmp_path / "warehouse/db/t/metadata").write_text("in the folder's way")
    assert api.send(*create, **key).status == 500
    (tmp_path / "warehouse/db/t/metadata").unlink()
    assert api.send(*create, **key).status == 200


def test_a_key_serves_one_request(api):
    key = new_key()
    api.ok("POST", "namespaces", {"namespace": ["a"]}, **key)
    assert api.send("POST", "namespaces", {"namespace": ["b"]}, **key).status == 422
    assert api.send("POST", "namespaces", {"namespace": ["b"]}, idempotency_key="1").status == 400
    assert api.send("HEAD", "namespaces/b").status == 404
