"""Hive tables that are named in a metastore, and become Iceberg's."""

import os

import pytest
from hive_metastore import ttypes

from tests.services.harness.processes import fresh_name


@pytest.fixture
def kind(kind_named):
    return kind_named("hive2")


@pytest.fixture
def ice(spark, metastore):
    """The name of an Iceberg catalog in Spark, on the same metastore."""
    return spark.add_catalog(metastore.properties())


def rows_in(spark, table):
    return spark.query(f"SELECT * FROM {table} ORDER BY id")


def scattered_table(spark, db, folder, stored):
    """With a partition outside its folder, and a folder inside that is no partition."""
    t = f"{db}.t"
    # Spark cannot read its own smallint from Avro.
    small = "int" if "avro" in stored else "smallint"
    for statement in [
        f"""CREATE TABLE {t} (id bigint COMMENT 'Key', userName varchar(9), small {small},
                              at timestamp, tags map<string, array<int>>, day date, region string)
            {stored} PARTITIONED BY (day, region) COMMENT 'Visits' TBLPROPERTIES ('team' = 'a')""",
        f"ALTER TABLE {t} ADD PARTITION (day = '2026-03-02', region = 'far') LOCATION '{folder}'",
        f"""INSERT INTO {t} PARTITION (day = '2026-03-02', region = 'far')
            VALUES (1, 'a', 1, TIMESTAMP '2026-03-02 10:00:00', map('k', array(1)))""",
        f"""INSERT INTO {t} VALUES (2, 'b', 2, NULL, NULL, DATE '2026-03-01', 'a/b=c'),
                                   (3, NULL, NULL, NULL, NULL, DATE '2026-03-01', NULL)""",
    ]:
        spark.query(statement)
    return t


def files_in(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*.*")}


@pytest.mark.parametrize("stored", ["USING parquet", "STORED AS parquet", "USING avro"])
def test_migrate_takes_the_tables_name(spark, ice, metastore, program, db, tmp_path, stored):
    t = scattered_table(spark, db, tmp_path / "far", stored)
    home = metastore.warehouse / f"{db}.db" / "t"
    stray = home / "day=2026-03-09" / "region=stray" / "part-0.parquet"
    stray.parent.mkdir(parents=True)
    stray.write_text("not a partition")
    rows, files = rows_in(spark, t), files_in(home, tmp_path / "far")

    assert program.sql(f"CALL system.migrate('{t}')") == [{"migrated_files_count": 3}]
    assert files_in(home, tmp_path / "far") == files
    assert rows_in(spark, f"{ice}.{t}") == rows == rows_in(spark, f"{t}_backup_")
    described = program.tuples(f"DESCRIBE {t}")
    assert described[0] == ("id", "long", "Key") and ("at", "timestamptz", "") in described
    properties = dict(program.tuples(f"SHOW TBLPROPERTIES {t}"))
    assert properties.items() >= {"comment": "Visits", "team": "a", "migrated": "true"}.items()

    program.sql(f"DELETE FROM {t} WHERE id = 2; INSERT INTO {t} (id) VALUES (4)")
    spark.query(f"DROP TABLE {t}_backup_")
    assert [row["id"] for row in rows_in(spark, f"{ice}.{t}")] == [1, 3, 4]


def test_snapshot_leaves_the_source_alone(spark, ice, program, db, tmp_path):
    t = scattered_table(spark, db, tmp_path / "far", "USING parquet")
    rows = rows_in(spark, t)
    assert program.tuples(f"USE {db}; CALL system.snapshot('t', 'trial')") == [(3,)]
    assert rows_in(spark, f"{ice}.{db}.trial") == rows
    program.sql(f"DELETE FROM {db}.trial WHERE id = 1")
    assert "gc.enabled" in program.error(f"DROP TABLE {db}.trial PURGE")
    assert rows_in(spark, t) == rows

    spark.query(f"INSERT INTO {t} (id, day, region) VALUES (4, DATE '2026-03-03', 'new')")
    assert program.tuples(f"CALL system.add_files('{db}.trial', '{t}')") == [(1, 1)]
    assert program.tuples(f"SELECT id FROM {db}.trial ORDER BY id") == [(2,), (3,), (4,)]


def test_into_another_catalog(spark, client, metastore, db, tmp_path):
    spark.query(f"CREATE TABLE {db}.t USING orc AS SELECT 1 AS id, 'a' AS name")
    both = client({"warehouse": str(tmp_path / "lake")}, hive=metastore.properties())
    done = both.run("migrate", f"hive.{db}.t", "--into", "shop.t")
    assert done.returncode == 0, done.stderr
    assert both.sql("FROM shop.t") == rows_in(spark, f"{db}.t")

    both.sql(f"CALL system.migrate('hive.{db}.t', drop_backup => true)")
    assert both.sql(f"FROM hive.{db}.t") == both.sql("FROM shop.t")
    with metastore.client() as thrift:
        assert thrift.get_all_tables(db) == ["t"]


def test_text_is_copied_as_the_metastore_describes_it(spark, ice, program, db):
    spark.query(f"""CREATE TABLE {db}.t (id int, tags array<string>) PARTITIONED BY (p int)
                    ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ','
                    STORED AS textfile""")
    spark.query(f"INSERT INTO {db}.t PARTITION (p = 7) VALUES (1, array('a', 'b')), (2, NULL)")
    assert "--rewrite" in program.error(f"CALL system.migrate('{db}.t')")
    done = program.run("migrate", f"{db}.t", "--into", f"{db}.copy", "--rewrite")
    assert done.returncode == 0, done.stderr
    assert rows_in(spark, f"{ice}.{db}.copy") == rows_in(spark, f"{db}.t")


def test_what_cannot_be_migrated(spark, program, db):
    spark.query(f"CREATE TABLE {db}.lines (id int) USING json")
    spark.query(f"CREATE TABLE {db}.plain (id int) USING parquet")
    spark.query(f"CREATE VIEW {db}.v AS SELECT 1 AS id")
    program.sql(f"CREATE TABLE {db}.own (id int); CREATE TABLE {db}.plain_backup_ (id int)")
    for name, complaint in {
        "lines": "laid out by json",
        "v": "it is a view",
        "own": "is an Iceberg table already",
        "nothing": "the metastore has no table",
        "plain": "plain_backup_ already exists",
    }.items():
        assert complaint in program.error(f"CALL system.migrate('{db}.{name}')")
    assert [row[1] for row in program.tuples(f"SHOW TABLES IN {db}")] == ["own", "plain_backup_"]
    assert "system.migrate converts it" in program.error(f"CREATE TABLE {db}.plain (id int)")
    assert "does not exist" in program.error(f"DROP TABLE {db}.plain")


HIVE = "org.apache.hadoop.hive.ql.io.parquet."
FORMATS = [f"{HIVE}MapredParquetInputFormat", f"{HIVE}MapredParquetOutputFormat"]
SERDE = f"{HIVE}serde.ParquetHiveSerDe"


def declare_in_hive(hive, db, folder, partitions):
    def storage(location):
        columns = [ttypes.FieldSchema("id", "int")]
        serde = ttypes.SerDeInfo(serializationLib=SERDE, parameters={})
        return ttypes.StorageDescriptor(columns, f"file:{location}", *FORMATS, serdeInfo=serde)

    table = ttypes.Table("t", db, sd=storage(folder), tableType="EXTERNAL_TABLE")
    table.partitionKeys = [ttypes.FieldSchema("p", "string")]
    table.parameters = {"EXTERNAL": "TRUE"}
    with hive.client() as thrift:
        thrift.create_table(table)
        for value, location in partitions.items():
            thrift.add_partition(ttypes.Partition([value], db, "t", sd=storage(location)))


def declare_in_glue(moto, db, folder, partitions):
    def storage(location):
        columns = [{"Name": "id", "Type": "int"}]
        serde = {"SerializationLibrary": SERDE}
        return {"Columns": columns, "Location": f"file:{location}", "SerdeInfo": serde}

    glue = moto.client()
    table = {"Name": "t", "StorageDescriptor": storage(folder)}
    table["PartitionKeys"] = [{"Name": "p", "Type": "string"}]
    glue.create_table(DatabaseName=db, TableInput=table)
    for value, location in partitions.items():
        partition = {"Values": [value], "StorageDescriptor": storage(location)}
        glue.create_partition(DatabaseName=db, TableName="t", PartitionInput=partition)


def two_partitions(program, folder):
    partitions = {"007": folder / "t" / "p=007", "far": folder / "far"}
    for id, path in enumerate(partitions.values()):
        path.mkdir(parents=True)
        program.sql(f"COPY (SELECT {id} AS id) TO '{path}/000000_0' (FORMAT parquet)")
    return partitions


@pytest.mark.parametrize("service", ["metastore", "metastore4"])
def test_a_failed_migration_gives_the_name_back(request, client, tmp_path, service):
    hive, db = request.getfixturevalue(service), fresh_name("db")
    program = client(hive.properties())
    program.sql(f"CREATE NAMESPACE {db}")
    declare_in_hive(hive, db, tmp_path / "t", two_partitions(program, tmp_path))
    damaged = tmp_path / "far" / "000001_0"
    damaged.write_text("PAR1 but no more")
    os.utime(damaged, (0, 0))

    assert "000001_0" in program.error(f"CALL system.migrate('{db}.t')")
    with hive.client() as thrift:
        assert thrift.get_all_tables(db) == ["t"]
    damaged.unlink()
    program.sql(f"CALL system.migrate('{db}.t', backup_table_name => 'old')")
    assert program.tuples(f"FROM {db}.t ORDER BY id") == [(0, "007"), (1, "far")]
    with hive.client() as thrift:
        assert sorted(thrift.get_all_tables(db)) == ["old", "t"]


def test_a_table_of_glue_gets_another_name(client, kind_named, moto, tmp_path):
    program, db = client(kind_named("glue").serac), fresh_name("db")
    program.sql(f"CREATE NAMESPACE {db}")
    declare_in_glue(moto, db, tmp_path / "t", two_partitions(program, tmp_path))
    assert "into => " in program.error(f"CALL system.migrate('{db}.t')")
    program.sql(f"CALL system.migrate('{db}.t', into => '{db}.u')")
    assert program.tuples(f"FROM {db}.u ORDER BY id") == [(0, "007"), (1, "far")]
    assert "is not empty" in program.error(f"DROP TABLE {db}.u; DROP NAMESPACE {db}")
