"""Starts each implementation in a process of its own, and talks to it.

A worker reads one request a line and replies with one line, both in fields separated by tabs. The
reply is the seconds that the work took, by the worker's clock, and then the cells of its answer.
A request is about the table bench.orders, unless its SQL names another. A worker serves those that
its library can.

    open WAREHOUSE KEY=VALUE...  forget all that is cached, and open a catalog with the settings
                                 (with uri=, its tables are on S3, and WAREHOUSE holds catalog.db)
    plan KEY                     count the files, and their rows, that may hold this customer
    create FILE                  make the table with this file's columns, and hold the file's rows
    append                       commit the rows held, and answer with the table's total
    try_append                   the same, and answer "committed" or "refused"
    load LAYOUT LEVEL FILE...    make a plain, partitioned or sorted table of these files
    set KEY=VALUE...             for Serac: give these properties to the table that it loads
    query NAME SQL               answer a query; PyIceberg, which has no SQL, goes by its name
    lookup KEY                   find the row with this id
    attach                       for DuckDB: reach the open catalog through REST, to change it
    merge FILE                   update the rows whose ids are in this file, and insert the others
    delete CONDITION             delete the rows that pass
    delete_keys CONDITION N      the same by their ids, in N equality-delete files
    call SQL                     run a statement, and answer nothing
    add_files FOLDER             adopt the files of a Hive folder
    hive FOLDER                  for DuckDB: read this Hive folder in place of the table
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from enum import StrEnum
from importlib.metadata import distribution
from pathlib import Path
from typing import Self

PROJECT = Path(__file__).resolve().parent.parent
THREADS = len(os.sched_getaffinity(0))


class BenchmarkError(Exception):
    """A contender failed, or gave a wrong answer."""


class Contender(StrEnum):
    SERAC = "serac"
    SERAC_API = "serac-api"
    JAVA = "java"
    PYICEBERG = "pyiceberg"
    SPARK = "spark"
    FLINK = "flink"
    DUCKDB = "duckdb"
    DUCKDB_ICEBERG = "duckdb-iceberg"
    POLARS = "polars"

    @property
    def label(self) -> str:
        return {
            Contender.SERAC: "Serac",
            Contender.SERAC_API: "Serac, `Table::scan`",
            Contender.JAVA: "Iceberg Java",
            Contender.PYICEBERG: "PyIceberg",
            Contender.SPARK: "Spark",
            Contender.FLINK: "Flink",
            Contender.DUCKDB: "DuckDB, bare Parquet",
            Contender.DUCKDB_ICEBERG: "DuckDB, Iceberg extension",
            Contender.POLARS: "Polars",
        }[self]


def java_command() -> list[str]:
    spark_jars = distribution("pyspark").locate_file("pyspark/jars")
    return [
        f"{os.environ['JAVA_HOME']}/bin/java",
        "-XX:+UseParallelGC",
        "-Dlog4j2.level=ERROR",
        f"--class-path={os.environ['SERAC_JARS']}/*:{spark_jars}/*",
        str(PROJECT / "bench/workers/JavaWorker.java"),
    ]


def command(contender: Contender) -> list[str]:
    serac = str(PROJECT / "build/bin/bench_worker")
    match contender:
        case Contender.SERAC:
            return [serac, "sql"]
        case Contender.SERAC_API:
            return [serac, "api"]
        case Contender.JAVA:
            return java_command()
        case Contender.PYICEBERG:
            return [sys.executable, "-m", "bench.workers.pyiceberg_worker"]
        case Contender.SPARK:
            return [sys.executable, "-m", "bench.workers.spark_worker"]
        case Contender.DUCKDB:
            return [sys.executable, "-m", "bench.workers.duckdb_worker", "parquet"]
        case Contender.DUCKDB_ICEBERG:
            return [sys.executable, "-m", "bench.workers.duckdb_worker", "iceberg"]
        case Contender.FLINK | Contender.POLARS:
            raise BenchmarkError(f"{contender.label} runs whole jobs, and has no worker")


@dataclass(frozen=True)
class Reply:
    seconds: float
    answer: list[str]


class Worker:
    """One contender's process, which ends with the `with` block."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self._process = subprocess.Popen(
            [*command(contender), str(THREADS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            cwd=PROJECT,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def ask(self, *request: object) -> Reply:
        assert self._process.stdin and self._process.stdout
        print(*request, sep="\t", file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise BenchmarkError(f"{self.contender.label} failed at: {request}")
        seconds, *answer = line.removesuffix("\n").split("\t")
        return Reply(float(seconds), answer)

    def bytes_read(self) -> int:
        counters = Path(f"/proc/{self._process.pid}/io").read_text()
        return int(re.findall(r"rchar: (\d+)", counters)[0])

    def peak_bytes(self) -> int:
        """The most memory that has been resident. getrusage() would count the parent's too."""
        pid = self._process.pid
        # Spark's JVM is a child of its worker.
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        statuses = "".join(Path(f"/proc/{one}/status").read_text() for one in [pid, *children])
        return sum(map(int, re.findall(r"VmHWM:\s*(\d+) kB", statuses))) * 1024
