"""ORC and Avro data and delete files, in both directions."""

import json
import subprocess

import pytest

from tests.interop.directions import both_ways
from tests.interop.samples import (
    MERGE_ON_READ,
    NESTED,
    NESTED_ROWS,
    SIMPLE,
    expected_matches,
    rows_of,
    schema_of,
    simple_rows,
    types_of,
)

each_format = pytest.mark.parametrize("format_", ["orc", "avro"])


def storable_rows(types):
    """In ORC, Java changes a time in the last second before 1970, and Serac refuses it."""
    text = json.dumps(rows_of(types))
    return json.loads(text.replace("1969-12-31T23:59:59.9", "1969-12-31T23:59:58.9"))


def endings(java, table):
    return {file["location"].rsplit(".", 1)[1] for file in java.files(table)}


@each_format
@both_ways(peers=["spark", "java"], versions=[3])
def test_every_type(writer, reader, version, format_, java, table):
    types = types_of(version, writer, reader)
    rows = storable_rows(types) if format_ == "orc" else rows_of(types)
    rows = [row | NESTED_ROWS[row["id"] % 4] for row in rows]
    schema = schema_of(types)
    schema["fields"] += NESTED["fields"]
    writer.create(table, schema, version, properties={"write.format.default": format_})
    writer.append(table, rows)
    assert endings(java, table) == {format_}
    assert reader.read(table) == rows


@pytest.mark.parametrize(
    "writer, reader, format_",
    [("serac", "spark", "orc"), ("spark", "serac", "orc"), ("serac", "java", "avro")],
    indirect=["writer", "reader"],
)
def test_filters_use_the_other_engines_statistics(writer, reader, format_, table):
    """In ORC, those of stripes and bloom filters too."""
    types = types_of(2, writer, reader)
    properties = {"write.format.default": format_, "write.orc.bloom.filter.columns": "*"}
    writer.create(table, schema_of(types), 2, [("truncate[4]", "id")], properties)
    writer.append(table, storable_rows(types))
    expected = expected_matches(reader, types, positions=[4])
    assert reader.matching_ids(table, list(expected)) == expected


def test_every_codec_in_one_table(serac, java, table):
    codecs = [("orc", codec) for codec in ("none", "zlib", "snappy", "lz4", "zstd")]
    codecs += [("avro", codec) for codec in ("uncompressed", "gzip", "snappy", "zstd")]
    serac.create(table, SIMPLE)
    for number, (format_, codec) in enumerate(codecs):
        serac.sql(
            f"ALTER TABLE {table} SET TBLPROPERTIES ('write.format.default' = '{format_}', "
            f"'write.{format_}.compression-codec' = '{codec}'); INSERT INTO {table} "
            f"SELECT range, 'name ' || range % 3 FROM range({number}00, {number}50)"
        )
        java.append(table, simple_rows(*range(number * 100 + 50, number * 100 + 100)))
    assert serac.read(table) == java.read(table) == simple_rows(*range(900))


@each_format
def test_spark_splits_a_large_file_and_deletes_by_position(serac, spark, format_, table):
    properties = {
        "write.format.default": format_,
        "write.orc.stripe-size-bytes": "1000000",
        "read.split.target-size": "300000",
        "read.split.open-file-cost": "1",
    }
    serac.create(table, SIMPLE, 2, properties=MERGE_ON_READ | properties)
    serac.sql(f"INSERT INTO {table} SELECT range, md5(range::text) FROM range(60000)")
    serac.sql(f"DELETE FROM {table} WHERE id % 1000 = 1")
    spark.sql(f"DELETE FROM {table} WHERE id BETWEEN 30000 AND 54321")
    live = [id_ for id_ in range(60_000) if id_ % 1000 != 1 and not 30_000 <= id_ <= 54_321]
    totals = "count(*) AS n, CAST(sum(id) AS bigint) AS total"
    right = "WHERE name = md5(CAST(id AS string))"
    expected = [{"n": len(live), "total": sum(live)}]
    assert serac.read(table, totals, right) == spark.read(table, totals, right) == expected


def test_deletes_in_a_mixed_table(serac, spark, java, table):
    serac.create(table, SIMPLE, 2, properties=MERGE_ON_READ)
    serac.append(table, simple_rows(*range(10)))
    for first, data, deletes in ((10, "orc", "avro"), (20, "avro", "orc")):
        serac.sql(
            f"ALTER TABLE {table} SET TBLPROPERTIES ('write.format.default' = '{data}', "
            f"'write.delete.format.default' = '{deletes}')"
        )
        serac.append(table, simple_rows(*range(first, first + 5)))
        java.append(table, simple_rows(*range(first + 5, first + 10)))
        java.upsert(table, [{"id": first - 1}, {"id": first}])
        keys = [serac.program.program.with_name("example_keys"), "delete", table]
        subprocess.run([*keys, f"SELECT {first + 6} AS id"], cwd=serac.warehouse.parent, check=True)
        serac.sql(f"DELETE FROM {table} WHERE id IN ({first - 8}, {first + 7})")
    assert endings(java, table) == {"parquet", "orc", "avro"}
    assert {kind for file in java.files(table) for kind in file["deletes"]} == {
        f"{content}_DELETES {format_}"
        for content in ("POSITION", "EQUALITY")
        for format_ in ("ORC", "AVRO")
    }
    live = sorted(set(range(30)) - {9, 10, 16, 2, 17, 19, 20, 26, 12, 27})
    assert serac.read(table) == spark.read(table) == simple_rows(*live)


@each_format
def test_files_that_spark_wrote_without_iceberg(serac, spark, format_, table, tmp_path):
    """They have no field ids."""
    query = (
        "SELECT CAST(7 AS tinyint) AS id, 'ab' AS name, "
        "CAST(-1.28 AS decimal(20, 2)) AS price, map('k', array(DATE '1969-12-31')) AS days"
    )
    spark.session.sql(query).write.format(format_).save(str(tmp_path / "rows"))
    spark.sql(
        f"CREATE TABLE {table} (id int, name string, price decimal(20, 2), "
        "days map<string, array<date>>)"
    )
    spark.sql(f"CALL system.add_files('{table}', '`{format_}`.`{tmp_path}/rows`')")
    days = [["k", ["1969-12-31"]]]
    assert serac.read(table) == [{"id": 7, "name": "ab", "price": "-1.28", "days": days}]
