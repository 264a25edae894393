"""Tables that several engines commit to in turn."""

import pytest

from tests.interop.model import timestamp_text
from tests.interop.samples import SIMPLE, simple_rows
from tests.interop.warehouse import local_path, metadata

MERGE_OFTEN = {"commit.manifest.min-count-to-merge": "2"}


def manifest_count(java, table):
    loaded = java.load(table)
    return loaded.currentSnapshot().dataManifests(loaded.io()).size()


@pytest.mark.parametrize("properties", [{}, MERGE_OFTEN], ids=["apart", "merged"])
def test_alternating_appends(serac, spark, pyiceberg, version, properties, warehouse, table):
    writers = [serac, spark, serac, *[pyiceberg] * (version < 3), serac, spark]
    serac.create(table, SIMPLE, version, [("identity", "name")], properties)
    for turn, writer in enumerate(writers):
        writer.append(table, simple_rows(2 * turn, 2 * turn + 1))
    for reader in (serac, spark, pyiceberg):
        assert reader.read(table) == simple_rows(*range(2 * len(writers)))

    snapshots = metadata(warehouse, table)["snapshots"]
    ids = [snapshot["snapshot-id"] for snapshot in snapshots]
    assert [snapshot.get("parent-snapshot-id") for snapshot in snapshots] == [None, *ids[:-1]]
    size = 0
    for turn, snapshot in enumerate(snapshots, 1):
        summary = snapshot["summary"]
        size += int(summary["added-files-size"])
        assert snapshot.get("sequence-number", 0) == (turn if version > 1 else 0)
        assert summary["total-records"] == summary["total-data-files"] == str(2 * turn)
        assert summary["total-files-size"] == str(size)


@pytest.mark.parametrize("writer", ["serac", "spark"], indirect=True)
def test_time_travel(writer, serac, spark, pyiceberg, version, warehouse, table):
    writer.create(table, SIMPLE, version)
    for number in range(3):
        writer.append(table, simple_rows(number))
    first, second, _ = metadata(warehouse, table)["snapshots"]
    spark.sql(f"ALTER TABLE {table} CREATE TAG audit AS OF VERSION {first['snapshot-id']}")
    spark.sql(f"ALTER TABLE {table} CREATE BRANCH trial AS OF VERSION {second['snapshot-id']}")
    spark.sql(f"INSERT INTO {table}.branch_trial VALUES (9, 'name 0')")
    writer.append(table, simple_rows(3))

    moment = second["timestamp-ms"]
    expected = {
        "": simple_rows(0, 1, 2, 3),
        f"VERSION AS OF {second['snapshot-id']}": simple_rows(0, 1),
        "VERSION AS OF 'audit'": simple_rows(0),
        "FOR SYSTEM_VERSION AS OF 'trial'": simple_rows(0, 1, 9),
        f"TIMESTAMP AS OF '{timestamp_text(moment, 'ms')}'": simple_rows(0, 1),
        f"FOR SYSTEM_TIME AS OF '{timestamp_text(moment - 1, 'ms')}'": simple_rows(0),
    }
    reader = spark if writer is serac else serac
    assert {clause: reader.read(table, clause=clause) for clause in expected} == expected
    assert (
        pyiceberg.load(table).snapshot_as_of_timestamp(moment).snapshot_id == second["snapshot-id"]
    )
    assert pyiceberg.read(table, snapshot_id=second["snapshot-id"]) == simple_rows(0, 1)


def test_time_travel_follows_a_rollback(serac, spark, warehouse, table):
    serac.create(table, SIMPLE)
    serac.append(table, simple_rows(1))
    serac.append(table, simple_rows(2))
    first = metadata(warehouse, table)["snapshots"][0]["snapshot-id"]
    spark.sql(f"CALL system.rollback_to_snapshot('{table}', {first})")
    serac.append(table, simple_rows(3))
    log = metadata(warehouse, table)["snapshot-log"]
    clauses = [f"TIMESTAMP AS OF '{timestamp_text(e['timestamp-ms'], 'ms')}'" for e in log]
    expected = [simple_rows(*ids) for ids in ([1], [1, 2], [1], [1, 3])]
    for reader in (serac, spark):
        assert [reader.read(table, clause=clause) for clause in clauses] == expected


def lineage(spark, table):
    rows = spark.read(table, "id, _row_id, _last_updated_sequence_number")
    return {row["id"]: (row["_row_id"], row["_last_updated_sequence_number"]) for row in rows}


def check_lineage_through_appends(spark, java, warehouse, table, writers):
    before = {id_: pair for id_, pair in lineage(spark, table).items() if pair[0] is not None}
    for turn, writer in enumerate(writers):
        new = range(100 + 4 * turn, 104 + 4 * turn)
        writer.append(table, simple_rows(*new))
        now, found = lineage(spark, table), metadata(warehouse, table)
        row_ids = [row_id for row_id, _ in now.values()]
        assert len(set(row_ids)) == len(now)
        assert min(row_ids) >= 0 and max(row_ids) < found["next-row-id"]
        assert {id_: now[id_] for id_ in before} == before
        assert {now[id_][1] for id_ in new} == {found["last-sequence-number"]}
        before = now
    assert manifest_count(java, table) < len(found["snapshots"]) - 1


def test_row_ids_are_unique_and_survive_manifest_merges(serac, spark, java, warehouse, table):
    serac.create(table, SIMPLE, 3, [("identity", "name")], MERGE_OFTEN)
    serac.append(table, simple_rows(*range(6)))
    spark.sql(f"UPDATE {table} SET name = 'changed' WHERE id = 4")
    check_lineage_through_appends(spark, java, warehouse, table, [serac, serac, spark, serac])


@pytest.mark.parametrize(
    "old, upgrader, merge_at", [(1, "serac", 3), (2, "serac", 4), (2, "spark", 3)]
)
def test_row_ids_after_an_upgrade(serac, spark, java, old, upgrader, merge_at, warehouse, table):
    """The old manifests merge as they get their row ids, or one commit later."""
    serac.create(
        table, SIMPLE, old, [("identity", "name")], {"commit.manifest.min-count-to-merge": merge_at}
    )
    serac.append(table, simple_rows(0, 1, 2))
    spark.append(table, simple_rows(3, 4, 5))
    engine = serac if upgrader == "serac" else spark
    engine.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    assert metadata(warehouse, table)["format-version"] == 3
    check_lineage_through_appends(spark, java, warehouse, table, [serac] * 3)


def test_what_serac_does_not_use_survives_its_commits(serac, spark, java, warehouse, table):
    spark.sql(
        f"CREATE TABLE {table} (id int NOT NULL COMMENT 'the key', name string) "
        "PARTITIONED BY (name) COMMENT 'né' "
        "TBLPROPERTIES ('format-version' = 3, 'flink.job' = 'a \"b\"\\n', 'empty' = '')"
    )
    spark.sql(f"ALTER TABLE {table} SET IDENTIFIER FIELDS id")
    spark.sql(f"ALTER TABLE {table} WRITE ORDERED BY id DESC")
    spark.append(table, simple_rows(1, 2))
    spark.sql(f"CALL system.compute_table_stats('{table}')")
    spark.sql(f"CALL system.compute_partition_stats('{table}')")
    spark.sql(f"ALTER TABLE {table} CREATE TAG old RETAIN 7 DAYS")
    spark.sql(f"ALTER TABLE {table} CREATE BRANCH b WITH SNAPSHOT RETENTION 3 SNAPSHOTS 2 DAYS")
    loaded = java.load(table)
    loaded.manageSnapshots().setMinSnapshotsToKeep("main", 5).commit()
    before = metadata(warehouse, table)
    assert before["statistics"] and before["partition-statistics"]

    serac.append(table, simple_rows(3))
    after = metadata(warehouse, table)
    for log in ("snapshots", "snapshot-log", "metadata-log"):
        after[log].pop()
    after["refs"]["main"]["snapshot-id"] = before["current-snapshot-id"]
    moved = {"current-snapshot-id", "last-sequence-number", "last-updated-ms", "next-row-id"}
    assert {key: after.get(key) for key in before.keys() - moved} == {
        key: before[key] for key in before.keys() - moved
    }
    assert spark.read(table) == simple_rows(1, 2, 3)


def test_spark_maintains_what_serac_wrote(serac, spark, java, version, warehouse, table):
    serac.create(table, SIMPLE, version, [("bucket[2]", "id")], MERGE_OFTEN)
    for first in (0, 4, 8):
        serac.append(table, simple_rows(*range(first, first + 4)))
    future = "TIMESTAMP '2200-01-01 00:00:00'"
    spark.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    serac.append(table, simple_rows(12))
    spark.sql(f"CALL system.expire_snapshots('{table}', {future})")
    serac.append(table, simple_rows(13))
    assert serac.read(table) == spark.read(table) == simple_rows(*range(14))
    on_disk = set(local_path(metadata(warehouse, table)["location"]).rglob("*.parquet"))
    assert on_disk == {local_path(file["location"]) for file in java.files(table)}
