"""Requests and time on MinIO, behind a proxy that counts requests and adds 20 ms to each."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from bench.contenders import BenchmarkError, Contender, Reply, Worker
from bench.duck import quoted
from bench.folders import scratch
from bench.options import Options
from bench.orders import ROWS_PER_FILE, id_of_row, orders_file
from bench.query import QUERIES
from bench.report import MB, Case, Result, duration, print_target
from tests.services.harness.minio import Minio, start_minio
from tests.services.harness.proxy import Proxy

DELAY_SECONDS = 0.02
RUNS = 7
CONTENDERS = (Contender.SERAC, Contender.PYICEBERG, Contender.DUCKDB_ICEBERG)
APPENDS = 40
COMMIT_ROWS = 100
COMMIT_HISTORY = 10

type Request = Sequence[object]


@dataclass(frozen=True)
class Table:
    """bench.orders in a bucket, with its SQLite catalog in a folder."""

    minio: Minio
    folder: Path
    bucket: str

    def open(self, worker: Worker, endpoint: str | None = None) -> None:
        settings = replace(self.minio, endpoint=endpoint or self.minio.endpoint).properties()
        settings["uri"] = f"sqlite:///{self.folder}/catalog.db"
        settings["warehouse"] = f"s3://{self.bucket}"
        worker.ask("open", self.folder, *map("=".join, settings.items()))


@contextmanager
def new_table(minio: Minio, rows: int, appends: int) -> Iterator[Table]:
    """Serac writes it in order of id, with one file and one manifest for each append."""
    source = f"read_parquet({quoted(orders_file(rows=rows))})"
    with scratch() as folder:
        table = Table(minio, folder, minio.new_bucket())
        with Worker(Contender.SERAC) as worker:
            table.open(worker)
            worker.ask("call", "CREATE NAMESPACE bench")
            worker.ask("call", f"CREATE TABLE bench.orders AS FROM {source} LIMIT 0")
            for first in range(0, rows, rows // appends):
                ids = f"id >= {id_of_row(first)} AND id < {id_of_row(first + rows // appends)}"
                worker.ask("call", f"INSERT INTO bench.orders FROM {source} WHERE {ids}")
        yield table


@dataclass
class Runs:
    """One contender's, with what each sent through the proxy."""

    worker: Worker
    proxy: Proxy
    replies: list[Reply] = field(default_factory=list)
    requests: list[int] = field(default_factory=list)
    fetched_bytes: list[int] = field(default_factory=list)

    def add(self, request: Request) -> None:
        self.proxy.requests.clear()
        self.replies.append(self.worker.ask(*request))
        self.requests.append(len(self.proxy.requests))
        self.fetched_bytes.append(sum(one.reply_bytes for one in self.proxy.requests))


def report(title: str, all_runs: dict[Contender, Runs]) -> None:
    case = Case(title)
    print(f"\n### {title}\n")
    print("| | Requests | Fetched | Median | Range |\n|---|--:|--:|--:|--:|")
    for contender, runs in all_runs.items():
        case.add(contender, Result(runs.replies, peak_bytes=0))
        times = [reply.seconds for reply in runs.replies]
        print(
            f"| {contender.label} | {median(runs.requests):g} "
            f"| {median(runs.fetched_bytes) / MB:.1f} MB | {duration(median(times))} "
            f"| {duration(min(times))} to {duration(max(times))} |"
        )
    print(flush=True)
    counts = {contender: median(runs.requests) for contender, runs in all_runs.items()}
    own = counts.pop(Contender.SERAC, None)
    if own is not None and counts:
        fewest = min(counts.values())
        print_target("the fewest requests", f"{own:g} against {fewest:g}", own <= fewest)
    for peer in counts:
        case.target_faster(peer, 1)


def measure_reads(table: Table, proxy: Proxy, contender: Contender, asks: list[Request]) -> Runs:
    """The first request only warms the process. Each finds nothing cached."""
    with Worker(contender) as worker:
        table.open(worker)
        worker.ask(*asks[0])
        runs = Runs(worker, proxy)
        for request in asks[1:]:
            table.open(worker, proxy.endpoint)
            runs.add(request)
        return runs


def read_cases(count: int) -> dict[str, list[Request]]:
    chance = random.Random(1)
    return {
        # Only the statistics of files show that there is no such customer.
        "Plan": [("plan", -1)] * count,
        "Find one row": [
            ("lookup", id_of_row(chance.randrange(ROWS_PER_FILE))) for _ in range(count)
        ],
        "Scan three columns": [("query", "sums", QUERIES["sums"][1])] * count,
    }


def run_reads(options: Options, minio: Minio, proxy: Proxy, appends: int) -> None:
    layout = "one file" if appends == 1 else f"{appends} files"
    cases = {
        title: asks
        for job, asks in read_cases(1 + (options.runs or RUNS)).items()
        if options.wants(title := f"{job} on S3: 10 million rows in {layout}")
        and (appends > 1 or job != "Plan")
    }
    if not cases:
        return
    with new_table(minio, ROWS_PER_FILE, appends) as table:
        for title, asks in cases.items():
            able = options.among(*CONTENDERS)
            report(title, {one: measure_reads(table, proxy, one, asks) for one in able})


def measure_commits(minio: Minio, proxy: Proxy, contender: Contender, count: int) -> Runs:
    with new_table(minio, COMMIT_ROWS, COMMIT_HISTORY) as table:
        with Worker(contender) as worker:
            table.open(worker, proxy.endpoint)
            worker.ask("create", orders_file(rows=COMMIT_ROWS))
            worker.ask("append")
            runs = Runs(worker, proxy)
            for _ in range(count):
                runs.add(("append",))
        with Worker(Contender.DUCKDB_ICEBERG) as reader:
            table.open(reader)
            (rows,) = reader.ask("query", "", "SELECT count(email) FROM bench.orders").answer
        if int(rows) != (count + 2) * COMMIT_ROWS:
            raise BenchmarkError(f"{contender.label} left {rows} rows on S3")
        return runs


def run(options: Options) -> None:
    orders_file()
    if options.prepare:
        return
    with start_minio() as minio, Proxy(minio.endpoint, delay=DELAY_SECONDS) as proxy:
        for appends in (APPENDS, 1):
            run_reads(options, minio, proxy, appends)
        if options.wants(title := f"Commit {COMMIT_ROWS} rows on S3"):
            able, count = options.among(*CONTENDERS), options.runs or RUNS
            report(title, {one: measure_commits(minio, proxy, one, count) for one in able})
