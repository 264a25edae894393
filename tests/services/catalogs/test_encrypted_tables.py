"""Whole tables under AWS KMS, in turns with Spark. Java encrypts only in a Hive Metastore."""

from pathlib import Path

import pytest

from tests.ingesters import lines
from tests.services.harness.processes import fresh_name
from tests.services.harness.proxy import Answer, Proxy

MERGE_ON_READ = ", ".join(f"'write.{x}.mode' = 'merge-on-read'" for x in ("delete", "update"))
# Dictionaries, indexes and a bloom filter, in several pages and row groups.
LAYOUT = """'write.parquet.page-row-limit' = '100', 'write.parquet.row-group-limit' = '1000',
            'write.parquet.row-group-size-bytes' = '8000',
            'write.parquet.bloom-filter-enabled.column.email' = 'true'"""


@pytest.fixture
def new_key(moto):
    return lambda: moto.client("kms").create_key()["KeyMetadata"]["KeyId"]


@pytest.fixture
def ours(client, metastore, moto):
    return client(metastore.properties() | moto.kms_properties())


@pytest.fixture
def theirs(spark, metastore, moto):
    name = spark.add_catalog(metastore.properties() | moto.kms_properties())
    return lambda sql: [tuple(row.values()) for row in spark.query(sql.replace("{c}", name))]


@pytest.fixture
def space(ours):
    name = fresh_name("db")
    ours.sql(f"CREATE NAMESPACE {name}")
    return name


def magics(metastore, space):
    folder = Path(metastore.warehouse, f"{space}.db")
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".crc"]
    return {(path.suffix, path.read_bytes()[:4]) for path in files if path.suffix != ".json"}


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
@pytest.mark.parametrize("creator", ["serac", "spark"])
def test_in_turns_with_spark(ours, theirs, new_key, metastore, space, creator, file_format):
    here, there = f"{space}.t", f"{{c}}.{space}.t"
    definition = f"""(id bigint, email string, country string) USING iceberg
        PARTITIONED BY (bucket(2, id))
        TBLPROPERTIES ('encryption.key-id' = '{new_key()}', 'format-version' = '3',
                       'write.format.default' = '{file_format}', {MERGE_ON_READ}, {LAYOUT})"""
    if creator == "serac":
        ours.sql(f"CREATE TABLE {here} {definition}")
    else:
        theirs(f"CREATE TABLE {there} {definition}")

    def check(count):
        everything = "SELECT id, email, country, _row_id FROM {} ORDER BY id"
        assert len(rows := ours.tuples(everything.format(here))) == count
        assert theirs(everything.format(there)) == rows
        for email, found in ("e2500", [(2500,)]), ("e4500", [(4500,)]), ("e45000", []):
            look_up = f"SELECT id FROM {{}} WHERE email = '{email}'"
            assert ours.tuples(look_up.format(here)) == found
            assert theirs(look_up.format(there)) == found

    rows = "SELECT id, concat('e', id), concat('c', id % 3) FROM range({}) r(id)"
    ours.sql(f"INSERT INTO {here} {rows.format('0, 3000')}")
    theirs(f"INSERT INTO {there} {rows.format('3000, 6000')}")
    ours.sql(f"DELETE FROM {here} WHERE id IN (1, 3001)")
    theirs(f"DELETE FROM {there} WHERE id IN (3, 3003)")
    ours.sql(f"UPDATE {here} SET country = 'x' WHERE id IN (5, 3005)")
    check(5996)

    ours.sql(f"ALTER TABLE {here} SET TBLPROPERTIES ('encryption.key-id' = '{new_key()}')")
    ours.sql(f"CALL system.rewrite_data_files('{here}', options => map('rewrite-all', 'true'))")
    theirs(f"DELETE FROM {there} WHERE id = 7")
    check(5995)
    first = ours.sql(f"FROM {here}.snapshots ORDER BY committed_at")[0]["snapshot_id"]
    assert theirs(f"SELECT count(email) FROM {there} VERSION AS OF {first}") == [(3000,)]
    assert ours.run("verify", here, "--deep").returncode == 0
    data = {(".parquet", b"PARE")} if file_format == "parquet" else set()
    assert magics(metastore, space) == {(".avro", b"AGS1"), (".puffin", b"AGS1")} | data


def test_spark_applies_encrypted_equality_deletes(ours, theirs, new_key, space):
    arguments = [f"--into={space}.t", "--key=id", f"--property=encryption.key-id={new_key()}"]
    for records in [{"id": 1, "s": "a"}, {"id": 2, "s": "b"}], [{"id": 1, "s": "c"}]:
        done = ours.run(
            "ingest", "--from=-", "--equality-deletes", *arguments, input=lines(*records)
        )
        assert done.returncode == 0, done.stderr
    assert ours.tuples(f"SELECT content FROM {space}.t.delete_files") == [(2,)]
    assert theirs(f"SELECT * FROM {{c}}.{space}.t ORDER BY id") == [(1, "c"), (2, "b")]


@pytest.mark.parametrize("key_property", ["encryption.key-id", "serac.encryption.key-id"])
def test_a_job_calls_kms_once(client, moto, new_key, tmp_path, key_property):
    throttled = [Answer(400, body=b'{"__type": "ThrottlingException"}')]
    with Proxy(moto.endpoint, lambda _: throttled.pop() if throttled else None) as kms:
        settings = moto.kms_properties() | {"kms.endpoint": kms.endpoint}
        program = client(settings | {"warehouse": str(tmp_path / "warehouse")})
        columns = "'serac.encryption.columns' = 's'," * key_property.startswith("serac")
        program.sql(f"""CREATE NAMESPACE db;
            CREATE TABLE db.t PARTITIONED BY (id)
            TBLPROPERTIES ({columns} '{key_property}' = '{new_key()}')
            AS SELECT id, 'x' AS s FROM range(50) r(id)""")
        assert program.tuples("INSERT INTO db.t FROM db.t; SELECT count(s) FROM db.t")[-1] == (100,)
        calls = [(request.headers["x-amz-target"], request.status) for request in kms.requests]
        assert calls == [
            ("TrentService.Encrypt", 400),
            ("TrentService.Encrypt", 200),
            ("TrentService.Decrypt", 200),
        ]
        rotation = f"ALTER TABLE db.t SET TBLPROPERTIES ('{key_property}' = 'alias/none')"
        assert "AWS KMS cannot encrypt with the key 'alias/none'" in program.error(rotation)
