"""Ingest under a steady load: how soon events show, and whether commits stay as cheap."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from threading import Event

from bench.contenders import BenchmarkError, Contender
from bench.duck import connect_duckdb, current_snapshot, metadata_location, quoted
from bench.folders import scratch
from bench.ingest.serac_job import Commit, SeracJob, ingesting
from bench.ingest.stream import OrderStream
from bench.load import check_table
from bench.options import Options
from bench.report import MB, duration, print_target
from tests.services.harness.kafka import Kafka

TICK_SECONDS = 0.005

LATENCY_SECONDS = 90
EVENTS_A_SECOND = 5_000

COMMITS = 2_000
EVENTS_IN_A_COMMIT = 500
# What a table that ingest creates keeps at one-second commits: five minutes, or 500 snapshots.
COMMITS_KEPT_BY_AGE = 300
SNAPSHOTS_KEPT = 500
# The first and the last commit of each. The early ones come once expiry has set in.
WINDOWS = {"First": (0, 100), "Early": (600, 800), "Last": (1_800, 2_000)}
FLAT = 1.2


@contextmanager
def producing(stream: OrderStream, rate: float) -> Iterator[None]:
    """Sends so many events a second, and on leaving waits until the broker has them."""
    stop = Event()

    def produce() -> None:
        start = time.monotonic()
        while not stop.wait(TICK_SECONDS):
            stream.send_stamped(int((time.monotonic() - start) * rate) - stream.sent)
        stream.flush()

    with ThreadPoolExecutor(1) as pool:
        producer = pool.submit(produce)
        try:
            yield
        finally:
            stop.set()
            producer.result()


class Poller:
    """Notes when it first finds each snapshot to be the catalog's current one."""

    def __init__(self, job: SeracJob, warehouse: Path) -> None:
        self.seen_us: dict[int, int] = {}
        self._job = job
        self._warehouse = warehouse
        self._location = ""

    def look(self) -> None:
        # Before the first commit there is no table.
        if self._job.commits and (location := metadata_location(self._warehouse)) != self._location:
            self._location = location
            snapshot = current_snapshot(location)["snapshot-id"]
            self.seen_us.setdefault(snapshot, time.time_ns() // 1000)

    def delays(self, quantiles: Sequence[float]) -> tuple[int, list[float]]:
        """The number of events, and their seconds until the first snapshot seen to hold them.

        DuckDB reads the snapshots only now, so as not to take the cores from the job.
        """
        table = quoted(metadata_location(self._warehouse))
        with connect_duckdb(iceberg=True) as connection:
            connection.execute("CREATE TABLE shown (id bigint, seconds double)")
            for snapshot, seen_us in self.seen_us.items():
                connection.execute(
                    f"INSERT INTO shown SELECT id, ({seen_us} - sent_us) / 1e6 "
                    f"FROM iceberg_scan({table}, snapshot_from_id = {snapshot}) "
                    "ANTI JOIN shown USING (id)"
                )
            summary = f"SELECT count(*), quantile_disc(seconds, {list(quantiles)}) FROM shown"
            ((events, seconds),) = connection.sql(summary).fetchall()
        return events, seconds


def run_latency(options: Options, kafka: Kafka) -> None:
    stream, seconds = OrderStream(kafka), options.scaled(LATENCY_SECONDS)
    with scratch() as warehouse:
        with ingesting(options, stream, warehouse, "--commit-interval=1s") as job:
            poller, end = Poller(job, warehouse), time.monotonic() + seconds
            with producing(stream, EVENTS_A_SECOND):
                while time.monotonic() < end and job.poll():
                    poller.look()
            while job.records < stream.sent and job.poll():
                poller.look()
            job.stop()
        check_table(Contender.SERAC, warehouse, stream.expected())
        events, (middle, high, longest) = poller.delays([0.5, 0.99, 1])
    if events != stream.sent:
        raise BenchmarkError(f"the poller saw {events} of {stream.sent} events")
    print(f"\n### Ingest latency: {events:,} events in {seconds} s, at one-second commits\n")
    print("| Median | 99th percentile | Longest | Peak memory |\n|--:|--:|--:|--:|")
    cells = [*map(duration, (middle, high, longest)), f"{job.peak_bytes / MB:.0f} MB"]
    print(f"| {' | '.join(cells)} |\n\n- Commits: {len(job.commits)}, {job.upkeep()}.")
    print_target("event to visible under 2 s at the 99th percentile", duration(high), high < 2)


def commit_seconds(commits: Sequence[Commit]) -> float:
    return median(commit.seconds for commit in commits)


def resident_bytes(commits: Sequence[Commit]) -> float:
    return median(commit.resident_bytes for commit in commits)


def print_flatness(options: Options, job: SeracJob) -> None:
    print("| | Commits | Median time | Mean | Longest | Median memory |\n|---|--:|--:|--:|--:|--:|")
    windows = {}
    for name, bounds in WINDOWS.items():
        start, end = (round(bound * options.scale) for bound in bounds)
        commits = windows[name] = job.commits[start:end]
        times = [commit.seconds for commit in commits]
        cells = [name, f"{start + 1:,} to {end:,}"]
        cells += map(duration, (commit_seconds(commits), mean(times), max(times)))
        print(f"| {' | '.join(cells)} | {resident_bytes(commits) / MB:.0f} MB |")
    print(f"\n- Peak memory: {job.peak_bytes / MB:.0f} MB, {job.upkeep()}.")
    for what, measure in {"commit time": commit_seconds, "memory": resident_bytes}.items():
        ratio = measure(windows["Last"]) / measure(windows["Early"])
        target = f"{what} flat, the last within {FLAT}x of the early"
        print_target(target, f"{ratio:.2f}x", ratio <= FLAT)


def run_flatness(options: Options, kafka: Kafka) -> None:
    interval_ms = 1000 if options.real_interval else 100
    stream, commits = OrderStream(kafka), options.scaled(COMMITS)
    retention = {
        "max-snapshot-age-ms": options.scaled(COMMITS_KEPT_BY_AGE) * interval_ms,
        "min-snapshots-to-keep": options.scaled(SNAPSHOTS_KEPT),
    }
    arguments = [f"--property=history.expire.{name}={value}" for name, value in retention.items()]
    arguments.append(f"--commit-interval={interval_ms}ms")
    with scratch() as warehouse:
        with ingesting(options, stream, warehouse, *arguments) as job:
            with producing(stream, EVENTS_IN_A_COMMIT * 1000 / interval_ms):
                job.wait_until(lambda: len(job.commits) >= commits)
            job.wait_until(lambda: job.records >= stream.sent)
            job.stop()
        check_table(Contender.SERAC, warehouse, stream.expected())
    print(f"\n### Ingest flatness: {commits:,} commits, one every {interval_ms:,} ms\n")
    print_flatness(options, job)
