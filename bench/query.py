"""Aggregates and look-ups on one table of 20 million rows, whose files every contender reads."""

import random
from collections.abc import Sequence
from pathlib import Path

from bench.contenders import BenchmarkError, Contender, Worker
from bench.folders import cached, of_this_checkout
from bench.options import Options
from bench.orders import ROWS_PER_FILE, id_of_row, orders_file
from bench.report import Case, Result

ROWS = 2 * ROWS_PER_FILE
QUERIES = {
    "sums": (
        "sums of three numbers",
        "SELECT sum(quantity), sum(weight), sum(amount) FROM bench.orders",
    ),
    "groups": (
        "group by a string of 12 values",
        "SELECT country, count(*), sum(amount) FROM bench.orders GROUP BY country ORDER BY country",
    ),
    "filter": (
        "a filter that no statistics answer",
        "SELECT count(*), sum(amount) FROM bench.orders "
        "WHERE status = 'returned' AND quantity > 10",
    ),
    "strings": (
        "search distinct strings",
        "SELECT count(*) FROM bench.orders WHERE email LIKE '%abc%'",
    ),
}
# Timed runs, and the runs before them that warm the process and its caches.
SCAN_RUNS = {
    Contender.SERAC: (7, 1),
    Contender.DUCKDB: (7, 1),
    Contender.DUCKDB_ICEBERG: (7, 1),
    Contender.PYICEBERG: (3, 1),
}
LOOKUP_RUNS = {
    Contender.SERAC: (100, 10),
    Contender.SERAC_API: (100, 10),
    Contender.DUCKDB: (100, 10),
    Contender.DUCKDB_ICEBERG: (100, 10),
    Contender.JAVA: (7, 3),
    Contender.PYICEBERG: (15, 2),
}


def table(options: Options) -> Path:
    def fill(warehouse: Path) -> None:
        files = [orders_file(first_row) for first_row in range(0, ROWS, ROWS_PER_FILE)]
        with Worker(options.written_by) as worker:
            worker.ask("open", warehouse)
            worker.ask("load", "sorted", options.zstd_level, *files)

    name = f"table-{options.written_by}-zstd{options.zstd_level}"
    if options.written_by is Contender.SERAC:
        name = of_this_checkout(name)
    return cached(name, fill, afresh=options.rewrite)


def measure(
    contender: Contender,
    warehouse: Path,
    warm_ups: Sequence[Sequence[object]],
    requests: Sequence[Sequence[object]],
) -> Result:
    with Worker(contender) as worker:
        worker.ask("open", warehouse)
        for request in warm_ups:
            worker.ask(*request)
        return Result([worker.ask(*request) for request in requests], worker.peak_bytes())


def run_scan(options: Options) -> None:
    warehouse = table(options)
    for name, (description, sql) in QUERIES.items():
        case = Case(f"Scan 20 million rows: {description}")
        if not options.wants(case.title):
            continue
        request = [("query", name, sql)]
        for contender in options.among(*SCAN_RUNS):
            runs, warm_ups = SCAN_RUNS[contender]
            requests = request * (options.runs or runs)
            case.add(contender, measure(contender, warehouse, request * warm_ups, requests))
        case.print_table()
        case.target_within(Contender.DUCKDB, 1.15)


def lookups(count: int, seed: int) -> list[tuple[str, int]]:
    chance = random.Random(seed)
    return [("lookup", id_of_row(chance.randrange(ROWS))) for _ in range(count)]


def run_lookup(options: Options) -> None:
    warehouse = table(options)
    case = Case("Find one row by its sorted key among 20 million")
    if not options.wants(case.title):
        return
    for contender in options.among(*LOOKUP_RUNS):
        runs, warm_ups = LOOKUP_RUNS[contender]
        requests = lookups(options.runs or runs, seed=1)
        result = measure(contender, warehouse, lookups(warm_ups, seed=2), requests)
        for (_, key), reply in zip(requests, result.replies, strict=True):
            if reply.answer[:1] != [str(key)]:
                raise BenchmarkError(f"{contender.label} finds {reply.answer} for the key {key}")
        case.add(contender, result)
    case.print_table()
    case.target_faster(Contender.DUCKDB, 5)
