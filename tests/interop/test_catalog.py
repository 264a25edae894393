"""The catalog file that all engines share, and names that need care."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.interop.directions import both_ways
from tests.interop.engines import JavaEngine, PyIcebergEngine
from tests.interop.model import columns
from tests.interop.samples import SIMPLE, numbered, simple_rows
from tests.interop.sql_engines import SeracEngine
from tests.interop.warehouse import local_path, metadata, metadata_file


@pytest.mark.parametrize("creator", ["java", "pyiceberg"])
def test_serac_works_in_a_catalog_that_a_peer_created(creator, new_serac, spark_session):
    serac = SeracEngine(new_serac())
    serac.warehouse.mkdir()
    if creator == "java":
        peer = JavaEngine(spark_session, serac.warehouse)
    else:
        peer = PyIcebergEngine(serac.warehouse)
        peer.catalog.create_namespace("db")
    peer.create("db.theirs", SIMPLE)
    serac.create("db.ours", SIMPLE)
    for table in ("db.theirs", "db.ours"):
        peer.append(table, simple_rows(1))
        serac.append(table, simple_rows(2))
        assert peer.read(table) == serac.read(table) == simple_rows(1, 2)


def test_namespaces_and_tables_are_listed_and_dropped_by_either(serac, spark, pyiceberg):
    def names(rows):
        return {value for row in rows for value in row.values()}

    serac.sql("CREATE NAMESPACE ours; CREATE TABLE ours.a (id int)")
    spark.sql("CREATE NAMESPACE theirs")
    spark.sql("CREATE TABLE theirs.b (id int)")
    assert {("ours",), ("theirs",)} <= set(pyiceberg.catalog.list_namespaces())
    assert pyiceberg.catalog.list_tables("ours") == [("ours", "a")]
    assert "a" in names(spark.sql("SHOW TABLES IN ours"))
    assert "b" in names(serac.sql("SHOW TABLES IN theirs"))
    assert "theirs" in names(serac.sql("SHOW NAMESPACES"))

    serac.sql("DROP TABLE theirs.b; DROP NAMESPACE theirs")
    spark.sql("DROP TABLE ours.a")
    spark.sql("DROP NAMESPACE ours")
    for engine in (serac, spark):
        assert not {"ours", "theirs"} & names(engine.sql("SHOW NAMESPACES"))


def test_purge_removes_every_file_that_spark_wrote(serac, spark, warehouse, table):
    spark.create(table, SIMPLE, 3, properties={"write.delete.mode": "merge-on-read"})
    spark.append(table, simple_rows(1, 2, 3, 4))
    spark.sql(f"DELETE FROM {table} WHERE id = 1")
    spark.sql(f"CALL system.compute_table_stats('{table}')")
    folder = local_path(metadata(warehouse, table)["location"])
    serac.sql(f"DROP TABLE {table} PURGE")
    assert [path for path in folder.rglob("*.*") if path.suffix != ".crc"] == []


def test_a_replaced_table_keeps_its_history(serac, spark, version, warehouse, table):
    # Version 1 must keep every column that it was ever partitioned by.
    spark.create(table, SIMPLE, version, [("identity", "name" if version > 1 else "id")])
    spark.append(table, simple_rows(1))
    snapshot = metadata(warehouse, table)["current-snapshot-id"]
    serac.sql(f"CREATE OR REPLACE TABLE {table} PARTITIONED BY (n) AS SELECT 2 AS id, 3 AS n")
    spark.append(table, [{"id": 4, "n": 5}])
    for reader in (serac, spark):
        assert reader.read(table) == [{"id": 2, "n": 3}, {"id": 4, "n": 5}]
        assert reader.read(table, clause=f"VERSION AS OF {snapshot}") == simple_rows(1)


def test_concurrent_appends_with_java_lose_nothing(serac, java, table):
    def append_each(engine, ids):
        for id_ in ids:
            engine.append(table, simple_rows(id_))

    serac.create(table, SIMPLE, properties={"commit.retry.num-retries": "30"})
    with ThreadPoolExecutor() as pool:
        list(pool.map(append_each, [serac, java], [range(10), range(10, 30)]))
    assert serac.read(table) == java.read(table) == simple_rows(*range(30))


def test_iceberg_scan_reads_a_peers_table_without_the_catalog(serac, peer, warehouse, table):
    peer.create(table, SIMPLE)
    peer.append(table, simple_rows(1, 2))
    file = metadata_file(warehouse, table)
    for location in (file, file.parent.parent):
        assert serac.sql(f"FROM iceberg_scan('{location}') ORDER BY id") == simple_rows(1, 2)


@both_ways(versions=[2])
def test_awkward_column_names(writer, reader, version, table):
    names = ["a key", "1st", "größe", "a-b", 'say "hi"', "select"]
    schema = columns(
        {"id": "int"} | dict.fromkeys(names, "string") | {"s t": columns({"u v": "int"})}
    )
    fields = [("identity", name) for name in names[:3]] + [("bucket[4]", "a-b")]
    writer.create(table, schema, version, fields)
    rows = numbered({name: f"{name}{n}" for name in names} | {"s t": {"u v": n}} for n in range(2))
    writer.append(table, rows)
    assert reader.read(table) == rows
    expected = {(name, "=", f"{name}1"): [1] for name in names}
    assert reader.matching_ids(table, list(expected)) == expected


@pytest.mark.parametrize("name", ["a space.a table", "Outer.Inner.Größe", "50%.it's"])
def test_awkward_table_names(serac, spark, pyiceberg, name):
    serac.sql(f"CREATE NAMESPACE {serac.table(name.rpartition('.')[0])}")
    serac.create(name, SIMPLE)
    engines = [serac, spark, pyiceberg]
    for id_, writer in enumerate(engines):
        writer.append(name, simple_rows(id_))
    for reader in engines:
        assert reader.read(name) == simple_rows(0, 1, 2)
