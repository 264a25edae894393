"""The 22 queries of TPC-H. DuckDB's extension supplies the data, the queries and the answers."""

import re
import subprocess
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from statistics import geometric_mean

import duckdb

from bench.contenders import PROJECT, BenchmarkError, Contender, Reply, Worker
from bench.duck import connect_duckdb, load_extension, quoted
from bench.folders import cached, of_this_checkout
from bench.options import Options
from bench.report import MB, Case, Result, duration, print_target, same_answer

TABLES = ("lineitem", "orders", "partsupp", "part", "customer", "supplier", "nation", "region")
# Timed runs, by scale factor.
RUNS = {1: 9, 10: 3}
CONTENDERS = (Contender.SERAC, Contender.DUCKDB, Contender.DUCKDB_ICEBERG, Contender.SPARK)
# Its order leaves ties.
UNORDERED_QUERY = 11


def connect() -> duckdb.DuckDBPyConnection:
    connection = connect_duckdb()
    load_extension(connection, "tpch")
    return connection


def generated(scale: int) -> Path:
    """Parquet files, a folder for each table."""

    def fill(folder: Path) -> None:
        for step in range(scale):
            with connect() as connection:
                connection.execute(f"CALL dbgen(sf = {scale}, children = {scale}, step = {step})")
                for table in TABLES:
                    (folder / table).mkdir(exist_ok=True)
                    connection.execute(
                        f"COPY {table} TO {quoted(folder / table / f'{step}.parquet')}"
                    )

    return cached(f"tpch-{scale}", fill)


def warehouse_of(scale: int, options: Options) -> Path:
    """The tables as `serac load` leaves them: not partitioned, sorted or analysed."""

    def fill(warehouse: Path) -> None:
        load = [str(PROJECT / "build/bin/serac"), "load", f"--warehouse={warehouse}"]
        level = f"--property=write.parquet.compression-level={options.zstd_level}"
        for table in TABLES:
            files = sorted(map(str, (generated(scale) / table).iterdir()))
            subprocess.run(
                [*load, level, f"--into=bench.{table}", *files], check=True, capture_output=True
            )

    name = of_this_checkout(f"tpch-{scale}-zstd{options.zstd_level}")
    return cached(name, fill, afresh=options.rewrite)


def queries(scale: int) -> dict[int, str]:
    with connect() as connection:
        texts = dict(connection.sql("SELECT query_nr, query FROM tpch_queries()").fetchall())
    # The specification divides this fraction by the scale factor.
    texts[11] = re.sub(r"0\.00010*", f"{0.0001 / scale:.10f}", texts[11])
    return {number: " ".join(text.split()).rstrip(";") for number, text in texts.items()}


def published_answers(scale: int) -> dict[int, list[str]]:
    """There are none above scale 1."""
    with connect() as connection:
        found = connection.execute(
            "SELECT query_nr, answer FROM tpch_answers() WHERE scale_factor = ?", [scale]
        ).fetchall()
    return {
        number: [cell for row in text.splitlines()[1:] for cell in row.split("|")]
        for number, text in found
    }


def comparable(number: int, cells: list[str]) -> list[str]:
    if number != UNORDERED_QUERY:
        return cells
    return list(chain.from_iterable(sorted(zip(cells[::2], cells[1::2], strict=True))))


def ask(worker: Worker, number: int, sql: str) -> Reply:
    reply = worker.ask("query", number, sql)
    return Reply(reply.seconds, comparable(number, reply.answer))


def start(contender: Contender, warehouse: Path, stack: ExitStack) -> Worker:
    worker = stack.enter_context(Worker(contender))
    worker.ask("open", warehouse)
    worker.ask("call", "USE bench")
    return worker


def measure_native(cases: dict[int, Case], scale: int, options: Options) -> None:
    """They take turns at each query, so that a change in the machine's speed falls on all."""
    texts = queries(scale)
    with ExitStack() as stack:
        warehouse = warehouse_of(scale, options)
        workers = [start(one, warehouse, stack) for one in options.among(*CONTENDERS[:-1])]
        for number, case in cases.items():
            rounds = [
                [ask(worker, number, texts[number]) for worker in workers]
                for _ in range(1 + (options.runs or RUNS[scale]))
            ]
            for worker, replies in zip(workers, zip(*rounds[1:], strict=True), strict=True):
                case.add(worker.contender, Result(list(replies), worker.peak_bytes()))


def measure_spark(cases: dict[int, Case], scale: int, options: Options) -> None:
    """It is warmed with every query at scale 1, twice."""
    with ExitStack() as stack:
        worker = start(Contender.SPARK, warehouse_of(1, options), stack)
        texts = queries(1)
        for number in [*cases] * 2:
            ask(worker, number, texts[number])
        worker.ask("open", warehouse_of(scale, options))
        texts = queries(scale)
        for number, case in cases.items():
            reply = ask(worker, number, texts[number])
            case.add(Contender.SPARK, Result([reply], worker.peak_bytes()))


def check_answers(cases: dict[int, Case], scale: int) -> None:
    for number, expected in published_answers(scale).items():
        for contender, result in cases[number].results.items() if number in cases else ():
            if not same_answer(result.replies[0].answer, comparable(number, expected)):
                raise BenchmarkError(f"{cases[number].title}: {contender.label} answers wrongly")


def print_figures(cases: dict[int, Case], scale: int) -> None:
    last = [*cases.values()][-1].results
    means = {one: geometric_mean(c.results[one].seconds for c in cases.values()) for one in last}
    print(f"\n### TPC-H at scale {scale}\n")
    rows = [
        ["Query", *(one.label for one in last)],
        ["---", *["--:"] * len(last)],
        *([str(n), *(duration(r.seconds) for r in c.results.values())] for n, c in cases.items()),
        ["Geometric mean", *map(duration, means.values())],
        ["Peak memory", *(f"{result.peak_bytes / MB:.0f} MB" for result in last.values())],
    ]
    print("".join(f"| {' | '.join(row)} |\n" for row in rows))
    peers = [one for one in last if one is not Contender.SERAC]
    if Contender.SERAC not in last or not peers:
        return
    for peer in peers:
        times, ratio = 5 if peer is Contender.SPARK else 1, means[peer] / means[Contender.SERAC]
        print_target(f"{times}x as fast as {peer.label}", f"{ratio:.2f}x", ratio >= times)
    worst, number = max(
        (c.results[Contender.SERAC].seconds / min(c.results[one].seconds for one in peers), n)
        for n, c in cases.items()
    )
    print_target("no query over 1.3x the best peer", f"Query {number}, {worst:.2f}x", worst <= 1.3)


def run(options: Options) -> None:
    for scale in RUNS:
        cases = {n: Case(f"TPC-H at scale {scale}, query {n}") for n in range(1, 23)}
        cases = {n: case for n, case in cases.items() if options.wants(case.title + ".")}
        if options.prepare:
            warehouse_of(scale, options)
        if not cases:
            continue
        measure_native(cases, scale, options)
        if Contender.SPARK in options.only:
            measure_spark(cases, scale, options)
        check_answers(cases, scale)
        print_figures(cases, scale)
