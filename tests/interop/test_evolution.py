"""A peer changes the schema or the partitioning; Serac reads the old files and writes new ones."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import LongType, StringType

from tests.interop.model import list_of, map_of, struct_of
from tests.interop.samples import SIMPLE, VALUES, column_name, simple_rows, types_of
from tests.interop.warehouse import metadata


def alter(spark, table, *changes):
    for change in changes:
        spark.sql(f"ALTER TABLE {table} {change}")


def check(readers, table, rows, matches):
    for reader in readers:
        assert reader.read(table) == rows
        assert reader.matching_ids(table, list(matches)) == matches


def test_columns_renamed_moved_dropped_and_added_again(serac, spark, version, warehouse, table):
    serac.create(table, struct_of(id="int", a="string", b="string", c="string"), version)
    old = {"id": 1, "a": "a", "b": "b", "c": "c"}
    serac.append(table, [old])
    snapshot = metadata(warehouse, table)["current-snapshot-id"]
    swap = ["RENAME COLUMN a TO x", "RENAME COLUMN b TO a", "RENAME COLUMN x TO b"]
    alter(spark, table, *swap, "DROP COLUMN c", "ADD COLUMN c string FIRST")
    new = {"c": "c", "id": 2, "b": "b", "a": "a"}
    serac.append(table, [new])
    matches = {("c", "=", "c"): [2], ("c", "IS NULL", None): [1], ("a", "=", "b"): [1]}
    check([serac, spark], table, [{"c": None, "id": 1, "b": "a", "a": "b"}, new], matches)
    assert list(serac.read(table)[0]) == list(new)
    assert serac.read(table, clause=f"VERSION AS OF {snapshot}") == [old]


def test_nested_fields_changed(serac, spark, table):
    pair = struct_of(a="int", b="string")
    serac.create(
        table,
        struct_of(
            id="int", s=pair, l=list_of(pair), m=map_of("string", pair), o=struct_of(x="int")
        ),
    )
    old = {"a": 1, "b": "b"}
    serac.append(
        table,
        [
            {"id": 1, "s": old, "l": [old, None], "m": [["k", old]], "o": {"x": 1}},
            {"id": 2, "s": None, "l": None, "m": None, "o": None},
        ],
    )
    for path in ("s", "l.element", "m.value"):
        changes = [f"DROP COLUMN {path}.b", f"ADD COLUMN {path}.b string"]
        changes += [f"ALTER COLUMN {path}.a TYPE bigint", f"RENAME COLUMN {path}.a TO z"]
        alter(spark, table, *changes)
    alter(spark, table, "ADD COLUMN o.y int", "DROP COLUMN o.x")
    was, new = {"z": 1, "b": None}, {"z": 2**40, "b": "b"}
    rows = [
        {"id": 1, "s": was, "l": [was, None], "m": [["k", was]], "o": {"y": None}},
        {"id": 2, "s": None, "l": None, "m": None, "o": None},
        {"id": 3, "s": new, "l": [new], "m": [["k", new]], "o": {"y": 3}},
    ]
    serac.append(table, rows[2:])
    check([serac], table, rows, {("s.z", "=", 1): [1], ("s.b", "IS NULL", None): [1, 2]})
    assert spark.read(table, clause="WHERE id = 3") == rows[2:]


@pytest.mark.parametrize("transform", [None, "identity", "bucket[4]", "truncate[10]"])
def test_promoted_types_keep_their_bounds_and_partitions(serac, spark, transform, table):
    sources = ["i", "d", *["f"] * (transform == "identity")]
    fields = [(transform, source) for source in sources if transform]
    schema = struct_of(id="int", i="int", f="float", d="decimal(9,2)")
    serac.create(table, schema, 2, fields, {"commit.manifest.min-count-to-merge": "3"})
    rows = [
        {"id": 1, "i": -5, "f": "-1.5", "d": "-1.28"},
        {"id": 2, "i": 7, "f": "2.5", "d": "9.99"},
        {"id": 3, "i": 2**40, "f": "0.1", "d": "123456789012345678901.00"},
    ]
    serac.append(table, rows[:1])
    spark.append(table, rows[1:2])
    types = {"i": "bigint", "f": "double", "d": "decimal(30, 2)"}
    alter(spark, table, *(f"ALTER COLUMN {name} TYPE {type_}" for name, type_ in types.items()))
    matches = {(name, "=", row[name]): [row["id"]] for row in rows for name in types}
    check(
        [serac], table, rows[:2], {test: [n for n in ids if n < 3] for test, ids in matches.items()}
    )
    serac.append(table, rows[2:])
    check([serac, spark], table, rows, matches | {("i", "<", 2**33): [1, 2]})


def test_changes_by_pyiceberg(serac, pyiceberg, table):
    serac.create(table, SIMPLE)
    serac.append(table, simple_rows(1))
    loaded = pyiceberg.load(table)
    with loaded.update_schema() as change:
        change.rename_column("name", "label").update_column("id", LongType())
        change.add_column("city", StringType())
    loaded.update_spec().add_identity("city").commit()
    rows = [{"id": 1, "label": "name 1", "city": None}, {"id": 2**40, "label": "x", "city": "Oslo"}]
    serac.append(table, rows[1:])
    check([serac, pyiceberg], table, rows, {("city", "=", "Oslo"): [2**40], ("id", "<", 2): [1]})


def test_defaults_of_every_type(serac, java, table):
    serac.create(table, struct_of(id="int"), 3)
    serac.append(table, [{"id": 1}])
    types = [type_ for type_ in types_of(3) if type_ != "unknown"]
    change = java.load(table).updateSchema()
    for type_ in types:
        change.addColumn(
            column_name(type_), java.type_of(type_), java.literal(type_, VALUES[type_][2])
        )
    change.commit()
    change = java.load(table).updateSchema()
    for type_ in types:
        change.updateColumnDefault(column_name(type_), java.literal(type_, VALUES[type_][4]))
    change.commit()

    initial, written = ({column_name(t): VALUES[t][index] for t in types} for index in (2, 4))
    rows = [{"id": 1} | initial, {"id": 2} | written, {"id": 3} | dict.fromkeys(initial)]
    serac.append(table, [{"id": 2}])
    serac.append(table, rows[2:])
    matches = {(name, "=", value): [1] for name, value in initial.items()}
    check([serac], table, rows, matches | {(name, "IS NULL", None): [3] for name in initial})
    assert java.read(table) == rows


def test_a_default_that_serac_declares(serac, java, warehouse, table):
    serac.sql(
        f"CREATE TABLE {table} (id int, country string DEFAULT 'US', "
        "since date DEFAULT DATE '1969-12-31') "
        f"TBLPROPERTIES ('format-version' = '3'); INSERT INTO {table} (id) VALUES (1)"
    )
    schema = java.load(table).schema()
    assert [schema.findField(name).writeDefault() for name in ("country", "since")] == ["US", -1]
    assert java.read(table) == [{"id": 1, "country": "US", "since": "1969-12-31"}]


def test_partitioning_changed(serac, spark, java, version, warehouse, table):
    """Version 1 keeps each dropped field, as a void one."""
    schema = struct_of(id="int", name="string", at="timestamp")
    serac.create(table, schema, version, properties={"commit.manifest.min-count-to-merge": "2"})
    rows = [
        row | {"at": f"1969-12-{28 + row['id'] % 4}T23:00:00"} for row in simple_rows(*range(15))
    ]
    changes = [
        "ADD PARTITION FIELD month(at)",
        "ADD PARTITION FIELD name",
        "REPLACE PARTITION FIELD at_month WITH day(at)",
        "DROP PARTITION FIELD name",
    ]
    serac.append(table, rows[:3])
    for turn, change in enumerate(changes, 1):
        alter(spark, table, change)
        serac.append(table, rows[3 * turn : 3 * turn + 2])
        (spark if turn % 2 else serac).append(table, rows[3 * turn + 2 : 3 * turn + 3])
    transforms = [
        f["transform"] for f in metadata(warehouse, table)["partition-specs"][-1]["fields"]
    ]
    assert transforms == (["void", "void", "day"] if version == 1 else ["day"])
    matches = {
        ("name", "=", "name 1"): [1, 4, 7, 10, 13],
        ("name", "IS NULL", None): [],
        ("at", ">=", "1969-12-31T00:00:00"): [3, 7, 11],
    }
    check([serac, spark, java], table, rows, matches)


@pytest.mark.parametrize("version", [2, 3])
def test_a_dropped_partition_source(serac, spark, version, table):
    fields = [("identity", "name"), ("bucket[2]", "id")]
    serac.create(table, SIMPLE, version, fields, {"commit.manifest.min-count-to-merge": "2"})
    serac.append(table, simple_rows(1, 2))
    spark.append(table, simple_rows(3))
    alter(spark, table, "DROP PARTITION FIELD name", "DROP COLUMN name")
    serac.append(table, [{"id": 4}])
    serac.append(table, [{"id": 5}])
    check([serac, spark], table, [{"id": id_} for id_ in range(1, 6)], {("id", "=", 2): [2]})
    assert serac.sql(f"SELECT sum(record_count)::int AS n FROM {table}.files") == [{"n": 5}]


@pytest.mark.parametrize("importer", ["spark", "pyiceberg"])
def test_files_without_field_ids_read_by_name(serac, spark, pyiceberg, importer, table, tmp_path):
    pair = struct_of(a="long", b="string")
    serac.create(table, struct_of(id="long", s=pair, l=list_of(pair), m=map_of("string", pair)))
    value, arrow_pair = {"b": "x", "a": 1}, pa.struct({"b": pa.string(), "a": pa.int64()})
    columns = {
        "m": pa.array([[("k", value)], None], pa.map_(pa.string(), arrow_pair)),
        "l": pa.array([[value, None], []], pa.list_(arrow_pair)),
        "s": pa.array([value, None], arrow_pair),
        "id": [1, 2],
    }
    pq.write_table(pa.table(columns), tmp_path / "plain.parquet")
    if importer == "spark":
        spark.sql(f"CALL system.add_files('{table}', '`parquet`.`{tmp_path}`')")
    else:
        pyiceberg.load(table).add_files([str(tmp_path / "plain.parquet")])
    alter(spark, table, "RENAME COLUMN s TO t", "RENAME COLUMN t.a TO z", "ADD COLUMN n int")
    rows = [
        {"id": 1, "t": {"z": 1, "b": "x"}, "l": [value, None], "m": [["k", value]], "n": None},
        {"id": 2, "t": None, "l": [], "m": None, "n": None},
    ]
    check([serac], table, rows, {("t.z", "=", 1): [1], ("id", ">=", 2): [2]})


def test_imported_hive_files_take_partition_values_from_the_manifest(serac, spark, table, tmp_path):
    rows = [{"id": 1, "name": "a/b", "n": 5}, {"id": 2, "name": None, "n": -1}]
    source = spark.session.createDataFrame(
        [tuple(row.values()) for row in rows], "id int, name string, n int"
    )
    source.write.partitionBy("name", "n").parquet(str(tmp_path / "hive"))
    fields = [("identity", "name"), ("identity", "n")]
    serac.create(table, struct_of(id="int", name="string", n="int"), 2, fields)
    spark.sql(f"CALL system.add_files('{table}', '`parquet`.`{tmp_path}/hive`')")
    check([spark, serac], table, rows, {("n", "<", 0): [2], ("name", "=", "a/b"): [1]})
