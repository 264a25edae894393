"""Every metadata table has Spark's columns and rows."""

import json

import pytest

from tests.interop.model import struct_of
from tests.interop.samples import simple_rows
from tests.interop.warehouse import metadata

NAMES = [
    "snapshots",
    "history",
    "refs",
    "metadata_log_entries",
    "manifests",
    "files",
    "data_files",
    "delete_files",
    "entries",
    "partitions",
    "position_deletes",
    "all_manifests",
    "all_files",
    "all_data_files",
    "all_delete_files",
    "all_entries",
]
SCHEMA = struct_of(id="int", name="string", at="timestamptz", s=struct_of(x="double"))


def rows(*ids):
    return [
        row
        | {"at": f"1969-12-3{row['id'] % 2}T12:00:00", "s": {"x": ["nan", "1.5"][row["id"] % 2]}}
        for row in simple_rows(*ids)
    ]


@pytest.fixture(scope="module", params=["empty", "v1", "v2", "v3"])
def eventful_table(request, serac, spark, java, warehouse, new_table):
    """Version 1 stays unpartitioned. The others get three specs and both kinds of delete."""
    table = new_table()
    if request.param == "empty":
        serac.create(table, SCHEMA, 2, [("day", "at")])
        return table
    version = int(request.param[1])
    serac.create(table, SCHEMA, version, properties={"commit.manifest.min-count-to-merge": "3"})
    serac.append(table, rows(0, 1, 2))
    first = metadata(warehouse, table)["current-snapshot-id"]
    spark.append(table, rows(3))
    spark.sql(f"ALTER TABLE {table} CREATE TAG undone RETAIN 7 DAYS")
    spark.sql(f"CALL system.rollback_to_snapshot('{table}', {first})")
    serac.append(table, rows(4, 5))
    spark.sql(f"DELETE FROM {table} WHERE id = 4")
    if version > 1:
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
        spark.sql(f"ALTER TABLE {table} ADD PARTITION FIELD day(at)")
        serac.append(table, rows(6, 7, 8))
        spark.sql(f"ALTER TABLE {table} ADD PARTITION FIELD name")
        serac.append(table, rows(9, 10, 15))
        java.upsert(table, [{"id": 1}])
        spark.sql(f"DELETE FROM {table} WHERE id IN (0, 6, 9)")
    spark.sql(f"ALTER TABLE {table} CREATE BRANCH b WITH SNAPSHOT RETENTION 3 SNAPSHOTS")
    serac.append(table, rows(11))
    return table


def without_empty_counts(row):
    """Serac shows NULL for a file that counts no NaNs, where Java may have written an empty map."""
    file = row.get("data_file", row)
    if file.get("nan_value_counts") == []:
        file["nan_value_counts"] = None
    return row


def names_in(type_):
    """The names of the fields at every depth, in order."""
    if isinstance(type_, dict):
        return [(name, names_in(value)) for name, value in type_.items()]
    return None


@pytest.mark.parametrize("name", NAMES)
def test_metadata_table(serac, spark, java, eventful_table, name):
    table = f"{eventful_table}.{name}"
    schema = json.loads(java.api.SchemaParser.toJson(java.load(table).schema()))
    described = [next(iter(row.values())) for row in serac.sql(f"DESCRIBE SELECT * FROM {table}")]
    assert described == spark.session.table(table).columns

    def in_order(found):
        return sorted(found, key=lambda row: json.dumps(row, sort_keys=True))

    ours = in_order(serac.query(f"SELECT * FROM {table}", schema))
    theirs = in_order(map(without_empty_counts, spark.sql(f"SELECT * FROM {table}")))
    assert ours == theirs
    assert list(map(names_in, ours)) == list(map(names_in, theirs))
