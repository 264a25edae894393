"""Serac and Spark change rows in turns, and the same statement has the same effect in either."""

from collections import Counter

import pytest

from tests.interop.model import struct_of
from tests.interop.samples import MERGE_ON_READ
from tests.interop.twins import noted
from tests.interop.warehouse import local_path

SCHEMA = struct_of(id="int", region="string", amount="int")
COLUMNS = ["id", "region", "amount"]
BY_REGION = [("identity", "region")]
DYNAMIC = {"spark.sql.sources.partitionOverwriteMode": "dynamic"}
REGION = "CASE n % 4 WHEN 0 THEN 'eu' WHEN 1 THEN 'us' WHEN 2 THEN 'a/b' END"
AMOUNT = "CAST(nullif(n % 10, 7) AS int)"


def orders(first, end, region=REGION):
    """A query of new rows. Every fourth has no region, and every tenth no amount."""
    columns = ["CAST(n AS int) AS id", region and f"{region} AS region", f"{AMOUNT} AS amount"]
    return f"SELECT {', '.join(filter(None, columns))} FROM range({first}, {end}) AS r(n)"


def merge(first, end, *clauses):
    source = orders(first, end, "'us'")
    return f"MERGE INTO $t t USING ({source}) s ON t.id = s.id WHEN " + " WHEN ".join(clauses)


def upgrade(version):
    return f"ALTER TABLE $t SET TBLPROPERTIES ('format-version' = '{version}')"


class Script:
    """Runs statements on twins, and after each checks all that either engine can see."""

    def __init__(self, twins, pyiceberg):
        self.twins, self.pyiceberg = twins, pyiceberg
        self.row_ids = {table: {} for table in twins.tables}
        self.rows = []

    def run(self, *statements, settings=None):
        for statement in statements:
            self.twins.run(statement, settings)
            if statement.startswith("ALTER"):
                continue
            before = self.rows
            with noted(f"after {statement}, by Serac on {self.twins.by_serac}"):
                self.check()
                assert self.rows != before, "the statement changed nothing"

    def check(self):
        twins = self.twins
        found = twins.metadata(twins.by_serac)
        columns = [*COLUMNS, "_file", "_pos", "_spec_id"]
        if any(spec["fields"] for spec in found["partition-specs"]):
            columns.append("_partition")
        if found["format-version"] == 3:
            columns += ["_row_id", "_last_updated_sequence_number"]
        rows = twins.read_each(", ".join(columns))
        ours, theirs = (self.comparable(table, rows[table]) for table in twins.tables)
        assert ours == theirs, "Serac's change differs from Spark's"
        self.rows = [{name: row[name] for name in COLUMNS} for row in ours]
        assert self.pyiceberg.read(twins.by_serac) == self.rows
        self.check_files(found)

    def comparable(self, table, rows):
        """Engines lay rows out and number them as they like, but must keep the same row ids."""
        old = self.row_ids[table]
        new = self.row_ids[table] = {row["id"]: row.get("_row_id") for row in rows}
        given = [row_id for row_id in new.values() if row_id is not None]
        assert len(set(given)) == len(given), "two rows have one _row_id"
        return [
            {name: row.get(name) for name in (*COLUMNS, "_last_updated_sequence_number")}
            | {"kept _row_id": old.get(row["id"]) is not None and old[row["id"]] == new[row["id"]]}
            for row in rows
        ]

    def check_files(self, found):
        files = self.twins.spark.sql(
            "SELECT content, record_count, file_path, referenced_data_file, file_format "
            f"FROM {self.twins.by_serac}.files"
        )
        records = Counter()
        for file in files:
            records[file["content"]] += file["record_count"]
        data = {file["file_path"] for file in files if file["content"] == 0}
        totals = {
            "total-records": records[0],
            "total-position-deletes": records[1],
            "total-data-files": len(data),
            "total-delete-files": len(files) - len(data),
        }
        assert {key: int(found["snapshots"][-1]["summary"][key]) for key in totals} == totals
        vectors = [f["referenced_data_file"] for f in files if f["file_format"] == "PUFFIN"]
        assert len(set(vectors)) == len(vectors), "a file has two deletion vectors"
        assert set(vectors) <= data, "a deletion vector has outlived its file"


@pytest.fixture
def script(twins, pyiceberg):
    return Script(twins, pyiceberg)


def delete_formats(twins, table):
    return {row["file_format"] for row in twins.spark.sql(f"FROM {table}.delete_files")}


@pytest.mark.parametrize(
    "version, modes, delete_format",
    [(1, {}, None), (3, {}, None), (2, MERGE_ON_READ, "PARQUET"), (3, MERGE_ON_READ, "PUFFIN")],
    ids=["v1-copy", "v3-copy", "v2-positions", "v3-vectors"],
)
def test_every_statement_as_the_partitioning_changes(twins, script, version, modes, delete_format):
    twins.create(SCHEMA, version, BY_REGION, modes | {"commit.manifest.min-count-to-merge": "4"})
    script.run(
        f"INSERT INTO $t {orders(0, 60)}",
        "DELETE FROM $t WHERE amount != 5 AND id < 9",
        "UPDATE $t SET amount = amount + 100 WHERE id % 7 = 0",
    )
    for table in twins.tables:
        assert delete_formats(twins, table) == {delete_format} - {None}
    script.run(
        "ALTER TABLE $t ADD PARTITION FIELD bucket(2, id)",
        "UPDATE $t SET region = 'eu', amount = NULL WHERE id IN (13, 14, 15)",
        merge(
            50,
            70,
            "MATCHED AND t.amount < 2 THEN DELETE",
            "MATCHED AND t.amount < 5 THEN UPDATE SET *",
            "MATCHED AND t.amount != 8 THEN UPDATE SET amount = t.amount + s.id",
            "NOT MATCHED AND s.amount < 5 THEN INSERT *",
            "NOT MATCHED THEN INSERT (id, amount) VALUES (s.id, -1)",
            "NOT MATCHED BY SOURCE AND t.id = 20 THEN DELETE",
            "NOT MATCHED BY SOURCE AND t.id = 21 THEN UPDATE SET amount = 0",
        ),
        "DELETE FROM $t WHERE region = 'a/b'",
        f"INSERT OVERWRITE $t PARTITION (region = 'us') {orders(100, 112, region=None)}",
    )
    script.run(f"INSERT OVERWRITE $t {orders(120, 121, region="'us'")}", settings=DYNAMIC)
    script.run(
        "ALTER TABLE $t DROP PARTITION FIELD region",
        "DELETE FROM $t WHERE id IN (SELECT n * 3 FROM range(45) AS r(n))",
        merge(119, 123, "NOT MATCHED THEN INSERT *"),
        f"INSERT OVERWRITE $t {orders(200, 210)}",
        "TRUNCATE TABLE $t",
    )


def test_a_dynamic_overwrite_reaches_older_specs_only_in_serac(twins):
    twins.create(SCHEMA, 2)
    twins.run(f"INSERT INTO $t {orders(0, 3)}")
    twins.run("ALTER TABLE $t ADD PARTITION FIELD region")
    twins.run("INSERT OVERWRITE $t VALUES (9, 'eu', 0)", DYNAMIC)
    ids = {table: [row["id"] for row in rows] for table, rows in twins.read_each().items()}
    assert ids == {twins.by_serac: [1, 2, 9], twins.by_spark: [0, 1, 2, 9]}


@pytest.mark.parametrize("granularity", ["file", "partition"])
def test_one_file_through_every_version(twins, script, granularity):
    twins.create(SCHEMA, 1, [], {"write.delete.granularity": granularity})
    modes = ", ".join(f"'{key}' = '{value}'" for key, value in MERGE_ON_READ.items())
    script.run(
        f"INSERT INTO $t {orders(0, 10)}",
        f"INSERT INTO $t {orders(10, 20)}",
        upgrade(2),
        f"ALTER TABLE $t SET TBLPROPERTIES ({modes})",
        "DELETE FROM $t WHERE id IN (1, 11)",
        "DELETE FROM $t WHERE id IN (2, 12)",
        upgrade(3),
        "DELETE FROM $t WHERE id = 3",
    )
    for table in twins.tables:
        assert delete_formats(twins, table) == {"PARQUET", "PUFFIN"}
    script.run(
        "UPDATE $t SET amount = -1 WHERE id IN (4, 14)",
        "ALTER TABLE $t UNSET TBLPROPERTIES ('write.update.mode')",
        "UPDATE $t SET amount = -2 WHERE id IN (4, 5)",
    )


@pytest.mark.parametrize("version", [2, 3])
def test_spark_maintains_changed_rows_and_both_go_on(twins, script, version):
    def maintain(call):
        rows = script.rows
        for table in twins.tables:
            twins.spark.sql(twins.fill(f"CALL system.{call}", table))
        with noted(f"after {call}"):
            script.check()
            assert script.rows == rows

    twins.create(SCHEMA, version, BY_REGION, MERGE_ON_READ)
    script.run(
        f"INSERT INTO $t {orders(0, 24)}",
        "DELETE FROM $t WHERE id % 5 = 0",
        "UPDATE $t SET amount = 50 WHERE id % 3 = 0",
    )
    everything = "options => map('rewrite-all', 'true')"
    maintain(f"rewrite_position_delete_files('$t', {everything})")
    script.run("DELETE FROM $t WHERE id IN (1, 6)")
    maintain(f"rewrite_data_files('$t', {everything})")
    script.run(merge(20, 26, "MATCHED THEN UPDATE SET *", "NOT MATCHED THEN INSERT *"))
    maintain("expire_snapshots('$t', TIMESTAMP '2200-01-01 00:00:00')")
    for table in twins.tables:
        data = local_path(twins.metadata(table)["location"]) / "data"
        on_disk = {path for path in data.rglob("*.p*") if path.suffix != ".crc"}
        live = twins.spark.sql(f"SELECT file_path FROM {table}.files")
        assert on_disk == {local_path(row["file_path"]) for row in live}
    script.run("DELETE FROM $t WHERE id IN (2, 21)")
