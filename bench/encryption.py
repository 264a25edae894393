"""Loads and scans of encrypted tables, in turns with the same on a plain table."""

import os
from base64 import b64encode
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench.contenders import BenchmarkError, Contender, Reply, Worker
from bench.folders import scratch
from bench.options import Options
from bench.orders import orders_file
from bench.query import QUERIES
from bench.report import duration, print_target, same_answer

TITLE = "Encryption"
LIMIT = 1.15
LOADS = 7
SCANS = 21
# The first is what the others are held against.
MODES = {
    "plain": [],
    "whole table": ["encryption.key-id=bench"],
    "four columns": [
        "serac.encryption.key-id=bench",
        "serac.encryption.columns=email,amount,country,status",
    ],
}


def time_loads(
    workers: dict[str, Worker], folder: Path, options: Options
) -> dict[str, list[Reply]]:
    """Leaves each worker with its last table open."""
    keys = folder / "keys"
    keys.write_text(f"bench {b64encode(os.urandom(32)).decode()}\n")
    replies: dict[str, list[Reply]] = {mode: [] for mode in MODES}
    for run in range((options.runs or LOADS) + 1):
        for mode, worker in workers.items():
            if run > 0:
                worker.ask("call", "DROP TABLE bench.orders PURGE")
            worker.ask("open", folder / f"{mode}-{run}", f"encryption.keyfile={keys}")
            worker.ask("set", "format-version=3", *MODES[mode])
            os.sync()
            replies[mode].append(worker.ask("load", "plain", options.zstd_level, orders_file()))
    return {mode: timed[1:] for mode, timed in replies.items()}


def time_scans(workers: dict[str, Worker], name: str, runs: int) -> dict[str, list[Reply]]:
    replies: dict[str, list[Reply]] = {mode: [] for mode in MODES}
    for _ in range(runs + 1):
        for mode, worker in workers.items():
            replies[mode].append(worker.ask("query", name, QUERIES[name][1]))
            if not same_answer(replies[mode][-1].answer, replies["plain"][-1].answer):
                raise BenchmarkError(f"{name} has another answer with the encryption: {mode}")
    return {mode: timed[1:] for mode, timed in replies.items()}


def print_row(job: str, replies: dict[str, list[Reply]]) -> float:
    """Returns the worst ratio."""
    plain, *others = (median(reply.seconds for reply in timed) for timed in replies.values())
    cells = [f"{duration(seconds)} ({seconds / plain:.2f}x)" for seconds in others]
    print(f"| {job} | {duration(plain)} | {' | '.join(cells)} |", flush=True)
    return max(others) / plain


def run(options: Options) -> None:
    orders_file()
    if not options.wants(TITLE) or Contender.SERAC not in options.only:
        return
    print(f"\n### {TITLE}\n\n| Ten million rows | {' | '.join(MODES)} |\n|---|--:|--:|--:|")
    with scratch() as folder, ExitStack() as stack:
        workers = {mode: stack.enter_context(Worker(Contender.SERAC)) for mode in MODES}
        load = print_row("load", time_loads(workers, folder, options))
        scan = max(
            print_row(description, time_scans(workers, name, options.runs or SCANS))
            for name, (description, _) in QUERIES.items()
        )
    print()
    for job, ratio in ("loads", load), ("scans", scan):
        print_target(f"{job} within {LIMIT}x of plain", f"{ratio:.2f}x at worst", ratio <= LIMIT)
