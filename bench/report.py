"""Checks that the contenders agree, and prints their figures and Serac's targets as Markdown."""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal, InvalidOperation
from importlib.metadata import version
from pathlib import Path
from statistics import median

from bench.contenders import THREADS, BenchmarkError, Contender, Reply
from bench.options import Options

MB = 1_000_000


@dataclass(frozen=True)
class Result:
    """One contender's timed runs of one case."""

    replies: list[Reply]
    peak_bytes: int
    file_bytes: int = 0

    @property
    def seconds(self) -> float:
        return median(reply.seconds for reply in self.replies)


def same_cell(left: str, right: str) -> bool:
    """Compares values, not spellings. Only doubles and quotients may differ, by their rounding."""
    with suppress(InvalidOperation):
        a, b = Decimal(left), Decimal(right)
        exact = a == round(a, 2) and b == round(b, 2)
        # Spark keeps six places of a quotient of decimals.
        return a == b if exact else math.isclose(a, b, rel_tol=1e-10, abs_tol=1e-6)
    with suppress(ValueError):
        return datetime.fromisoformat(left) == datetime.fromisoformat(right)
    return left == right


def same_answer(left: list[str], right: list[str]) -> bool:
    return len(left) == len(right) and all(map(same_cell, left, right))


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def print_target(target: str, measured: str, met: bool) -> None:
    print(f"- Target: {target}. {measured}: **{'met' if met else 'missed'}**.", flush=True)


@dataclass
class Case:
    """One job. Run N of every contender is the same request, and must get the same answer."""

    title: str
    results: dict[Contender, Result] = field(default_factory=dict)

    @property
    def serac(self) -> Result | None:
        return self.results.get(Contender.SERAC)

    def add(self, contender: Contender, result: Result) -> None:
        for other, earlier in self.results.items():
            for ours, theirs in zip(result.replies, earlier.replies, strict=False):
                if not same_answer(ours.answer, theirs.answer):
                    raise BenchmarkError(
                        f"{self.title}: {contender.label} answers {ours.answer}, "
                        f"but {other.label} answers {theirs.answer}"
                    )
        self.results[contender] = result

    def print_table(self) -> None:
        sizes = any(result.file_bytes for result in self.results.values())
        print(f"\n### {self.title}\n")
        print("| | Median | Range | Runs | Time ÷ Serac's | Peak memory |" + " Files |" * sizes)
        print("|---|--:|--:|--:|--:|--:|" + "--:|" * sizes)
        for contender, result in self.results.items():
            times = [reply.seconds for reply in result.replies]
            cells = [
                contender.label,
                duration(result.seconds),
                f"{duration(min(times))} to {duration(max(times))}",
                str(len(times)),
                f"{result.seconds / self.serac.seconds:.2f}" if self.serac else "",
                f"{result.peak_bytes / MB:.0f} MB",
                *[f"{result.file_bytes / MB:.1f} MB"] * sizes,
            ]
            print("| " + " | ".join(cells) + " |")
        print(flush=True)

    def target_faster(self, peer: Contender, times: float) -> None:
        if self.serac and peer in self.results:
            ratio = self.results[peer].seconds / self.serac.seconds
            target = "no slower than" if times == 1 else f"{times}x as fast as"
            print_target(f"{target} {peer.label}", f"{ratio:.2f}x as fast", ratio >= times)

    def target_within(self, peer: Contender, times: float) -> None:
        if self.serac and peer in self.results:
            ratio = self.serac.seconds / self.results[peer].seconds
            print_target(
                f"within {times}x of {peer.label}", f"{ratio:.2f}x its time", ratio <= times
            )

    def target_memory(self, limit: int, spelled: str) -> None:
        if self.serac:
            peak = self.serac.peak_bytes
            print_target(f"under {spelled}", f"{peak / MB:.0f} MB", peak < limit)


def print_setting(options: Options) -> None:
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    runtime = next(Path(os.environ["SERAC_JARS"]).glob("iceberg-spark-runtime-*.jar"))
    print(
        f"{THREADS} cores of {processors[0] if processors else os.uname().machine}; "
        f"zstd level {options.zstd_level}. Iceberg Java {runtime.stem.rpartition('-')[2]}, "
        f"PyIceberg {version('pyiceberg')} with PyArrow {version('pyarrow')}, "
        f"Spark {version('pyspark')}, DuckDB {version('duckdb')}.",
        flush=True,
    )
