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


def test_a_commit_keeps_comments_and_lists_other_locations(moto, program, db, tmp_path):
    program.sql(f"""CREATE TABLE {db}.t (id long, s string COMMENT 'a\tb\rc\x01d\x85é')
                    TBLPROPERTIES ('write.data.path' = '{tmp_path}/far')""")
    glue = moto.client()
    table = glue.get_table(DatabaseName=db, Name="t")["Table"]
    table["StorageDescriptor"]["Columns"][0]["Comment"] = "Set in Glue"
    kept = {key: table[key] for key in ("Name", "TableType", "Parameters", "StorageDescriptor")}
    glue.update_table(DatabaseName=db, TableInput=kept)
    program.sql(f"INSERT INTO {db}.t VALUES (1, 'a')")
    storage = glue.get_table(DatabaseName=db, Name="t")["Table"]["StorageDescriptor"]
    assert [column["Comment"] for column in storage["Columns"]] == ["Set in Glue", "a\tb c d é"]
    assert storage["AdditionalLocations"] == [f"{tmp_path}/far"]


def test_expired_keys_are_fetched_again(client, proxy, db, tmp_path):
    file = tmp_path / "credentials"
    keys = "[default]\naws_access_key_id={}\naws_secret_access_key=secret\n"
    file.write_text(keys.format("OLD"))

    def rotate(request):
        if not calls("CreateTable")(request) or "=OLD/" not in request.headers["authorization"]:
            return None
        file.write_text(keys.format("NEW"))
        return reply({"__type": "ExpiredTokenException"}, 400)

    proxy.rule = rotate
    settings = {"type": "glue", "glue.endpoint": proxy.endpoint, "glue.region": "us-east-1"}
    serac = client(settings, {"AWS_SHARED_CREDENTIALS_FILE": str(file)})
    serac.sql(f"CREATE TABLE {db}.t (id int) LOCATION '{tmp_path}/t'")
    assert [one.status for one in filter(calls("CreateTable"), proxy.requests)] == [400, 200]


def test_the_http_proxy_is_used(client, kind, moto, proxy):
    proxy.rule = lambda _: reply({"DatabaseList": [{"Name": "a"}]})
    serac = client(kind.serac | {"http-client.proxy-endpoint": proxy.endpoint})
    assert serac.tuples("SHOW NAMESPACES") == [("a",)]
    assert proxy.requests[0].target == f"{moto.endpoint}/"


def test_a_table_whose_partitions_are_not_listed_is_not_migrated(moto, program, db, tmp_path):
    serde = {"SerializationLibrary": "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"}
    for name, parameters in [
        ("projected", {"projection.enabled": "TRUE"}),
        ("bare", {}),
        ("empty", {}),
    ]:
        storage = {"Columns": [{"Name": "id", "Type": "int"}], "SerdeInfo": serde}
        table = {"Name": name, "Parameters": parameters}
        table["StorageDescriptor"] = storage | {"Location": f"file:{tmp_path}/{name}"}
        table["PartitionKeys"] = [{"Name": "p", "Type": "string"}]
        moto.client().create_table(DatabaseName=db, TableInput=table)
    (tmp_path / "bare/p=a").mkdir(parents=True)
    program.sql(f"COPY (SELECT 1 AS id) TO '{tmp_path}/bare/p=a/0' (FORMAT parquet)")
    migrate = f"CALL system.migrate('{db}.{{}}', into => '{db}.u')"
    for name in ("projected", "bare"):
        assert "name its folder instead" in program.error(migrate.format(name))
    program.sql(migrate.format("empty"))
    assert program.tuples(f"FROM {db}.u") == []
