"""Runs Flink SQL's job from Kafka to Iceberg's sink."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.contenders import THREADS, BenchmarkError
from bench.duck import quoted
from bench.folders import scratch
from bench.ingest.stream import TYPES, OrderStream
from bench.options import Options
from bench.orders import COLUMNS
from tests.program import PROGRAM
from tests.services.harness.flink import Flink, start_flink
from tests.services.harness.processes import fresh_name

JOB_SECONDS = 3600
JAVA_OPTIONS = ["-XX:+UseParallelGC", "-Xms4g", "-Xmx8g"]
CONFIGURATION = {
    "parallelism.default": str(THREADS),
    "execution.checkpointing.interval": "10s",
    "pipeline.object-reuse": "true",
}
SCHEMA = ", ".join(f"`{name}` {kind}" for name, kind in TYPES.items())


def with_options(options: Mapping[str, object]) -> str:
    return f"WITH ({', '.join(f'{quoted(key)} = {quoted(one)}' for key, one in options.items())})"


def sync_tree(folder: Path) -> None:
    for path in [folder, *folder.rglob("*")]:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


@dataclass(frozen=True)
class FlinkJobs:
    flink: Flink
    options: Options
    stream: OrderStream
    upserts: bool

    def _source(self, most: int | None) -> str:
        ends = ";".join(
            f"partition:{partition},offset:{min(end, most or end)}"
            for partition, end in enumerate(self.stream.topic.end_offsets())
        )
        settings = {
            "connector": "kafka",
            "topic": self.stream.topic.name,
            "properties.bootstrap.servers": self.stream.kafka.brokers,
            "properties.max.poll.records": 10_000,
            "scan.startup.mode": "earliest-offset",
            "scan.bounded.mode": "specific-offsets",
            "scan.bounded.specific-offsets": ends,
            "format": "json",
        }
        name = fresh_name("source")
        self.flink.query(f"CREATE TABLE {name} ({SCHEMA}) {with_options(settings)}")
        return name

    def _sink(self, warehouse: Path) -> str:
        catalog = self.flink.add_catalog({"type": "hadoop", "warehouse": f"file://{warehouse}"})
        properties = {
            "format-version": 2,
            "write.parquet.compression-codec": "zstd",
            "write.parquet.compression-level": self.options.zstd_level,
            "write.upsert.enabled": str(self.upserts).lower(),
        }
        key = ", PRIMARY KEY (id) NOT ENFORCED" if self.upserts else ""
        name = f"{catalog}.bench.orders"
        self.flink.query(f"CREATE DATABASE {catalog}.bench")
        self.flink.query(f"CREATE TABLE {name} ({SCHEMA}{key}) {with_options(properties)}")
        return name

    def run(self, warehouse: Path, most: int | None = None) -> float:
        """The seconds for the topic, or for the first `most` records of each partition."""
        insert = f"INSERT INTO {self._sink(warehouse)} SELECT * FROM {self._source(most)}"
        os.sync()
        start = time.monotonic()
        self.flink.query(insert, JOB_SECONDS)
        # Serac syncs what it commits, and Hadoop's local file system does not.
        sync_tree(warehouse)
        return time.monotonic() - start

    def trial(self, most: int) -> float:
        with scratch() as warehouse:
            return self.run(warehouse, most)


@contextmanager
def flink_jobs(options: Options, stream: OrderStream, upserts: bool) -> Iterator[FlinkJobs]:
    with scratch() as checkpoints:
        storage = {"execution.checkpointing.dir": f"file://{checkpoints}"}
        with start_flink(CONFIGURATION | storage, JAVA_OPTIONS) as flink:
            yield FlinkJobs(flink, options, stream, upserts)


def flink_checksum(warehouse: Path) -> list[int]:
    """Read by Serac, as DuckDB's extension takes too long over equality deletes."""
    metadata = warehouse / "bench/orders/metadata"
    version = (metadata / "version-hint.text").read_text().strip()
    file = metadata / f"v{version}.metadata.json"
    sql = (
        f"CREATE NAMESPACE bench; CALL system.register_table('bench.orders', {quoted(file)});"
        f"SELECT count(*), sum(hash({', '.join(COLUMNS)})) FROM bench.orders"
    )
    with scratch() as catalog:
        command = [str(PROGRAM), "sql", f"--warehouse={catalog}", "--format=csv", sql]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"Serac cannot read Flink's table: {done.stderr}")
    return [int(cell) for cell in done.stdout.splitlines()[-1].split(",")]
