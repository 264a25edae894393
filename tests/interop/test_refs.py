"""Branches, tags, write-audit-publish and the procedures that move them, in either engine."""

import pytest

from tests.interop.samples import MERGE_ON_READ, SIMPLE

BY_NAME = [("identity", "name")]


def insert(id_, target="$t"):
    return f"INSERT INTO {target} VALUES ({id_}, 'name {id_ % 3}')"


def call(twins, procedure, *expected):
    assert [tuple(row.values()) for row in twins.run(f"CALL system.{procedure}")] == list(expected)


def test_branches_and_tags(twins, pyiceberg):
    twins.create(SIMPLE, 3, [], MERGE_ON_READ)
    for statement in (
        "ALTER TABLE $t CREATE BRANCH early",
        "INSERT INTO $t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
        "ALTER TABLE $t CREATE TAG audit RETAIN 7 DAYS",
        "ALTER TABLE $t CREATE BRANCH trial RETAIN 3 HOURS WITH SNAPSHOT RETENTION 2 SNAPSHOTS",
        "DELETE FROM $t.branch_trial WHERE id = 2",
        "DELETE FROM $t WHERE id = 1",
        "UPDATE $t.branch_trial SET id = 4 WHERE id = 3",
        "ALTER TABLE $t CREATE BRANCH IF NOT EXISTS trial",
        "ALTER TABLE $t CREATE OR REPLACE BRANCH old AS OF VERSION $s2",
        "ALTER TABLE $t REPLACE BRANCH old AS OF VERSION $s3 WITH SNAPSHOT RETENTION 90 MINUTES",
        "ALTER TABLE $t CREATE TAG brief",
        "ALTER TABLE $t REPLACE TAG audit AS OF VERSION $s3",
        "ALTER TABLE $t DROP TAG brief",
        "ALTER TABLE $t DROP BRANCH early",
        "ALTER TABLE $t DROP BRANCH IF EXISTS early",
    ):
        twins.run(statement)
    expected = {"": [2, 3], ".branch_trial": [1, 4], ".branch_old": [1, 3], ".tag_audit": [1, 3]}
    assert {suffix: twins.ids(suffix) for suffix in expected} == expected
    twins.read_each("id, _row_id, _last_updated_sequence_number", ".branch_trial")
    for table in twins.tables:
        head = pyiceberg.load(table).refs()["trial"].snapshot_id
        assert [row["id"] for row in pyiceberg.read(table, snapshot_id=head)] == [1, 4]


@pytest.mark.parametrize("version", [1, 3])
def test_write_audit_publish(twins, version):
    """The engines swap tables after each statement, so each publishes what the other staged."""
    twins.create(SIMPLE, version, BY_NAME, {"write.wap.enabled": "true"})
    twins.run(insert(1))
    twins.run(insert(2), {"spark.wap.id": "alone"})
    assert twins.ids() == [1]
    call(twins, "publish_changes('$t', 'alone')", ("s2", "s2"))

    twins.run(insert(3), {"spark.wap.id": "overtaken"})
    twins.run(insert(4))
    twins.run(insert(5))
    call(twins, "publish_changes(wap_id => 'overtaken', table => '$t')", ("s3", "s6"))
    assert twins.ids() == [1, 2, 3, 4, 5]

    dynamic = {"spark.wap.id": "dynamic", "spark.sql.sources.partitionOverwriteMode": "dynamic"}
    twins.run("INSERT OVERWRITE $t VALUES (7, 'name 1')", dynamic)
    twins.run(insert(6))
    twins.run(insert(8))
    call(twins, "cherrypick_snapshot('$t', $s7)", ("s7", "s10"))
    assert twins.ids() == [2, 3, 5, 6, 7, 8]

    twins.run(insert(9), {"spark.wap.branch": "audit"})
    twins.run("DELETE FROM $t WHERE id IN (2, 9)", {"spark.wap.branch": "audit"})
    assert twins.ids() == [2, 3, 5, 6, 7, 8]
    call(twins, "fast_forward('$t', 'main', 'audit')", ("main", "s10", "s12"))
    assert twins.ids() == [3, 5, 6, 7, 8]
    if version == 3:
        for rows in twins.read_each("id, _row_id, _last_updated_sequence_number").values():
            assert len({row["_row_id"] for row in rows}) == len(rows)


def test_procedures_that_move_through_history(twins):
    twins.create(SIMPLE, 2)
    for id_ in range(1, 5):
        twins.run(insert(id_))
    twins.run("ALTER TABLE $t CREATE TAG last")
    call(twins, "rollback_to_timestamp('$t', $at4)", ("s4", "s3"))
    call(twins, "rollback_to_snapshot('$t', $s1)", ("s3", "s1"))
    call(twins, "cherrypick_snapshot(table => '$t', snapshot_id => $s3)", ("s3", "s5"))
    assert twins.ids() == [1, 3]
    call(twins, "ancestors_of('$t')", ("s5", "ms5"), ("s1", "ms1"))
    call(twins, "ancestors_of('$t', $s2)", ("s2", "ms2"), ("s1", "ms1"))
    call(twins, "set_current_snapshot('$t', $s2)", ("s5", "s2"))
    call(twins, "fast_forward('$t', 'fresh', 'main')", ("fresh", None, "s2"))
    call(twins, "set_current_snapshot(table => '$t', ref => 'last')", ("s2", "s4"))
    assert twins.ids() == [1, 2, 3, 4]
