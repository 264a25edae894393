"""Changing the rows of a table of 10 million, and reading it once some are deleted."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.contenders import BenchmarkError, Contender, Worker
from bench.duck import (
    connect_duckdb,
    iceberg_scan,
    metadata_location,
    parquet_scan,
    set_metadata_location,
)
from bench.folders import cached, scratch
from bench.load import checksum
from bench.options import Options
from bench.orders import CUSTOMERS, ROWS_PER_FILE, orders_file, select_orders
from bench.query import QUERIES
from bench.report import Case, Result, duration, print_target

MERGED_ROWS = 100_000
KEY_FILES = 200
# Timed runs, and the runs before them that warm the process.
RUNS = {
    Contender.SERAC: (5, 1),
    Contender.DUCKDB_ICEBERG: (5, 1),
    Contender.SPARK: (2, 1),
    Contender.PYICEBERG: (1, 0),
}
SCAN_RUNS = {Contender.SERAC: (31, 2), Contender.DUCKDB_ICEBERG: (5, 1)}
MODES = {
    "copy-on-write": (2, "copy-on-write"),
    "position deletes": (2, "merge-on-read"),
    "deletion vectors": (3, "merge-on-read"),
}
# DuckDB's extension cannot rewrite files. PyIceberg always does, and cannot write version 3.
UNABLE = {
    (Contender.DUCKDB_ICEBERG, "copy-on-write"),
    (Contender.PYICEBERG, "deletion vectors"),
}


@contextmanager
def orders_table(options: Options, mode: str) -> Iterator[Path]:
    version, way = MODES[mode]
    modes = (f"'write.{command}.mode' = '{way}'" for command in ("delete", "update", "merge"))
    level = f"'write.parquet.compression-level' = '{options.zstd_level}'"
    properties = ", ".join([f"'format-version' = '{version}'", level, *modes])
    with scratch() as warehouse:
        with Worker(Contender.SERAC) as worker:
            worker.ask("open", warehouse)
            worker.ask(
                "query",
                "",
                f"CREATE NAMESPACE bench; CREATE TABLE bench.orders TBLPROPERTIES ({properties}) "
                f"AS FROM {parquet_scan([orders_file()])}",
            )
        yield warehouse


@contextmanager
def undone_afterwards(warehouse: Path) -> Iterator[None]:
    location, files = metadata_location(warehouse), set(warehouse.rglob("*"))
    # What the run before left unwritten must not be charged to this one.
    os.sync()
    yield
    set_metadata_location(warehouse, location)
    for file in set(warehouse.rglob("*")) - files:
        if file.is_file():
            file.unlink()


def compare(
    case: Case,
    options: Options,
    mode: str,
    request: Sequence[object],
    expected: list[int],
    contenders: Sequence[Contender],
) -> None:
    with orders_table(options, mode) as warehouse:
        for contender in options.among(*contenders):
            if (contender, mode) in UNABLE:
                continue
            runs, warm_ups = RUNS[contender]
            count, replies = warm_ups + (options.runs or runs), []
            with Worker(contender) as worker:
                for number in range(count):
                    with undone_afterwards(warehouse):
                        worker.ask("open", warehouse)
                        if contender is Contender.DUCKDB_ICEBERG:
                            worker.ask("attach")
                        replies.append(worker.ask(*request))
                        if number == count - 1 and checksum(iceberg_scan(warehouse)) != expected:
                            raise BenchmarkError(f"{case.title}: {contender.label} left wrong rows")
                case.add(contender, Result(replies[warm_ups:], worker.peak_bytes()))
    case.print_table()


def changes_file() -> Path:
    """Half are orders from all over the table with another status, and half are new."""
    half = MERGED_ROWS // 2
    numbers = (
        f"SELECT i * {ROWS_PER_FILE // half} FROM range({half}) t(i) "
        f"UNION ALL FROM range({ROWS_PER_FILE}, {ROWS_PER_FILE + half})"
    )
    rows = f"SELECT * REPLACE ('amended' AS status) FROM ({select_orders(f'({numbers})')})"

    def fill(folder: Path) -> None:
        with connect_duckdb() as connection:
            connection.execute(f"COPY ({rows} ORDER BY hash(id)) TO ?", [str(folder / name)])

    name = "changes.parquet"
    return cached(f"changes-{MERGED_ROWS}", fill) / name


def run_merge(options: Options) -> None:
    old, new = parquet_scan([orders_file()]), parquet_scan([changes_file()])
    merged = f"(FROM {old} t ANTI JOIN {new} s USING (id) UNION ALL FROM {new})"
    for mode in MODES:
        case = Case(f"Merge 100,000 rows into 10 million, by {mode}")
        if not options.wants(case.title):
            continue
        # PyIceberg's upsert is the same job in either mode.
        able = [one for one in RUNS if one is not Contender.PYICEBERG or mode == "copy-on-write"]
        compare(case, options, mode, ("merge", changes_file()), checksum(merged), able)
        case.target_faster(Contender.SPARK, 5)
        case.target_faster(Contender.PYICEBERG, 50)


def scattered(percent: int) -> str:
    return f"customer_id < {CUSTOMERS * percent // 100}"


def run_delete(options: Options) -> None:
    kept = f"(FROM {parquet_scan([orders_file()])} WHERE NOT {scattered(2)})"
    for mode in ("position deletes", "deletion vectors"):
        case = Case(f"Delete 2% of 10 million rows, by {mode}")
        if not options.wants(case.title):
            continue
        compare(case, options, mode, ("delete", scattered(2)), checksum(kept), list(RUNS))
        case.target_faster(Contender.PYICEBERG, 20)
        case.target_faster(Contender.DUCKDB_ICEBERG, 1)


def scan_in_turns(options: Options, tables: Sequence[tuple[Case, Path]]) -> None:
    """In turns, so that the machine's moods fall on both tables alike."""
    first_seconds: dict[int, float] = {}
    for contender in options.among(*SCAN_RUNS):
        # The extension had not finished one such scan after eight minutes.
        if contender is Contender.DUCKDB_ICEBERG and "equality" in tables[0][0].title:
            continue
        runs, warm_ups = SCAN_RUNS[contender]
        with ExitStack() as stack:
            workers = [stack.enter_context(Worker(contender)) for _ in tables]
            for worker, (_, warehouse) in zip(workers, tables, strict=True):
                worker.ask("open", warehouse)
            turns = [
                [worker.ask("query", "sums", QUERIES["sums"][1]) for worker in workers]
                for _ in range(warm_ups + (options.runs or runs))
            ]
            for place, (case, _) in enumerate(tables):
                replies = [turn[place] for turn in turns[warm_ups:]]
                case.add(contender, Result(replies, workers[place].peak_bytes()))
                if contender is Contender.SERAC:
                    first_seconds[place] = turns[0][place].seconds
    for place, (case, _) in enumerate(tables):
        case.print_table()
        if place in first_seconds:
            print(f"- Serac's first scan, with nothing cached: {duration(first_seconds[place])}.")


def run_scan_deleted(options: Options) -> None:
    kinds: Mapping[str, tuple[str, Sequence[object], float]] = {
        "position deletes": ("position deletes", ("delete", scattered(5)), 1.15),
        "deletion vectors": ("deletion vectors", ("delete", scattered(5)), 1.15),
        f"{KEY_FILES} equality-delete files": (
            "position deletes",
            ("delete_keys", scattered(5), KEY_FILES),
            1.5,
        ),
    }
    for kind, (mode, deletion, allowed) in kinds.items():
        case = Case(f"Scan 10 million rows, 5% deleted by {kind}")
        if not options.wants(case.title):
            continue
        clean = Case(f"Scan 10 million rows, before the {kind}")
        with orders_table(options, mode) as untouched, orders_table(options, mode) as warehouse:
            with Worker(Contender.SERAC) as worker:
                worker.ask("open", warehouse)
                worker.ask(*deletion)
            scan_in_turns(options, [(clean, untouched), (case, warehouse)])
        if case.serac and clean.serac:
            ratio = case.serac.seconds / clean.serac.seconds
            print_target(
                f"within {allowed}x of the clean scan", f"{ratio:.2f}x its time", ratio <= allowed
            )
