"""Adopting a Hive folder of 10,000 files, and querying it before and after."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.contenders import BenchmarkError, Contender, Worker
from bench.duck import connect_duckdb, iceberg_scan
from bench.folders import cached, scratch
from bench.options import Options
from bench.orders import select_orders
from bench.report import Case, Result
from bench.workers.pyiceberg_worker import TABLE, open_catalog

FILES = 10_000
WARM_UP_FILES = 500
FILES_PER_PARTITION = 100
ROWS_PER_FILE = 500
ADOPT_RUNS = {Contender.SERAC: 5, Contender.SPARK: 1, Contender.PYICEBERG: 1}
QUERIES = {
    "COUNT(*)": "SELECT count(*) FROM bench.orders",
    "LIMIT 100": "SELECT * FROM bench.orders LIMIT 100",
    "DISTINCT of the partition column": "SELECT DISTINCT batch FROM bench.orders ORDER BY batch",
    "DISTINCT of a string": "SELECT DISTINCT status FROM bench.orders ORDER BY status",
    "GROUP BY": "SELECT country, count(*), sum(amount) FROM bench.orders GROUP BY 1 ORDER BY 1",
}
QUERY_RUNS = 3


def write_files(folder: Path, files: int) -> None:
    """The files hold the partition column too, since PyIceberg finds partitions by statistics."""
    rows = FILES_PER_PARTITION * ROWS_PER_FILE
    with connect_duckdb() as connection:
        for batch in range(files // FILES_PER_PARTITION):
            orders = select_orders(f"range({batch * rows}, {(batch + 1) * rows})")
            query = f"SELECT *, {batch}::int AS batch FROM ({orders})"
            table = pa.table(connection.sql(query))
            partition = folder / f"batch={batch}"
            partition.mkdir()
            for number in range(FILES_PER_PARTITION):
                part = table.slice(number * ROWS_PER_FILE, ROWS_PER_FILE)
                pq.write_table(part, partition / f"{number:06}.parquet")


def hive_folder(files: int = FILES) -> Path:
    return cached(f"hive-{files}", lambda folder: write_files(folder, files))


def create_table(warehouse: Path, folder: Path) -> None:
    catalog = open_catalog(warehouse)
    catalog.create_namespace(TABLE[0])
    schema = pq.read_schema(next(folder.glob("*/*.parquet")))
    with catalog.create_table(TABLE, schema).update_spec() as spec:
        spec.add_identity("batch")


def check_table(contender: Contender, warehouse: Path, files: int) -> None:
    """By the manifests, as a third party reads them."""
    manifests = iceberg_scan(warehouse).replace("iceberg_scan", "iceberg_metadata", 1)
    with connect_duckdb(iceberg=True) as connection:
        query = f"SELECT count(DISTINCT file_path), sum(record_count) FROM {manifests}"
        found = connection.sql(query).fetchall()[0]
    if found != (files, files * ROWS_PER_FILE):
        raise BenchmarkError(f"{contender.label} adopted {found} files and rows")


def measure_adoption(worker: Worker, files: int, runs: int) -> Result:
    replies = []
    for _ in range(runs):
        with scratch() as warehouse:
            create_table(warehouse, hive_folder(files))
            worker.ask("open", warehouse)
            os.sync()
            replies.append(worker.ask("add_files", hive_folder(files)))
            check_table(worker.contender, warehouse, files)
    return Result(replies, worker.peak_bytes())


def run_adopt(options: Options) -> None:
    hive_folder()
    case = Case(f"Adopt {FILES:,} Parquet files")
    if not options.wants(case.title):
        return
    for contender in options.among(*ADOPT_RUNS):
        with Worker(contender) as worker:
            measure_adoption(worker, WARM_UP_FILES, 1)
            runs = options.runs or ADOPT_RUNS[contender]
            case.add(contender, measure_adoption(worker, FILES, runs))
    case.print_table()
    if peers := case.results.keys() - {Contender.SERAC}:
        case.target_faster(min(peers, key=lambda peer: case.results[peer].seconds), 5)


def measure_query(contender: Contender, warehouse: Path, sql: str, runs: int) -> Result:
    with Worker(contender) as worker:
        if contender is Contender.DUCKDB:
            worker.ask("hive", hive_folder())
        else:
            worker.ask("open", warehouse)
        replies = [worker.ask("query", "migrated", sql) for _ in range(1 + runs)]
        return Result(replies[1:], worker.peak_bytes())


def run_queries(options: Options) -> None:
    folder = hive_folder()
    with scratch() as warehouse:
        create_table(warehouse, folder)
        with Worker(Contender.SERAC) as worker:
            worker.ask("open", warehouse)
            worker.ask("add_files", folder)
        for name, sql in QUERIES.items():
            case = Case(f"Query {FILES:,} adopted files: {name}")
            if not options.wants(case.title):
                continue
            for contender in options.among(Contender.SERAC, Contender.DUCKDB):
                runs = options.runs or QUERY_RUNS
                case.add(contender, measure_query(contender, warehouse, sql, runs))
            case.print_table()
            case.target_faster(Contender.DUCKDB, 1)
