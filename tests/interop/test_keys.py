"""Spark and Java read the library's upserts and equality deletes, made by examples/keys.cpp."""

import subprocess

import pytest

from tests.interop.model import columns, field_types
from tests.interop.samples import MERGE_ON_READ, rows_of, schema_of, types_of
from tests.interop.warehouse import current_schema

SCHEMA = columns({"id": "int", "name": "string", "s": columns({"n": "int"})}, required={"id"})


def apply_query(serac, verb, table, query):
    example = serac.program.program.with_name("example_keys")
    subprocess.run([example, verb, table, query], cwd=serac.warehouse.parent, check=True)


def by_key(serac, verb, table, rows):
    types = field_types(current_schema(serac.warehouse, table))
    selects = (
        "SELECT " + ", ".join(f"{serac.literal(types[n], v)} AS {n}" for n, v in row.items())
        for row in rows
    )
    apply_query(serac, verb, table, " UNION ALL ".join(selects))


def row(id_, name):
    return {"id": id_, "name": name, "s": {"n": 10 * id_}}


@pytest.mark.parametrize("version, modes", [(2, {}), (3, MERGE_ON_READ)], ids=["v2", "v3"])
def test_in_turns_with_spark(serac, spark, java, version, modes, table):
    def check(*rows):
        assert spark.read(table) == java.read(table) == serac.read(table) == list(rows)
        if version == 3:
            # Java misapplies a nested key that is not selected.
            lineage = "*, _row_id, _last_updated_sequence_number"
            assert serac.read(table, lineage) == spark.read(table, lineage)

    serac.create(table, SCHEMA, version, [("identity", "name")], modes)
    spark.sql(f"ALTER TABLE {table} SET IDENTIFIER FIELDS id")
    spark.append(table, [row(id_, ["a", "b", None][id_ % 3]) for id_ in range(9)])
    by_key(serac, "delete", table, [{"id": 0, "name": "a"}, {"id": 2, "name": None}])
    by_key(serac, "delete", table, [{"id": 1}, {"id": 3}, {"id": 9}])
    by_key(serac, "delete", table, [{"s": {"n": 80}}])
    assert {kind for file in java.files(table) for kind in file["deletes"]} == {
        "EQUALITY_DELETES PARQUET"
    }
    check(row(4, "b"), row(5, None), row(6, "a"), row(7, "b"))

    spark.sql(f"UPDATE {table} SET name = 'c' WHERE id IN (1, 4)")
    by_key(serac, "upsert", table, [row(3, "again"), row(4, "d"), row(5, "a")])
    check(row(3, "again"), row(4, "d"), row(5, "a"), row(6, "a"), row(7, "b"))

    by_key(serac, "delete", table, [{"name": "a"}])
    spark.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    spark.append(table, [row(9, "a")])
    serac.sql(f"DELETE FROM {table} WHERE id = 7")
    check(row(3, "again"), row(4, "d"), row(9, "a"))


def test_keys_of_every_type(serac, java, table):
    types = [type_ for type_ in types_of(3) if type_ not in ("float", "double", "unknown")]
    rows = rows_of(types)
    serac.create(table, schema_of(types), 3)
    java.append(table, rows)
    # Java matches no key of type fixed, not even its own.
    keys = f"SELECT * EXCLUDE (id, c_fixed_3, c_uuid) FROM {table} WHERE id IN (0, 2, 7)"
    apply_query(serac, "delete", table, keys)
    # Java takes the bounds of these two as reversed. Without the setting they would come as text.
    uuids = f"SELECT c_uuid FROM {table} WHERE id IN (3, 4)"
    apply_query(serac, "delete", table, f"SET arrow_lossless_conversion = true; {uuids}")
    assert java.read(table) == serac.read(table) == [rows[id_] for id_ in (1, 5, 6)]
