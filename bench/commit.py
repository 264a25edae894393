"""Appending 100 rows to a table that has 500 snapshots, each writer with its default properties."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.contenders import BenchmarkError, Contender, Worker
from bench.duck import connect_duckdb, iceberg_scan
from bench.folders import cached, locked, scratch
from bench.options import Options
from bench.orders import orders_file
from bench.report import Case, Result

ROWS = 100
SNAPSHOTS = 500
# Serac and Java merge their manifests every 100 commits, so their runs span a whole cycle.
RUNS = {Contender.SERAC: 100, Contender.JAVA: 100, Contender.PYICEBERG: 20}


def write_history(worker: Worker, warehouse: Path) -> None:
    worker.ask("open", warehouse)
    worker.ask("create", orders_file(rows=ROWS))
    for _ in range(SNAPSHOTS):
        worker.ask("append")


def pyiceberg_history() -> Path:
    """PyIceberg needs minutes for its history, so that is kept, with a copy of its catalog."""

    def fill(warehouse: Path) -> None:
        with Worker(Contender.PYICEBERG) as worker:
            write_history(worker, warehouse)
        shutil.copy(warehouse / "catalog.db", warehouse / "catalog.start")

    return cached("commit-pyiceberg", fill)


@contextmanager
def table_with_history(worker: Worker) -> Iterator[Path]:
    if worker.contender is not Contender.PYICEBERG:
        with scratch() as warehouse:
            write_history(worker, warehouse)
            yield warehouse
        return
    warehouse = pyiceberg_history()
    with locked(warehouse.name):
        before = set(warehouse.rglob("*"))
        shutil.copy(warehouse / "catalog.start", warehouse / "catalog.db")
        worker.ask("open", warehouse)
        worker.ask("create", orders_file(rows=ROWS))
        yield warehouse
        for file in set(warehouse.rglob("*")) - before:
            file.unlink()


def check_rows(contender: Contender, warehouse: Path, expected: int) -> None:
    with connect_duckdb(iceberg=True) as connection:
        rows = len(connection.sql(f"SELECT id FROM {iceberg_scan(warehouse)}").fetchall())
    if rows != expected:
        raise BenchmarkError(f"{contender.label} left {rows} rows, not {expected}")


def run(options: Options) -> None:
    if Contender.PYICEBERG in options.only:
        pyiceberg_history()
    case = Case("Commit 100 rows at snapshot 500")
    if not options.wants(case.title):
        return
    for contender in options.among(*RUNS):
        runs = options.runs or RUNS[contender]
        with Worker(contender) as worker, table_with_history(worker) as warehouse:
            case.add(
                contender, Result([worker.ask("append") for _ in range(runs)], worker.peak_bytes())
            )
            check_rows(contender, warehouse, (SNAPSHOTS + runs) * ROWS)
    case.print_table()
    case.target_faster(Contender.PYICEBERG, 15)
