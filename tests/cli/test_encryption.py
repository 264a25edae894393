"""Marker values go through every write path, and no file that Serac makes may hold one."""

import json
import os
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.conftest import Serac
from tests.followers import wait_until
from tests.ingesters import lines

MARK = "Qx7secret"
# Compression alone would hide a marker.
VISIBLE = {
    "format-version": "3",
    "write.parquet.compression-codec": "uncompressed",
    "write.avro.compression-codec": "uncompressed",
    "write.manifest.compression-codec": "uncompressed",
    "write.metadata.metrics.default": "full",
    "write.parquet.bloom-filter-enabled.column.email": "true",
}
MERGE_ON_READ = {"write.delete.mode": "merge-on-read", "write.merge.mode": "merge-on-read"}
MODES = {
    "plain": {},
    "columns": {"serac.encryption.key-id": "main", "serac.encryption.columns": "email,home"},
    "whole": {"encryption.key-id": "main"},
    "avro": {"encryption.key-id": "main", "write.format.default": "avro"},
}


@dataclass(frozen=True)
class WithKeys(Serac):
    def command(self, subcommand, *arguments):
        folder = self.warehouse.parent
        settings = ["encryption.kms-type=keyfile", f"encryption.keyfile={folder / 'keys'}"]
        settings.append(f"serac.temp-directory={folder / 'temp'}")
        return super().command(subcommand, *(f"--conf={one}" for one in settings), *arguments)

    def succeeds(self, subcommand, *arguments, **options):
        done = self.run(subcommand, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done


@pytest.fixture
def keyed(serac):
    program = WithKeys(serac.warehouse)
    program.succeeds("keys", "create", "main")
    return program


def clause(properties):
    return f"TBLPROPERTIES ({', '.join(f"'{k}' = '{v}'" for k, v in properties.items())})"


def files_with_marks(paths):
    return [path for path in paths if path.is_file() and MARK.encode() in path.read_bytes()]


def change(operation, number, version):
    row = {"email": f"{MARK}{number}", "v": version}
    return {"op": operation, "before": row if operation == "d" else None, "after": row}


def write_in_every_way(program, properties):
    """Returns all that was logged."""
    home = f"{{'street': '{MARK} Road'}}"
    program.sql(f"""
        CREATE NAMESPACE db;
        CREATE TABLE db.t (id long, email string, home struct<street: string>, v int)
            PARTITIONED BY (bucket(2, id)) {clause(properties)};
        INSERT INTO db.t SELECT i, '{MARK}' || i, {home}, 0 FROM range(100) r(i);
        UPDATE db.t SET email = '{MARK}-cow' WHERE id = 1;
        DELETE FROM db.t WHERE email = '{MARK}2';
        ALTER TABLE db.t SET {clause(MERGE_ON_READ)};
        DELETE FROM db.t WHERE id = 3;
        MERGE INTO db.t t USING (VALUES (4), (200)) s(id) ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET email = '{MARK}-mor'
            WHEN NOT MATCHED THEN INSERT (id, email) VALUES (s.id, '{MARK}-new');
        CALL system.compute_table_stats('db.t');
        CREATE TABLE db.keyed (email string NOT NULL, home string, v int) {clause(properties)};
        CREATE TABLE db.by_value (email string NOT NULL, home string, v int) {clause(properties)};
        CREATE TABLE db.copy (email string NOT NULL, home string) {clause(properties)};
        CREATE TABLE db.selected {clause(properties)} AS FROM db.t;
        CREATE MATERIALIZED VIEW db.tallies {clause(properties)} AS
            SELECT email, home.street AS home, count(*) AS n FROM db.t GROUP BY ALL;
        INSERT OVERWRITE db.copy SELECT email, home.street FROM db.t WHERE id < 50""")
    runs = [
        program.succeeds(
            "load",
            "-",
            "--into",
            "db.t",
            input=f"id,email\n300,{MARK}-csv\n",
        )
    ]
    changes = lines(change("c", 1, 1), change("c", 2, 1), change("d", 1, 2), change("c", 3, MARK))
    for arguments in (
        ["--into=db.keyed", "--order-by=v"],
        ["--into=db.by_value", "--equality-deletes"],
    ):
        for _ in range(2):
            runs.append(
                program.succeeds(
                    "ingest", "--from=-", "--input-format=debezium", "--key=email",
                    "--type=v=int", "--dead-letters=db.bad", *arguments, input=changes,
                )
            )  # fmt: skip
    runs.append(program.run("ingest", "--from=-", "--into=db.t", input=f'{{"id": "{MARK}"\n'))
    assert runs[-1].returncode == 1
    program.sql("""CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'));
                   CALL system.rewrite_manifests('db.t');
                   INSERT INTO db.copy FROM db.copy;
                   ALTER TABLE db.copy SET IDENTIFIER FIELDS email""")
    runs += [program.succeeds("maintain", "db.keyed"), program.run("verify", "db.copy")]
    assert "duplicate" in runs[-1].stdout
    return "".join(run.stdout + run.stderr for run in runs)


@pytest.mark.parametrize("mode", MODES)
def test_no_file_holds_a_marker(keyed, serac, mode):
    log = write_in_every_way(keyed, VISIBLE | MODES[mode])
    assert keyed.tuples(
        "SELECT email FROM db.t WHERE id IN (1, 2, 3, 4, 200, 300) ORDER BY id"
    ) == [(f"{MARK}-{way}",) for way in ("cow", "mor", "new", "csv")]
    for table in "keyed", "by_value":
        assert keyed.tuples(f"SELECT email FROM db.{table}") == [(f"{MARK}2",)]
    assert keyed.tuples(f"SELECT count(*) FROM db.bad WHERE value LIKE '%{MARK}%'") == [(4,)]
    first = keyed.sql("FROM db.t.snapshots ORDER BY committed_at")[0]["snapshot_id"]
    assert keyed.tuples(f"SELECT email FROM db.t VERSION AS OF {first} WHERE id = 2") == [
        (f"{MARK}2",)
    ]
    deleted = "SELECT email FROM table_changes('db.t') WHERE _change_type = 'DELETE' ORDER BY 1"
    assert keyed.tuples(deleted) == [(f"{MARK}{number}",) for number in (1, 2, 3, 4)]
    assert keyed.run("verify", "db.t", "--deep").returncode == 0

    marked = files_with_marks(keyed.warehouse.parent.rglob("*"))
    if mode == "plain":
        # The search does find what is there.
        tables = {path.relative_to(keyed.warehouse).parts[1] for path in marked}
        assert tables >= {"t", "copy", "keyed", "by_value", "bad", "keyed_deleted_keys"}
        assert {path.suffix for path in marked} == {".parquet", ".avro", ".json"}
        assert MARK in log
        return
    assert marked == []
    assert MARK not in log
    for query in "FROM db.t", "SELECT value FROM db.bad", "FROM db.keyed_deleted_keys":
        assert "is encrypted" in serac.error(query)
    sketched = json.loads(max(keyed.warehouse.glob("db/t/metadata/*.json")).read_text())
    blobs = [blob["fields"] for one in sketched["statistics"] for blob in one["blob-metadata"]]
    assert blobs == ([[1], [4]] if mode == "columns" else [[1], [2], [4]])
    (sketches,) = keyed.warehouse.glob("db/t/metadata/*.stats")
    assert sketches.read_bytes()[:4] == (b"PFA1" if mode == "columns" else b"AGS1")


@pytest.mark.parametrize("mode", ["columns", "whole"])
def test_ingest_from_a_file_records_nothing_of_its_values(keyed, tmp_path, mode):
    def ingest(table, text, *arguments):
        (tmp_path / "in.json").write_text(text)
        properties = [f"--property={key}={value}" for key, value in MODES[mode].items()]
        return keyed.run("ingest", "--from=in.json", f"--into={table}", *properties, *arguments)

    def position(table):
        (snapshot,) = keyed.sql(f"SELECT summary FROM {table}.snapshots")
        return json.loads(snapshot["summary"]["serac.ingest"])["sources"]

    one, other = ({"email": email, "home": "2026-01-01T00:00:00"} for email in "ab")
    assert ingest("db.a", lines(one)).returncode == ingest("db.b", lines(other)).returncode == 0
    assert position("db.a") == position("db.b")
    assert ingest("db.a", lines(one, other)).returncode == 0
    assert keyed.tuples("SELECT email FROM db.a ORDER BY 1") == [("a",), ("b",)]
    assert "no longer starts with" in ingest("db.a", lines({"email": "longer"}, other)).stderr
    stray = ingest("db.c", json.dumps([one, MARK]))
    assert stray.returncode == 1 and MARK not in stray.stderr
    if mode == "columns":
        assert "--watermark would" in ingest("db.d", lines(one), "--watermark=HOME").stderr
        whole = "db.b", lines(other, one), "--whole-record=raw"
        assert "--whole-record needs format version 3" in ingest(*whole).stderr
        keyed.sql("ALTER TABLE db.b SET TBLPROPERTIES ('format-version' = '3')")
        assert "would copy" in ingest(*whole).stderr
        renamed = "CREATE OR REPLACE TABLE db.b AS SELECT email AS mail, home FROM db.b"
        assert "would give way to plain ones" in keyed.error(renamed)
        assert "data-key" not in str(keyed.sql("SHOW CREATE TABLE db.a"))


def test_a_whole_table_hides_its_partitions(keyed):
    keyed.sql(f"""CREATE NAMESPACE db;
        CREATE TABLE db.t PARTITIONED BY (s) {clause(VISIBLE | MODES["whole"])}
        AS SELECT '{MARK}' s""")
    paths = list(keyed.warehouse.rglob("*"))
    assert [path for path in paths if MARK in str(path)] == files_with_marks(paths) == []
    assert "no way to encrypt" in keyed.error("CALL system.compute_partition_stats('db.t')")


def open_files_under(process, folder):
    links = Path(f"/proc/{process.pid}/fd").iterdir()
    return [link for link in links if os.path.realpath(link).startswith(str(folder))]


def test_the_copy_of_a_pipe_is_encrypted(keyed):
    command = keyed.command("load", "-", "--into=db.t")
    text = ("email\n" + f"{MARK}\n" * 1000).encode()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(text)
        process.stdin.flush()
        copies = lambda: open_files_under(process, keyed.warehouse.parent / "temp")  # noqa: E731
        wait_until(lambda: [copy.stat().st_size for copy in copies()] == [len(text)])
        assert files_with_marks(copies()) == []
    assert keyed.tuples(f"SELECT count(*) FROM db.t WHERE email = '{MARK}'") == [(1000,)]


def test_what_sql_spills_is_encrypted(keyed, serac):
    temp = keyed.warehouse.parent / "temp"

    def marked_spills(program, *arguments):
        script = f"""
            CREATE TEMP TABLE t AS SELECT '{MARK}' || md5(i::varchar) s FROM range(2000000) r(i);
            SELECT count(*) AS found FROM t WHERE s LIKE '{MARK}%';
            FROM range(1000000)"""
        settings = ["--conf=serac.memory-limit=64MiB", "--format=csv", *arguments]
        command = program.command("sql", *settings, script)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            # The last result fills the pipe, and so keeps the session open.
            assert "2000000\n" in [process.stdout.readline() for _ in range(5)]
            spills = [path for path in temp.rglob("*") if path.is_file()]
            assert spills
            marked = files_with_marks(spills)
            process.communicate()
        return len(marked)

    assert marked_spills(serac, f"--conf=serac.temp-directory={temp}") > 0
    assert marked_spills(keyed) == 0


def test_keys_create(keyed, serac):
    keys = keyed.warehouse.parent / "keys"
    assert stat.S_IMODE(keys.stat().st_mode) == 0o600
    assert not keyed.warehouse.exists()
    assert "already has a key 'main'" in keyed.run("keys", "create", "main").stderr
    assert keyed.run("keys", "delete", "main").returncode == 2
    assert "encryption.keyfile=PATH" in serac.run("keys", "create", "main").stderr


def test_verify_notices_a_wrong_key(keyed):
    keyed.sql(f"""CREATE NAMESPACE db;
                  CREATE TABLE db.t {clause(MODES["columns"])} AS SELECT 'a' email, 'b' home""")
    (keyed.warehouse.parent / "keys").unlink()
    keyed.succeeds("keys", "create", "main")
    assert "is the wrong one" in keyed.run("verify", "db.t").stderr


def test_files_are_not_adopted_as_they_are(keyed, tmp_path):
    (tmp_path / "hive").mkdir()
    keyed.sql(f"""COPY (SELECT '{MARK}' email, 'x' home) TO '{tmp_path}/hive/a.parquet';
        CREATE NAMESPACE db;
        CREATE TABLE db.t (email string, home string) {clause(MODES["columns"])}""")
    assert "--rewrite" in keyed.run("migrate", tmp_path / "hive", "--into", "db.t").stderr
    keyed.succeeds("migrate", tmp_path / "hive", "--into", "db.t", "--rewrite")
    assert keyed.tuples("SELECT email FROM db.t") == [(MARK,)]
    assert files_with_marks(keyed.warehouse.rglob("*")) == []
