"""What the compatibility kit leaves out of the protocol."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.schema import Schema

from tests.services.harness.serac_server import start_serac_server
from tests.services.server.api import (
    SCHEMA,
    Api,
    appending,
    changing,
    identifier,
    setting,
    view_body,
)

TABLE = "namespaces/db/tables/t"


def test_config_names_the_store_but_no_secret(minio):
    with start_serac_server(f"s3://{minio.new_bucket()}", minio.properties()) as server:
        answer = Api(server.uri).send("GET", "config?warehouse=any")
    assert answer.json["defaults"]["s3.endpoint"] == minio.endpoint
    assert answer.json["idempotency-key-lifetime"] == "PT30M"
    assert "POST /v1/{prefix}/transactions/commit" in answer.json["endpoints"]
    assert minio.credentials.secret_key not in answer.text
    assert "access-key" not in answer.text


def test_a_missing_bucket_is_the_servers_fault(minio):
    with start_serac_server("s3://missing", minio.properties()) as server:
        Api(server.uri).create_namespace("db")
        answer = Api(server.uri).send(
            "POST", "namespaces/db/tables", {"name": "t", "schema": SCHEMA}
        )
    assert answer.error == (500, "InternalServerError")
    assert "the server's own storage" in answer.text
    assert "NoSuchBucket" in answer.text


def test_a_new_table_is_numbered_afresh(api):
    point = {"type": "struct", "fields": [{"id": 3, "name": "x", "type": "int", "required": True}]}
    fields = [
        {"id": 70, "name": "point", "type": point, "required": True},
        {"id": 1, "name": "day", "type": "date", "required": True},
    ]
    order = {
        "source-id": 3,
        "transform": "identity",
        "direction": "desc",
        "null-order": "nulls-last",
    }
    metadata = api.create_table(
        "db",
        "t",
        schema={"type": "struct", "fields": fields, "identifier-field-ids": [1]},
        properties={"format-version": "3"},
        **{
            "partition-spec": {"fields": [{"source-id": 1, "name": "m", "transform": "month"}]},
            "write-order": {"order-id": 9, "fields": [order]},
        },
    )
    assert [field["id"] for field in metadata["schemas"][0]["fields"]] == [1, 2]
    assert metadata["schemas"][0]["identifier-field-ids"] == [2]
    assert metadata["partition-specs"][0]["fields"] == [
        {"name": "m", "transform": "month", "source-id": 2, "field-id": 1000}
    ]
    assert metadata["sort-orders"] == [{"order-id": 1, "fields": [order]}]
    assert metadata["format-version"] == 3
    assert "format-version" not in metadata["properties"]


def test_a_staged_table_exists_only_once_committed(server, api, tmp_path):
    catalog = load_catalog("rest", **server.properties())
    with catalog.create_table_transaction("db.t", Schema.model_validate(SCHEMA)) as transaction:
        transaction.set_properties(owner="etl")
        assert api.send("HEAD", TABLE).status == 404
        assert not (tmp_path / "warehouse/db").exists()
    assert api.metadata("db", "t")["properties"]["owner"] == "etl"


def test_pages_miss_nothing_while_names_come_and_go(api):
    for name in "bcdef":
        api.create_table("db", name)
    assert len(api.ok("GET", "namespaces/db/tables?pageSize=2")["identifiers"]) == 5
    seen, token = [], ""
    while token is not None:
        page = api.ok("GET", f"namespaces/db/tables?pageSize=2&pageToken={token}")
        seen.append([one["name"] for one in page["identifiers"]])
        api.ok("DELETE", f"namespaces/db/tables/{seen[-1][0]}")
        token = page["next-page-token"]
    assert seen == [["b", "c"], ["d", "e"], ["f"]]


def test_etags(api):
    api.ok("POST", TABLE, appending(api.create_table("db", "t")))
    api.ok("POST", TABLE, appending(api.metadata("db", "t")))
    whole, refs = api.send("GET", TABLE), api.send("GET", f"{TABLE}?snapshots=refs")
    assert [len(one.json["metadata"]["snapshots"]) for one in (whole, refs)] == [2, 1]
    tag = whole.headers["etag"]
    unchanged = api.send("GET", TABLE, if_none_match=f'"other", W/{tag}')
    assert (unchanged.status, unchanged.text, unchanged.headers["etag"]) == (304, "", tag)
    assert api.send("GET", TABLE, if_none_match=refs.headers["etag"]).status == 200
    committed = api.send("POST", TABLE, setting(a="1"))
    assert api.send("GET", TABLE, if_none_match=tag).status == 200
    assert api.send("GET", TABLE, if_none_match=committed.headers["etag"]).status == 304


def test_it_sees_what_others_commit_to_its_database(api, serac):
    api.create_table("db", "t")
    api.metadata("db", "t")
    serac.sql("INSERT INTO db.t VALUES (1)")
    assert len(api.metadata("db", "t")["snapshots"]) == 1


def test_a_transaction_changes_all_tables_or_none(api, tmp_path):
    first, second = api.create_table("db", "t"), api.create_table("db", "u")
    changes = [
        {"identifier": identifier("db", "t"), **appending(first)},
        {"identifier": identifier("db", "u"), **appending(second)},
    ]
    api.ok("POST", "namespaces/db/tables/u", appending(second))
    refused = api.send("POST", "transactions/commit", {"table-changes": changes})
    assert refused.error == (409, "CommitFailedException")
    assert api.metadata("db", "t") == first

    changes[1] = {
        "identifier": identifier("db", "u"),
        **changing({"action": "set-current-schema", "schema-id": 7}),
    }
    assert api.send("POST", "transactions/commit", {"table-changes": changes}).status == 400
    assert len(list((tmp_path / "warehouse/db/t/metadata").iterdir())) == 1

    changes[1] = {"identifier": identifier("db", "u"), **setting(a="1")}
    assert api.send("POST", "transactions/commit", {"table-changes": changes}).status == 204
    assert len(api.metadata("db", "t")["snapshots"]) == 1
    assert api.metadata("db", "u")["properties"]["a"] == "1"


def test_register_overwrite_and_unregister(api):
    api.create_table("db", "t")
    first = api.ok("GET", TABLE)["metadata-location"]
    latest = api.ok("POST", TABLE, setting(a="1"))
    assert api.ok("POST", f"{TABLE}/unregister") == latest
    assert api.send("GET", TABLE).error == (404, "NoSuchTableException")
    register = {"name": "t", "metadata-location": latest["metadata-location"]}
    assert api.ok("POST", "namespaces/db/register", register) == latest
    register["metadata-location"] = first
    assert api.send("POST", "namespaces/db/register", register).status == 409
    api.ok("POST", "namespaces/db/register", register | {"overwrite": True})
    assert "a" not in api.metadata("db", "t")["properties"]


@pytest.mark.parametrize("name", ["a b", "a+b", "a%20b", "a/b", "ü?#&", "'; DROP TABLE x; --"])
def test_names_are_taken_as_they_are(api, server, name):
    api.create_namespace(name, name)
    path = quote(f"{name}\x1f{name}", safe="")
    api.create_table(path, name)
    catalog = load_catalog("rest", **server.properties())
    assert catalog.list_namespaces((name,)) == [(name, name)]
    assert catalog.list_tables((name, name)) == [(name, name, name)]
    assert api.send("HEAD", f"namespaces/{path}/tables/{quote(name, safe='')}").status == 204


def test_a_plus_sign_is_a_space_only_from_java(api):
    api.create_namespace("a b")
    api.create_namespace("a+b")
    java = {"x_client_version": "Apache Iceberg 1.4.3 (commit 9a5d24f)"}
    assert api.ok("GET", "namespaces/a+b")["namespace"] == ["a+b"]
    assert api.ok("GET", "namespaces/a+b", **java)["namespace"] == ["a b"]
    assert api.ok("GET", "namespaces/a%2Bb", **java)["namespace"] == ["a+b"]


BAD = (400, "BadRequestException")
RENAME = {"source": identifier("db", "t"), "destination": identifier("none", "t")}
WRONG_UUID = {"type": "assert-table-uuid", "uuid": "other"}


@pytest.mark.parametrize(
    ("method", "path", "body", "error"),
    [
        ("GET", "namespaces/none/tables", None, (404, "NoSuchNamespaceException")),
        ("GET", "namespaces?parent=none", None, (404, "NoSuchNamespaceException")),
        ("GET", "namespaces/db/tables/v", None, (404, "NoSuchTableException")),
        ("GET", "namespaces/db/tables/%FF%00", None, (404, "NoSuchTableException")),
        ("GET", "namespaces/db/views/t", None, (404, "NoSuchViewException")),
        ("GET", "namespaces?pageToken=zz", None, BAD),
        ("GET", "namespaces?pageToken=&pageSize=0", None, BAD),
        ("GET", f"{TABLE}?snapshots=some", None, BAD),
        ("GET", "nothing", None, BAD),
        ("PUT", TABLE, None, (405, "UnsupportedOperationException")),
        ("DELETE", "namespaces/db", None, (409, "NamespaceNotEmptyException")),
        ("DELETE", f"{TABLE}?purgeRequested=maybe", None, BAD),
        ("POST", "namespaces", {"namespace": ["db"]}, (409, "AlreadyExistsException")),
        ("POST", "namespaces", {"namespace": []}, BAD),
        ("POST", "namespaces", {"namespace": ["a.b"]}, BAD),
        ("POST", "namespaces", {"namespace": "db"}, BAD),
        ("POST", "namespaces", "{", BAD),
        ("POST", "namespaces", "[]", BAD),
        ("POST", "namespaces", b'{"namespace": ["\xff"]}', BAD),
        ("POST", "namespaces", '{"a":' * 600 + "1" + "}" * 600, BAD),
        (
            "POST",
            "namespaces/db/properties",
            {"updates": {"a": ""}, "removals": ["a"]},
            (422, "UnprocessableEntityException"),
        ),
        ("POST", "namespaces/db/tables", {"name": "", "schema": SCHEMA}, BAD),
        ("POST", "namespaces/db/tables", {"name": "u"}, BAD),
        (
            "POST",
            "namespaces/db/tables",
            {"name": "u", "schema": SCHEMA, "properties": {"format-version": "9"}},
            (406, "UnsupportedOperationException"),
        ),
        ("POST", "tables/rename", RENAME, (404, "NoSuchNamespaceException")),
        ("POST", TABLE, changing({"action": "explode"}), BAD),
        ("POST", TABLE, changing({"action": "set-current-schema", "schema-id": 7}), BAD),
        ("POST", TABLE, changing({"action": "set-default-spec", "spec-id": -1}), BAD),
        ("POST", TABLE, changing(requirements=[{"type": "assert-luck"}]), BAD),
        ("POST", TABLE, changing(requirements=[WRONG_UUID]), (409, "CommitFailedException")),
        ("POST", TABLE, changing() | {"identifier": identifier("db", "u")}, BAD),
        ("POST", "namespaces/db/tables/none", changing(), (404, "NoSuchTableException")),
        (
            "POST",
            "namespaces/db/views/v",
            changing({"action": "set-current-view-version", "view-version-id": 5}),
            BAD,
        ),
        (
            "POST",
            "transactions/commit",
            {"table-changes": [changing() | {"identifier": identifier("db", "t")}] * 2},
            BAD,
        ),
        ("POST", f"{TABLE}/metrics", {"report-type": "gossip", "metrics": {}}, BAD),
        ("POST", f"{TABLE}/plan", {"snapshot-id": 1}, BAD),
        ("POST", f"{TABLE}/plan", {"filter": {"type": "is-null", "term": "none"}}, BAD),
        ("GET", f"{TABLE}/plan/none", None, (404, "NoSuchPlanIdException")),
        ("POST", f"{TABLE}/tasks", {"plan-task": "none"}, (404, "NoSuchPlanTaskException")),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_follow_the_protocol_and_change_nothing(api, method, path, body, error):
    before = api.create_table("db", "t")
    api.ok("POST", "namespaces/db/views", view_body("v"))
    assert api.send(method, path, body).error == error
    assert api.metadata("db", "t") == before
    assert api.ok("GET", "namespaces")["namespaces"] == [["db"]]


def test_two_servers_on_one_database(database, tmp_path):
    def start():
        return start_serac_server(tmp_path / "warehouse", database)

    with start() as one, start() as other, ThreadPoolExecutor(8) as pool:
        apis = [Api(one.uri), Api(other.uri)] * 4
        apis[0].create_namespace("db")
        body = {"name": "t", "schema": SCHEMA}
        created = pool.map(lambda api: api.send("POST", "namespaces/db/tables", body).status, apis)
        assert sorted(created) == [200] + [409] * 7

        def append_some(number):
            api, landed = apis[number], []
            while len(landed) < 10:
                commit = appending(api.metadata("db", "t"))
                status = api.send("POST", TABLE, commit).status
                assert status in (200, 409)
                if status == 200:
                    landed.append(commit["updates"][0]["snapshot"]["snapshot-id"])
            while api.send("POST", TABLE, setting(**{f"writer{number}": "done"})).status == 409:
                pass
            return landed

        landed = [id for some in pool.map(append_some, range(8)) for id in some]
        metadata = apis[1].metadata("db", "t")

    snapshots = metadata["snapshots"]
    assert sorted(one["snapshot-id"] for one in snapshots) == sorted(landed)
    assert [one["parent-snapshot-id"] for one in snapshots[1:]] == [
        one["snapshot-id"] for one in snapshots[:-1]
    ]
    assert list(metadata["properties"].values()).count("done") == 8
    files = list(tmp_path.glob("warehouse/db/*/metadata/*"))
    assert len(files) == 1 + 80 + 8
    assert all(
        json.loads(file.read_text())["table-uuid"] == metadata["table-uuid"] for file in files
    )
