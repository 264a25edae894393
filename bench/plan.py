"""Planning a scan of 200,000 files under a filter that only their statistics can answer."""

import random
import subprocess
from pathlib import Path
from statistics import median

from pyiceberg.conversions import to_bytes
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record
from pyiceberg.types import (
    DateType,
    DoubleType,
    IntegerType,
    LongType,
    NestedField,
    PrimitiveType,
    StringType,
    TimestampType,
)

from bench.contenders import PROJECT, THREADS, Contender, Worker
from bench.folders import cached
from bench.options import Options
from bench.report import MB, Case, Result, duration, print_target
from bench.workers.pyiceberg_worker import TABLE, open_catalog

MANIFESTS = 100
FILES_PER_MANIFEST = 2_000
CUSTOMERS = 1_000_000_000
FIRST_DAY = 20_000

TYPES: list[PrimitiveType] = [
    DateType(),
    LongType(),
    *[LongType(), IntegerType(), DoubleType(), StringType(), TimestampType(), StringType()] * 3,
]
NAMES = ["day", "customer_id", *(f"column_{number}" for number in range(3, len(TYPES) + 1))]
FIELD_IDS = range(1, len(TYPES) + 1)

# How many first plans to time, after how many that only warm the process.
RUNS = {Contender.SERAC: (7, 0), Contender.JAVA: (5, 3), Contender.PYICEBERG: (2, 0)}


def random_bounds(kind: PrimitiveType, chance: random.Random) -> list[bytes]:
    low, high = sorted(chance.randrange(1_000_000) for _ in range(2))
    match kind:
        case DoubleType():
            return [to_bytes(kind, value / 100) for value in (low, high)]
        case StringType():
            return [to_bytes(kind, f"item-{value:06}") for value in (low, high)]
        case TimestampType():
            return [to_bytes(kind, (1_730_000_000 + value) * 10**6) for value in (low, high)]
        case _:
            return [to_bytes(kind, value) for value in (low, high)]


def random_file(location: str, day: int, chance: random.Random) -> DataFile:
    """Holds a thousandth of the customers, so a filter keeps about 200 files, in any manifest."""
    rows = chance.randrange(500_000, 1_000_000)
    customer = chance.randrange(CUSTOMERS)
    bounds = [
        [to_bytes(DateType(), day)] * 2,
        [to_bytes(LongType(), value) for value in (customer, customer + CUSTOMERS // 1000)],
        *(random_bounds(kind, chance) for kind in TYPES[2:]),
    ]
    sizes = {field: chance.randrange(100_000, 4_000_000) for field in FIELD_IDS}
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=f"{location}/data/day={day}/{chance.getrandbits(128):032x}.parquet",
        file_format=FileFormat.PARQUET,
        partition=Record(day),
        record_count=rows,
        file_size_in_bytes=sum(sizes.values()),
        column_sizes=sizes,
        value_counts=dict.fromkeys(FIELD_IDS, rows),
        null_value_counts=dict.fromkeys(FIELD_IDS, 0),
        nan_value_counts={},
        lower_bounds={field: bounds[field - 1][0] for field in FIELD_IDS},
        upper_bounds={field: bounds[field - 1][1] for field in FIELD_IDS},
        split_offsets=[4],
    )


def write_manifests(warehouse: Path) -> None:
    """Only metadata: planning opens no data file."""
    chance = random.Random(1)
    catalog = open_catalog(warehouse)
    catalog.create_namespace(TABLE[0])
    table = catalog.create_table(TABLE, Schema(*map(NestedField, FIELD_IDS, NAMES, TYPES)))
    table.update_spec().add_identity("day").commit()
    for day in range(FIRST_DAY, FIRST_DAY + MANIFESTS):
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for _ in range(FILES_PER_MANIFEST):
                file = random_file(table.location(), day, chance)
                file.spec_id = table.spec().spec_id
                append.append_data_file(file)


def print_floor(warehouse: Path, serac: Result) -> None:
    manifests = warehouse.rglob("*-m*.avro")
    command = [
        str(PROJECT / "build/bin/bench_inflate_manifests"),
        str(THREADS),
        *map(str, manifests),
    ]
    floor = median(float(subprocess.check_output(command)) for _ in serac.replies)
    ratio = serac.seconds / floor
    measured = f"{ratio:.2f}x its {duration(floor)}"
    print_target("within 1.5x of only inflating the manifests", measured, ratio <= 1.5)


def run(options: Options) -> None:
    warehouse = cached("plan", write_manifests)
    first = Case("Plan 200,000 files for the first time")
    again = Case("Plan them again, for another key")
    if not (options.wants(first.title) or options.wants(again.title)):
        return
    for contender in options.among(*RUNS):
        runs, warm_ups = RUNS[contender]
        chance = random.Random(2)
        firsts, agains = [], []
        with Worker(contender) as worker:
            for _ in range(warm_ups):
                worker.ask("open", warehouse)
                worker.ask("plan", CUSTOMERS // 2)
            for _ in range(options.runs or runs):
                worker.ask("open", warehouse)
                firsts.append(worker.ask("plan", chance.randrange(CUSTOMERS)))
                agains.append(worker.ask("plan", chance.randrange(CUSTOMERS)))
            first.add(contender, Result(firsts, worker.peak_bytes()))
            again.add(contender, Result(agains, worker.peak_bytes()))
    first.print_table()
    first.target_faster(Contender.JAVA, 3)
    first.target_faster(Contender.PYICEBERG, 30)
    first.target_memory(200 * MB, "200 MB")
    if first.serac:
        print_floor(warehouse, first.serac)
    again.print_table()
    again.target_faster(Contender.JAVA, 50)
