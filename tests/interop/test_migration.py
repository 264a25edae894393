"""Hive folders that Spark and Hadoop wrote have the same rows in Serac and Spark once migrated."""

import pyarrow as pa
import pytest

from tests.interop.model import ordered

ROWS = """
    SELECT CAST(id AS int) AS id, nullif(id * 3000000000, 0) AS big, id / 4 AS half,
      CAST(id * 1.25 AS decimal(7, 2)) AS price, CAST(id * -1e20 AS decimal(30, 3)) AS huge,
      nullif(repeat('é', id), 'é') AS name, CAST(string(id) AS binary) AS bytes, id % 2 = 0 AS even,
      timestamp_micros(id * 400000000123456 - 987654321) AS at,
      array(id, id + 1) AS firm, if(id = 2, NULL, array('a', NULL)) AS loose,
      array(named_struct('x', id)) AS points, map('k', array(id)) AS pairs,
      named_struct('a', nullif(id, 3), 'b', 'text') AS parts,
      if(id = 5, NULL, date '2026-03-01' + CAST(id % 2 AS int)) AS day,
      element_at(array('a/b=c:%20 +', NULL, 'x'), CAST(id % 3 + 1 AS int)) AS place
    FROM range(0, 6, 1, 1)
"""
OLD_PARQUET = {
    "spark.sql.parquet.outputTimestampType": "INT96",
    "spark.sql.parquet.writeLegacyFormat": "true",
}
TEXT_COLUMNS = {
    "id": "int",
    "name": "string",
    "bytes": "binary",
    "half": "double",
    "tags": "array<string>",
    "pairs": "map<string,array<int>>",
    "parts": "struct<a:boolean,b:array<int>>",
}
# Longer than one of Hadoop's compressed blocks.
LONG_TEXT = "é".join(map(str, range(45_000)))
TEXT_ROWS = [
    [1, LONG_TEXT, b"\0\xff", 1e-9, ["a", None, ""], {"k": [1, 2], "n": None}, [True, [3]]],
    [2, "", b"", -0.5, [], {}, [None, []]],
    [3, None, None, None, None, None, None],
    *([n, f"row {n}", b"b", n / 4, ["t"], {"k": [n]}, [False, [n]]] for n in range(4, 12)),
]


def migrate(serac, folder, table, *arguments):
    done = serac.program.run("migrate", folder, "--into", table, "--deep", *arguments)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("form", "settings"),
    [("parquet", OLD_PARQUET), ("orc", {}), ("avro", {})],
    ids=["old parquet", "orc", "avro"],
)
def test_folders_that_spark_wrote(serac, spark, new_table, tmp_path, form, settings):
    rows = spark.session.sql(ROWS)
    expected = ordered(spark.sql(ROWS))
    for key, value in settings.items():
        spark.session.conf.set(key, value)
    try:
        rows.write.format(form).partitionBy("day", "place").save(str(tmp_path / "hive"))
    finally:
        for key in settings:
            spark.session.conf.unset(key)

    adopted, copied = new_table(), new_table()
    migrate(serac, tmp_path / "hive", adopted)
    migrate(serac, tmp_path / "hive", copied, "--rewrite", "--partition-by", "bucket(2, id)")
    for table in (adopted, copied):
        assert serac.read(table) == expected
        assert spark.read(table) == expected
    conditions = [("id", ">=", 4), ("price", "=", "2.50"), ("name", "<", "ééé")]
    conditions += [("big", "IS NULL", None), ("parts.a", "=", 2), ("place", "=", "x")]
    assert list(spark.matching_ids(adopted, conditions).values()) == [
        *([4, 5], [2], [0, 2], [0], [2], [2, 5])
    ]


def test_names_that_differ_between_files(serac, spark, pyiceberg, new_table, tmp_path):
    def write(form, folder, columns):
        spark.session.sql(f"SELECT {columns}").write.format(form).save(str(tmp_path / folder))

    write("orc", "orc/p=1", "1 AS _col0, named_struct('a', 'x') AS _col1")
    write("orc", "orc/p=2", "2L AS id, named_struct('A', 'y') AS S")
    write("parquet", "parquet/p=1", "1 AS id, named_struct('a', 'x') AS s")
    write("parquet", "parquet/p=2", "named_struct('A', 'y') AS S, 2L AS ID")
    expected = [{"id": 1, "s": {"a": "x"}, "p": 1}, {"id": 2, "s": {"a": "y"}, "p": 2}]
    for form, readers in [("orc", [spark]), ("parquet", [spark, pyiceberg])]:
        table = new_table()
        migrate(serac, tmp_path / form, table, "--columns", "id int, s struct<a: string>")
        for reader in (serac, *readers):
            assert reader.read(table) == expected


def test_positional_orc_once_compacted(serac, spark, table, tmp_path):
    spark.session.sql("SELECT 'a' AS _col0, 'b' AS _col1").write.orc(f"{tmp_path}/hive")
    migrate(serac, tmp_path / "hive", table, "--columns", "a string, b string")
    assert spark.sql(f"SELECT b FROM {table}") == [{"b": "a"}], "Spark is mended: drop the notice"
    serac.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert spark.sql(f"SELECT b FROM {table}") == [{"b": "b"}]


@pytest.mark.parametrize("form", ["orc", "avro"])
def test_sparks_timestamps_without_a_zone_are_only_copied(serac, spark, table, tmp_path, form):
    query = "SELECT timestamp_ntz '2026-03-01 10:00:00' AS at"
    spark.session.sql(query).write.format(form).save(f"{tmp_path}/hive")
    refused = serac.program.run("migrate", tmp_path / "hive", "--into", table)
    assert "Spark could not read its column 'at'" in refused.stderr
    migrate(serac, tmp_path / "hive", table, "--rewrite")
    assert spark.read(table) == spark.sql(query)


def test_orc_of_another_zone_is_not_shifted(serac, spark, table, tmp_path):
    zones = spark.session._jvm.java.util.TimeZone
    before = zones.getDefault()
    zones.setDefault(zones.getTimeZone("America/Los_Angeles"))
    try:
        spark.session.sql("SELECT timestamp_seconds(0) AS t").write.orc(f"{tmp_path}/hive")
    finally:
        zones.setDefault(before)
    flags = ("--into", table, "--rewrite", "--columns", "t timestamptz")
    assert "would shift" in serac.program.run("migrate", tmp_path / "hive", *flags).stderr
    migrate(serac, tmp_path / "hive", table)
    assert serac.sql(f"SELECT t::text AS t FROM {table}") == [{"t": "1969-12-31 16:00:00"}]


def test_files_that_spark_added_are_not_added_again(serac, spark, table, tmp_path):
    source = f"'`parquet`.`{tmp_path}/hive`'"
    spark.sql(f"CREATE TABLE {table} (id bigint) USING iceberg")
    spark.session.range(0, 2, 1, 1).write.parquet(f"{tmp_path}/hive")
    call = f"CALL system.add_files('{table}', {source})"
    [theirs] = spark.sql(call)
    spark.session.range(2, 3, 1, 1).write.parquet(f"{tmp_path}/hive", mode="append")
    [ours] = serac.sql(call)
    assert list(ours) == list(theirs)
    assert ours["added_files_count"] == 1

    # What Serac remembers outlasts Spark's maintenance.
    serac.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('gc.enabled' = 'false')")
    spark.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert serac.sql(call)[0]["added_files_count"] == 0
    assert spark.read(table) == [{"id": 0}, {"id": 1}, {"id": 2}]


def hive_lines(jvm):
    """TEXT_ROWS, as Hive's own SerDe spells them."""
    properties = jvm.java.util.Properties()
    properties.setProperty("columns", ",".join(TEXT_COLUMNS))
    properties.setProperty("columns.types", ",".join(TEXT_COLUMNS.values()))
    serde2 = jvm.org.apache.hadoop.hive.serde2
    serde = serde2.lazy.LazySimpleSerDe()
    serde.initialize(jvm.org.apache.hadoop.conf.Configuration(), properties)
    row_type = ",".join(f"{name}:{type_}" for name, type_ in TEXT_COLUMNS.items())
    utilities = serde2.typeinfo.TypeInfoUtils
    inspector = utilities.getStandardJavaObjectInspectorFromTypeInfo(
        utilities.getTypeInfoFromTypeString(f"struct<{row_type}>")
    )
    return [jvm.org.apache.hadoop.io.Text(serde.serialize(row, inspector)) for row in TEXT_ROWS]


def test_text_and_sequence_files(serac, spark, table, tmp_path):
    jvm = spark.session._jvm
    hadoop = jvm.org.apache.hadoop
    lines = hive_lines(jvm)
    conf = hadoop.conf.Configuration()
    conf.setInt("io.seqfile.compress.blocksize", 200)
    disk = hadoop.fs.FileSystem.getLocal(conf)
    codecs = hadoop.io.compress.CompressionCodecFactory(conf)
    key = hadoop.io.BytesWritable()
    text = spark.session.createDataFrame(
        pa.table({"v": [one.toString() for one in lines]})
    ).coalesce(1)
    kinds = []

    def write_sequence(compression, codec):
        kinds.append(f"{compression}-{codec}")
        writer = hadoop.io.SequenceFile.createWriter(
            *(disk, conf, hadoop.fs.Path(f"{tmp_path}/hive/kind={kinds[-1]}/000000_0")),
            *(key.getClass(), lines[0].getClass()),
            hadoop.io.SequenceFile.CompressionType.valueOf(compression),
            codecs.getCodecByName(codec),
        )
        for line in lines:
            writer.append(key, line)
        writer.close()

    write_sequence("NONE", "default")
    for codec in ("none", "deflate", "gzip", "bzip2", "snappy", "lz4"):
        kinds.append(f"text-{codec}")
        text.write.text(f"{tmp_path}/hive/kind={kinds[-1]}", compression=codec)
        for compression in ("RECORD", "BLOCK") if codec != "none" else ():
            write_sequence(compression, codec)

    columns = ", ".join(f"{name} {type_}" for name, type_ in TEXT_COLUMNS.items())
    migrate(serac, tmp_path / "hive", table, "--rewrite", "--columns", columns)
    found = spark.session.table(table).orderBy("kind", "id").collect()
    assert [[*row[:6], row.parts and list(row.parts), row.kind] for row in found] == [
        [*row, kind] for kind in sorted(kinds) for row in TEXT_ROWS
    ]
