"""Faults and records of Glue, for which Moto stands in."""

import json

import pytest

from tests.services.catalogs.fronts import first, reply
from tests.services.harness.proxy import Answer, Drop, Proxy

THROTTLED = reply({"__type": "ThrottlingException", "message": "Rate exceeded"}, 400)


@pytest.fixture
def kind(kind_named):
    return kind_named("glue")


@pytest.fixture
def proxy(moto):
    with Proxy(moto.endpoint) as proxy:
        yield proxy


@pytest.fixture
def proxied(client, kind, proxy):
    return client(kind.serac | {"glue.endpoint": proxy.endpoint, "glue.id": "123456789012"})


def calls(action):
    return lambda request: request.headers["x-amz-target"] == f"AWSGlue.{action}"


@pytest.mark.parametrize(
    "fault",
    [THROTTLED, Answer(503), Answer(500, forward=True), Drop(forward=True)],
    ids=["throttled", "503-before", "500-after", "lost-after"],
)
def test_rows_are_committed_once_despite_a_fault(proxy, proxied, db, fault):
    proxy.rule = first(calls("CreateTable"), fault)
    proxied.sql(f"CREATE TABLE {db}.t AS SELECT 1 AS id")
    proxy.rule = first(calls("UpdateTable"), fault)
    proxied.sql(f"INSERT INTO {db}.t VALUES (2)")
    assert proxied.tuples(f"FROM {db}.t ORDER BY id") == [(1,), (2,)]


def test_the_version_picks_the_winner(proxy, proxied, program, db):
    program.sql(f"CREATE TABLE {db}.t (id int)")

    def rule(request):
        if calls("UpdateTable")(request):
            proxy.rule = None
            program.sql(f"INSERT INTO {db}.t VALUES (1)")

    proxy.rule = rule
    proxied.sql(f"INSERT INTO {db}.t VALUES (2)")
    assert [one.status for one in filter(calls("UpdateTable"), proxy.requests)] == [400, 200]
    assert program.tuples(f"FROM {db}.t ORDER BY id") == [(1,), (2,)]


def test_listings_come_in_pages(proxy, proxied):
    def rule(request):
        asked = json.loads(request.body)
        assert asked["CatalogId"] == "123456789012"
        if "NextToken" in asked:
            return reply({"DatabaseList": [{"Name": "a"}]})
        return reply({"DatabaseList": [{"Name": "b"}], "NextToken": "more"})

    proxy.rule = rule
    assert proxied.tuples("SHOW NAMESPACES") == [("a",), ("b",)]


def test_a_refusal_is_reported(proxy, proxied):
    proxy.rule = lambda _: reply({"__type": "AccessDeniedException", "Message": "Not you"}, 400)
    assert "Glue: AccessDeniedException Not you" in proxied.error("SHOW NAMESPACES")


def test_the_record_describes_the_table(moto, program, db):
    program.sql(f"""CREATE TABLE {db}.t (id long, old int) COMMENT 'Visits';
                    ALTER TABLE {db}.t DROP COLUMN old""")
    table = moto.client().get_table(DatabaseName=db, Name="t")["Table"]
    assert (table["Description"], table["Parameters"]["table_type"]) == ("Visits", "ICEBERG")
    columns = [
        (column["Name"], column["Type"], column["Parameters"]["iceberg.field.current"])
        for column in table["StorageDescriptor"]["Columns"]
    ]
    assert columns == [("id", "bigint", "true"), ("old", "int", "false")]
