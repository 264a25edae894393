"""Loading a Parquet file into a new table."""

import os
from contextlib import ExitStack
from pathlib import Path

from bench.contenders import BenchmarkError, Contender, Reply, Worker
from bench.duck import connect_duckdb, iceberg_scan, parquet_files, parquet_scan
from bench.folders import scratch
from bench.options import Options
from bench.orders import COLUMNS, orders_file
from bench.report import Case, Result, print_target

LAYOUTS = {"plain": "unpartitioned", "partitioned": "partitioned by month and country"}
RUNS = {Contender.SERAC: 7, Contender.JAVA: 2, Contender.PYICEBERG: 2, Contender.DUCKDB: 7}
WARM_UP_ROWS = 500_000
COPIES = 10


def checksum(source: str) -> list[int]:
    """The number of rows, and a sum over all their values."""
    with connect_duckdb(iceberg=True) as connection:
        query = f"SELECT count(*), sum(hash({', '.join(COLUMNS)})) FROM {source}"
        return list(connection.sql(query).fetchall()[0])


def check_table(contender: Contender, warehouse: Path, expected: list[int]) -> None:
    if contender is Contender.DUCKDB:
        found = checksum(parquet_scan(parquet_files(warehouse)))
    else:
        found = checksum(iceberg_scan(warehouse))
    if found != expected:
        raise BenchmarkError(f"{contender.label} wrote rows and checksum {found}, not {expected}")


def measure(
    case: Case, runs: dict[Worker, int], request: list[object], expected: list[int]
) -> None:
    """They take turns, so that a change in the machine's speed falls on all."""
    replies: dict[Worker, list[Reply]] = {worker: [] for worker in runs}
    file_bytes = {}
    for number in range(max(runs.values(), default=0)):
        for worker in (worker for worker in runs if number < runs[worker]):
            with scratch() as warehouse:
                worker.ask("open", warehouse)
                # What the run before left unwritten must not be charged to this one.
                os.sync()
                replies[worker].append(worker.ask("load", *request))
                if number == runs[worker] - 1:
                    check_table(worker.contender, warehouse, expected)
                    files = parquet_files(warehouse)
                    file_bytes[worker] = sum(file.stat().st_size for file in files)
    for worker in runs:
        case.add(worker.contender, Result(replies[worker], worker.peak_bytes(), file_bytes[worker]))


def print_targets(case: Case) -> None:
    peers = {peer: result for peer, result in case.results.items() if peer is not Contender.SERAC}
    if case.serac and peers:
        fastest = min(peers, key=lambda peer: peers[peer].seconds)
        case.target_faster(fastest, 1.3)
        ratio = case.serac.file_bytes / peers[fastest].file_bytes
        print_target(f"files no larger than those of {fastest.label}", f"{ratio:.3f}x", ratio <= 1)


def compare(case: Case, layout: str, options: Options) -> None:
    expected = checksum(parquet_scan([orders_file()]))
    with ExitStack() as stack:
        runs = {}
        for contender in options.among(*RUNS):
            worker = stack.enter_context(Worker(contender))
            with scratch() as warehouse:
                worker.ask("open", warehouse)
                worker.ask("load", layout, options.zstd_level, orders_file(rows=WARM_UP_ROWS))
            runs[worker] = options.runs or RUNS[contender]
        measure(case, runs, [layout, options.zstd_level, orders_file()], expected)
    case.print_table()
    print_targets(case)


def measure_memory(case: Case, options: Options) -> None:
    expected = [COPIES * total for total in checksum(parquet_scan([orders_file()]))]
    with scratch() as folder, Worker(Contender.SERAC) as worker:
        copies = [folder / f"{number}.parquet" for number in range(COPIES)]
        for copy in copies:
            copy.hardlink_to(orders_file())
        request = ["partitioned", options.zstd_level, *copies]
        measure(case, {worker: 1}, request, expected)
    case.print_table()
    case.target_memory(2**30, "1 GiB")


def run(options: Options) -> None:
    orders_file()
    for layout, description in LAYOUTS.items():
        case = Case(f"Load 10 million rows, {description}")
        if options.wants(case.title):
            compare(case, layout, options)
    case = Case(f"Load 100 million rows, {LAYOUTS['partitioned']}")
    if options.wants(case.title) and Contender.SERAC in options.only:
        measure_memory(case, options)
