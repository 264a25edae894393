"""Maintenance by Serac beside Spark's, and on tables that Spark goes on to use."""

import csv
import shutil

import pytest

from tests.interop.samples import SIMPLE, simple_rows
from tests.interop.warehouse import local_path, metadata

MERGE_ON_READ = {"write.delete.mode": "merge-on-read", "write.delete.granularity": "partition"}


def compare(twins, call, *columns):
    """Like Twins.run(), for results that agree only in some columns, as files' sizes differ."""
    twins.by_spark, twins.by_serac = twins.tables
    (ours,) = twins.serac.sql(twins.fill(call, twins.by_serac))
    (theirs,) = twins.spark.sql(twins.fill(call, twins.by_spark))
    assert list(ours) == list(theirs)
    assert [ours[column] for column in columns] == [theirs[column] for column in columns], call
    return ours


@pytest.mark.parametrize("version", [2, 3])
def test_each_procedure_does_what_sparks_does(twins, serac, version):
    twins.create(SIMPLE, version, [("identity", "name")], MERGE_ON_READ)
    for table in twins.tables:
        for first in range(0, 60, 12):
            serac.append(table, simple_rows(*range(first, first + 12)))
        serac.sql(";".join(f"DELETE FROM {table} WHERE id = {id_}" for id_ in (0, 12, 1)))
    lineage = "*, _row_id, _last_updated_sequence_number" if version == 3 else "*"
    rows = twins.read_each(lineage)

    compare(
        twins,
        "CALL system.rewrite_position_delete_files('$t', map('rewrite-all', 'true'))",
        # Spark leaves deletion vectors as they are, and Serac joins their files.
        *(["rewritten_delete_files_count", "added_delete_files_count"] if version == 2 else []),
    )
    compare(twins, "CALL system.rewrite_manifests('$t')", "added_manifests_count")
    result = compare(
        twins,
        "CALL system.rewrite_data_files('$t', where => 'name = \"name 0\"')",
        "rewritten_data_files_count",
        "added_data_files_count",
    )
    assert result["rewritten_data_files_count"] == 5
    assert twins.read_each(lineage) == rows
    compare(
        twins,
        "CALL system.rewrite_data_files('$t', 'sort', 'zorder(id, name)', "
        "map('rewrite-all', 'true'))",
        "rewritten_data_files_count",
    )
    result = compare(
        twins,
        "CALL system.expire_snapshots('$t', TIMESTAMP '2999-01-01 00:00:00', 1)",
        "deleted_data_files_count",
        *(["deleted_manifest_lists_count"] if version == 2 else []),
    )
    assert result["deleted_manifest_lists_count"] == 11
    assert twins.read_each(lineage) == rows
    for table in twins.tables:
        done = serac.program.run("verify", table, "--deep")
        assert done.returncode == 0, done.stdout


def test_spark_applies_equality_deletes_to_what_serac_compacted(serac, spark, java, table):
    java.create(table, SIMPLE)
    for first in (0, 2):
        java.append(table, simple_rows(first, first + 1))
    java.upsert(table, [{"id": 0}])
    serac.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    (file,) = java.files(table)
    assert (file["sequence_numbers"], file["deletes"]) == ([3, 4], [])
    java.upsert(table, [{"id": 2}])
    assert spark.read(table) == serac.read(table) == simple_rows(1, 3)


def test_sketches_merge_with_sparks(serac, spark, java, warehouse, table):
    spark.sql(
        f"CREATE TABLE {table} USING iceberg AS SELECT id, CAST(id % 7 AS int) AS small, "
        "'a string of some length ' || id % 100 AS text, id % 2 = 0 AS flag, "
        "CAST(id % 300 - 150 AS decimal(9, 1)) AS price, CAST(id % 9 AS float) AS ratio, "
        "DATE '2020-01-01' + CAST(id % 5 AS int) AS day, CAST(NULL AS int) AS nothing "
        "FROM range(20000)"
    )
    sketches = {}
    for engine in (spark, serac):
        engine.sql(f"CALL system.compute_table_stats('{table}')")
        sketches[engine] = java.sketches(table)
    theta = java.api.shaded.org.apache.datasketches.theta
    for ours, theirs in zip(sketches[serac], sketches[spark], strict=True):
        union = theta.SetOperation.builder().buildUnion().union(ours, theirs)
        assert union.getEstimate() == pytest.approx(theirs.getEstimate(), rel=0.05)
        assert ours.getEstimate() == pytest.approx(theirs.getEstimate(), rel=0.05)
    (listed,) = metadata(warehouse, table)["statistics"]
    counts = [int(blob["properties"]["ndv"]) for blob in listed["blob-metadata"]]
    assert counts == [int(sketch.getEstimate()) for sketch in sketches[serac]]
    assert counts[1:] == [7, 100, 2, 300, 9, 5, 0]


@pytest.mark.parametrize("version", [2, 3])
def test_partition_statistics_are_sparks(serac, spark, java, version, table):
    serac.create(table, SIMPLE, version, [("identity", "name")], MERGE_ON_READ)
    serac.append(table, simple_rows(*range(9)))
    serac.sql(f"ALTER TABLE {table} ADD PARTITION FIELD bucket(2, id)")
    serac.append(table, simple_rows(*range(9, 14)))
    serac.sql(f"DELETE FROM {table} WHERE id = 3")
    found = {}
    for engine in (spark, serac):
        engine.sql(f"CALL system.compute_partition_stats('{table}')")
        found[engine] = java.partition_statistics(table)
    assert found[serac] == found[spark]
    assert len(found[serac]) > 3


@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_a_copy_of_its_own_table(serac, spark, version, new_table, warehouse, tmp_path):
    table, copy = new_table(), new_table()
    spark.create(table, SIMPLE, version, properties={"write.delete.mode": "merge-on-read"})
    spark.append(table, simple_rows(*range(6)))
    spark.sql(f"DELETE FROM {table} WHERE id IN (1, 4)")
    location = metadata(warehouse, table)["location"]
    (result,) = serac.sql(f"CALL system.rewrite_table_path('{table}', '{location}', '{tmp_path}')")
    with local_path(result["file_list_location"]).open() as listing:
        for source, target in csv.reader(listing):
            local_path(target).parent.mkdir(exist_ok=True)
            shutil.copy(local_path(source), local_path(target))
    serac.sql(f"DROP TABLE {table} PURGE")
    spark.sql(
        f"CALL system.register_table('{copy}', '{tmp_path}/metadata/{result['latest_version']}')"
    )
    assert spark.read(copy) == serac.read(copy) == simple_rows(0, 2, 3, 5)
