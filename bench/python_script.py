"""The same Python script on Serac and on PyIceberg, and its scan on Polars."""

import json
import subprocess
import sys
from pathlib import Path

from bench.contenders import PROJECT, BenchmarkError, Contender, Reply
from bench.duck import connect_duckdb
from bench.folders import cached, scratch
from bench.options import Options
from bench.orders import orders_file, select_orders
from bench.report import Case, Result

TITLE = "A Python script"
ROWS = 5_000_000
CHANGES = 10_000
RUNS = 3


def write_changes(folder: Path) -> None:
    """Half change rows from all over the table, and half are new."""
    numbers = f"range(0, {2 * ROWS}, {2 * ROWS // CHANGES})"
    changed = "(amount + 1)::decimal(12, 2) AS amount"
    with connect_duckdb() as connection:
        connection.execute(
            f"COPY (SELECT * REPLACE ({changed}) FROM ({select_orders(numbers)})) TO ?",
            [str(folder / "changes.parquet")],
        )


def run_script(contender: Contender, files: list[Path], options: Options) -> dict[str, Result]:
    """By step. The first run only warms up."""
    runs = (options.runs or RUNS) + 1
    with scratch() as folder:
        arguments = map(str, [contender, folder, *files, options.zstd_level, runs])
        command = [sys.executable, "-m", "bench.workers.script", *arguments]
        done = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"{contender.label} failed at the script")
    *lines, peak = done.stdout.splitlines()
    replies: dict[str, list[Reply]] = {}
    for step, seconds, answer in map(json.loads, lines):
        replies.setdefault(step, []).append(Reply(seconds, answer))
    return {step: Result(timed[1:], int(peak)) for step, timed in replies.items()}


def run(options: Options) -> None:
    files = [orders_file(0, ROWS), cached("script-changes", write_changes) / "changes.parquet"]
    if not options.wants(TITLE):
        return
    cases: dict[str, Case] = {}
    for contender in options.among(Contender.SERAC, Contender.PYICEBERG, Contender.POLARS):
        for step, result in run_script(contender, files, options).items():
            cases.setdefault(step, Case(f"{TITLE}: {step}")).add(contender, result)
    for case in cases.values():
        case.print_table()
        case.target_faster(Contender.PYICEBERG, 1)
        case.target_faster(Contender.POLARS, 1)
