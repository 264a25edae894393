"""Runs benchmarks of Serac beside its peers, and prints the results as Markdown."""

import argparse
import sys

from bench import (
    change,
    commit,
    encryption,
    growth,
    ingest,
    load,
    maintenance,
    many_tables,
    migrate,
    plan,
    python_script,
    query,
    s3,
    serve,
    tpch,
    writers,
)
from bench.contenders import BenchmarkError, Contender
from bench.options import Options
from bench.report import print_setting

BENCHMARKS = {
    "plan": plan.run,
    "commit": commit.run,
    "load": load.run,
    "scan": query.run_scan,
    "lookup": query.run_lookup,
    "tpch": tpch.run,
    "merge": change.run_merge,
    "delete": change.run_delete,
    "deleted": change.run_scan_deleted,
    "writers": writers.run,
    "compact": maintenance.run_compact,
    "sort": maintenance.run_sort,
    "expire": maintenance.run_expire,
    "adopt": migrate.run_adopt,
    "migrated": migrate.run_queries,
    "s3": s3.run,
    "serve": serve.run,
    "tables": many_tables.run,
    "python": python_script.run,
    "ingest": ingest.run,
    "encryption": encryption.run,
    "growth": growth.run,
}


def contenders(text: str) -> frozenset[Contender]:
    return frozenset(Contender(name) for name in text.split(","))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def fraction(text: str) -> float:
    if not 0.01 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", choices=BENCHMARKS, help=", ".join(BENCHMARKS))
    add(
        "--only",
        type=contenders,
        default=frozenset(Contender),
        metavar="A,B",
        help="run only these of " + ", ".join(Contender),
    )
    add("--case", default="", metavar="TEXT", help="run only the cases whose titles hold this")
    add("--runs", type=positive, metavar="N", help="timed runs of each case")
    add("--zstd-level", type=positive, default=3, metavar="N", help="for every writer (default 3)")
    add(
        "--written-by",
        type=Contender,
        choices=[Contender.SERAC, Contender.PYICEBERG, Contender.JAVA],
        default=Contender.SERAC,
        help="who writes the table of scan and lookup (default serac)",
    )
    add("--rewrite", action="store_true", help="write that table and those of tpch again")
    add("--prepare", action="store_true", help="generate the data and measure nothing")
    add("--scale", type=fraction, default=1, metavar="F", help="shrink some: 0.01 to 1")
    add("--real-interval", action="store_true", help="ingest's 2,000 commits at 1 s, not 100 ms")
    arguments = vars(parser.parse_args())
    return arguments.pop("names") or list(BENCHMARKS), Options(**arguments)


def main() -> None:
    names, options = parse_arguments()
    try:
        print_setting(options)
        for name in names:
            BENCHMARKS[name](options)
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
