"""The files that version 0.1 wrote, by 0.1/write.sh, mean the same to this version."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.mounts import mounted

ROOT = Path("/srv")
KEYS = ["--conf=encryption.kms-type=keyfile", "--conf=encryption.keyfile=test.keys"]
ROWS = {
    "v1": [(1, "a"), (11, "c")],
    "v2": [(1, "2026-01-31", 1.5), (3, "2026-02-01", None)],
    "v3": [(1, {"k": 1}, ["x"], 7), (2, [True], [], 8)],
    "secret_column": [(1, "hidden")],
    "secret_table": [(1, "hidden")],
    "clicks": [(1, "2026-03-01 00:00:00+00"), (2, "2026-03-02 00:00:00+00")],
    "keyed": [(1, 5), (2, 1)],
}
FIRST_OF_V2 = [(1, "2026-01-31", 1.5), (2, "2026-01-31", 2.25), (3, "2026-02-01", None)]
TOTALS = [("2026-01-31", 1, 1.5), ("2026-02-01", 1, None)]


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).parent / "0.1/files.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with mounted(ROOT / "warehouse", "--bind", tmp_path, ROOT) as serac:
        yield serac


def rows(serac, source):
    return serac.tuples(f"FROM {source} ORDER BY 1", *KEYS)


def succeed(serac, *arguments):
    done = serac.run(*arguments, *KEYS)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_rows_and_views(old):
    assert {table: rows(old, f"db.{table}") for table in ROWS} == ROWS
    assert rows(old, "db.ids") == [(1,)]
    assert rows(old, "db.totals") == TOTALS
    lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM db.v3"
    assert rows(old, f"({lineage})") == [(1, 0, 1), (2, 1, 2)]
    deletes = "; ".join(
        f"SELECT content, file_format FROM db.{table}.delete_files"
        for table in ("v2", "v3", "keyed")
    )
    assert old.tuples(deletes) == [(1, "PARQUET"), (1, "PUFFIN"), (2, "PARQUET")]


def test_without_the_key(old):
    assert old.tuples("SELECT id FROM db.secret_column") == [(1,)]
    assert "is encrypted" in old.error("FROM db.secret_column")
    assert "is encrypted" in old.error("FROM db.secret_table")


def test_the_past(old):
    assert rows(old, "db.v2 VERSION AS OF 'first'") == FIRST_OF_V2
    assert rows(old, "db.v2.branch_audit") == [*FIRST_OF_V2, (4, "2026-03-01", 4)]
    first, time = old.tuples("SELECT snapshot_id, committed_at FROM db.v1.snapshots ORDER BY 2")[0]
    assert old.sql(f"FROM db.v1 VERSION AS OF {first} WHERE id = 2") == [{"id": 2, "name": "b"}]
    assert rows(old, f"db.v1 TIMESTAMP AS OF '{time}'") == [(1, "a"), (2, "b"), (11, "c")]


def test_jobs_go_on_where_they_stopped(old, tmp_path):
    def resume(name, records, *flags):
        with (tmp_path / f"{name}.jsonl").open("a") as source:
            source.writelines(json.dumps(record) + "\n" for record in records)
        log = succeed(old, "ingest", "--from", f"{name}.jsonl", "--into", f"db.{name}", *flags)
        assert f"Ingested {len(records)} record" in log
        return rows(old, f"db.{name}")

    succeed(old, "wait", "db.clicks", "--until", "2026-03-02", "--timeout", "1s")
    click = {"id": 3, "at": "2026-03-03T00:00:00Z"}
    assert [row[0] for row in resume("clicks", [click], "--no-upkeep")] == [1, 2, 3]
    follow = old.run("follow", "db.clicks", "--stop-at-end", "--checkpoint", "clicks.checkpoint")
    assert [json.loads(line)["id"] for line in follow.stdout.splitlines()] == [3]

    stale, newer, new = ({"id": id_, "version": 2} for id_ in (1, 2, 3))
    assert resume("keyed", [stale, newer, new], "--order-by", "version") == [(1, 5), (2, 2), (3, 2)]
    assert "key" in old.error("INSERT INTO db.keyed VALUES (1, 9)")


def test_a_materialized_view_goes_on_from_its_tallies(old):
    change = "INSERT INTO db.v2 VALUES (5, '2026-01-31', 2.5); REFRESH MATERIALIZED VIEW db.totals"
    assert "incrementally" in succeed(old, "sql", change)
    assert rows(old, "db.totals") == [("2026-01-31", 2, 2.0), TOTALS[1]]


@pytest.mark.parametrize("table", ROWS)
def test_writing_and_maintaining(old, table):
    name = f"db.{table}"
    succeed(
        old,
        "sql",
        f"""INSERT INTO {name} SELECT * REPLACE (99 AS id) FROM {name} WHERE id = 1;
        DELETE FROM {name} WHERE id = 1;
        CALL system.rewrite_data_files('{name}', options => map('rewrite-all', 'true'));
        CALL system.rewrite_manifests('{name}');
        CALL system.expire_snapshots('{name}', older_than => TIMESTAMP '9999-01-01');
        CALL system.remove_orphan_files('{name}')""",
    )
    assert "No problems" in succeed(old, "verify", name, "--deep")
    first, *others = ROWS[table]
    assert rows(old, name) == [*others, (99, *first[1:])]
