"""Serac alone, on tables that are large in one way, and on tables a tenth as large."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from bench.contenders import PROJECT, BenchmarkError, Contender, Worker
from bench.folders import scratch
from bench.options import Options
from bench.report import MB, duration, print_target

# Leaves room for the processor's caches, and for a logarithm.
MOST_GROWTH = 15
MEMORY_LIMIT = "serac.memory-limit=2GiB"
T = "bench.orders"
EXPIRE = f"CALL system.expire_snapshots('{T}', TIMESTAMP '2999-01-01 00:00:00', 1)"
FILES_PER_DAY = 2_000


@dataclass(frozen=True)
class Job:
    """It runs in a new process, on what the jobs before it left."""

    title: str
    sql: str
    # The first cell of what `check` answers afterwards, or else of what the job does.
    expected: int
    check: str = ""


def files(size: int, warehouse: Path) -> Iterator[Job]:
    invent = PROJECT / "build/bin/bench_invent_files"
    subprocess.run([invent, warehouse, str(size // FILES_PER_DAY), str(FILES_PER_DAY)], check=True)
    total = f"SELECT summary['total-data-files'] FROM {T}.snapshots ORDER BY committed_at DESC"
    yield Job("Plan by statistics", f"SELECT count(*) FROM {T} WHERE customer_id < 5000", 5 * 10**6)
    yield Job("Plan a day", f"SELECT count(*) FROM {T} WHERE day = 7", FILES_PER_DAY * 10**6)
    yield Job("List the partitions", f"SELECT sum(file_count) FROM {T}.partitions", size)
    yield Job("List the files", f"SELECT count(file_path) FROM {T}.files", size)
    yield Job("Append", f"INSERT INTO {T} (day) VALUES (-1)", size + 1, total)
    left = size + 1 - FILES_PER_DAY
    yield Job("Delete a day", f"DELETE FROM {T} WHERE day = 7", left, total)
    yield Job("Look for files to compact", f"CALL system.rewrite_data_files('{T}')", 0)
    yield Job("Rewrite the manifests", f"CALL system.rewrite_manifests('{T}')", left, total)
    yield Job("Expire snapshots", EXPIRE, 1, f"SELECT count(*) FROM {T}.snapshots")
    yield Job("Look for orphans", f"CALL system.remove_orphan_files('{T}')", left, total)


def snapshots(size: int, _: Path) -> Iterator[Job]:
    rows = f"SELECT count(*) FROM {T}"
    inserts = [f"INSERT INTO {T} VALUES ({number});" for number in range(size)]
    commits = "".join(f"BEGIN; {''.join(some)} COMMIT;" for some in batched(inserts, 100))
    create = f"CREATE NAMESPACE bench; CREATE TABLE {T} (id long)"
    yield Job("Make them, 100 to a transaction", f"{create}; {commits}", size, rows)
    yield Job("Find a row", f"SELECT id FROM {T} WHERE id = 7", 7)
    yield Job("Append", f"INSERT INTO {T} VALUES (-1)", size + 1, rows)
    yield Job("List them", f"SELECT count(*) FROM {T}.snapshots", size + 1)
    changes = f"CALL system.create_changelog_view('{T}', 'changes'); SELECT count(*) FROM changes"
    yield Job("Read every change", changes, size + 1)
    yield Job("Compact", f"CALL system.rewrite_data_files('{T}')", size + 1)
    yield Job("Expire snapshots", EXPIRE, 1, f"SELECT count(*) FROM {T}.snapshots")


def columns(size: int, _: Path) -> Iterator[Job]:
    count, rows = 200_000, f"SELECT count(*) FROM {T}"
    kinds = ["i * {0} % 1009", "(i * {0} % 100003) / 8", "'v' || (i + {0}) % 50", "(i + {0})::int"]
    values = ", ".join(f"{kinds[n % 4].format(n)} AS c{n}" for n in range(1, size))
    create = f"CREATE TABLE {T} AS SELECT i AS id, {values} FROM range({count}) r(i)"
    yield Job(f"Load {count:,} rows", f"CREATE NAMESPACE bench; {create}", count, rows)
    yield Job("Read one column", f"SELECT count(DISTINCT c2) FROM {T}", 50)
    yield Job("Read all columns", f"SELECT count(hash(*COLUMNS(*))) FROM {T}", count)
    yield Job("Find a row", f"FROM {T} WHERE id = 7", 7)
    changed = f"SELECT count(*) FROM {T} WHERE c2 = 'new'"
    yield Job("Update 1%", f"UPDATE {T} SET c2 = 'new' WHERE id % 100 = 0", count // 100, changed)
    yield Job("Add a column", f"ALTER TABLE {T} ADD COLUMN extra int", count, rows)


def partitions(size: int, _: Path) -> Iterator[Job]:
    count, rows = size * 1_000, f"SELECT count(*) FROM {T}"
    source = f"SELECT i AS id, i % {size} AS shop, md5(i::text) AS note FROM range({count}) r(i)"
    create = f"CREATE TABLE {T} PARTITIONED BY (shop) AS {source}"
    listed = f"SELECT count(*) FROM {T}.files"
    yield Job("Load 1,000 rows each, mixed", f"CREATE NAMESPACE bench; {create}", size, listed)
    yield Job("Read one", f"SELECT count(DISTINCT note) FROM {T} WHERE shop = 7", 1_000)
    yield Job("Read all", f"SELECT sum(length(note)) FROM {T}", count * 32)
    delete = (
        f"ALTER TABLE {T} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');"
        f"DELETE FROM {T} WHERE id // {size} % 2 = 0"
    )
    yield Job("Delete half of each", delete, count // 2, rows)
    yield Job("Read all, with the deletes", f"SELECT sum(length(note)) FROM {T}", count * 16)
    yield Job("Compact", f"CALL system.rewrite_data_files('{T}')", size, listed)


def keys(size: int, _: Path) -> Iterator[Job]:
    rows = f"SELECT count(*) FROM {T}"
    create = (
        f"CREATE NAMESPACE bench; CREATE TABLE {T} (id long NOT NULL, version int) TBLPROPERTIES "
        "('write.merge.mode' = 'merge-on-read', 'serac.primary-key.enforced' = 'true');"
        f"ALTER TABLE {T} SET IDENTIFIER FIELDS id"
    )
    load = f"INSERT INTO {T} SELECT i * 2, 0 FROM range({size}) r(i)"
    yield Job("Load, with the key enforced", f"{create}; {load}", size, rows)
    scattered = f"FROM range(0, {size * 2}, {size // 50_000}) r(i)"
    yield Job("Insert 100,000", f"INSERT INTO {T} SELECT i + 1, 0 {scattered}", size + 10**5, rows)
    merge = f"MERGE INTO {T} USING ({scattered}) ON id = i WHEN MATCHED THEN UPDATE SET version = 1"
    yield Job("Merge 100,000", merge, 10**5, f"SELECT sum(version) FROM {T}")


type Jobs = Callable[[int, Path], Iterator[Job]]

SIZES: dict[Jobs, int] = {
    files: 2_000_000,
    snapshots: 10_000,
    columns: 1_000,
    partitions: 10_000,
    keys: 100_000_000,
}


def measure(jobs: Jobs, size: int) -> dict[str, tuple[float, int]]:
    """Seconds and peak memory, by job."""
    figures = {}
    with scratch() as warehouse:
        for job in jobs(size, warehouse):
            with Worker(Contender.SERAC) as worker:
                worker.ask("open", warehouse, MEMORY_LIMIT)
                worker.ask("call", "SELECT 1")
                reply = worker.ask("query", "", job.sql)
                figures[job.title] = reply.seconds, worker.peak_bytes()
                found = (worker.ask("query", "", job.check) if job.check else reply).answer[0]
            if found != str(job.expected):
                raise BenchmarkError(f"{job.title}: Serac answers {found}, not {job.expected}")
    return figures


def run(options: Options) -> None:
    for jobs, full_size in SIZES.items():
        if not options.wants(jobs.__name__) or Contender.SERAC not in options.only:
            continue
        size = options.scaled(full_size)
        small, large = measure(jobs, size // 10), measure(jobs, size)
        print(f"\n### {size:,} {jobs.__name__}\n\n| Job | A tenth | All |\n|---|--:|--:|")
        for title in large:
            both = (small[title], large[title])
            cells = (f"{duration(seconds)} ({peak / MB:.0f} MB)" for seconds, peak in both)
            print(f"| {title} | {' | '.join(cells)} |")
        growth, title = max((large[title][0] / small[title][0], title) for title in large)
        print()
        target = f"no job takes {MOST_GROWTH}x as long"
        print_target(target, f"{title}, {growth:.1f}x", growth < MOST_GROWTH)
