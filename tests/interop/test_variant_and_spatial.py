"""Variants, shredded or not, and shapes. VariantPeer.java describes the form of the former."""

import json
import struct
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.interop.model import columns

VERSION_3 = "TBLPROPERTIES ('format-version' = '3')"
PRIMITIVES = [
    "BOOLEAN_TRUE true",
    "INT8 -128",
    "INT16 1",
    "INT32 1",
    "INT64 1",
    "FLOAT 0.1",
    "DOUBLE -0.0",
    "DECIMAL4 -1.50",
    "DECIMAL8 1234567890.12",
    "DECIMAL16 -12345678901234567890.123456789012345678",
    "DATE -1",
    "TIME 86399999999",
    "TIMESTAMPTZ -1",
    "TIMESTAMPNTZ 1",
    "TIMESTAMPTZ_NANOS -1",
    "TIMESTAMPNTZ_NANOS 1",
    "BINARY 00ff",
    "STRING " + "é" * 40,
    "UUID f0112233-4455-6677-8899-aabbccddeeff",
]
EVERY_TYPE = {value.split()[0].lower(): value for value in PRIMITIVES}
DOCUMENT = EVERY_TYPE | {"in": {"list": [{"a": "INT8 1"}, {"a": "INT8 2"}]}}
VARIANTS = [
    DOCUMENT,
    dict(zip(EVERY_TYPE, reversed(PRIMITIVES), strict=True)) | {"other": "NULL null"},
    {"in": {"list": ["NULL null", {"a": "STRING x", "b": []}, {}], "A": "BOOLEAN_FALSE false"}},
    {"in": {"list": []}, "int8": "NULL null"},
    {},
    ["DECIMAL16 1.5", "DECIMAL4 1E-20", "DECIMAL4 2000000000"],
    "NULL null",
    None,
    *PRIMITIVES,
]
ROWS = [{"id": number, "v": variant} for number, variant in enumerate(VARIANTS)]
FORMATS = ["parquet", "orc", "avro"]


def raw_rows(java, table):
    text = java.peer.read(java.load(table), java.api.expressions.Expressions.alwaysTrue())
    return sorted(json.loads(text), key=lambda row: row["id"])


def create(java, table, types, file_format="parquet"):
    schema = columns({"id": "int"} | types)
    java.create(table, schema, 3, properties={"write.format.default": file_format})


def check_every_path_keeps(serac, java, table, rows):
    """Through a rewrite of the files, and then through the query engine."""
    serac.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert raw_rows(java, table) == rows
    serac.sql(f"UPDATE {table} SET id = id + 0")
    assert raw_rows(java, table) == rows
    assert serac.program.run("verify", table, "--deep").returncode == 0


@pytest.mark.parametrize("file_format", FORMATS)
def test_variants_of_every_type_go_both_ways(serac, java, table, file_format):
    # Java reads variants in ORC, but its generic writer refuses them.
    create(java, table, {"v": "variant"}, file_format.replace("orc", "parquet"))
    java.append(table, ROWS)
    serac.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.format.default' = '{file_format}')")
    assert serac.program.run("verify", table, "--deep").returncode == 0
    check_every_path_keeps(serac, java, table, ROWS)


@pytest.mark.parametrize("model", [DOCUMENT, ["DECIMAL16 1.5"], "INT8 1"], ids=type)
def test_shredded_variants_are_put_together(serac, java, table, model):
    create(java, table, {"v": "variant"})
    java.jvm.VariantPeer.appendShredded(java.load(table), json.dumps(ROWS), json.dumps(model))
    [file] = java.files(table)
    assert "typed_value" in str(pq.read_metadata(file["location"].removeprefix("file://")).schema)
    check_every_path_keeps(serac, java, table, ROWS)


def test_bounds_of_variants_survive_and_prune_nothing(serac, java, table):
    create(java, table, {"v": "variant"})
    for number in (1, 2):
        rows = [{"id": number, "v": {"a": f"INT8 {number}"}}]
        java.jvm.VariantPeer.appendShredded(java.load(table), json.dumps(rows), '{"a": "INT8 0"}')

    def bounds():
        return sorted((f["lower_bounds"]["v"], f["upper_bounds"]["v"]) for f in java.files(table))

    before = bounds()
    assert serac.program.tuples(f"CALL system.rewrite_manifests('{table}')") == [(2, 1)]
    assert bounds() == before
    assert serac.program.tuples(f"SELECT id FROM {table} WHERE v.a::int = 2") == [(2,)]
    assert len(serac.program.sql(f"FROM {table}.files")) == 2


@pytest.mark.parametrize("shreds", ["false", "true"])
def test_json_is_the_same_to_spark(serac, spark, table, shreds):
    spark.sql(
        f"CREATE TABLE {table} (id int, v variant, s struct<l: array<variant>>) "
        f"TBLPROPERTIES ('format-version' = 3, 'write.parquet.shred-variants' = {shreds})"
    )
    document = {f"k{n}": [n, {"x": "é"}] for n in range(40)} | {"d": 1.5, "n": None}
    text = json.dumps(document, ensure_ascii=False)
    parsed = f"parse_json('{text}')"
    spark.sql(f"INSERT INTO {table} VALUES (1, {parsed}, named_struct('l', array({parsed}, NULL)))")
    [file] = serac.program.tuples(f"SELECT file_path FROM {table}.files")
    stored = str(pq.read_metadata(Path(file[0].removeprefix("file://"))).schema)
    assert ("typed_value" in stored) == (shreds == "true")
    serac.sql(f"INSERT INTO {table} VALUES (2, '{text}'::JSON, {{l: ['{text}'::JSON, NULL]}})")

    nested = {"l": [document, None]}
    assert serac.program.tuples(f"SELECT v, s FROM {table}") == [(document, nested)] * 2
    found = spark.read(
        table,
        "id, to_json(v) AS v, to_json(s) AS s, variant_get(v, '$.k37[0]', 'int') AS k, "
        "schema_of_variant(v) AS types",
    )
    assert [(json.loads(r["v"]), json.loads(r["s"]), r["k"]) for r in found] == [
        (document, nested, 37)
    ] * 2
    assert found[0]["types"] == found[1]["types"]


def point(x, y, order="<"):
    return struct.pack(f"{order}bIdd", order == "<", 1, x, y).hex()


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_shapes_go_both_ways(serac, java, table, file_format):
    types = {"g": "geometry(EPSG:3857)", "p": "geography(OGC:CRS84, karney)"}
    create(java, table, types, file_format)
    java.append(table, [{"id": 1, "g": point(1, 2, ">"), "p": None}])
    serac.sql(
        f"INSERT INTO {table} VALUES (2, 'POINT (3 4)', 'POINT (179 1)'), "
        "(3, 'POINT (5 -6)', 'POINT (-179 2)')"
    )
    found = serac.program.tuples(f"SELECT g FROM {table} WHERE bbox_intersects(g, 0, 0, 2, 2)")
    assert found == [("POINT (1 2)",)]
    assert raw_rows(java, table)[1:] == [
        {"id": 2, "g": point(3, 4), "p": point(179, 1)},
        {"id": 3, "g": point(5, -6), "p": point(-179, 2)},
    ]

    [file] = (file for file in java.files(table) if file["record_count"] == 2)

    def corner(bounds, column):
        stored = java.jvm.java.nio.ByteBuffer.wrap(bytes.fromhex(file[bounds][column]))
        bound = java.api.types.Conversions.fromByteBuffer(java.type_of(types[column]), stored)
        return bound.x(), bound.y()

    assert [corner(b, c) for c in "gp" for b in ("lower_bounds", "upper_bounds")] == [
        (3, -6),
        (5, 4),
        (179, 1),
        (-179, 2),
    ]
    assert serac.program.run("verify", table, "--deep").returncode == 0
    if file_format == "parquet":
        schema = str(pq.read_metadata(file["location"].removeprefix("file://")).schema)
        assert "Geometry(crs=EPSG:3857)" in schema
        assert "algorithm=karney" in schema


def test_spark_reads_and_writes_shapes(serac, spark, table):
    spark.sql("SET spark.sql.geospatial.enabled = true")
    serac.sql(f"CREATE TABLE {table} (id int, g geometry, p geography) {VERSION_3}")
    serac.sql(f"INSERT INTO {table} VALUES (1, 'POINT (1 2)', 'POINT (1 2)')")
    spark.sql(f"INSERT INTO {table} SELECT 2, g, p FROM {table}")
    wkb = "lower(hex(st_asbinary(g))) AS g, lower(hex(st_asbinary(p))) AS p"
    assert spark.read(table, f"id, {wkb}") == [
        {"id": id_, "g": point(1, 2), "p": point(1, 2)} for id_ in (1, 2)
    ]
    assert serac.program.tuples(f"SELECT g, p FROM {table}") == [("POINT (1 2)",) * 2] * 2
    assert spark.read(f"{table}.files", "record_count AS id") == [{"id": 1}] * 2


def test_java_reads_promoted_dates_once_they_are_rewritten(serac, java, table):
    create(java, table, {"d": "date"})
    java.append(table, [{"id": 1, "d": "2026-03-01"}])
    serac.sql(
        f"ALTER TABLE {table} SET TBLPROPERTIES ('serac.allow-date-promotion' = 'true'); "
        f"ALTER TABLE {table} ALTER d TYPE timestamp"
    )
    condition = ("d", ">=", "2026-01-01T00:00:00")
    # Why the property is asked for. Once Java finds the row, it can go.
    assert java.matching_ids(table, [condition]) == {condition: []}
    serac.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert java.matching_ids(table, [condition]) == {condition: [1]}
