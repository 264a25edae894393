"""How fast Serac and Flink work off a topic that is already full."""

import os
import time
from statistics import median

from bench.contenders import BenchmarkError, Contender, Reply
from bench.folders import scratch
from bench.ingest.flink_job import flink_checksum, flink_jobs
from bench.ingest.serac_job import ingesting, memory
from bench.ingest.stream import PARTITIONS, OrderStream
from bench.load import check_table
from bench.options import Options
from bench.report import Case, Result, duration

WARM_UP_RECORDS = 1_000_000
# Of appends, and of upserts. The first to read a topic also warms the broker.
RUNS = {False: 3, True: 1}
KEYED = ("--key=id", "--conf=serac.memory-limit=1GiB")


def measure_serac(
    options: Options, stream: OrderStream, upserts: bool, expected: list[int]
) -> tuple[Result, str]:
    """From the start of the process to its last commit."""
    replies, peak = [], 0
    for _ in range(options.runs or RUNS[upserts]):
        with scratch() as warehouse:
            os.sync()
            start = time.time()
            with ingesting(options, stream, warehouse, "--stop-at-end", *KEYED * upserts) as job:
                job.wait_for_exit()
            check_table(Contender.SERAC, warehouse, expected)
        replies.append(Reply(job.commits[-1].ended_at - start, []))
        peak = max(peak, job.peak_bytes)
    return Result(replies, peak), f"commits: {len(job.commits)}, {job.upkeep()}"


def measure_flink(
    options: Options, stream: OrderStream, upserts: bool, expected: list[int]
) -> tuple[Result, str]:
    """Less the time of a job with one record in each partition, which is its start and its end."""
    replies = []
    with flink_jobs(options, stream, upserts) as jobs:
        jobs.trial(options.scaled(WARM_UP_RECORDS // PARTITIONS))
        overhead = median(jobs.trial(1) for _ in range(3))
        for _ in range(options.runs or RUNS[upserts]):
            with scratch() as warehouse:
                replies.append(Reply(jobs.run(warehouse) - overhead, []))
                if (found := flink_checksum(warehouse)) != expected:
                    raise BenchmarkError(f"Flink wrote rows and checksum {found}, not {expected}")
        peak = memory(jobs.flink.pid, "VmHWM")
    return Result(replies, peak), f"not counting {duration(overhead)} to start and end a job"


def compare(options: Options, stream: OrderStream, title: str, upserts: bool) -> Case:
    case, notes, expected = Case(title), [], stream.expected()
    measures = {Contender.SERAC: measure_serac, Contender.FLINK: measure_flink}
    for contender in options.among(*measures):
        result, note = measures[contender](options, stream, upserts, expected)
        case.add(contender, result)
        rate = stream.sent / result.seconds
        notes.append(f"- {contender.label}: {rate:,.0f} records a second; {note}.")
    case.print_table()
    print(*notes, sep="\n", flush=True)
    return case


def run_appends(options: Options, stream: OrderStream) -> None:
    title = f"Ingest appends: {stream.sent:,} JSON records"
    compare(options, stream, title, upserts=False).target_faster(Contender.FLINK, 3)


def run_upserts(options: Options, stream: OrderStream) -> None:
    title = f"Ingest upserts: {stream.keys:,} keys, then {stream.sent - stream.keys:,} updates"
    case = compare(options, stream, title, upserts=True)
    case.target_faster(Contender.FLINK, 2)
    case.target_memory(2**30, "1 GiB")
