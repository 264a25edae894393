"""Compacting, sorting and expiring, by the same CALL in Serac and in Spark."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.change import scattered
from bench.contenders import BenchmarkError, Contender, Worker
from bench.duck import iceberg_scan, parquet_scan
from bench.folders import scratch
from bench.load import checksum
from bench.options import Options
from bench.orders import CUSTOMERS, FIRST_ID, ID_STEP, orders_file
from bench.report import MB, Case, Result

SMALL_FILES = 2_000
ROWS_PER_SMALL_FILE = 1_000
SNAPSHOTS = 5_000
SORTED_ROWS = 5_000_000
# The rows take about 500 MB in memory.
SORT_MEMORY = "serac.memory-limit=120MB"
# Timed runs, and the runs before them that warm the process.
RUNS = {Contender.SERAC: (3, 1), Contender.SPARK: (1, 1)}
ORDERS = {"Sort": "customer_id", "Z-order": "zorder(customer_id, weight)"}
SELECTIVE = {
    "1% of customers": f"customer_id BETWEEN {CUSTOMERS // 2} AND {CUSTOMERS * 51 // 100}",
    "1% of weights": "weight BETWEEN 20 AND 20.5",
}


@contextmanager
def table_of(options: Options, rows: int, statements: Sequence[str]) -> Iterator[Path]:
    """The statements find the rows in the table `source`. A copy of the result lies beside it."""
    with scratch() as folder:
        warehouse = folder / "warehouse"
        with Worker(Contender.SERAC) as worker:
            worker.ask("open", warehouse)
            script = [
                f"CREATE TEMP TABLE source AS FROM {parquet_scan([orders_file(rows=rows)])}",
                "CREATE NAMESPACE bench",
                "CREATE TABLE bench.orders TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', "
                f"'write.parquet.compression-level' = '{options.zstd_level}') "
                "AS FROM source LIMIT 0",
                *statements,
            ]
            worker.ask("call", ";".join(script))
        shutil.copytree(warehouse, folder / "saved")
        yield warehouse


def restore(warehouse: Path) -> None:
    shutil.rmtree(warehouse)
    shutil.copytree(warehouse.with_name("saved"), warehouse)
    os.sync()


def appends(count: int, rows: int) -> list[str]:
    """In one transaction, which spares a metadata file for each."""
    step = rows * ID_STEP
    inserts = (
        f"INSERT INTO bench.orders FROM source WHERE id >= {first} AND id < {first + step}"
        for first in range(FIRST_ID, FIRST_ID + count * step, step)
    )
    return ["BEGIN", *inserts, "COMMIT"]


def count_files(warehouse: Path, pattern: str) -> int:
    return len(list(warehouse.rglob(pattern)))


def compare(
    case: Case,
    options: Options,
    warehouse: Path,
    call: str,
    is_done: Callable[[Contender], bool],
    settings: Sequence[str] = (),
) -> None:
    restore(warehouse)
    expected = checksum(iceberg_scan(warehouse))
    for contender in options.among(*RUNS):
        runs, warm_ups = RUNS[contender]
        replies = []
        with Worker(contender) as worker:
            for _ in range(warm_ups + (options.runs or runs)):
                restore(warehouse)
                worker.ask("open", warehouse, *(settings if contender is Contender.SERAC else ()))
                replies.append(worker.ask("call", f"CALL system.{call}"))
            case.add(contender, Result(replies[warm_ups:], worker.peak_bytes()))
        if checksum(iceberg_scan(warehouse)) != expected or not is_done(contender):
            raise BenchmarkError(f"{case.title}: {contender.label} left the wrong table")
    case.print_table()


def run_compact(options: Options) -> None:
    deletes = {"": [], ", with 5% deleted": [f"DELETE FROM bench.orders WHERE {scattered(5)}"]}
    for suffix, statements in deletes.items():
        case = Case(f"Compact {SMALL_FILES:,} files of {ROWS_PER_SMALL_FILE:,} rows{suffix}")
        if not options.wants(case.title):
            continue
        history = [*appends(SMALL_FILES, ROWS_PER_SMALL_FILE), *statements]
        with table_of(options, SMALL_FILES * ROWS_PER_SMALL_FILE, history) as warehouse:
            before = count_files(warehouse, "*.parquet")

            def has_joined(_: Contender, folder: Path = warehouse, old: int = before) -> bool:
                return 0 < count_files(folder, "*.parquet") - old < SMALL_FILES // 10

            compare(case, options, warehouse, "rewrite_data_files('bench.orders')", has_joined)
        case.target_faster(Contender.SPARK, 5)


def bytes_read(warehouse: Path) -> list[int]:
    """By Serac, as the kernel counts them, for each selective query."""
    counts = []
    with Worker(Contender.SERAC) as worker:
        for condition in SELECTIVE.values():
            worker.ask("open", warehouse)
            worker.ask("query", "", "SELECT 1")
            before = worker.bytes_read()
            worker.ask("query", "", f"SELECT sum(amount) FROM bench.orders WHERE {condition}")
            counts.append(worker.bytes_read() - before)
    return counts


def run_sort(options: Options) -> None:
    cases = {f"{name} {SORTED_ROWS:,} rows": order for name, order in ORDERS.items()}
    cases = {title: order for title, order in cases.items() if options.wants(title)}
    if not cases:
        return
    with table_of(options, SORTED_ROWS, ["INSERT INTO bench.orders FROM source"]) as warehouse:
        read = {"As loaded": bytes_read(warehouse)}
        for title, order in cases.items():

            def has_clustered(contender: Contender, order: str = order) -> bool:
                counts = read[f"`{order}`, by {contender.label}"] = bytes_read(warehouse)
                return counts != read["As loaded"]

            case = Case(title)
            call = (
                f"rewrite_data_files('bench.orders', 'sort', '{order}', map('rewrite-all', 'true'))"
            )
            compare(case, options, warehouse, call, has_clustered, [SORT_MEMORY])
            case.target_faster(Contender.SPARK, 3)
    print(f"\n### Bytes that a sum reads\n\n| | {' | '.join(SELECTIVE)} |\n|---|--:|--:|")
    for layout, counts in read.items():
        print(f"| {layout} | {' | '.join(f'{count / MB:.1f} MB' for count in counts)} |")


def run_expire(options: Options) -> None:
    case = Case(f"Expire {SNAPSHOTS:,} snapshots")
    if not options.wants(case.title):
        return
    history = [*appends(SNAPSHOTS, 10), "CALL system.rewrite_data_files('bench.orders')"]
    with table_of(options, SNAPSHOTS * 10, history) as warehouse:

        def has_cleaned(_: Contender) -> bool:
            return count_files(warehouse, "*.parquet") == count_files(warehouse, "snap-*") == 1

        call = "expire_snapshots('bench.orders', TIMESTAMP '2999-01-01 00:00:00', 1)"
        compare(case, options, warehouse, call, has_cleaned)
    case.target_faster(Contender.SPARK, 10)
