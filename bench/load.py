"""Loading a Parquet file into a new table."""

import os
from pathlib import Path

from bench.contenders import BenchmarkError, Contender, Worker
from bench.duck import connect_duckdb, iceberg_scan, parquet_files, parquet_scan
from bench.folders import scratch
from bench.options import Options
from bench.orders import COLUMNS, orders_file
from bench.report import Case, Result, print_target

LAYOUTS = {"plain": "unpartitioned", "partitioned": "partitioned by month and country"}
RUNS = {Contender.SERAC: 3, Contender.JAVA: 2, Contender.PYICEBERG: 2, Contender.DUCKDB: 3}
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


def measure(worker: Worker, request: list[object], runs: int, expected: list[int]) -> Result:
    replies = []
    for number in range(runs):
        with scratch() as warehouse:
            worker.ask("open", warehouse)
            # What the run before left unwritten must not be charged to this one.
            os.sync()
            replies.append(worker.ask("load", *request))
            if number == runs - 1:
                check_table(worker.contender, warehouse, expected)
                file_bytes = sum(file.stat().st_size for file in parquet_files(warehouse))
    return Result(replies, worker.peak_bytes(), file_bytes)


def print_targets(case: Case) -> None:
    peers = {peer: result for peer, result in case.results.items() if peer is not Contender.SERAC}
    if case.serac and peers:
        fastest = min(peers, key=lambda peer: peers[peer].seconds)
        case.target_faster(fastest, 1.3)
        ratio = case.serac.file_bytes / peers[fastest].file_bytes
        print_target(f"files no larger than those of {fastest.label}", f"{ratio:.3f}x", ratio <= 1)


def compare(case: Case, layout: str, options: Options) -> None:
    expected = checksum(parquet_scan([orders_file()]))
    for contender in options.among(*RUNS):
        with Worker(contender) as worker:
            with scratch() as warehouse:
                worker.ask("open", warehouse)
                worker.ask("load", layout, options.zstd_level, orders_file(rows=WARM_UP_ROWS))
            request = [layout, options.zstd_level, orders_file()]
            case.add(contender, measure(worker, request, options.runs or RUNS[contender], expected))
    case.print_table()
    print_targets(case)


def measure_memory(case: Case, options: Options) -> None:
    expected = [COPIES * total for total in checksum(parquet_scan([orders_file()]))]
    with scratch() as folder, Worker(Contender.SERAC) as worker:
        copies = [folder / f"{number}.parquet" for number in range(COPIES)]
        for copy in copies:
            copy.hardlink_to(orders_file())
        request = ["partitioned", options.zstd_level, *copies]
        case.add(Contender.SERAC, measure(worker, request, 1, expected))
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
