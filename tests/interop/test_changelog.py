"""Serac's changelog and incremental reads beside Spark's."""

import pytest

from tests.interop.model import arrow_rows, columns, ordered
from tests.interop.samples import MERGE_ON_READ, SIMPLE, simple_rows
from tests.interop.twins import Twins

SCHEMA = columns({"id": "int", "name": "string", "amount": "int"}, required={"id"})
HISTORY = [
    "INSERT INTO $t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'a', NULL), (4, 'b', 4), (5, 'b', 5)",
    "DELETE FROM $t WHERE id = 2",
    "UPDATE $t SET amount = 40 WHERE id IN (3, 4)",
    "MERGE INTO $t t USING (SELECT n AS id FROM range(4, 8) AS r(n)) s ON t.id = s.id "
    "WHEN MATCHED AND t.id = 4 THEN UPDATE SET amount = 4 WHEN MATCHED THEN UPDATE SET name = 'c' "
    "WHEN NOT MATCHED THEN INSERT (id, name, amount) VALUES (s.id, 'b', 0)",
    "DELETE FROM $t WHERE id = 6 OR name = 'a'",
]
VIEWS = [
    "",
    ", options => map('start-snapshot-id', '$s1', 'end-snapshot-id', '$s4')",
    ", options => map('start-timestamp', '$ms2', 'end-timestamp', '$ms4')",
    ", net_changes => true",
    ", identifier_columns => array('id')",
    ", options => map('start-snapshot-id', '$s2'), compute_updates => true",
]


def with_history(twins, version, properties):
    twins.create(SCHEMA, version, [("identity", "name")], properties)
    for statement in ["ALTER TABLE $t SET IDENTIFIER FIELDS id", *HISTORY]:
        twins.run(statement)
    return twins


def changelog(twins, engine, table, arguments):
    call = twins.fill(f"CALL system.create_changelog_view(table => '$t'{arguments})", table)
    view = f"{table.removeprefix('db.')}_changes"
    if engine is twins.serac:
        rows = engine.sql(f"{call}; SELECT * FROM {view}")[1:]
    else:
        engine.sql(call)
        rows = engine.sql(f"SELECT * FROM {view}")
    return ordered(twins.aliased(rows, table))


@pytest.fixture(scope="module")
def copied(serac, spark, new_table):
    """Spark gives a changelog only of a history without delete files."""
    return with_history(Twins(serac, spark, [new_table(), new_table()]), 2, {})


@pytest.fixture(scope="module")
def by_spark(copied):
    views = {view: changelog(copied, copied.spark, copied.by_serac, view) for view in VIEWS}
    assert all(views.values())
    return views


def without_snapshots(rows):
    return ordered(row | {"_change_ordinal": None, "_commit_snapshot_id": None} for row in rows)


def check_changelogs(twins, by_spark):
    for table in twins.tables:
        for view, expected in by_spark.items():
            found = changelog(twins, twins.serac, table, view)
            if "net_changes" in view:
                # Spark names the last snapshot that carried a row over, not the one that made it.
                assert all(row in by_spark[""] for row in found), f"{table}{view}"
                found, expected = without_snapshots(found), without_snapshots(expected)
            assert found == expected, f"{table}{view}"


def test_copy_on_write(copied, by_spark):
    check_changelogs(copied, by_spark)
    assert changelog(copied, copied.spark, copied.by_spark, "") == by_spark[""]


@pytest.mark.parametrize("version", [2, 3])
def test_merge_on_read_gives_what_spark_does_for_copy_on_write(twins, by_spark, version):
    check_changelogs(with_history(twins, version, MERGE_ON_READ), by_spark)
    table = twins.by_serac
    twins.spark.sql(
        f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))"
    )
    assert twins.metadata(table)["snapshots"][-1]["summary"]["operation"] == "replace"
    assert changelog(twins, twins.serac, table, "") == by_spark[""]


def test_incremental_appends(twins):
    twins.create(SIMPLE, 2, [], MERGE_ON_READ)
    for statement in (
        "INSERT INTO $t VALUES (0, 'name 0')",
        "INSERT INTO $t VALUES (1, 'name 1'), (2, 'name 2')",
        "UPDATE $t SET id = 9 WHERE id = 1",
        "INSERT INTO $t VALUES (3, 'name 0')",
        "INSERT INTO $t VALUES (4, 'name 1')",
    ):
        twins.run(statement)
    for table in twins.tables:
        start, end = twins.fill("$s1 $s4", table).split()
        bounds = {"start-snapshot-id": start, "end-snapshot-id": end}
        theirs = arrow_rows(twins.spark.session.read.options(**bounds).table(table).toArrow())
        ours = twins.serac.sql(f"FROM table_appends('{table}', {start}, {end})")
        assert ordered(ours) == ordered(theirs) == simple_rows(1, 2, 3)
