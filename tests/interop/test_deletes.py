"""Serac reads the deletes that Spark and Java write, and its commits leave them in force."""

import pytest

from tests.interop.model import struct_of
from tests.interop.samples import (
    MERGE_ON_READ,
    SIMPLE,
    column_name,
    rows_of,
    schema_of,
    simple_rows,
    types_of,
)
from tests.interop.warehouse import metadata

BY_NAME = [("identity", "name")]


@pytest.fixture(params=[2, 3], ids="v{}".format)
def version(request):
    return request.param


def delete_kinds(java, table):
    return {kind for file in java.files(table) for kind in file["deletes"]}


def check(serac, spark, table, expected):
    """The counts and bounds in manifests still include the deleted rows."""
    ids = [row["id"] for row in expected]
    assert serac.read(table) == spark.read(table) == expected
    assert serac.read(table, "count(*) AS n") == [{"n": len(ids)}]
    assert serac.read(table, "min(id) AS a, max(id) AS b") == [{"a": min(ids), "b": max(ids)}]


@pytest.mark.parametrize(
    "version, granularity, kind",
    [(2, "file", "PARQUET"), (2, "partition", "PARQUET"), (3, "file", "PUFFIN")],
)
def test_deletes_by_position(serac, spark, java, version, granularity, kind, warehouse, table):
    properties = MERGE_ON_READ | {"write.delete.granularity": granularity}
    serac.create(table, SIMPLE, version, BY_NAME, properties)
    serac.append(table, simple_rows(*range(12)))
    spark.append(table, simple_rows(*range(12, 24)))
    spark.sql(f"DELETE FROM {table} WHERE id IN (0, 4, 15, 23)")
    after_first = metadata(warehouse, table)["current-snapshot-id"]
    spark.sql(f"DELETE FROM {table} WHERE id IN (3, 16)")
    spark.sql(f"UPDATE {table} SET id = 21 + id WHERE id IN (2, 9)")
    assert delete_kinds(java, table) == {f"POSITION_DELETES {kind}"}
    check(serac, spark, table, simple_rows(*sorted({*range(24), 30} - {0, 4, 15, 3, 16, 2, 9})))
    earlier = simple_rows(*sorted(set(range(24)) - {0, 4, 15, 23}))
    assert serac.read(table, clause=f"VERSION AS OF {after_first}") == earlier


@pytest.mark.parametrize("writer", ["serac", "spark"], indirect=True)
def test_positions_count_skipped_row_groups_and_pages(writer, serac, spark, version, table):
    sizes = {"write.parquet.row-group-size-bytes": "100000", "write.parquet.page-row-limit": "500"}
    writer.create(table, SIMPLE, version, properties=MERGE_ON_READ | sizes)
    writer.sql(
        f"INSERT INTO {table} SELECT CAST(id AS int), md5(CAST(id AS string)) "
        "FROM range(100000) AS numbers(id)"
    )
    spark.sql(f"DELETE FROM {table} WHERE id % 7 = 0 OR id BETWEEN 20000 AND 90000")
    live = [id_ for id_ in range(100_000) if id_ % 7 and not 20_000 <= id_ <= 90_000]
    for low, high in ((0, 99_999), (19_990, 20_010), (89_990, 90_010), (99_995, 99_995)):
        found = serac.read(table, "id", f"WHERE id BETWEEN {low} AND {high}")
        assert [row["id"] for row in found] == [id_ for id_ in live if low <= id_ <= high]


def test_a_deletion_vector_replaces_older_position_deletes(serac, spark, java, table):
    serac.create(
        table, SIMPLE, 2, properties=MERGE_ON_READ | {"write.delete.granularity": "partition"}
    )
    serac.append(table, simple_rows(0, 1, 2))
    serac.append(table, simple_rows(3, 4, 5))
    spark.sql(f"DELETE FROM {table} WHERE id IN (0, 5)")
    spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    spark.sql(f"DELETE FROM {table} WHERE id = 1")
    serac.append(table, simple_rows(6))
    assert delete_kinds(java, table) == {"POSITION_DELETES PARQUET", "POSITION_DELETES PUFFIN"}
    check(serac, spark, table, simple_rows(2, 3, 4, 6))


def test_copy_on_write_deletes(serac, spark, pyiceberg, table):
    serac.create(table, SIMPLE, 2, BY_NAME, {"commit.manifest.min-count-to-merge": "2"})
    serac.append(table, simple_rows(*range(9)))
    spark.sql(f"DELETE FROM {table} WHERE name = 'name 0' OR id = 1")
    pyiceberg.load(table).delete("id = 8")
    check(serac, spark, table, simple_rows(2, 4, 5, 7))
    serac.append(table, simple_rows(9))
    check(serac, spark, table, simple_rows(2, 4, 5, 7, 9))


def test_equality_deletes_apply_only_to_older_rows(serac, spark, java, version, table):
    serac.create(table, SIMPLE, version)
    serac.append(table, simple_rows(0, 1, 2, 3, 9))
    java.upsert(table, [{"id": 0}, {"id": 1}, {"id": 2}, {"id": 9}], [{"id": 1, "name": "new"}])
    serac.append(table, simple_rows(2))
    assert delete_kinds(java, table) == {"EQUALITY_DELETES PARQUET"}
    check(serac, spark, table, [{"id": 1, "name": "new"}, *simple_rows(2, 3)])
    assert serac.read(table, "name", "WHERE name = 'name 0'") == [{"name": "name 0"}]


def test_equality_deletes_of_nulls_and_of_several_columns(serac, spark, java, version, table):
    serac.create(table, struct_of(id="int", k="string", s=struct_of(n="int")), version)
    pairs = [("a", 1), ("a", 2), (None, 1), (None, None), ("b", None), ("", 0), ("c", 7)]
    rows = [{"id": id_, "k": k, "s": {"n": n}} for id_, (k, n) in enumerate(pairs)]
    serac.append(table, rows)
    java.upsert(table, [{"k": "a", "s": {"n": 1}}, {"k": None, "s": {"n": None}}])
    check(serac, spark, table, [rows[id_] for id_ in (1, 2, 4, 5, 6)])
    java.upsert(table, [{"k": None}])
    java.upsert(table, [{"s": {"n": 7}}])
    assert serac.read(table) == java.read(table) == [rows[id_] for id_ in (1, 4, 5)]


def test_equality_deletes_on_every_type(serac, java, new_table):
    types = [type_ for type_ in types_of(3) if type_ not in ("float", "double", "unknown")]
    rows = rows_of(types)
    for names in [[column_name(type_) for type_ in types], *([column_name(t)] for t in types[1:])]:
        java.create(table := new_table(), schema_of(types), 3)
        java.append(table, rows)
        java.upsert(table, [{name: rows[id_][name] for name in names} for id_ in (0, 2, 6, 7)])
        assert serac.read(table, "id") == [{"id": id_} for id_ in (1, 3, 4, 5)], names


def test_equality_deletes_stay_in_their_partition_unless_global(serac, spark, java, version, table):
    serac.create(table, struct_of(id="int", name="string", k="int"), version)
    spark.sql(f"ALTER TABLE {table} ADD PARTITION FIELD name")
    rows = [row | {"k": row["id"] // 3} for row in simple_rows(*range(9))]
    serac.append(table, rows)
    java.upsert(table, [{"k": 0}], partition={"name": "name 1"})
    java.upsert(table, [{"k": 2}])
    check(serac, spark, table, [rows[id_] for id_ in (0, 2, 3, 4, 5)])


def test_equality_deletes_outlive_changes_to_their_column(serac, java, version, table):
    serac.create(table, struct_of(id="int", k="int", gone="string"), version)
    serac.append(table, [{"id": n, "k": n, "gone": str(n)} for n in range(4)])
    java.upsert(table, [{"k": 0}])
    java.upsert(table, [{"gone": "1"}])
    change = java.load(table).updateSchema().deleteColumn("gone").renameColumn("k", "key")
    change.updateColumn("k", java.type_of("long")).commit()
    java.upsert(table, [{"key": 2}])
    assert serac.read(table) == [{"id": 3, "key": 3}]


def test_merging_manifests_keeps_sequence_numbers(serac, spark, java, version, table):
    def sequence_numbers():
        return {file["location"]: file["sequence_numbers"] for file in java.files(table)}

    serac.create(table, SIMPLE, version, properties=MERGE_ON_READ)
    serac.append(table, simple_rows(0, 1, 2, 3))
    java.upsert(table, [{"id": 1}, {"id": 5}])
    serac.append(table, simple_rows(4, 5, 6))
    spark.sql(f"DELETE FROM {table} WHERE id IN (2, 6)")
    java.upsert(table, [{"id": 3}, {"id": 7}], simple_rows(3))
    before = sequence_numbers()

    serac.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '2')")
    serac.append(table, simple_rows(7))
    loaded = java.load(table)
    assert loaded.currentSnapshot().dataManifests(loaded.io()).size() <= 2
    assert before.items() <= sequence_numbers().items()
    check(serac, spark, table, simple_rows(0, 3, 4, 5, 7))
    summary = loaded.currentSnapshot().summary()
    assert (summary["total-position-deletes"], summary["total-equality-deletes"]) == ("2", "4")
