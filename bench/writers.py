"""Many processes append to one table at once, each library with its default settings."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.commit import ROWS, check_rows
from bench.contenders import Contender, Reply, Worker
from bench.folders import scratch
from bench.options import Options
from bench.orders import orders_file
from bench.report import duration, print_target

WRITERS = 32
COMMITS = 10
TITLE = f"{WRITERS} processes append to one table, {COMMITS} times each"


def race(contender: Contender, warehouse: Path) -> tuple[list[Reply], float]:
    def append(worker: Worker) -> list[Reply]:
        return [worker.ask("try_append") for _ in range(COMMITS)]

    with ExitStack() as stack, ThreadPoolExecutor(WRITERS) as pool:
        workers = [stack.enter_context(Worker(contender)) for _ in range(WRITERS)]
        for worker in workers:
            worker.ask("open", warehouse)
            worker.ask("create", orders_file(rows=ROWS))
        start = time.perf_counter()
        replies = [reply for some in pool.map(append, workers) for reply in some]
        return replies, time.perf_counter() - start


def run(options: Options) -> None:
    if not options.wants(TITLE):
        return
    print(f"\n### {TITLE}\n\n| | Committed | Refused | All of them | The slowest |")
    print("|---|--:|--:|--:|--:|")
    refused = {}
    for contender in options.among(Contender.SERAC, Contender.PYICEBERG):
        with scratch() as warehouse:
            replies, seconds = race(contender, warehouse)
            committed = sum(reply.answer == ["committed"] for reply in replies)
            check_rows(contender, warehouse, committed * ROWS)
        refused[contender] = len(replies) - committed
        slowest = max(reply.seconds for reply in replies)
        cells = [committed, refused[contender], duration(seconds), duration(slowest)]
        print(f"| {contender.label} | {' | '.join(map(str, cells))} |", flush=True)
    print()
    if (count := refused.get(Contender.SERAC)) is not None:
        print_target("every commit succeeds", f"{count} refused", count == 0)
