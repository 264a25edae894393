"""Runs `serac ingest` into bench.orders, and follows its log and its memory."""

import re
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TextIO

from bench.contenders import THREADS
from bench.folders import scratch
from bench.ingest.stream import TYPES, OrderStream
from bench.options import Options
from tests.program import PROGRAM
from tests.services.harness.processes import Process, running

POLL_SECONDS = 0.01
SILENCE_SECONDS = 300
COMMITTED = re.compile(r"(\S+) Committed ([\d,]+) records?\b.* in ([\d.]+) ms")


def memory(pid: int, field: str) -> int:
    """In bytes, or 0 once the process has ended."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


@dataclass(frozen=True)
class Commit:
    ended_at: float
    seconds: float
    resident_bytes: int


class SeracJob:
    """What it knows is as of the last poll()."""

    def __init__(self, process: Process, log: TextIO) -> None:
        self.lines: list[str] = []
        self.commits: list[Commit] = []
        self.records = 0
        self.peak_bytes = 0
        self._process = process
        self._log = log
        self._unfinished_line = ""
        self._heard_at = time.monotonic()

    def _read_log(self, resident_bytes: int) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + self._log.read()).split("\n")
        for line in lines:
            self.lines.append(line)
            self._heard_at = time.monotonic()
            if found := COMMITTED.match(line):
                ended_at = datetime.fromisoformat(found[1]).timestamp()
                self.commits.append(Commit(ended_at, float(found[3]) / 1000, resident_bytes))
                self.records += int(found[2].replace(",", ""))

    def poll(self) -> bool:
        """Waits a moment, and returns whether the job still runs. Raises if it has failed."""
        time.sleep(POLL_SECONDS)
        child = self._process.child
        self.peak_bytes = max(self.peak_bytes, memory(child.pid, "VmHWM"))
        resident_bytes = memory(child.pid, "VmRSS")
        status = child.poll()
        self._read_log(resident_bytes)
        if status:
            raise self._process.failure(f"exited with {status}")
        if time.monotonic() - self._heard_at > SILENCE_SECONDS:
            raise self._process.failure(f"logged nothing for {SILENCE_SECONDS} s")
        return status is None

    def wait_until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            if not self.poll():
                raise self._process.failure("ended too soon")

    def wait_for_exit(self) -> None:
        while self.poll():
            pass

    def stop(self) -> None:
        self._process.child.send_signal(signal.SIGTERM)
        self.wait_for_exit()

    def upkeep(self) -> str:
        kinds = {
            "compactions": " Compacted ",
            "expiries": " Expired ",
            "slowdowns": " Slowing down ",
            "failures": " failed",
        }
        return ", ".join(
            f"{kind}: {sum(mark in line for line in self.lines)}" for kind, mark in kinds.items()
        )


@contextmanager
def ingesting(
    options: Options, stream: OrderStream, warehouse: Path, *arguments: str
) -> Iterator[SeracJob]:
    """Yields once the job has begun to read."""
    command = [
        *(str(PROGRAM), "ingest", f"--warehouse={warehouse}", f"--conf=serac.threads={THREADS}"),
        *(f"--from={stream.topic.url}", "--into=bench.orders"),
        *(f"--type={name}={kind}" for name, kind in TYPES.items()),
        f"--property=write.parquet.compression-level={options.zstd_level}",
        *arguments,
    ]
    with scratch() as folder, running(command, folder) as process, process.log.open() as log:
        job = SeracJob(process, log)
        job.wait_until(lambda: bool(job.lines))
        yield job
