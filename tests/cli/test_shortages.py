"""A full disk, a read-only warehouse, too few file handles and a closed pipe lose nothing."""

import itertools
import json
import os
import resource
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from functools import partial

import pytest

from tests.ingesters import ingesting
from tests.mounts import mounted
from tests.servers import serving

PAGE_BYTES = resource.getpagesize()
SETUP = """CREATE NAMESPACE db;
    CREATE TABLE db.t (id long, s string) PARTITIONED BY (truncate(10, id))
        TBLPROPERTIES ('write.merge.mode' = 'merge-on-read');
    INSERT INTO db.t VALUES (1, 'a'), (2, 'b'), (11, 'c')"""
OLD = [(1, "a"), (2, "b"), (11, "c")]
MERGE = """MERGE INTO db.t USING 'in.csv' n ON t.id = n.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
COMPACT = "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"
APPENDED = sorted([*OLD, (1, "x"), (21, "y")])
MERGED = [(1, "x"), *OLD[1:], (21, "y")]

# Each job's command line, and the rows after it has run once.
WRITERS = {
    "load": (["load", "in.csv", "--into", "db.t"], APPENDED),
    "insert": (["sql", "INSERT INTO db.t FROM 'in.csv'"], APPENDED),
    "merge": (["sql", MERGE], MERGED),
    "delete": (["sql", "DELETE FROM db.t WHERE id = 1"], OLD[1:]),
    "compaction": (["sql", COMPACT], OLD),
    "ingest": (["ingest", "--from", "in.csv", "--into", "db.t", "--key", "id"], MERGED),
}
FOLLOW = ["follow", "db.t", "--with-existing", "--stop-at-end"]
READERS = {
    "query": ["sql", "--format", "jsonl", "FROM db.t"],
    "follow": FOLLOW,
}
FULL = ("No space left on device", "database or disk is full")


def fill(serac):
    (serac.warehouse.parent / "in.csv").write_text("id,s\n1,x\n21,y\n")
    serac.sql(SETUP)
    return serac


@pytest.fixture
def table(serac):
    return fill(serac)


@pytest.fixture
def small(serac):
    """With the warehouse on a disk of its own."""
    serac.warehouse.mkdir()
    with mounted(serac.warehouse, "-t", "tmpfs", "-o", "size=1m", "none", serac.warehouse) as own:
        yield fill(own)


def leave_room(small, pages=None):
    """Without a number, all of it."""
    ballast = small.reach(small.warehouse) / "ballast"
    ballast.unlink(missing_ok=True)
    if pages is not None:
        ballast.write_bytes(bytes((os.statvfs(ballast.parent).f_bavail - pages) * PAGE_BYTES))


def limit_handles(count):
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))


def files_in(warehouse):
    return {path: path.read_bytes() for path in warehouse.glob("db/**/*") if path.is_file()}


def printed(done):
    return sorted(tuple(json.loads(line).values()) for line in done.stdout.splitlines())


def assert_whole(serac, rows):
    assert serac.run("verify", "db.t", "--deep").returncode == 0
    assert serac.tuples("FROM db.t ORDER BY ALL") == rows


def assert_blames(done, *causes):
    assert done.returncode == 1, done.stderr
    assert done.stderr.endswith(tuple(f"{cause}\n" for cause in causes)), done.stderr


def sweep(attempt, amounts, warehouse, causes, may_commit=False):
    """Gives a job more and more until it succeeds, which it returns, with the failures' messages.

    Unless it commits in several steps, a failure leaves the table's files exactly as they were.
    """
    before, failures = files_in(warehouse), []
    for amount in amounts:
        done = attempt(amount)
        if done.returncode == 0:
            assert failures
            return done, "".join(failures)
        assert_blames(done, *causes)
        now = files_in(warehouse)
        assert now.items() >= before.items() if may_commit else now == before
        failures.append(done.stderr)
    pytest.fail(f"it never succeeded: {failures[-1]}")


@pytest.mark.parametrize("job", WRITERS)
def test_a_disk_that_fills_at_each_step(small, job):
    arguments, rows = WRITERS[job]

    def attempt(pages):
        leave_room(small, pages)
        done = small.run(*arguments)
        if pages == 0:
            assert_whole(small, OLD)
        return done

    warehouse = small.reach(small.warehouse)
    _, messages = sweep(attempt, range(50), warehouse, FULL, may_commit=job == "ingest")
    for step in (".avro'", ".metadata.json'", "catalog.db'"):
        assert step in messages
    assert_whole(small, rows)


def test_a_checkpoint_on_a_full_disk_skips_no_row(small):
    follow = partial(small.run, *FOLLOW, "--checkpoint", "warehouse/checkpoint")

    def attempt(pages):
        leave_room(small, pages)
        return follow()

    done, _ = sweep(attempt, range(9), small.reach(small.warehouse), FULL)
    assert printed(done) == OLD
    leave_room(small)
    assert printed(follow()) == []


def test_a_full_disk_for_spills(small):
    sort = "SELECT max(n) FROM (SELECT rank() OVER (ORDER BY -range) n FROM range(9000000))"
    settings = [f"--conf=serac.temp-directory={small.warehouse}", "--conf=serac.memory-limit=64MiB"]
    assert "serac.temp-directory: no space" in small.error(
        sort, *settings, "--conf=serac.threads=1"
    )
    load = small.run("load", "-", "--into", "db.t", *settings, input="id\n" + "1\n" * 1_000_000)
    assert_blames(load, "(serac.temp-directory): No space left on device")
    assert_whole(small, OLD)


def test_a_running_ingest_waits_for_room(small):
    with ingesting(small, "in.csv", "--follow", "--no-upkeep") as job:
        job.wait_for_records(2)
        leave_room(small, 0)
        with (small.warehouse.parent / "in.csv").open("a") as source:
            source.write("22,z\n")
        job.wait_for("No space left on device")
        leave_room(small)
        job.wait_for_records(3)
        job.stop()
    assert_whole(small, [*APPENDED, (22, "z")])


def test_a_read_only_warehouse(small):
    small.mount("-o", "remount,bind,ro", small.warehouse)
    for arguments, _ in WRITERS.values():
        assert_blames(small.run(*arguments), "Read-only file system")
    for arguments in (["sql", "DROP TABLE db.t PURGE"], ["serve", "--port=0"]):
        assert_blames(small.run(*arguments), "attempt to write a readonly database")
    assert printed(small.run(*FOLLOW)) == OLD
    assert_whole(small, OLD)
    small.mount("-o", "remount,bind,rw", small.warehouse)
    small.sql(MERGE)
    assert_whole(small, MERGED)


def test_a_read_only_catalog_with_a_write_ahead_log(table):
    with closing(sqlite3.connect(table.warehouse / "catalog.db")) as catalog:
        catalog.execute("PRAGMA journal_mode = WAL")
    with mounted(table.warehouse, "-o", "bind,ro", table.warehouse, table.warehouse) as reader:
        assert "start and stop serac serve" in reader.error("FROM db.t")
        with serving(table):
            pass
        assert_whole(reader, OLD)


@pytest.mark.parametrize("job", [*WRITERS, *READERS])
def test_too_few_file_handles(table, job):
    arguments, rows = WRITERS.get(job, (READERS.get(job), OLD))

    def attempt(count):
        return table.run(*arguments, preexec_fn=partial(limit_handles, count))

    # The loader needs a fourth.
    done, _ = sweep(
        attempt, range(4, 64), table.warehouse, ["Too many open files"], may_commit=job == "ingest"
    )
    assert job in WRITERS or printed(done) == OLD
    assert_whole(table, rows)


def commit_until_it_lands(server, provide, causes):
    body = json.dumps(
        {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}
    )
    for amount in range(20):
        provide(amount)
        status, text = server.post("namespaces/db/tables/t", body)
        if status == 200:
            break
        assert status == 500
        assert json.loads(text)["error"]["message"].endswith(causes)
    assert (status, amount > 0) == (200, True)


def test_a_server_on_a_full_disk(small):
    with serving(small) as server:
        commit_until_it_lands(server, partial(leave_room, small), FULL)
    assert_whole(small, OLD)


def test_a_server_with_too_few_file_handles(table):
    with serving(table, "--idle-timeout=1h") as server, ExitStack() as idle:
        pid = server.process.pid
        used = {int(name) for name in os.listdir(f"/proc/{pid}/fd")}
        free = list(itertools.islice((n for n in itertools.count() if n not in used), 40))

        def provide(spare):
            """Besides one for the connection."""
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (free[spare] + 1, free[-1] + 1))

        commit_until_it_lands(server, provide, ("Too many open files",))
        provide(30)
        for _ in range(60):
            idle.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert server.post("namespaces", '{"namespace": ["more"]}')[0] == 200
    assert_whole(table, OLD)


@pytest.mark.parametrize("job", [*WRITERS, *READERS])
def test_a_pipe_that_nobody_reads(table, job):
    """Lost results are an error, and lost notices are not."""
    arguments, rows = WRITERS.get(job, (READERS.get(job), OLD))
    reading, writing = os.pipe()
    os.close(reading)
    has_results = job in READERS or job == "compaction"
    with open(writing) as pipe:
        errors = subprocess.PIPE if has_results else pipe
        done = table.run(*arguments, capture_output=False, stdout=pipe, stderr=errors)
    assert done.returncode == (141 if has_results else 0)
    assert not has_results or "standard output" in done.stderr
    assert_whole(table, rows)
