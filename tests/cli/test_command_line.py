"""Flags, exit statuses and streams."""

import re
import resource
import subprocess

import pytest

MANY_ROWS = "SELECT range AS n, md5(range::text) AS s FROM range(300000)"


def run_bare(serac, *arguments):
    """Without the --warehouse that the fixture adds."""
    return subprocess.run(
        [serac.program, *arguments],
        cwd=serac.warehouse.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_version_and_help_go_to_standard_output(serac):
    assert re.fullmatch(r"serac \d+\.\d+\.\d+\n", run_bare(serac, "--version").stdout)
    for arguments, shown in [([], "load"), (["sql"], "--format"), (["load"], "--date-order")]:
        done = run_bare(serac, *arguments, "--help")
        assert (done.returncode, done.stderr) == (0, "")
        assert shown in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "sql"),
        (["frobnicate"], "frobnicate"),
        (["laod", "a.csv", "--into", "db.t"], "no command 'laod'; the nearest is load"),
        (["compact"], "no command 'compact'; there are sql, load, "),
        (["load", "a.csv", "--inot", "db.t"], "no flag --inot; the nearest is --into"),
        (["--warehose=w", "sql"], "the nearest is --warehouse"),
        (["sql", "changes.sql"], "-f changes.sql"),
        (["sql", "--format", "xml", "SELECT 1"], "table|csv|jsonl"),
        (["sql", "--conf", "threads", "SELECT 1"], "threads"),
        (["sql", "SELECT", "1"], "1"),
        (["load", "a.csv"], "--into"),
        (["load", "--into", "db.t"], "FILE"),
        (["load", "a.csv", "--into", "db.t", "--delimiter", "::"], "one ASCII character"),
    ],
)
def test_a_wrong_command_line_exits_2(serac, arguments, complaint):
    done = run_bare(serac, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_the_warehouse_is_here_by_default_and_only_a_write_creates_it(serac):
    assert run_bare(serac, "sql", "SELECT 1").returncode == 0
    assert not serac.warehouse.exists()
    assert run_bare(serac, "sql", "CREATE NAMESPACE db").returncode == 0
    assert (serac.warehouse / "catalog.db").exists()
    assert run_bare(serac, "--warehouse", "other", "sql", "CREATE NAMESPACE db").returncode == 0
    assert (serac.warehouse.parent / "other" / "catalog.db").exists()


def test_conf_is_repeatable_and_checked(serac):
    conf = ["--conf", "serac.threads=3", "--conf", "serac.memory-limit=1GiB"]
    assert serac.tuples("SELECT current_setting('threads')", *conf) == [(3,)]
    assert "serac.thread" in serac.error("SELECT 1", "--conf", "serac.thread=3")


def test_only_results_go_to_standard_output_and_a_failure_stops_the_script(serac):
    script = "CREATE NAMESPACE a; SELECT 1 AS n; FROM nowhere; CREATE NAMESPACE b"
    done = serac.run("sql", "--format", "csv", script)
    assert (done.returncode, done.stdout) == (1, "n\n1\n")
    assert re.search(r"^error: .*nowhere", done.stderr, re.MULTILINE)
    assert serac.tuples("SHOW NAMESPACES") == [("a",)]


def test_a_script_that_forgets_commit_fails(serac):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t (id int)")
    error = serac.error("BEGIN; INSERT INTO db.t VALUES (1)")
    assert "Rolled back the changes to db.t" in error
    assert "add COMMIT" in error
    assert serac.tuples("FROM db.t") == []


def test_a_table_is_not_created_from_what_is_left_of_a_pipe(serac):
    serac.sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 0 AS id")
    rows = "FROM read_csv('/dev/stdin')"
    done = serac.run("sql", f"CREATE OR REPLACE TABLE db.t AS {rows}", input="1\n2\n")
    assert done.returncode == 1
    assert "can be read only once" in done.stderr
    assert serac.run("sql", f"INSERT INTO db.t {rows}", input="1\n2\n").returncode == 0
    assert serac.tuples("FROM db.t") == [(0,), (1,), (2,)]


def test_scripts_come_from_files_and_pipes(serac, tmp_path):
    script = tmp_path / "script.sql"
    script.write_bytes("\ufeff-- one\r\nSELECT 'é\r\nb' AS s;\r\n".encode())
    assert serac.tuples("SELECT 2", "-f", script) == [("é\nb",), (2,)]
    for arguments in ([], ["-f", "-"]):
        done = serac.run("sql", "--format", "csv", *arguments, input="SELECT 1 AS n")
        assert (done.returncode, done.stdout, done.stderr) == (0, "n\n1\n", "")
    assert serac.tuples("-- a comment first\nSELECT 3") == [(3,)]


def test_a_script_that_cannot_be_read_is_named(serac, tmp_path):
    (tmp_path / "wide.sql").write_text("SELECT 1", encoding="utf-16")
    for name, cause in [("wide.sql", "not UTF-8"), ("no.sql", "No such file"), (".", "directory")]:
        assert re.search(f"'{name}': .*{cause}", serac.error("SELECT 1", "-f", name))


def test_a_closed_pipe_ends_the_script(serac):
    command = serac.command("sql", "--format", "csv", f"{MANY_ROWS}; CREATE NAMESPACE db")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"n,s\n"
        process.stdout.close()
        assert b"standard output" in process.stderr.read()
    assert process.returncode == 141
    assert serac.sql("SHOW NAMESPACES") == []


@pytest.mark.parametrize("query", ["SELECT 1", MANY_ROWS])
def test_output_to_a_full_disk_is_an_error(serac, query):
    with open("/dev/full", "w") as full:
        done = serac.run("sql", query, capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_a_write_that_runs_out_of_room_leaves_the_table_whole(serac, tmp_path):
    serac.sql(f"COPY ({MANY_ROWS}) TO 'big.csv'; CREATE NAMESPACE db")
    serac.sql(f"CREATE TABLE db.t AS {MANY_ROWS} LIMIT 1")
    before = set(serac.warehouse.rglob("*.*"))

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    for arguments in (
        ["load", "big.csv", "--into", "db.t"],
        ["sql", f"INSERT INTO db.t {MANY_ROWS}"],
    ):
        done = serac.run(*arguments, preexec_fn=limit_file_size)
        assert done.returncode == 1
        assert "File too large" in done.stderr
    assert set(serac.warehouse.rglob("*.*")) == before
    assert serac.tuples("SELECT count(*) FROM db.t") == [(1,)]


def test_a_missing_warehouse_is_named(serac):
    for arguments in [("sql", "FROM db.t"), ("sql", "SHOW TABLES"), ("inspect", "db.t")]:
        assert str(serac.warehouse) in serac.run(*arguments).stderr
    serac.sql("CREATE NAMESPACE db")
    assert str(serac.warehouse) not in serac.error("FROM db.t")


def test_an_address_is_not_a_catalogs_name(serac):
    done = run_bare(serac, "sql", "--catalog", "http://127.0.0.1:1", "SELECT 1")
    assert "--conf uri=" in done.stderr
