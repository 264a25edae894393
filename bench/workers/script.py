"""One script, on either library: script LIBRARY FOLDER ROWS CHANGES ZSTD_LEVEL RUNS.

It prints a line of JSON for each step of each run. With the library polars, PyIceberg makes the
table and Polars scans it.
"""

import json
import sys
import time
from collections.abc import Callable
from datetime import datetime
from importlib import import_module
from typing import Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

COLUMNS = ("id", "customer_id", "amount")
SINCE = datetime(2025, 2, 1)
FILTER = f"country = 'Japan' and ordered_at >= '{SINCE.isoformat()}'"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def report(step: str, seconds: float, rows: Any) -> None:
    sums = [str(pc.sum(rows[column]).as_py()) for column in COLUMNS]
    print(json.dumps([step, seconds, [str(len(rows)), *sums]]), flush=True)


def scan_with_polars(table: Any) -> Any:
    import polars as pl

    wanted = (pl.col("country") == "Japan") & (pl.col("ordered_at") >= SINCE)
    return pl.scan_iceberg(table).filter(wanted).select(COLUMNS).collect()


def run(library: str, catalog: Any, name: str, rows: Any, changes: Any, level: str) -> None:
    properties = {
        "write.parquet.compression-codec": "zstd",
        "write.parquet.compression-level": level,
    }
    created, table = timed(lambda: catalog.create_table(name, rows.schema, properties=properties))
    appended, _ = timed(lambda: table.append(rows))
    if library == "polars":
        seconds, found = timed(lambda: scan_with_polars(table))
        return report("filtered scan", seconds, found.to_arrow())

    def all_rows() -> Any:
        return table.scan(selected_fields=COLUMNS).to_arrow()

    report("create", created, rows[:0])
    report("append", appended, all_rows())
    report("filtered scan", *timed(lambda: table.scan(FILTER, COLUMNS).to_arrow()))
    report("delete", timed(lambda: table.delete("customer_id < 40000"))[0], all_rows())
    report("upsert", timed(lambda: table.upsert(changes, join_cols=["id"]))[0], all_rows())


def main(library: str, folder: str, rows: str, changes: str, level: str, runs: str) -> None:
    module: Any = import_module("serac" if library == "serac" else "pyiceberg.catalog")
    catalog = module.load_catalog(
        "bench", type="sql", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}"
    )
    catalog.create_namespace("bench")
    tables = pq.read_table(rows), pq.read_table(changes)
    for number in range(int(runs)):
        run(library, catalog, f"bench.orders_{number}", *tables, level)
    with open("/proc/self/status") as status:
        print(next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")))


if __name__ == "__main__":
    main(*sys.argv[1:])
