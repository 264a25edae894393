"""A signal cancels the work, commits nothing and leaves no files."""

import os
import signal
import subprocess
import time

import pytest

ENDLESS = "SELECT range AS id, md5(range::text) AS s FROM range(1000000000000)"
SMALL_FILES = {
    "write.target-file-size-bytes": 100_000,
    "write.parquet.row-group-size-bytes": 100_000,
}


def start(serac, *arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        serac.command(*arguments), cwd=serac.warehouse.parent, **pipes | options
    )


def cancel(process, ready, sent=signal.SIGINT):
    with process:
        try:
            deadline = time.monotonic() + 120
            while not ready():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.002)
            process.send_signal(sent)
            assert process.wait(timeout=60) == 130
            assert process.stderr.read().endswith(b"error: cancelled\n")
        finally:
            process.kill()


def data_files(serac):
    return [
        name
        for _, _, names in os.walk(serac.warehouse / "db")
        for name in names
        if "parquet" in name
    ]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_insert(serac, sent):
    properties = ", ".join(f"'{key}' = '{value}'" for key, value in SMALL_FILES.items())
    serac.sql(
        f"CREATE NAMESPACE db; CREATE TABLE db.t (id long, s string) TBLPROPERTIES ({properties})"
    )
    process = start(serac, "sql", f"INSERT INTO db.t {ENDLESS}; CREATE NAMESPACE later")
    cancel(process, lambda: data_files(serac), sent)
    assert data_files(serac) == []
    assert serac.sql("FROM db.t.snapshots") == []
    assert serac.tuples("SHOW NAMESPACES") == [("db",)]


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_a_load(serac, name):
    serac.sql(f"COPY ({ENDLESS} LIMIT 200000) TO '{name}'")
    properties = [f"--property={key}={value}" for key, value in SMALL_FILES.items()]
    process = start(serac, "load", *[name] * 500, "--into", "db.t", *properties)
    cancel(process, lambda: data_files(serac))
    assert [path for path in (serac.warehouse / "db").rglob("*") if path.is_file()] == []
    assert serac.sql("SHOW NAMESPACES") == []


def test_a_query_whose_reader_has_stalled(serac):
    process = start(serac, "sql", "--format", "csv", ENDLESS)
    cancel(process, process.stdout.readline)


@pytest.mark.parametrize("arguments", [["sql"], ["load", "-", "--into", "db.t"]])
def test_waiting_for_standard_input(serac, arguments):
    process = start(serac, *arguments)

    def has_started_reading():
        process.stdin.write(b" " * 1_000_000)
        process.stdin.flush()
        return True

    cancel(process, has_started_reading)
