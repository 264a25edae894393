"""No client's commit, however faulty or ill-timed, costs the others their table."""

import time
from functools import reduce
from uuid import uuid4

import pytest

from tests.services.harness.proxy import Proxy
from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import SCHEMA, Api, appending, changing, identifier, view_body

TABLE = "namespaces/db/tables/t"
DAY_MS = 86_400_000
LIST_OF_INTS = {"type": "list", "element-id": 3, "element": "int", "element-required": True}
BY_ELEMENT = {"source-id": 3, "field-id": 1000, "name": "e", "transform": "identity"}


def spec(*fields):
    listed = [
        {"source-id": 1, "field-id": id, "name": name, "transform": f"bucket[{2 + place}]"}
        for place, (id, name) in enumerate(fields)
    ]
    return {"action": "add-spec", "spec": {"fields": listed}}


def with_column(name, **members):
    column = {"id": 2, "name": name, "type": "int", "required": False} | members
    schema = SCHEMA | {"fields": [*SCHEMA["fields"], column]}
    return [
        {"action": "add-schema", "schema": schema},
        {"action": "set-current-schema", "schema-id": -1},
    ]


@pytest.mark.parametrize(
    "members",
    [
        {"summary": {"operation": "merge"}},
        {"summary": {}},
        {"timestamp-ms": time.time_ns() // 10**6 + DAY_MS},
        {"first-row-id": 0, "added-rows": -5},
        {"deep": reduce(lambda inner, _: [inner], range(450), [])},
    ],
    ids=lambda members: next(iter(members)),
)
def test_a_snapshot_that_others_could_not_load(api, members):
    commit = appending(api.create_table("db", "t"))
    commit["updates"][0]["snapshot"] |= members
    assert api.send("POST", TABLE, commit).status == 400


@pytest.mark.parametrize(
    "members",
    [{"min-snapshots-to-keep": 0}, {"ref-name": "a", "type": "tag", "max-snapshot-age-ms": 1}],
    ids=str,
)
def test_a_ref_that_others_could_not_load(api, members):
    commit = appending(api.create_table("db", "t"))
    commit["updates"][1] |= members
    assert api.send("POST", TABLE, commit).status == 400


@pytest.mark.parametrize(
    "updates",
    [
        [spec((1000, "a"), (1001, "a"))],
        [spec((1000, "a"), (1000, "b"))],
        [spec((1000, ""))],
        [spec((1000, "a")), *with_column("a")],
        [spec((1000, "a")), spec((1001, "b"), (1000, "c"))],
        with_column("a", id=2147483645),
        [
            *with_column("a", type=LIST_OF_INTS),
            {"action": "add-spec", "spec": {"fields": [BY_ELEMENT]}},
            {"action": "set-default-spec", "spec-id": -1},
        ],
        [{"action": "assign-uuid", "uuid": ""}],
        [{"action": "assign-uuid", "uuid": str(uuid4())}],
        [{"action": "set-statistics", "statistics": {"snapshot-id": 1, "statistics-path": "a"}}],
    ],
)
def test_other_updates_that_they_could_not_load(api, updates):
    api.create_table("db", "t")
    assert api.send("POST", TABLE, changing(*updates)).status == 400


def test_version_1_has_no_sequence_numbers_and_a_view_no_column_twice(api):
    metadata = api.create_table("db", "t", properties={"format-version": "1"})
    assert api.send("POST", TABLE, appending(metadata | {"last-sequence-number": 0})).status == 400
    assert api.send("POST", TABLE, changing(spec((1007, "a")))).status == 400
    view = view_body("v", schema=with_column("id")[0]["schema"])
    assert api.send("POST", "namespaces/db/views", view).status == 400


def test_a_slow_clock_and_null_members_are_put_right(api):
    first = appending(api.create_table("db", "t"))
    first["updates"][0]["snapshot"]["parent-snapshot-id"] = None
    second = appending(api.ok("POST", TABLE, first)["metadata"])
    second["updates"][0]["snapshot"]["timestamp-ms"] -= DAY_MS
    metadata = api.ok("POST", TABLE, second)["metadata"]
    assert "parent-snapshot-id" not in metadata["snapshots"][0]
    earlier, later = (entry["timestamp-ms"] for entry in metadata["snapshot-log"])
    assert earlier == later


def test_an_expiry_spares_what_was_tagged_since_it_looked(api, server, serac, client):
    serac.sql("CREATE TABLE db.t AS SELECT 1 AS id; INSERT OVERWRITE db.t SELECT 2")
    old = api.metadata("db", "t")["snapshots"][0]["snapshot-id"]

    def tag_just_before(request):
        if b"remove-snapshots" in request.body:
            serac.sql(f"ALTER TABLE db.t CREATE OR REPLACE TAG keep AS OF VERSION {old}")

    with Proxy(server.uri, tag_just_before) as front:
        client({"uri": front.endpoint}).sql("CALL system.expire_snapshots('db.t', now())")
    assert serac.tuples("FROM db.t VERSION AS OF 'keep'") == [(1,)]


def test_a_purge_takes_no_table_that_got_the_name_meanwhile(minio, client):
    def renaming(source, destination):
        body = {"source": identifier("db", source), "destination": identifier("db", destination)}
        return "POST", "tables/rename", body

    with Proxy(minio.endpoint) as store:
        settings = minio.properties() | {"s3.endpoint": store.endpoint}
        with start_serac_server(f"s3://{minio.new_bucket()}", settings) as server:
            api, program = Api(server.uri), client(server.properties() | minio.properties())
            program.sql(
                "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1;CREATE TABLE db.new AS SELECT 2"
            )
            renames = [renaming("t", "old"), renaming("new", "t")]

            def rename_as_it_reads(_):
                while renames:
                    api.ok(*renames.pop(0))

            store.rule = rename_as_it_reads
            assert api.send("DELETE", f"{TABLE}?purgeRequested=true").status == 409
            assert program.tuples("FROM db.old; FROM db.t") == [(1,), (2,)]
